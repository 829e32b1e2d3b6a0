"""The names, signatures, flags and JSON fields that users' programs may rely on.

A line of `stored/public_surface.txt` is a promise: lines may be added, and parameters with defaults
appended, but nothing is removed. `python tests/test_public_surface.py` writes the file afresh.
"""

import contextlib
import inspect
import io
import json
from importlib import import_module
from pathlib import Path

import typer

from meshclash import cli

HERE = Path(__file__).parent
PROMISED = HERE / "stored" / "public_surface.txt"
MODULES = ["meshclash_viewers", "meshclash"] + [
    f"meshclash.{name}" for name in ("compat", "editor", "geometry", "gjk", "plugins")
]
# What public calls return, without being exported themselves.
RESULTS = {
    "broadphase.inspection": ["TreeStatistics"],
    "broadphase.tree": ["RayRows"],
    "bvh.tree": ["BVH", "BVHStatistics"],
    "mesh.contacts": ["Contacts"],
    "mesh.hits": ["AllRayHits", "RayHits"],
    "mesh.measures": ["Pieces"],
    "mesh.points": ["ClosestPoints"],
    "plugins.results": ["Resolved"],
    "scene.part": ["Source"],
    "scene.picking": ["SceneHits"],
    "validation.inspection": ["Skip"],
}
# Exported, but only meshclash makes them, so their constructors may change.
HANDED_OUT = {
    *("Cast", "Clash", "ContactData", "DistanceData", "Intersection", "Separation", "SimpleCast"),
    *("Document", "OverlayContext", "ReadContext", "RuleContext", "ToolContext", "Workspace"),
}
SAMPLE_RUNS = {
    "check": ["defects.obj", "--no-cache"],
    "collide": ["gearbox.glb"],
    "pick": ["vase.glb", "--origin", "0", "0.1", "9", "--direction", "0", "0", "-1"],
}


def parameters(function):
    """Without annotations, which are no promise; with the defaults that are plain values."""
    plain, words = (bool, int, float, str, type(None)), []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(word[0] == "*" for word in words):
            words.append("*")
        shown = repr(each.default) if type(each.default) in plain else "..."
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        words.append(stars + each.name + ("" if each.default is each.empty else f"={shown}"))
    return f"({', '.join(word for word in words if word != 'self')})"


def members(name, kind):
    for base in kind.__mro__:
        if base.__module__.startswith("meshclash"):
            for member in {*vars(base), *inspect.get_annotations(base)}:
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


def library():
    modules = list(map(import_module, MODULES))
    exported = [None, *(getattr(module, name) for module in modules for name in module.__all__)]
    for module in modules:
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path + (parameters(value) if inspect.isfunction(value) else "")
            if inspect.isclass(value):
                yield from members(path, value)
            elif inspect.isfunction(value) and (result := returned_by(value)) not in exported:
                yield from (line for line in members(f"{path}()", result) if "__" not in line)
    for home, names in RESULTS.items():
        for name in names:
            kind = getattr(import_module(f"meshclash.{home}"), name)
            yield from (line for line in members(name, kind) if "__" not in line)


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


def json_fields():
    for command, (model, *options) in SAMPLE_RUNS.items():
        output = io.TextIOWrapper(io.BytesIO())
        with contextlib.redirect_stdout(output), contextlib.suppress(SystemExit):
            cli.app([command, str(HERE.parent / "meshes" / model), *options, "--format=json"])
        output.seek(0)
        yield from fields(f"json {command}", json.load(output))


def surface():
    return sorted({*library(), *flags(), *json_fields()})


def test_the_public_surface_is_the_promised_one():
    assert surface() == PROMISED.read_text().splitlines()


if __name__ == "__main__":
    PROMISED.write_text("\n".join(surface()) + "\n")
