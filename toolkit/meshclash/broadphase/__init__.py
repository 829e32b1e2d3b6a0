"""Finding boxes that overlap: a dynamic tree, sweep and prune, and a hash grid."""
