"""Uses the editor's real window on 3,000 parts, and prints each action's longest hold as JSON.

A hold is one call of `Window.update`: all that the window's thread does between two of Open3D's
frames. `editor.py` runs this file in a process of its own, under Xvfb if there is no display.
"""

import json
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import meshclash as mc
from harness import CORPUS
from meshclash.editor import KeyEvent, PointerEvent
from meshclash_viewers import open_editor

NAME = "nested.step x100"
JOINT = "swing"
SEARCHES = "b", "bo", "bolt*", "machine/gear*", ""


def assembly() -> mc.Scene:
    """Return 100 machines of 30 parts. Each is turned at random, so that no two are cut alike."""
    machine = mc.load(CORPUS / "cad" / "nested.step")
    low, high = machine.bounds
    parts = []
    for number, cell in enumerate(np.ndindex(5, 5, 4)):
        pose = np.eye(4)
        pose[:3, :3] = Rotation.random(rng=number).as_matrix()
        pose[:3, 3] = (
            np.multiply(cell, np.linalg.norm(high - low)) - pose[:3, :3] @ (low + high) / 2
        )
        parts += [replace(p, name=f"{p.name}.{number}", pose=pose @ p.pose) for p in machine]
    scene = mc.Scene(parts, units=machine.units)
    # The joint swings one machine from a corner of the stack through those that are diagonal to it.
    pivot, moved = (np.linalg.norm(high - low) * 2, 0, 0), [p.name for p in parts[: len(machine)]]
    scene.add_joint(
        mc.Joint(JOINT, "revolute", moves=moved, point=pivot, axis=(0, 0, -1), lower=0, upper=3)
    )
    return scene


def longest_holds(folder: Path) -> dict[str, tuple[float, float]]:
    """Return each action's longest hold: by the clock, and in the thread's processor time."""
    from meshclash_viewers.window import Window

    editor, holds = open_editor(assembly()), {}
    with Window(editor, (1000, 600)) as window:

        def measure(name, *events):
            """Do one event or action in each frame, and go on until everything is at rest."""
            queue, longest, camera = list(events), holds.get(name, (0, 0)), None
            while queue or editor.busy or window.progress() or editor.camera is not camera:
                camera = editor.camera
                if queue:
                    step = queue.pop(0)
                    window.queue(step if callable(step) else partial(editor.send, step))
                start = np.array([time.perf_counter(), time.thread_time()])
                window.update()
                longest = np.maximum(longest, [time.perf_counter(), time.thread_time()] - start)
                time.sleep(0.01)  # this stands for Open3D's frame
            if editor.problems or window.dialogs.current:
                raise AssertionError(f"{name} failed: {editor.problems}")
            holds[name] = tuple(longest)

        def dragged(x, y):
            steps = [PointerEvent("drag", x + 5 * step, y - 3 * step) for step in range(1, 11)]
            return PointerEvent("press", x, y), *steps, replace(steps[-1], action="release")

        def keys(*names):
            return map(KeyEvent, names)

        measure("open")
        measure("orbit", *dragged(5, 300))
        measure("next clash", *keys("n", "n", "n"))
        editor.decisions.use_baseline(folder / "baseline.json")
        editor.reason = "meant"
        measure("accept", *keys("a"))
        measure("accept a group", partial(editor.accept_focus, with_group=True))
        if len(editor.decisions.baseline.accepted) < 100:
            raise AssertionError("the group was not accepted")
        measure("regroup", partial(editor.listing.settings.__setitem__, "group", "subassembly"))
        measure("drag a part", *keys("g"), *dragged(*editor.camera.project(editor.focus.point)))
        if not editor.modified:
            raise AssertionError("the drag moved nothing")
        measure("undo", *keys("ctrl+z"))
        measure("isolate", *keys("i"))
        measure("show all", *keys("shift+h", "escape", "home"))
        measure("section", *keys("s"))
        plane, target = editor.section, editor.camera.target
        handle = target - plane.heights(target) * plane.normal
        measure("drag the plane", *dragged(*editor.camera.project(handle)))
        if editor.section is plane:
            raise AssertionError("the drag did not move the plane")
        measure("select all", *keys("o", "ctrl+a"))
        measure("search", *keys("escape"), *(partial(editor.outline.search, t) for t in SEARCHES))
        measure("joint", *(partial(editor.posing.set_joint, JOINT, n / 20) for n in range(10)))
        measure("first contact", partial(editor.posing.move_to_contact, JOINT, upward=True))
        measure("preview a fix", *keys("escape", "k"))
        measure("save", partial(editor.save, folder / "scene.meshclash.json", then=lambda: None))
        measure("export", partial(editor.export, folder / "scene.glb", then=lambda: None))
        measure("reload", editor.reload)
        window.view.visible = False  # closing draws a last frame
    return holds


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(longest_holds(Path(sys.argv[1]).parent)))
