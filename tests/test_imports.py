"""No modules import each other in a circle, and no import hides behind a stub.

grimp sees every import statement, also those inside functions and under `TYPE_CHECKING`. It does
not read `__init__.pyi`, and neither does the kernel cache.
"""

from graphlib import TopologicalSorter

import grimp
import pytest

from oracles.corpus import ROOT

# Two public features need the installed plugins, whose types depend on these modules. Each import
# is inside a function, so the order in which the modules load has no circle.
ALLOWED_CIRCULAR_IMPORTS = [
    ("meshclash.plugins.results", "meshclash.plugins.discovery"),  # CheckResult.__str__
    ("meshclash.plugins.results", "meshclash.plugins.report"),  # CheckResult.__str__
    ("meshclash.plugins.report", "meshclash.plugins.discovery"),  # ReportContext.rules
]
STUB_PACKAGES = {
    ".".join(stub.parent.relative_to(ROOT / source).parts)
    for source in ("toolkit", "viewers")
    for stub in (ROOT / source).rglob("__init__.pyi")
}


@pytest.fixture
def graph():
    return grimp.build_graph("meshclash", "meshclash_viewers", cache_dir=None)


def test_no_modules_form_a_circle(graph):
    for importer, imported in ALLOWED_CIRCULAR_IMPORTS:
        assert graph.direct_import_exists(importer=importer, imported=imported)
        graph.remove_import(importer=importer, imported=imported)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = TopologicalSorter(imports).static_order()  # A CycleError lists the modules.
    assert set(order) == graph.modules


@pytest.mark.parametrize("package", sorted(STUB_PACKAGES))
def test_no_module_imports_from_the_stub_of_its_own_package(graph, package):
    """That could close a circle unseen. Nothing that a stub exports is in `builtin` or `cli`."""
    assert [
        importer
        for importer in graph.find_modules_that_directly_import(package)
        if importer.startswith(f"{package}.")
        and not importer.startswith(("meshclash.builtin", "meshclash.cli"))
    ] == []


def test_no_kernel_depends_on_a_stub(graph):
    """The kernel cache would miss an edit to the module behind the stub."""
    assert {"meshclash", "meshclash.plugins"} <= STUB_PACKAGES
    for module in graph.find_modules_that_directly_import("meshclash.kernel.jit"):
        assert not graph.find_upstream_modules(module) & STUB_PACKAGES, module
