"""The editor's response time to the pointer, without rendering, against a time budget."""

import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import large_assembly
from harness import CORPUS, Row
from meshclash.editor import Editor, KeyEvent, PointerEvent
from meshclash_viewers import open_editor
from meshclash_viewers.files.contents import Subject
from meshclash_viewers.system import short_pauses

GEARBOXES = (CORPUS / "cycloidal.3dxml", Path(__file__).parents[1] / "meshes" / "gearbox.glb")
PICK_BUDGET, FRAME_BUDGET = 0.001, 0.016
LARGE_STEP_BUDGET, HOLD_BUDGET = 0.05, 0.2


def opened(subject: Subject) -> Editor:
    editor = open_editor(subject)
    editor.wait_until_idle()
    return editor


def timed(editor: Editor, event: PointerEvent | Callable[[], None]) -> float:
    """Time what the window's thread does for one event, up to handing drawings to Open3D."""
    with short_pauses():  # as in a window
        start = time.perf_counter()
        event() if callable(event) else editor.send(event)
        editor.tick(0)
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


@functools.cache
def large_editor() -> Editor:
    return opened(large_assembly.assembly())


def drag_row(editor: Editor, model: str, budget: float, parts: int | None) -> Row:
    """Time the median step, contacts included, as visible parts are dragged through others."""
    times, contacts = [], 0
    editor.use_tool("move")
    grab_pixels = {part: pixel for pixel, part in pixels_on_parts(editor, 1000).items()}
    middle = np.array(editor.camera.size) / 2
    for pixel in list(grab_pixels.values())[:parts]:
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
    answers = f"median of {len(times):,} steps, with {contacts / len(times):.1f} contacts in each"
    peer = f"{1000 * budget:g} ms budget"
    return Row("editor-drag", model, peer, statistics.median(times), budget, answers)


def editor_drag(quick: bool) -> Iterator[Row]:
    for path in GEARBOXES:
        yield drag_row(opened(path), path.name, FRAME_BUDGET, 4 if quick else None)
    yield drag_row(large_editor(), large_assembly.NAME, LARGE_STEP_BUDGET, 2 if quick else 10)


def editor_section(quick: bool) -> Iterator[Row]:
    """Time the median step of a drag of the section plane, and how long its cut takes to follow."""
    editor, times, delays = large_editor(), [], []
    editor.use_tool("section")
    editor.wait_until_idle()
    plane, camera = editor.section, editor.camera
    x, y = camera.project(camera.target - plane.heights(camera.target) * plane.normal)
    editor.send(PointerEvent("press", x, y))
    for step in range(1, 11 if quick else 41):
        start, before = time.perf_counter(), editor.section
        times.append(timed(editor, PointerEvent("drag", x + 4 * step, y + 4 * step)))
        editor.wait_until_idle()
        delays.append(time.perf_counter() - start)
        if editor.section is before:
            raise AssertionError("the plane did not move")
    editor.send(PointerEvent("release", x, y))
    editor.send(KeyEvent("o"))
    delay = 1000 * statistics.median(delays)
    answers = f"median of {len(times)} steps; the cut follows in the background in {delay:.0f} ms"
    step_time = statistics.median(times)
    yield Row(
        "editor-section", large_assembly.NAME, "50 ms budget", step_time, LARGE_STEP_BUDGET, answers
    )


def editor_joint(quick: bool) -> Iterator[Row]:
    """Time the median step of a slider, contacts included, as 30 parts swing through others."""
    editor, times, contacts = large_editor(), [], 0
    for value in np.linspace(0, 3, 31 if quick else 151)[1:]:
        step = functools.partial(editor.posing.set_joint, large_assembly.JOINT, value)
        times.append(timed(editor, step))
        contacts += sum(
            not (each.a.endswith(".0") and each.b.endswith(".0"))
            for each in editor.review.pending_clashes
        )
    editor.undo()
    editor.wait_until_idle()
    if not contacts:
        raise AssertionError("the swinging machine never met another")
    answers = f"median of {len(times)} steps, with {contacts / len(times):.1f} contacts in each"
    step_time = statistics.median(times)
    yield Row(
        "editor-joint", large_assembly.NAME, "50 ms budget", step_time, LARGE_STEP_BUDGET, answers
    )


def editor_hold(quick: bool) -> Iterator[Row]:
    """Time the longest hold of the window's thread, with its updates of geometry and panels."""
    display = [] if "DISPLAY" in os.environ or sys.platform != "linux" else ["xvfb-run", "-a"]
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "holds.json"
        command = [*display, sys.executable, large_assembly.__file__, result]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        holds = json.loads(result.read_text())
    action, (seconds, working) = max(holds.items(), key=lambda item: item[1])
    answers = (
        f"the worst of {len(holds)} actions is {action!r}, with {1000 * working:.0f} ms of work"
    )
    yield Row("editor-hold", large_assembly.NAME, "200 ms budget", seconds, HOLD_BUDGET, answers)


WORKLOADS = {
    "editor-pick": editor_pick,
    "editor-drag": editor_drag,
    "editor-section": editor_section,
    "editor-joint": editor_joint,
    "editor-hold": editor_hold,
}
