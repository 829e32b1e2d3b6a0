"""Damage a sound mesh in every way that `repair` mends, and judge the outcome independently."""

import numpy as np
import trimesh

import meshclash as mc

RULES = ["hairline-crack", "t-junction", "nonmanifold-vertex", "degenerate-face", "inside-out"]
STRICT = {"rules": dict.fromkeys(RULES, "error")}


def faults(mesh):
    """The rules that find anything."""
    return {finding.rule for finding in mc.check(mesh, STRICT).findings}


def volume(mesh):
    a, b, c = (mesh.vertices - mesh.bounds[0])[mesh.faces.T]
    return (np.cross(a, b) * c).sum() / 6


def damaged(mesh, seed, *, soup=True, each=3, rounded=False):
    """Every fault `each` times, at faces that share no vertex. Odd seeds turn it inside out too."""
    random = np.random.default_rng(seed)
    points, faces = np.unique(mesh.vertices[mesh.faces].reshape(-1, 3), axis=0, return_inverse=True)
    faces = faces.reshape(-1, 3)
    triangles, sites = points[faces], iter(_apart(faces, random))
    kept, added = np.ones(len(faces), bool), []
    for _ in range(each):
        kept[next(sites)] = False
        added += [triangles[next(sites)], triangles[next(sites), ::-1]]
        a, b, c = triangles[next(sites)]
        added += [[a, a, b], [a, (a + c) / 2, c]]
        flipped = next(sites)
        triangles[flipped] = triangles[flipped, ::-1].copy()
        triangles[next(sites), 0] += 1e-7 * np.ptp(points, axis=0).max() * random.normal(size=3)
        for has_sliver in (False, True):
            a, b, c = triangles[split := next(sites)]
            middle, kept[split] = (a + b) / 2, False
            added += [[a, middle, c], [middle, b, c], *[[a, b, middle]] * has_sliver]
    corners = random.permutation(np.concatenate([triangles[kept], added]))
    corners = (corners[:, ::-1] if seed % 2 else corners).reshape(-1, 3)
    corners = corners.astype(np.float32) if rounded else corners
    indices = np.arange(len(corners))
    if not soup:
        corners, indices = np.unique(corners, axis=0, return_inverse=True)
    return mc.Mesh(corners, indices.reshape(-1, 3), precision=None if rounded else mesh.precision)


def _apart(faces, random):
    used = set()
    for face in random.permutation(len(faces)):
        if used.isdisjoint(faces[face]):
            used.update(faces[face])
            yield face


def torus():
    return mc.Mesh.from_trimesh(trimesh.creation.torus(2, 0.7, 24, 12))


def block():
    """A box with 128 faces on each side."""
    return mc.Mesh.from_trimesh(trimesh.creation.box([1, 2, 3]).subdivide().subdivide().subdivide())


def damaged_anywhere(mesh, seed, share=0.01):
    """Five kinds of damage in a random order, which may fall on the same faces, as a soup."""
    random, corners = np.random.default_rng(seed), mesh.vertices[mesh.faces]
    count, gap = max(2, int(share * len(corners))), [2e-8, 1e-6][seed % 2]
    for kind in random.permutation(["hole", "flip", "copy", "degenerate", "crack"]):
        first, second = random.choice(len(corners), (2, count), replace=False)
        if kind == "hole":
            corners = np.delete(corners, first, axis=0)
        elif kind == "flip":
            corners[first] = corners[first, ::-1]
        elif kind == "copy":
            corners = np.concatenate([corners, corners[first], corners[second, ::-1]])
        elif kind == "degenerate":
            slivers = np.array([[1, 0, 0], [0, 1, 0], [0.5, 0.5, 0]]) @ corners[second]
            corners = np.concatenate([corners, corners[first][:, [0, 0, 1]], slivers])
        else:
            corners[first, 0] += gap * np.ptp(mesh.bounds, 0) * random.normal(size=(count, 3))
    vertices = corners[:, ::-1] if seed % 3 == 0 else corners
    return mc.Mesh(vertices.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
