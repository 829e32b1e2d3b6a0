"""The page of `meshclash collide`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from meshclash import Clash, Scene
from meshclash.builtin.reports._clash_groups import (
    FACET_REMEDY,
    UNDECIDED,
    change,
    group_clashes,
    length,
    missing_geometry,
    place,
    places,
    summarize,
    verdict,
    volume,
)
from meshclash.builtin.reports._wording import describe_options
from meshclash.builtin.reports.html.page import Heading
from meshclash.builtin.reports.html.pictures import SceneRenderer
from meshclash.builtin.reports.html.table import MAX_PICTURES, Cell, Column, Fold, Row, Table
from meshclash.plugins import ClashResult, format_point, pluralize

_TONES = {
    "worse": "bad",
    "new": "bad",
    "resolved": "good",
    "accepted": "settled",
    "touching": "quiet",
}
_COLUMNS = (
    Column("Kind", "menu kind"),
    Column("Part A", "first"),
    Column("Part B", "second"),
    Column("Depth", "number"),
    Column("Gap", "number"),
    Column("Volume", "number wide"),
)
_WORDS = {
    "duplicate": ("The same surface is in the same place twice", "Delete one of the two."),
    "enclosed": ("One lies inside the other's material", "Make room for it, or move it out."),
    "overlapping": ("They run into each other", "Move them apart, or cut one back."),
    "near": ("They are closer than the clearance", "Move them apart."),
    UNDECIDED: ("They cannot be judged", ""),
    "facets": ("They overlap by no more than their round surfaces' facets,", FACET_REMEDY),
    "touching": ("They touch, within the tolerance,", ""),
}


def clashes_page(result: ClashResult, *, verbose: bool) -> str:
    renderer = SceneRenderer(result.scene)
    groups = list(chain(*group_clashes(result, verbose=verbose)))
    rows = []
    for index, (worst, *others) in enumerate(groups):
        picture = renderer.clash(worst) if index < MAX_PICTURES and not worst.passes else ""
        rows.append(_clash_row(worst, others, result, picture))
    rows += _resolved_rows(result)
    rows.sort(key=lambda row: list(_TONES).index(row.label))
    table = Table(
        label_title="Status",
        tones=_TONES,
        columns=_COLUMNS,
        rows=rows,
        hint="Repeats of a clash share a row." if any(group[1:] for group in groups) else "",
    )
    return table.render(_heading(result))


def _heading(result: ClashResult) -> Heading:
    touching = sum(clash.passes for clash in result.clashes)
    extent = [*result.paths, pluralize(len(result.scene), "part")]
    extent += [pluralize(touching, "touching pair")] if touching else []
    notes = [str(note) for note in result.scene.notes if not note.lossy]
    if related := result.related_left_out:
        pairs = pluralize(related, "clashing pair")
        notes.append(
            f"Left out {pairs} that their file says belong together. --related lists them."
        )
    return Heading(
        command="collide",
        passed=result.passed,
        headline=summarize(result),
        extent=", ".join(extent),
        options=describe_options(result),
        missing=missing_geometry(result),
        notes=notes,
    )


def _clash_row(clash: Clash, repeats: Sequence[Clash], result: ClashResult, picture: str) -> Row:
    scene, decision = result.scene, result.review[clash]
    kind = "facets" if clash.faceted else verdict(clash)
    what, remedy = _WORDS[kind]
    figures = [Cell(length(size, scene), float(size)) for size in (clash.depth, clash.gap)]
    figures.append(Cell(volume(clash, scene), clash.volume))
    folds = []
    if len(spots := _places(clash, scene)) > 1:
        folds.append(Fold(pluralize(len(spots), "place"), spots))
    if repeats:
        summary = f"{pluralize(len(repeats), 'more pair')} like it"
        folds.append(Fold(summary, [_repeat(each, scene) for each in repeats]))
    return Row(
        key=(decision.id,),
        label="touching" if clash.passes else str(decision.status),
        cells=(Cell(kind), Cell(clash.a), Cell(clash.b), *figures),
        message=". ".join(filter(None, (f"{what} at {place(clash, scene)}", clash.caveat))),
        remedy="" if decision.status == "accepted" else remedy,
        review=change(clash, result),
        picture=picture,
        folds=folds,
    )


def _places(clash: Clash, scene: Scene) -> list[str]:
    if clash.passes or not clash.depth:
        return [f"{length(clash.gap, scene)} at {place(clash, scene)}".lstrip()]
    return [
        f"{length(depth, scene)} deep at "
        + format_point(point, scene.units, scene.display_units, size=depth)
        for point, depth in places(clash)
    ]


def _repeat(clash: Clash, scene: Scene) -> str:
    facts = *_places(clash, scene), "" if clash.passes else volume(clash, scene)
    return f"{clash.a} and {clash.b}: {'; '.join(filter(None, facts))}"


def _resolved_rows(result: ClashResult) -> Iterator[Row]:
    for entry in result.resolved:
        cells = Cell(entry.kind), Cell(entry.a.label), Cell(entry.b.label), Cell(), Cell(), Cell()
        yield Row(
            key=(entry.a.label, entry.b.label),
            label="resolved",
            cells=cells,
            message="They have stopped clashing",
            remedy="--update-baseline forgets the resolved pairs, and accepts all others.",
            review=f"Was accepted: {entry.reason}" if entry.reason else "",
        )
