import threading

import trimesh

import meshclash as mc
from meshclash.editor import Editor
from meshclash.editor.review.listing import Repeats, Section
from meshclash.editor.rows import Pager
from oracles.editing import at, cubes, editor_of, press


def chain(count):
    return cubes(**{f"p{number}": at(0.9 * number) for number in range(count)})


def outline(editor):
    items = (row.node.item for row in editor.listing.rows())
    return [item.total if isinstance(item, Section | Repeats) else item.kind for item in items]


def test_repeats_are_one_row_until_n_steps_into_them():
    editor = editor_of(chain(4))
    assert outline(editor) == [3, 3, None]  # with no checker, the findings are not known
    seen = []
    for _ in range(4):
        press(editor, "n")
        seen.append(editor.focus)
    assert outline(editor) == [3, 3, *["overlapping"] * 3, None]
    assert seen == [*editor.review.clashes, seen[0]]


def test_facet_overlaps_are_set_apart_and_come_after_the_clashes():
    hub = mc.Mesh.from_trimesh(trimesh.creation.annulus(1, 2, 1, sections=24))
    shaft = mc.Mesh.from_trimesh(trimesh.creation.cylinder(1, 3, sections=17))
    scene = cubes(a=at(9), b=at(9.999))
    scene.add(mc.Part("hub", hub))
    scene.add(mc.Part("shaft", shaft))
    editor = editor_of(scene)
    found = {node.key: [leaf.item.a for leaf in node.children] for node in editor.listing.nodes()}
    assert found == {"Clashes": ["a"], "May be only facets": ["hub"], "Findings": []}
    assert [issue.a for issue in editor.review.issues] == ["a", "hub"]


def test_a_search_in_batches_finds_what_one_search_finds():
    found = editor_of(chain(130), overlays=()).review.clashes
    assert [(c.a, c.b) for c in found] == [(c.a, c.b) for c in chain(130).clashes()]


def test_stopped_work_is_not_taken_for_a_clean_result_and_can_be_resumed():
    go = threading.Event()
    editor = Editor(chain(2), checker=lambda _: (go.wait(60) and [], []))
    press(editor, "ctrl+.")
    go.set()
    editor.wait_until_idle()
    assert (editor.busy, editor.progress(), outline(editor)) == (False, "", [None, None])
    editor.review.start(editor.scene)
    editor.wait_until_idle()
    assert outline(editor) == [1, "overlapping", 0]


def test_the_pages_hold_every_row_once():
    pager, rows = Pager(size=7), []
    for page in range(pager.page_count(30_000)):
        pager.turn_to(page)
        rows += pager.span(30_000)
    assert rows == list(range(30_000))
    assert list(pager.span(9)) == [7, 8]  # the list has shrunk
