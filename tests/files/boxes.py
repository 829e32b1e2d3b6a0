"""A format of boxes in JSON that can state all that a scene keeps, for tests without a parser."""

import json

import pytest
import trimesh

import meshclash as mc
from meshclash.plugins import Node, build_scene, discovery, parse_json

_UNIT = trimesh.creation.box()
CUBE = mc.Mesh(_UNIT.vertices + 0.5, _UNIT.faces)


def at(x=0.0, y=0.0, z=0.0):
    return trimesh.transformations.translation_matrix([x, y, z])


def box(name, x=0, **more):
    """Describe a unit cube at `x`. With `bodies` it is their union; with `children`, a group."""
    return {"name": name, "x": x, **more}


def _node(name, x, children=(), bodies=(), **more):
    bodies = [_node(**each) for each in bodies]
    mesh = None if children else CUBE
    if bodies:
        shapes = [CUBE.to_trimesh().apply_transform(body.matrix) for body in bodies]
        mesh = mc.Mesh.from_trimesh(trimesh.util.concatenate(shapes))
    return Node(name, at(x), mesh, [_node(**each) for each in children], bodies=bodies, **more)


class BoxReader:
    name = "boxes"
    extensions = (".boxes",)

    def read(self, context):
        document = parse_json(context.read())
        if lost := document.pop("lost", None):
            context.note(lost, lossy=True)
        return build_scene(context, [_node(**each) for each in document.pop("nodes")], **document)


@pytest.fixture
def boxes(tmp_path, monkeypatch):
    """Install the reader, and return a function that writes a file for it."""
    readers = (BoxReader(), *discovery.readers())
    monkeypatch.setattr(discovery, "readers", lambda: readers)

    def write(name, *nodes, **document):
        path = tmp_path / f"{name}.boxes"
        path.write_text(json.dumps({"nodes": nodes, **document}))
        return path

    return write


MOUNT = box("mount", 10, bodies=[box("base"), box("rib", 0.5)], metadata={"id": "7", "class": "M"})


def names(scene):
    return [part.name for part in scene]


def clashing(scene, **options):
    return {f"{each.a} {each.b}" for each in scene.clashes(**options) if each.kind != "touching"}


def described(scene):
    """Return everything that a round trip must keep."""
    parts = [
        (p.name, p.path, dict(p.metadata), p.visible, p.pose.tolist(), p.mesh.vertices.tolist())
        for p in scene
    ]
    return parts, scene.units, scene.display_units, scene.up, scene.ignored
