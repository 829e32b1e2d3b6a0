"""The page of `meshclash motion`."""

from meshclash.builtin.reports import _motion_words as words
from meshclash.builtin.reports._clash_groups import missing_geometry
from meshclash.builtin.reports._wording import describe_options
from meshclash.builtin.reports.html.clearance_chart import clearance_chart
from meshclash.builtin.reports.html.page import Heading
from meshclash.builtin.reports.html.pictures import SceneRenderer
from meshclash.builtin.reports.html.table import MAX_PICTURES, Cell, Column, Row, Table
from meshclash.plugins import MotionClash, MotionResult

_TONES = {"fails": "bad", "passes": "good"}
_COLUMNS = (
    Column("Kind", "menu kind"),
    Column("Part A", "first"),
    Column("Part B", "second"),
    Column("When", "number wide"),
)


def motion_page(result: MotionResult) -> str:
    """List the faults. If there are none, show the closest approach."""
    rows = [
        _row(clash, "fails", result, drawn=index < MAX_PICTURES)
        for index, clash in enumerate(result.clashes)
    ]
    if not rows and (least := result.least_clearance):
        a, b, t, point, gap, _ = least
        closest = MotionClash(a=a, b=b, kind="closest", t=t, seen_at=t, point=point, gap=gap)
        rows.append(_row(closest, "passes", result, drawn=True))
    table = Table(
        label_title="Status",
        tones=_TONES,
        columns=_COLUMNS,
        rows=rows,
        chart=clearance_chart(result),
    )
    extent = ", ".join([*result.paths, words.extent(result)])
    notes = [str(note) for note in result.scene.notes if not note.lossy]
    return table.render(
        Heading(
            command="motion",
            passed=result.passed,
            headline=words.headline(result),
            extent=". ".join(filter(None, (extent, words.least_clearance(result)))),
            options=describe_options(result),
            missing=missing_geometry(result),
            notes=[*notes, *words.limits(result)],
        )
    )


def _row(clash: MotionClash, label: str, result: MotionResult, *, drawn: bool) -> Row:
    picture = ""
    if drawn:
        renderer = SceneRenderer(result.motion.posed(clash.seen_at))
        picture = renderer.pair(clash.a, clash.b, clash.point, size=clash.depth or clash.gap)
    when = Cell(words.when(clash, result), clash.t)
    subject = "The overlap is" if clash.depth else "They are" if clash.gap else "They meet"
    return Row(
        key=(clash.a, clash.b, clash.kind),
        label=label,
        cells=(Cell(clash.kind), Cell(clash.a), Cell(clash.b), when),
        message=". ".join(filter(None, (f"{subject} {words.where(clash, result)}", clash.caveat))),
        remedy=words.remedy([clash]) if label == "fails" else "",
        picture=picture,
    )
