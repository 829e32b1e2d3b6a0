"""What `test_window.py` runs in a process of its own: `python window_scripts.py NAME FOLDER`."""

import sys
import threading
import time
import traceback
from pathlib import Path

import numpy as np
import pytest
import trimesh
from numba.core import event
from open3d.visualization import gui
from PIL import Image

import meshclash as mc
from meshclash.cli import main
from meshclash.editor import Colors, Points, Switch, Tool, Viewport
from meshclash.scene.note import Note
from meshclash_viewers import fonts, open_editor
from meshclash_viewers.window import Window
from oracles.desktop import Person, centre
from oracles.editing import FRONT, at, cubes, kinds, state, two_cubes

SIZE = 1000, 560


def a_click_picks_the_face_that_is_drawn_under_it(folder):
    """Each face has a colour of its own, so the screen says which one a pixel shows."""
    colors = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (1, 0, 1), (0, 1, 1.0)])
    angles = np.radians(np.arange(7) * 60 + 10)
    outline = np.column_stack([np.cos(angles), np.zeros(7), np.sin(angles)])
    corners = np.array([((0, -0.3, 0), outline[i], outline[i + 1]) for i in range(6)]).reshape(
        -1, 3
    )
    fan = mc.Mesh(corners, np.arange(18).reshape(6, 3), colors=colors.repeat(3, axis=0))
    editor = open_editor(mc.Part("fan", fan, at(1e6, -1e6, 1e6, scale=1e-2)))
    for layer in editor.layers.values():
        layer.shown = False
    with Window(editor, SIZE) as window:
        person = Person(window)
        x, y = person.at(editor.scene["fan"].pose[:3] @ (0, -0.3, 0, 1))
        pixels = [(x + dx, y + dy) for dx, dy in ((9, 2), (-4, 9), (-8, -3), (30, -60), (20, 50))]
        person.wait(lambda: all(person.screen()[y, x].max() > 100 for x, y in pixels))
        screen = person.screen()
        shown = [colors.tolist().index((screen[y, x] > 80).tolist()) for x, y in pixels]
        assert len(set(shown)) >= 4
        for pixel, face in zip(pixels, shown):
            person.click(*pixel)
            assert editor.document.picks[-1].face == face
        assert f"{face} of fan" in person.texts()

        before = editor.camera
        person.scroll_up()
        assert editor.camera.distance < before.distance
        before = editor.camera
        person.drag((x, y), (x + 40, y), button="right")
        assert editor.camera.project(before.target)[0] == pytest.approx(
            before.project(before.target)[0] + 40
        )


def a_drag_makes_a_clash_that_is_undone_redone_and_saved(folder):
    trimesh.creation.box().export(folder / "cube.stl")
    scene = mc.load(folder / "cube.stl", folder / "cube.stl")
    left, right = (part.name for part in scene)
    scene.move(left, at(-1))
    scene.move(right, at(1))
    editor = open_editor(scene)
    editor.camera, before = FRONT, state(scene)
    with Window(editor, SIZE) as window:
        person = Person(window)
        person.press("Move")
        person.drag(*(person.at((x, -0.5, z)) for x, z in ((-1, 0), (-0.5, 0), (0.4, 0.3))))
        person.wait(lambda: "overlapping" in person.texts())
        assert scene[left].pose[:3, 3] == pytest.approx([0.4, 0, 0.3], abs=0.03)

        person.key("ctrl+z")
        person.wait(lambda: not editor.busy)
        assert (state(scene), kinds(editor)) == (before, {})
        assert "overlapping" not in person.texts()

        person.press("Redo")
        person.wait(lambda: "overlapping" in person.texts())
        person.press("overlapping")
        assert "Ignore this pair" in person.texts()

        window.native.close()  # as its close button does
        person.wait(lambda: "Save the changes?" in person.texts())
        person.press("Cancel")
        assert person.open
        person.key("ctrl+q")
        person.press("Save")
        person.fill(next(person.widgets(gui.TextEdit)), "kept")
        person.press("Save")
        person.wait(lambda: not person.open)
    again = open_editor(folder / "kept.meshclash.json")
    assert [(p.name, p.pose.tolist()) for p in again.scene] == [
        (p.name, p.pose.tolist()) for p in scene
    ]
    assert kinds(again) == {(left, right): "overlapping"}


class Broken(Tool):
    name = "broken"
    instant = True

    def handle(self, context):
        raise RuntimeError("a spanner in the works")


def the_panels_edit_the_scene_and_report_what_fails(folder):
    editor = open_editor(two_cubes())
    editor.tools["broken"], editor.tool_settings["broken"] = Broken(), {}
    with Window(editor, SIZE) as window:
        person = Person(window)
        person.press("right")
        _search, _tolerance, clearance, x, *_ = person.widgets(gui.TextEdit)
        person.enter(x, "0.25")
        assert editor.scene["right"].pose[0, 3] == 0.25
        person.enter(clearance, "0.5")
        person.wait(lambda: "0.25 apart" in person.texts())
        person.tick(next(person.widgets(gui.Checkbox)))
        assert not editor.scene["left"].visible
        person.press("Overlays")
        person.tick(list(person.widgets(gui.Checkbox))[1])
        assert editor.layers["wireframe"].shown

        work = state(editor.scene)
        person.press("Broken")
        assert "a spanner in the works" in " ".join(person.texts())
        person.press("OK")
        (folder / "bad.glb").write_text("not a model")
        person.press("Add")
        listing = next(person.widgets(gui.ListView)).frame
        person.click(listing.x + 40, listing.y + 32)  # the row below the parent folder
        person.press("Open")
        person.wait(lambda: "bad.glb" in " ".join(person.texts()) and "OK" in person.texts())
        person.press("OK")
        assert state(editor.scene) == work
        person.key("ctrl+q")
        person.press("Discard")
        assert not person.open


class KernelWatch(event.Listener):
    """Records where the main thread compiles or loads a kernel."""

    stack = ""

    def on_start(self, _):
        if threading.current_thread() is threading.main_thread():
            self.stack = self.stack or "".join(traceback.format_stack())

    def on_end(self, _):
        pass


def escape_cancels_and_a_section_is_dragged_with_no_kernel_on_the_windows_thread(folder):
    editor = open_editor(cubes(block=at(0, scale=3), pin=at(0), other=at(2.6)))
    editor.camera, before = FRONT, state(editor.scene)
    event.register("numba:compiler_lock", watch := KernelWatch())
    with Window(editor, SIZE) as window:
        person = Person(window)
        person.key("g")
        editor.tool_settings["move"]["stop-at-contact"] = True
        person.hold(*(person.at((x, -0.5, 0)) for x in (2.6, 2.3, 1.8)))
        assert editor.scene["other"].pose[0, 3] == pytest.approx(2, abs=1e-3)
        person.key("Escape")
        person.release()
        assert state(editor.scene) == before

        person.key("s")
        x, y = person.at((0.3, 0, 0.4))
        person.wait(lambda: person.screen()[y, x] / 255 == pytest.approx(Colors.RED, abs=0.02))
        start = person.at((1, 0, 1))
        person.drag(start, (start[0], start[1] + 60))
        assert editor.section.point[1] > 0.5
        person.wait(lambda: np.ptp(person.screen()[y, x]) < 100)  # the plane is past the pin
        person.press("Flip")
        assert editor.section.normal.tolist() == [0, 1, 0]
        person.key("o")

        person.click(*centre(list(person.widgets(gui.TextEdit))[1]))
        person.key("Escape")  # in a text field, Open3D reports only a request to close
        person.click(*person.in_view(5, 5))
        person.key("F1")
        person.key("Escape")
        later = time.monotonic() + 1
        person.wait(lambda: time.monotonic() > later)
        assert (person.open, window.dialogs.current) == (True, None)
        person.key("ctrl+q")
        assert not person.open
    assert not watch.stack, watch.stack


def long_lists_are_paged_and_names_are_shown_whole(folder):
    long_name = "a_flange_with_a_name_" + "that_is_far_too_long_" * 3
    names = ["齿轮", "歯車", *(f"p{number}" for number in range(300)), long_name]
    editor = open_editor(cubes(**{name: at(0.9 * row) for row, name in enumerate(names)}))
    for layer in editor.layers.values():
        layer.shown = False
    with Window(editor, SIZE) as window:
        person = Person(window)

        def glyphs(name):
            frame = next(w for w in person.widgets(gui.Button) if w.text == name).frame
            return person.screen()[frame.y : frame.get_bottom(), frame.x : frame.x + 28] > 150

        if fonts.cjk_font_file():  # missing letters would all look alike
            person.wait(lambda: glyphs("齿轮").any())
            assert not np.array_equal(glyphs("齿轮"), glyphs("歯車"))
        person.wait(lambda: "+ 302" in person.texts())
        person.press("+ 302")
        assert person.texts().count("overlapping") > 2
        pages = next(person.widgets(gui.Slider)).frame
        person.click(pages.get_right() - 2, pages.y + 8)
        person.press(next(text for text in person.texts() if text.startswith("a_fl")))
        assert editor.selection.parts == (long_name,)
        assert long_name in "".join(person.texts())


def a_clash_is_accepted_a_joint_is_swung_and_a_changed_file_is_reloaded(folder):
    model = folder / "gate.meshclash.json"
    scene = cubes(hub=at(-3), pin=at(-3.9), arm=at(1), post=at(0, 0, 1.4))
    scene.add_joint(mc.Joint("swing", "revolute", moves="arm", axis=(0, -1, 0), lower=0, upper=2))
    mc.save(scene, model)
    editor = open_editor(model)
    with Window(editor, SIZE) as window:
        person = Person(window)
        person.key("n")
        person.fill(list(person.widgets(gui.TextEdit))[3], "pressed in")
        person.press("Accept")
        assert "pressed in" in (folder / "gate.clashes.json").read_text()
        person.key("Escape")

        person.press("Motion")
        person.press("Hit >|")
        person.wait(lambda: not editor.busy)
        assert "meets" in editor.status()  # the slider has followed, and has not moved the joint

        scene.notes = [Note("gate.step", "a solid is lost", lossy=True)]
        mc.save(scene, model)
        person.wait(lambda: "Reload now" in person.texts())
        person.press("Reload now")
        person.press("Reload")
        person.wait(lambda: any("Geometry is missing" in text for text in person.texts()))
        person.wait(lambda: not editor.busy)
        assert [editor.decisions.status(clash) for clash in editor.review.clashes] == ["accepted"]


def ctrl_q_ends_the_command_with_exit_code_0(folder):
    """The process's own exit code is the check, since Open3D can change it at the very end."""
    trimesh.creation.box().export(folder / "cube.stl")
    enter = Window.__enter__

    def enter_and_quit(window):
        person = Person(enter(window))
        person.point(300, 200)
        person.key("ctrl+q")
        return window

    Window.__enter__ = enter_and_quit
    main(["view", str(folder / "cube.stl"), "--size", "700x400"])


class Lamp(Viewport):
    title = "Lamp"
    help = "A viewport that is no editor."
    controls = (Switch("lit"),)

    def draw(self):
        return [Points([(0, 0, 0)], Colors.YELLOW, size=30)] * self.settings["lit"]

    def readout(self):
        return {"State": "on" if self.settings["lit"] else "off"}


def a_plain_viewport_shows_its_controls(folder):
    with Window(Lamp(), (500, 300)) as window:
        person = Person(window)
        person.tick(next(person.widgets(gui.Checkbox)))
        assert "on" in person.texts()
        x, y = person.at((0, 0, 0))
        person.wait(lambda: person.screen()[y, x] / 255 == pytest.approx(Colors.YELLOW, abs=0.02))
        person.press("Screenshot")
        person.press("Save")
    picture = np.array(Image.open(folder / "scene.png"))
    assert picture[picture.shape[0] // 2, picture.shape[1] // 2].tolist() == pytest.approx(
        [255, 222, 64], abs=3
    )
    with Window(Lamp(), (500, 300)) as second:
        assert "off" in Person(second).texts()


SCRIPTS = {
    "pick": a_click_picks_the_face_that_is_drawn_under_it,
    "drag": a_drag_makes_a_clash_that_is_undone_redone_and_saved,
    "panels": the_panels_edit_the_scene_and_report_what_fails,
    "viewport": a_plain_viewport_shows_its_controls,
    "inside": escape_cancels_and_a_section_is_dragged_with_no_kernel_on_the_windows_thread,
    "lists": long_lists_are_paged_and_names_are_shown_whole,
    "review": a_clash_is_accepted_a_joint_is_swung_and_a_changed_file_is_reloaded,
    "quit": ctrl_q_ends_the_command_with_exit_code_0,
}

if __name__ == "__main__":
    SCRIPTS[sys.argv[1]](Path(sys.argv[2]))
