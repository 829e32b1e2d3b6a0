"""The broad phase, which finds overlapping boxes: a dynamic tree, sweep and prune, and a grid."""
