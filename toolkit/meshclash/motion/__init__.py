"""Joints, and the checks of meshes that they move. This layer knows rows of arrays, not scenes.

`joint.py` and `linkage.py` describe the joints, `kinematics.py` poses them, and `mechanism.py` puts
meshes on their links. `collisions.py` tests configurations.

The proof along a path starts in `paths.py`. `traversal.py` searches one pair of meshes, with the
bound of `relative_motion.py`, the filters of `swept_filters.py` and `hinge_filter.py`, and the
conservative advancement of `advancement.py`. `clearance.py` builds the least distance on it.
"""
