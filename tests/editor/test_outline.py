import meshclash as mc
from meshclash.editor import Move, Remove
from oracles.editing import CUBE, at, editor_of


def machine():
    paths = ["gearbox/bolt_1", "gearbox/bearing/ball", "motor/bolt_2", "frame"]
    return mc.Scene(
        mc.Part(
            path.split("/")[-1],
            CUBE,
            at(2 * row),
            path=("machine", *path.split("/")),
            metadata={"class": "Fastener" if "bolt" in path else "Body"},
        )
        for row, path in enumerate(paths)
    )


def listed(outline):
    return [" " * row.depth + row.node.item.label for row in outline.rows()]


def test_the_outline_is_the_files_tree_and_follows_edits():
    editor = editor_of(machine())
    tree = ["machine", " gearbox", "  bolt_1", "  bearing", "   ball", " motor", "  bolt_2"]
    assert listed(editor.outline) == [*tree, " frame"]
    assert editor.outline.rows()[1].node.item.parts == ["bolt_1", "ball"]
    editor.do(Remove(["frame"]))
    assert listed(editor.outline) == tree


def test_a_search_takes_text_or_a_pattern_and_its_first_row_holds_all_that_was_found():
    outline = editor_of(machine()).outline
    for text, names in {
        "bolt*": ["bolt_1", "bolt_2"],
        "class=Fast*": ["bolt_1", "bolt_2"],
        "BEAR": ["ball"],
        "machine/gear*": ["bolt_1", "ball"],
    }.items():
        outline.search(text)
        assert outline.rows()[0].node.item.parts == names
    for text in ("[", "=", "nothing"):
        outline.search(text)
        assert outline.rows() == []


def test_a_large_tree_starts_folded_and_opens_to_a_part_and_a_move_does_not_rebuild_it():
    parts = (mc.Part(f"p{n}", CUBE, at(2 * n), path=(f"g{n // 10}", f"p{n}")) for n in range(30))
    editor = editor_of(mc.Scene(parts))
    assert listed(editor.outline) == ["g0", "g1", "g2"]
    editor.outline.reveal("p12")
    rows = editor.outline.rows()
    assert listed(editor.outline) == ["g0", "g1", *(f" p{n}" for n in range(10, 20)), "g2"]
    editor.do(Move({"p0": at(-5)}))
    assert editor.outline.rows() is rows
