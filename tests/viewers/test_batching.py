import numpy as np

import meshclash as mc
from meshclash.editor import Colors, Lines, Solid, box_edges, transformed
from meshclash_viewers.batching import Batches
from oracles.editing import CUBE, at


def painted_corners(drawings):
    """Return every drawn face and segment with its colour, in a fixed order."""
    rows = []
    for each in drawings:
        pose = np.eye(4) if each.pose is None else each.pose
        if isinstance(each, Lines):
            rows += [(each.color, *s.ravel()) for s in transformed(pose, each.positions)]
            continue
        mesh = each.mesh
        for corners, number in zip(
            transformed(pose, mesh.vertices)[mesh.faces], mesh.face_material
        ):
            own = mesh.materials[number].color if number >= 0 else ()
            rows.append((each.color or own, *corners.ravel()))
    return sorted(rows)


def test_batches_look_like_their_members_and_outlast_a_change_to_another():
    materials = [mc.Material(color=(1, 0, 0, 1)), mc.Material(color=(0, 0, 1, 1))]
    meshes = [
        mc.Mesh(CUBE.vertices, CUBE.faces, materials=order, face_material=np.arange(12) % 3 - 1)
        for order in (materials, materials[::-1])
    ]
    drawings = [Solid(meshes[n % 2], None, pose=at(2 * n)) for n in range(600)]
    drawings += [Solid(CUBE, Colors.GREEN, pose=at(2 * n, 2)) for n in range(300)]
    drawings += [Lines(box_edges(CUBE.bounds), Colors.RED, pose=at(2 * n)) for n in range(300)]
    batches = Batches()
    merged = batches.merged(drawings)
    assert len(merged) == 7
    assert painted_corners(merged) == painted_corners(drawings)

    drawings[0] = Solid(CUBE, None, pose=at(-2), opacity=0.5)
    again = batches.merged(drawings)
    assert (len(set(again) & set(merged)), drawings[0] in again) == (6, True)
    assert painted_corners(again) == painted_corners(drawings)
