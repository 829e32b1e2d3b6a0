"""Small scenes whose answers are known, and helpers that drive an editor without a window."""

import numpy as np
import trimesh

import meshclash as mc
from meshclash.builtin.overlays import OVERLAYS
from meshclash.builtin.tools import TOOLS
from meshclash.editor import Camera, Editor, KeyEvent, PointerEvent, transformed

CUBE = mc.Mesh(trimesh.creation.box().vertices, trimesh.creation.box().faces)  # side 1, centred
FRONT = Camera(eye=(0, -10, 0), size=(640, 480))  # x runs right, and z up
CORNER = Camera(eye=(5, -8, 5), size=(640, 480))


def at(x, y=0.0, z=0.0, scale=1.0):
    pose = np.diag([*np.broadcast_to(scale, 3), 1.0])
    pose[:3, 3] = x, y, z
    return pose


def cubes(**poses):
    return mc.Scene([mc.Part(name, CUBE, pose) for name, pose in poses.items()])


def two_cubes():
    """Return two unit cubes that are 1 apart."""
    return cubes(left=at(-1), right=at(1))


def editor_of(scene, tool=None, *, camera=FRONT, settings=(), **more):
    editor = Editor(scene, **{"tools": TOOLS, "overlays": OVERLAYS, "camera": camera} | more)
    if tool:
        editor.use_tool(tool)
        for name, value in dict(settings).items():
            editor.tool_settings[tool][name] = value
    for legend in editor.layers.keys() & {"axes", "scale-bar"}:
        editor.layers[legend].shown = False
    editor.wait_until_idle()
    return editor


def send(editor, action, point, **keys):
    """Send a pointer event at the pixel of a world point."""
    editor.send(PointerEvent(action, *editor.camera.project(point), **keys))


def drag(editor, start, *path, release=True, **keys):
    send(editor, "press", start, shift=keys.get("shift", False))
    for point in path:
        send(editor, "drag", point, **keys)
    if release:
        send(editor, "release", (start, *path)[-1], **keys)
    assert editor.problems == []


def click(editor, point, **keys):
    drag(editor, point, **keys)


def press(editor, *keys):
    for key in keys:
        editor.send(KeyEvent(key))


def state(scene):
    """Return a value that captures a scene bit for bit."""
    parts = [(p.name, id(p.mesh), p.pose.tobytes(), p.visible, p.source) for p in scene]
    return parts, set(scene.ignored), scene.units


def kinds(editor):
    editor.wait_until_idle()
    return {(c.a, c.b): c.kind for c in editor.review.clashes}


def drawn(editor, overlay, kind, **settings):
    """Return one overlay's drawings of one type."""
    layer = editor.layers[overlay]
    layer.shown = True
    for name, value in settings.items():
        layer.settings[name] = value
    editor.wait_until_idle()
    assert editor.problems == []
    return [each for each in layer.drawings if isinstance(each, kind)]


def world_positions(drawings):
    """Return the world positions of some points, lines or triangles, in one array."""
    posed = [d.positions if d.pose is None else transformed(d.pose, d.positions) for d in drawings]
    return np.concatenate(posed)
