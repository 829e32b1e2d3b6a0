"""What kernels know of a manager's object, and the kernel that moves one.

Each object has one `OBJECT` record and one leaf in its manager's AABB tree. The leaf's id is the
record's address, so a kernel needs nothing but the tree.
"""

import numpy as np

from meshclash.broadphase.boxes import posed_box
from meshclash.broadphase.edit import attach_leaf, move_leaf
from meshclash.broadphase.nodes import NONE, set_leaf
from meshclash.bvh.layout import HANDLE
from meshclash.kernel.arrays import Floats, Record, Records
from meshclash.kernel.jit import inlined, kernel
from meshclash.kernel.memory import address_of, array_at
from meshclash.kernel.poses import Pose, checked_pose, load_pose
from meshclash.mesh.mesh import Mesh
from meshclash.mesh.pair.containment import may_contain, probes_of

OBJECT = np.dtype(
    [
        ("poses", np.float64, (1, 4, 4)),
        ("rank", np.int64),  # objects are ranked in the order in which their names were added
        ("tree", HANDLE),
        ("bounds", np.float64, (2, 3)),  # in the mesh's own coordinates
        ("probes", np.int64),  # an address, as is `slabs`
        ("components", np.int64),
        ("slabs", np.int64),
        ("slab_words", np.int64),
        ("convex", np.bool_),
        ("solid", np.bool_),
    ],
    align=True,
)

BAD_POSE = NONE - 1  # what `place` returns instead of a root


def describe(mesh: Mesh, convex: bool, solid: bool) -> Records:
    """Return a record with no pose yet. Its addresses are valid while the mesh lives."""
    probes, slabs = probes_of(mesh), mesh.bvh._slabs
    arrays = address_of(probes), len(probes), address_of(slabs), len(slabs)
    return np.array([(0, 0, mesh.bvh._handle[0], mesh.bounds, *arrays, convex, solid)], OBJECT)


@kernel
def place(nodes: Records, root: int, leaf: int, branch: int, address: int, poses: Floats) -> int:
    """Give an object a (1, 4, 4) pose, and return the tree's new root. A bad pose changes nothing.

    A leaf that is not in the tree yet comes with an unused `branch`. Otherwise that is `NONE`.
    """
    item = object_at(address)
    pose, is_valid = checked_pose(poses, 0)
    if not is_valid:
        return BAD_POSE
    for row in range(4):
        for column in range(4):
            item.poses[0, row, column] = poses[0, row, column]
    box = posed_box(item.bounds, pose)
    if branch == NONE:
        return move_leaf(nodes, root, leaf, box)
    set_leaf(nodes[leaf], box, address)
    return attach_leaf(nodes, root, leaf, branch)


@inlined
def object_at(address: int) -> Record:
    return array_at(address, (1,), OBJECT)[0]


@inlined
def pose_of(item: Record) -> Pose:
    return load_pose(item.poses, 0)


@inlined
def may_be_nested(a: Record, b: Record) -> bool:
    """Test whether either object is a solid that may contain a component of the other."""
    return _may_contain(a, b) or _may_contain(b, a)


@inlined
def _may_contain(outer: Record, inner: Record) -> bool:
    probes = array_at(inner.probes, (inner.components, 6, 3), np.float64)
    return bool(outer.solid) and may_contain(outer.bounds, pose_of(outer), probes, pose_of(inner))
