"""A second BVH for rays, built along a mesh's own axes if it lies at an angle to the world's.

The long slivers of a CAD part mostly follow a few planes and directions. Their boxes are thin if
those are the tree's axes, and otherwise mostly empty, so that a ray takes twice as many steps.
Only the float32 filters see the turned mesh. The exact tests get the rays and vertices as they are.
"""

from typing import NamedTuple

import numpy as np

from meshclash.bvh.build.bounds import choose_local_space, measure
from meshclash.bvh.build.parallel import Storage, build
from meshclash.kernel.arrays import Floats, Records
from meshclash.kernel.memory import address_of

_SAMPLED_FACES = 4096
_JUDGING_FACES = 256  # those of the sample with the largest boxes, which rays enter most often
_PROPOSING_FACES = 24
_MAX_AREA_RATIO = 0.7  # turning a scan changes the area of its faces' boxes by less than this

_IDENTITY = np.eye(4)[None]


class Target(NamedTuple):
    """A tree to cast rays at. Its handle has the addresses of the mesh's own vertices."""

    handle: Records
    # (1, 4, 4): the pose that takes the vertices that the tree was built on to the mesh's own.
    frame: Floats = _IDENTITY
    drift: float = 0.0  # how far from the mesh's own it takes them


class Upright(NamedTuple):
    storage: Storage  # keeps the target's arrays alive
    target: Target


def build_upright(storage: Storage) -> Upright | None:
    """Return a tree in axes that suit the mesh better than the given tree's, if there are any."""
    vertices, faces = storage.vertices, storage.faces
    axes = _best_axes(vertices[faces[:: len(faces) // _SAMPLED_FACES + 1]]) if len(faces) else None
    if axes is None:
        return None
    frame, centre = _IDENTITY.copy(), storage.handle["centre"][0]
    frame[0, :3, :3], frame[0, :3, 3] = axes, centre
    with np.errstate(all="ignore"):  # a vertex that no face uses may be anything
        turned = (vertices - centre) @ axes
        drifts = np.abs(turned @ axes.T + centre - vertices)
    extent = measure(turned, faces)
    if extent.first_invalid >= 0:
        return None
    upright = build(turned, faces, choose_local_space(turned, faces, extent.bounds))
    upright.handle["vertices"] = address_of(vertices)
    target = Target(upright.handle, frame, float(drifts.take(faces, 0).max()))
    return Upright(upright._replace(vertices=vertices), target)


def _best_axes(triangles: Floats) -> Floats | None:
    """Try axes along some large faces' edges and normals. Return the best, as columns."""
    triangles = triangles - triangles[:, :1]
    triangles /= np.abs(triangles).max() or 1.0  # so that no product overflows
    areas = _box_areas(triangles)
    largest = np.argsort(-areas)[:_JUDGING_FACES]
    proposing = triangles[largest[:: len(largest) // _PROPOSING_FACES + 1]]
    edges = proposing - np.roll(proposing, 1, axis=1)
    by_length = np.argsort(-np.square(edges).sum(axis=2))
    edges = np.take_along_axis(edges, by_length[..., None], axis=1).swapaxes(1, 2)
    # The longest edge may be a quad's diagonal, so the second is tried as the first axis too.
    proposals = np.linalg.qr(np.concatenate([edges, edges[..., [1, 0, 2]]]))[0]
    costs = _box_areas(triangles[largest] @ proposals[:, None]).sum(axis=1)
    best: Floats = proposals[costs.argmin()]
    return best if _box_areas(triangles @ best).sum() < _MAX_AREA_RATIO * areas.sum() else None


def _box_areas(triangles: Floats) -> Floats:
    """Return half the surface area of each triangle's bounding box."""
    a, b, c = np.moveaxis(triangles, -2, 0)
    extents = np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c)
    x, y, z = np.moveaxis(extents, -1, 0)
    areas: Floats = x * y + y * z + z * x
    return areas
