"""Small USD layers, written as text, and measures of the scenes that they give."""

import numpy as np

METRES = 'metersPerUnit = 1\nupAxis = "Z"'
CUBE_ATTRIBUTES = """
    point3f[] points = [(0,0,0), (0,0,1), (0,1,0), (0,1,1), (1,0,0), (1,0,1), (1,1,0), (1,1,1)]
    int[] faceVertexCounts = [4, 4, 4, 4, 4, 4]
    int[] faceVertexIndices = [0,1,3,2, 4,6,7,5, 0,4,5,1, 2,3,7,6, 0,2,6,4, 1,5,7,3]
    uniform token subdivisionScheme = "none"
"""


def layer(*prims, header=METRES):
    return "\n".join(["#usda 1.0", "(", header, ")", *prims, ""])


def prim(kind, name, *body, meta="", specifier="def"):
    return "\n".join([f'{specifier} {kind} "{name}" (', meta, ")", "{", *body, "}"])


def cube(name="cube", *body, meta=""):
    """A Mesh prim of the unit cube, which has a corner at the origin."""
    return prim("Mesh", name, CUBE_ATTRIBUTES, *body, meta=meta)


def asset(name="cube"):
    """A layer whose default prim is a cube."""
    return layer(cube(name), header=f'{METRES}\ndefaultPrim = "{name}"')


def moved(x, y=0, z=0, *, reset=False):
    order = '"!resetXformStack!", ' * reset + '"xformOp:translate"'
    return f"double3 xformOp:translate = ({x}, {y}, {z})\nuniform token[] xformOpOrder = [{order}]"


def triangles(*parts):
    """The parts' triangles in world space."""
    posed = (p.mesh.vertices[p.mesh.faces] @ p.pose[:3, :3].T + p.pose[:3, 3] for p in parts)
    return np.concatenate(list(posed))


def area(*parts):
    a, b, c = triangles(*parts).transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def volume(part):
    return np.linalg.det(triangles(part)).sum() / 6


def box(*parts):
    points = triangles(*parts).reshape(-1, 3)
    return np.array([points.min(axis=0), points.max(axis=0)])


def corners_by_id(scene):
    return {part.metadata["id"]: box(part)[0].round(5).tolist() for part in scene}


def losses(scene):
    return [note.message for note in scene.notes if note.lossy]
