"""The shell of every page: one file with a heading, styles and scripts, that loads nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import meshclash
from meshclash.plugins import escape_controls


@dataclass(frozen=True, kw_only=True)
class Heading:
    """The verdict of a run, and what a reader must know to trust it."""

    command: str
    passed: bool
    headline: str
    extent: str
    """What was looked at, such as "3 files, 28,616 faces"."""
    options: str
    missing: Sequence[str] = ()
    """What should have been judged but was not, such as lost geometry. No filter hides it."""
    notes: Sequence[str] = ()


def render_page(
    template: str, heading: Heading, *, scripts: Sequence[str] = (), **values: object
) -> str:
    """Fill in a template that extends `page.html`. Templates and scripts are in `assets/`.

    Every value is escaped, control characters included, unless the template marks it as safe.
    """
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else escape_controls(value),
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    script = "\n".join(map(_asset, ("page.js", *scripts)))
    page = environment.get_template(template).render(
        heading=heading,
        version=meshclash.__version__,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )
    # ASCII with character references is valid UTF-8, whatever stdout's encoding is.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text("utf-8")
