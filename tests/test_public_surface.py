"""The names, signatures, flags and JSON fields that users' programs may rely on.

`stored/public_surface.txt` lists them, so that every change shows in a diff. Running
`python tests/test_public_surface.py` rewrites it. `stored/public_surface-1.0.txt` is the list of
version 1.0 and is never rewritten: each of its lines must still hold, except that parameters with
defaults may be appended.
"""

import ast
import contextlib
import functools
import inspect
import io
import json
import textwrap
from importlib import import_module
from pathlib import Path

import pytest
import typer

from meshclash import cli, geometry

HERE = Path(__file__).parent
PROMISED = HERE / "stored" / "public_surface.txt"
RELEASED = HERE / "stored" / "public_surface-1.0.txt"
MODULES = ["meshclash_viewers", "meshclash"] + [
    f"meshclash.{name}" for name in ("compat", "editor", "geometry", "gjk", "plugins")
]
# These are exported, but only meshclash creates them, so their constructors may change.
HANDED_OUT = {
    *("AllRayHits", "BVH", "BVHStatistics", "ClosestPoints", "Contacts", "Distance", "Pieces"),
    *("RayHits", "SceneHits", "Skip", "TreeStatistics", *geometry.__all__),
    *("Cast", "Clash", "ContactData", "DistanceData", "Intersection", "Separation", "SimpleCast"),
    *("MotionClash", "MotionResult"),
    *("Document", "OverlayContext", "ReadContext", "RuleContext", "ToolContext", "Workspace"),
}
SAMPLE_RUNS = {
    "check": ["defects.obj", "--no-cache"],
    "collide": ["gearbox.glb"],
    "pick": ["vase.glb", "--origin", "0", "0.1", "9", "--direction", "0", "0", "-1"],
}


def parameters(function):
    """Format a signature without annotations. A default is shown if it is a plain value."""
    plain, words = (bool, int, float, str, type(None)), []
    for each in inspect.signature(function).parameters.values():
        if each.name.startswith("_"):
            continue
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        shown = repr(each.default) if type(each.default) in plain else "..."
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        words.append(stars + each.name + ("" if each.default is each.empty else f"={shown}"))
    return f"({', '.join(word for word in words if word != 'self')})"


@functools.cache
def instance_attributes(kind):
    """Return the names that a class's own methods assign with `self.name = ...`."""
    if not any(map(inspect.isfunction, vars(kind).values())):
        return set()
    return {
        node.attr
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(kind))))
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    }


def members(name, kind):
    for base in kind.__mro__:
        if base.__module__.startswith("meshclash"):
            for member in {*vars(base), *inspect.get_annotations(base), *instance_attributes(base)}:
                value = inspect.getattr_static(kind, member, None)
                if isinstance(value, classmethod | staticmethod) or inspect.isfunction(value):
                    made_by_users = member == "__init__" and kind.__name__ not in HANDED_OUT
                    if made_by_users or not member.startswith("_"):
                        yield f"{name}.{member}{parameters(getattr(kind, member))}"
                elif not member.startswith("_"):
                    yield f"{name}.{member}"


def returned_by(function):
    """The result class that a function is annotated with, if it is one of ours."""
    kind = inspect.get_annotations(function).get("return")
    kind = function.__globals__.get(kind) if isinstance(kind, str) else kind
    return kind if inspect.isclass(kind) and kind.__module__.startswith("meshclash") else None


def library(*, every_result=False):
    """A function's result is listed under it if its class is not exported, or `every_result`."""
    modules = list(map(import_module, MODULES))
    exported = [getattr(module, name) for module in modules for name in module.__all__]
    for module in modules:
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path + (parameters(value) if inspect.isfunction(value) else "")
            if inspect.isclass(value):
                yield from members(path, value)
            elif inspect.isfunction(value) and (result := returned_by(value)):
                lines = members(f"{path}()", result)
                if every_result or result not in exported:
                    yield from (line for line in lines if "__" not in line)


def flags():
    for name, command in typer.main.get_command(cli.app).commands.items():
        yield from (f"$ meshclash {name} {flag}" for each in command.params for flag in each.opts)


def fields(path, value):
    if isinstance(value, list):
        yield from (line for item in value for line in fields(f"{path}[]", item))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from fields(f"{path}.{key}", item)


@functools.cache
def json_fields():
    lines = []
    for command, (model, *options) in SAMPLE_RUNS.items():
        output = io.TextIOWrapper(io.BytesIO())
        with contextlib.redirect_stdout(output), contextlib.suppress(SystemExit):
            cli.app([command, str(HERE.parent / "meshes" / model), *options, "--format=json"])
        output.seek(0)
        lines += fields(f"json {command}", json.load(output))
    return lines


def surface(*, every_result=False):
    return sorted({*library(every_result=every_result), *flags(), *json_fields()})


def still_holds(released, current):
    """Return whether `current` is the line `released`, perhaps with optional parameters added."""
    if not (released.endswith(")") and current.endswith(")")):
        return current == released
    (old_name, old), (new_name, new) = (line[:-1].rsplit("(", 1) for line in (released, current))
    old, new = (words.split(", ") if words else [] for words in (old, new))
    optional = all("=" in word or word.startswith("*") for word in new[len(old) :])
    return (new_name, new[: len(old)]) == (old_name, old) and optional


def test_the_public_surface_is_the_promised_one():
    assert surface() == PROMISED.read_text().splitlines()


def test_everything_that_was_released_still_holds():
    current = set(surface(every_result=True))
    # The list of 1.0 names result classes without a module, because they were not exported.
    for module in ("meshclash.", "meshclash.plugins."):
        current |= {line.removeprefix(module) for line in current}
    changed = [line for line in RELEASED.read_text().splitlines() if line not in current]
    assert [line for line in changed if not any(still_holds(line, new) for new in current)] == []


@pytest.mark.parametrize(
    ("current", "holds"),
    [
        ("f(a, b=1, c=2)", True),
        ("f(a, b=1, *, c=None)", True),
        ("f(a, b=1, *, c)", False),
        ("f(a, c=2, b=1)", False),
        ("f(a, *, b=1)", False),
        ("f(a, b=10)", False),
        ("f(a)", False),
        ("g(a, b=1)", False),
        ("f", False),
    ],
)
def test_only_optional_parameters_may_be_appended(current, holds):
    assert still_holds("f(a, b=1)", current) is holds


def test_instance_attributes_are_part_of_the_surface():
    editor = {f"meshclash.editor.Editor.{name}" for name in ("camera", "problems", "review")}
    welded = {f"meshclash.plugins.Surface.{name}" for name in ("vertices", "faces")}
    assert editor | welded <= set(library())


if __name__ == "__main__":
    PROMISED.write_text("\n".join(surface()) + "\n")
