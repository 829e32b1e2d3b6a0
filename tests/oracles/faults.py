"""Small models whose faults are known by construction, and a short way to run a rule on them."""

import numpy as np
import trimesh

import meshclash as mc
from meshclash.validation.inspection import RuleSettings, Settings, inspect_scene

_CUBE = trimesh.creation.box(bounds=[[0, 0, 0], [1, 1, 1]])
TURN = trimesh.transformations.rotation_matrix(0.7, [1, 2, 3], [4, 5, 6])


def box(low=0, high=1):
    return mc.Mesh(low + _CUBE.vertices * np.subtract(high, low), _CUBE.faces)


def ball(radius=1.0):
    return of_triangles(trimesh.creation.icosphere(2, radius).triangles)


def square(low=(0, 0), high=(1, 1), z=0, **attributes):
    (x0, y0), (x1, y1) = low, high
    corners = [[x0, y0, z], [x1, y0, z], [x1, y1, z], [x0, y1, z]]
    return mc.Mesh(corners, [[0, 1, 2], [0, 2, 3]], **attributes)


def triangles(mesh):
    return mesh.vertices[mesh.faces]


def of_triangles(corners, **attributes):
    vertices = np.reshape(corners, (-1, 3))
    return mc.Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), **attributes)


def joined(*pieces):
    """One mesh of meshes and of single triangles."""
    stacks = [triangles(each) if isinstance(each, mc.Mesh) else [each] for each in pieces]
    return of_triangles(np.concatenate(stacks))


def flipped(mesh, faces=slice(None)):
    corners = triangles(mesh)
    corners[faces] = corners[faces, ::-1]
    return of_triangles(corners)


def nudged(mesh, by, corner=0):
    """With one corner of one face moved."""
    corners = triangles(mesh).reshape(-1, 3)
    corners[corner] += by
    return of_triangles(corners)


def turned(mesh):
    """Off the axes and rounded to float32, as a file would have it."""
    return of_triangles(trimesh.transform_points(triangles(mesh).reshape(-1, 3), TURN).astype("f"))


def fan(count):
    angles = np.arange(count) * 2 * np.pi / count
    outline = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    spokes = np.arange(count)
    faces = np.column_stack([0 * spokes, spokes + 1, np.roll(spokes, -1) + 1])
    return mc.Mesh([[0, 0, 0], *outline], faces)


def pose(shift=0, scale=1):
    matrix = np.diag([*np.broadcast_to(scale, 3), 1.0])
    matrix[:3, 3] = shift
    return matrix


def scene(units=None, **parts):
    """Each part is a mesh, or a mesh and a pose."""
    given = {name: part if isinstance(part, tuple) else (part,) for name, part in parts.items()}
    return mc.Scene([mc.Part(name, *part) for name, part in given.items()], units=units)


def inspect(model, *rules, options=None, reader=None, **settings):
    model = scene(part=model) if isinstance(model, mc.Mesh) else model
    chosen = {rule: RuleSettings(options=options or {}) for rule in rules}
    inspection = inspect_scene(model, Settings(rules=chosen, **settings), **(reader or {}))
    assert not inspection.crashed, inspection.crashed
    return inspection


def findings(model, rule, **options):
    return inspect(model, rule, options=options).findings


def count(model, rule, **options):
    return sum(finding.count for finding in findings(model, rule, **options))
