"""The page in a real browser, which opens local files only."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from meshclash.cli.reporting import choose_reports, publish
from meshclash.plugins import CheckResult, ClashResult, escape_controls
from oracles.faults import box, pose, scene
from results import HOSTILE, MIXED, file, finding, named
from workspace import SAMPLES

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result, or a finished page. It may log no error and ask for no other file."""
    page, faults, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))

    def show(result):
        if isinstance(result, CheckResult | ClashResult):
            command = "check" if isinstance(result, CheckResult) else "collide"
            publish(choose_reports(command, None, [path], ()), result)
        else:
            shutil.copy(result, path)
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not faults


def column(page, index):
    return page.locator(f"tbody tr:visible td:nth-child({index + 1})").all_text_contents()


def test_it_opens_worst_first_with_the_quiet_rows_hidden(show):
    page = show(MIXED)
    assert page.inner_text("h1") == MIXED.summary
    assert column(page, 0) == ["not checked", "error", "warning", "warning", "note", "resolved"]
    assert "art/hero.fbx" in page.inner_text("ul")
    page.check("[value=accepted]")
    page.check("[value=clean]")
    assert column(page, 2)[-2:] == ["art/old.obj", "art/clean.obj"]


def test_filters_combine(show):
    page = show(MIXED)
    page.select_option("select", "open-boundary")
    assert column(page, 0) == ["warning", "warning", "resolved"]
    page.uncheck("[value=resolved]")
    page.fill("[type=search]", "LID crate")
    page.keyboard.press("Enter")
    assert (column(page, 2), page.inner_text("output")) == (["art/crate 10.obj"], "1 of 8")


def test_columns_sort_by_what_they_mean(show):
    page = show(MIXED)
    page.click("th:has-text('Count')")
    assert column(page, 4)[:4] == ["1,200", "80", "9", "1"]
    page.click("th:has-text('File')")
    assert column(page, 2)[2:4] == ["art/crate 9.obj", "art/crate 10.obj"]
    page.dblclick("th:has-text('Severity')")
    assert column(page, 0) == ["resolved", "note", "warning", "warning", "error", "not checked"]


def test_a_long_table_comes_in_pages_and_is_searched_whole(show):
    fault = finding("open-boundary", "warning")
    page = show(CheckResult(tuple(file(f"m{index}.obj", fault) for index in range(450))))
    assert len(column(page, 0)) == 200
    page.click("#more")
    assert len(column(page, 0)) == 400
    page.fill("[type=search]", "m449")
    assert (column(page, 2), page.is_visible("#more")) == (["m449.obj"], False)


def test_hostile_names_stay_text(show):
    elements = "() => [...document.querySelectorAll('*:not(wbr)')].map(each => each.tagName)"
    usual = show(named("harmless")).evaluate(elements)
    for text in HOSTILE:
        page = show(named(text))
        assert page.evaluate(elements) == usual
        assert column(page, 2)[1] == column(page, 3)[2] == escape_controls(text)


def test_each_finding_has_a_picture_that_enlarges(show, workspace):
    assert workspace.run("check", SAMPLES / "defects.obj", "--output", "r.html").status == 1
    page = show("r.html")
    pictures = page.locator("tbody img")
    assert pictures.count() == len(column(page, 0)) >= 8
    pictures.last.click()
    assert page.locator("dialog img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 800
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")


def test_clashes_get_the_same_page(show):
    def clash(b, kind, depth, gap):
        contacts = SimpleNamespace(segments=np.zeros((0, 2, 3)))
        sizes = {"depth": depth, "gap": gap, "point": np.array([0.9, 0.5, 0.5])}
        return SimpleNamespace(a="a", b=b, kind=kind, faceted=False, contacts=contacts, **sizes)

    shifts = {"<b>": 0.8, "c": 1.0005, "d": 1}
    parts = scene("m", a=box(), **{name: (box(), pose([x, 0, 0])) for name, x in shifts.items()})
    clashes = [clash("<b>", "overlapping", 0.2, 0), clash("c", "near", 0, 5e-4)]
    clashes += [clash("d", "touching", 0, 0)]
    page = show(ClashResult(paths=["x.glb"], scene=parts, clashes=clashes, clearance=1e-3))
    assert page.inner_text("h1") == "2 clashes: 1 overlapping, 1 near"
    assert "4 parts, 1 touching pair, clearance 1 mm" in page.inner_text("header")
    assert [column(page, n) for n in (2, 3, 4)] == [["<b>", "c"], ["200 mm", ""], ["", "0.5 mm"]]
    assert page.locator("tbody img").count() == 2
    assert (
        show(ClashResult(paths=["x.glb"], scene=parts, clashes=[])).inner_text("h1") == "No clashes"
    )
