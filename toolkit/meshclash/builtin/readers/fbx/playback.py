"""The work of the child process for clips: listing the takes, and evaluating one at a time."""

from collections.abc import Iterator
from contextlib import ExitStack

from meshclash.builtin.readers.fbx.binding import Element, all_held, held, matrices, opened, rows
from meshclash.builtin.readers.fbx.extraction import depth_first, node_records, skin_spaces
from meshclash.builtin.readers.fbx.geometry import is_deformable, posed_vertices
from meshclash.builtin.readers.fbx.records import FrameRecord, TakeRecord

# The file that was played last stays open, since its next frame is likely to follow.
_LATEST: dict[bytes, Element] = {}
_CLOSER = ExitStack()


def takes(content: bytes) -> list[TakeRecord]:
    """List the animation stacks that have keys. Most files have an empty one."""
    records = []
    for number, stack in enumerate(all_held(_scene(content).anim_stacks)):
        if times := sorted(set(_key_times(stack))):
            start, end = stack.time_begin, stack.time_end
            start, end = (start, end) if start < end else (times[0], times[-1])
            records.append(TakeRecord(stack.name, number, start, end, times))
    return records


def frame(content: bytes, stack: int, time: float) -> FrameRecord:
    saved = _scene(content)
    animation = held(held(saved.anim_stacks[stack]).anim)
    scene = saved.evaluate(animation, time, evaluate_skinning=True)
    try:
        return _frame_record(scene)
    finally:
        scene.free()


def _scene(content: bytes) -> Element:
    if content not in _LATEST:
        _LATEST.clear()
        _CLOSER.close()
        _LATEST[content] = _CLOSER.enter_context(opened(content))
    return _LATEST[content]


def _key_times(stack: Element) -> Iterator[float]:
    for layer in all_held(stack.layers):
        for value in all_held(layer.anim_values):
            for curve in all_held(value.curves):
                yield from (key.time for key in (() if curve is None else curve.keyframes))


def _frame_record(scene: Element) -> FrameRecord:
    nodes = depth_first(held(scene.root_node))
    records = node_records(scene, nodes)
    meshes = {m.typed_id: m for m in all_held(scene.meshes) if m.num_triangles and is_deformable(m)}
    poses = matrices([node.geometry_to_world for node in nodes])
    spaces, vertices = skin_spaces(meshes, records, poses), {}
    for number, mesh in meshes.items():
        posed = posed_vertices(mesh, stored := rows(mesh.vertices, 3), spaces[number])
        vertices[number] = stored if posed is None else posed
    return FrameRecord(poses, [record.visible for record in records], vertices)
