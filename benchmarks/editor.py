"""The editor's response time to the pointer, without rendering, against a time budget."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness import CORPUS, Row
from meshclash.editor import Editor, PointerEvent
from meshclash_viewers import open_editor

GEARBOXES = (CORPUS / "cycloidal.3dxml", Path(__file__).parents[1] / "meshes" / "gearbox.glb")
PICK_BUDGET, FRAME_BUDGET = 0.001, 0.016


def opened(path: Path) -> Editor:
    editor = open_editor(path)
    editor.wait_until_idle()
    return editor


def timed(editor: Editor, event: PointerEvent) -> float:
    """Time what the window's thread does for one event, up to handing drawings to Open3D."""
    start = time.perf_counter()
    editor.send(event)
    editor.draw()
    seconds = time.perf_counter() - start
    if editor.problems:
        raise AssertionError(editor.problems[0])
    return seconds


def pixels_on_parts(editor: Editor, count: int) -> dict[tuple[float, float], str]:
    camera = editor.camera
    pixels = np.random.default_rng(0).random((50 * count, 2)) * camera.size
    hits = editor.scene.raycast(camera.eye, camera.direction(*pixels.T))
    return dict(zip(map(tuple, pixels[hits.hit][:count].tolist()), hits.part[hits.hit]))


def editor_pick(quick: bool) -> Iterator[Row]:
    """Time the median click with the pick tool: the ray, the hit's details and the selection."""
    for path in GEARBOXES:
        editor, times = opened(path), []
        for pixel, part in pixels_on_parts(editor, 100 if quick else 1000).items():
            times.append(timed(editor, PointerEvent("click", *pixel)))
            if editor.selection.parts != (part,):
                raise AssertionError(f"a click at {pixel} did not select {part}")
        answers = f"median of {len(times):,} clicks"
        yield Row(
            "editor-pick", path.name, "1 ms budget", statistics.median(times), PICK_BUDGET, answers
        )


def editor_drag(quick: bool) -> Iterator[Row]:
    """Time the median step, contacts included, as each visible part is dragged through others."""
    for path in GEARBOXES:
        editor, times, contacts = opened(path), [], 0
        editor.use_tool("move")
        grab_pixels = {part: pixel for pixel, part in pixels_on_parts(editor, 1000).items()}
        middle = np.array(editor.camera.size) / 2
        for pixel in list(grab_pixels.values())[: 4 if quick else None]:
            editor.send(PointerEvent("press", *pixel))
            heading = (middle - pixel) / np.linalg.norm(middle - pixel)
            for step in range(1, 41):
                times.append(timed(editor, PointerEvent("drag", *(pixel + heading * 4 * step))))
                contacts += len(editor.review.pending_clashes)
            editor.cancel()  # the drag
            editor.send(PointerEvent("release", *pixel))
            editor.cancel()  # the selection
            editor.wait_until_idle()
        if not contacts:
            raise AssertionError("no dragged part ever intersected another")
        answers = (
            f"median of {len(times):,} steps, with {contacts / len(times):.1f} contacts in each"
        )
        yield Row(
            "editor-drag",
            path.name,
            "16 ms budget",
            statistics.median(times),
            FRAME_BUDGET,
            answers,
        )


WORKLOADS = {"editor-pick": editor_pick, "editor-drag": editor_drag}
