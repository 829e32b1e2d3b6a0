"""The built-in plugin and the example use only what anyone's plugin could."""

import ast
import importlib

import pytest

from oracles.corpus import ROOT

PUBLIC = {
    name: set(importlib.import_module(name).__all__)
    for name in ("meshclash", *(f"meshclash.{n}" for n in ("editor", "geometry", "gjk", "plugins")))
}
PUBLIC["meshclash"] |= {"__version__"}
NAMED_TUPLE_METHODS = {"_asdict", "_fields", "_make", "_replace"}


def private_names(source, package="meshclash.builtin"):
    """Yield the names of meshclash in some source code that are not public."""
    nodes, modules = list(ast.walk(ast.parse(source))), {}

    def is_ours(module):
        return module.split(".")[0] == "meshclash" and not module.startswith(package)

    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in (alias for alias in node.names if is_ours(alias.name)):
                modules[alias.asname or alias.name] = alias.name
                if alias.name not in PUBLIC:
                    yield alias.name
        elif isinstance(node, ast.ImportFrom) and (node.level or is_ours(node.module)):
            for alias in node.names:
                modules[alias.asname or alias.name] = full = f"{node.module}.{alias.name}"
                if alias.name not in PUBLIC.get(node.module, ()) and full not in PUBLIC:
                    yield full
    for node in (node for node in nodes if isinstance(node, ast.Attribute)):
        owner, name = ast.unparse(node.value), node.attr
        if modules.get(owner) in PUBLIC:
            allowed = name in PUBLIC[modules[owner]] or f"{modules[owner]}.{name}" in PUBLIC
        else:
            hidden = name.startswith("_") and not name.endswith("__")
            allowed = (
                not hidden or owner in ("self", "cls", "super()") or name in NAMED_TUPLE_METHODS
            )
        if not allowed:
            yield f"{owner}.{name}"


@pytest.mark.parametrize("folder", ["toolkit/meshclash/builtin", "docs/example-plugin"])
def test_only_public_names_are_used(folder):
    files = sorted((ROOT / folder).rglob("*.py"))
    used = [(path.name, name) for path in files for name in private_names(path.read_text("utf-8"))]
    assert files and used == []


@pytest.mark.parametrize(
    "source",
    [
        "import meshclash.bvh.ray.wavefront",
        "from meshclash.mesh.welding import weld_exactly",
        "from meshclash.editor import review",
        "from ...scene import index",
        "import meshclash as mc; mc.kernel.threads",
        "from meshclash import geometry; geometry.predicates",
        "def check(context): return context.mesh._faces",
    ],
)
def test_each_kind_of_private_access_is_found(source):
    assert len(list(private_names(source))) == 1
