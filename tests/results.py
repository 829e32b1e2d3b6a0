"""Results to render: one with a bit of everything, and one with a user's text in every field."""

from meshclash.plugins import CheckResult, FileResult, Finding, Resolved, Skip

HOSTILE = [
    "<script>window.hacked = 1</script>",
    '"><img src=x onerror="window.hacked = 1">',
    "</title></td></table>]]><!-- &amp; {{ 7 * 7 }}",
    "[red]x[/red] [/]",
    "::error::x",
    "a\n::error file=b::c\r::stop-commands::d",
    "a,title=b::c%0A",
    "##[error]x ##vso[task.complete]",
    "\x1b[2J\x1b]0;title\x07\x9b31m\x00",
    "\u202ejbo.exe \udcff \uffff \u2028",
    "[click](x) {0}",
    "модель 模型",
]


def finding(rule, severity, part="body", count=3, **more):
    fields = {"message": f"{count} edges are wrong", "remedy": f"Mend {rule}.", **more}
    location = {"faces": (0, 1), "edges": (((0, 0, 0), (1, 0, 0)),), "point": (0.5, 0.0, 0.0)}
    return Finding(rule=rule, severity=severity, part=part, count=count, **location, **fields)


def file(path, *findings, **more):
    return FileResult(path=path, faces=12, parts=3, findings=findings, **more)


MIXED = CheckResult(
    (
        file("art/crate 10.obj", finding("open-boundary", "warning", "lid", 1200)),
        file(
            "art/crate 9.obj",
            finding("inconsistent-winding", "error", count=9, instances=("body_1",)),
            finding("open-boundary", "warning", count=80),
            Finding(rule="reader-note", severity="note", message="It has a skin"),
        ),
        file(
            "art/old.obj",
            accepted=(finding("duplicate-face", "error", count=2),),
            resolved=(Resolved("open-boundary", "lid", 5, 0),),
        ),
        file("art/clean.obj", skipped=(Skip("uv-overlap", "it has no UVs", ("body",)),)),
        FileResult(path="art/empty.stl", error="the file is empty"),
    ),
    unsupported=("art/hero.fbx",),
)


def named(text):
    fault = finding("open-boundary", "error", text, other=text, message=text, remedy=text)
    history = {"accepted": (fault,), "resolved": (Resolved("open-boundary", text, 2, 1),)}
    files = (
        file(text, fault, skipped=(Skip("uv-overlap", text, (text,)),), **history),
        FileResult(path=text, error=text),
    )
    return CheckResult(files, errors=(text,), unsupported=(text,))
