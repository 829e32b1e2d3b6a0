"""The page in a real browser, which opens local files only."""

import json
import re
import shutil
from pathlib import Path

import pytest

from meshclash import Note
from meshclash.cli.reporting import choose_reports, publish
from meshclash.plugins import CheckResult, ClashResult, escape_controls
from oracles.faults import box, joined, pose, scene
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
        page.goto("about:blank")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not faults


def column(page, index):
    cells = page.locator(f"tbody tr:visible td:nth-child({index + 1})")
    return [text.strip() for text in cells.all_text_contents()]


def counter(page):
    """The counter's text. It must agree with the rows and with the ticked chips."""
    text = page.inner_text("output")
    shown, matching = map(int, re.findall(r"\d+", text)[:2])
    assert shown == len(column(page, 0))
    assert matching == sum(map(int, page.locator(":checked + b").all_text_contents()))
    return text


def printed(page):
    """The text of each sheet of a print, with single spaces."""
    document = pytest.importorskip("pypdfium2").PdfDocument(page.pdf(format="A4"))
    return [" ".join(sheet.get_textpage().get_text_bounded().split()) for sheet in document]


def many(count):
    fault = finding("open-boundary", "warning")
    return CheckResult(tuple(file(f"m{index}.obj", fault) for index in range(count)))


def staples():
    """Three instances of a part with two legs, each of which goes 0.1 deep into a plate."""
    legs = joined(box([0, 0, 0.9], [1, 1, 3]), box([2, 0, 0.9], [3, 1, 3]))
    parts = {f"staple{index}": (legs, pose([1, 1 + 2 * index, 0])) for index in range(3)}
    model = scene("m", plate=box(0, [9, 9, 1]), **parts)
    return ClashResult(paths=["x.glb"], scene=model, clashes=model.clashes())


def test_it_opens_worst_first_with_the_clean_files_hidden(show):
    page = show(MIXED)
    assert page.inner_text("h1") == MIXED.summary
    labels = ["not checked", "error", "warning", "warning", "note", "resolved", "accepted"]
    assert column(page, 0) == labels
    assert counter(page) == "Showing 7 of 7 rows. The filter hides 1 more."
    assert "art/hero.fbx" in page.inner_text("#notes")
    page.check("[value=clean]")
    assert column(page, 2)[-1] == "art/clean.obj"


def test_findings_come_largest_first_whatever_their_unit(show):
    sizes = {"mm": 30.0, "m": 0.5, "in": 2.0}
    files = (
        file(unit, finding("open-boundary", "warning", size=size), units=unit, display_units=unit)
        for unit, size in sizes.items()
    )
    page = show(CheckResult(tuple(files)))
    assert column(page, 4) == ["500 mm", "2 in", "30 mm"]
    page.dblclick("th:has-text('Size')")
    assert column(page, 4) == ["30 mm", "2 in", "500 mm"]


def test_filters_combine_and_the_chips_follow(show):
    page = show(MIXED)
    page.select_option("select", "open-boundary")
    assert column(page, 0) == ["warning", "warning", "resolved"]
    assert counter(page) == "Showing 3 of 3 rows. The filter hides 5 more."
    page.uncheck("[value=resolved]")
    page.fill("[type=search]", "LID crate")
    page.keyboard.press("Enter")
    assert column(page, 2) == ["art/crate 10.obj"]
    assert counter(page) == "Showing 1 of 1 row. The filter hides 7 more."


def test_a_search_for_a_clean_file_says_that_it_passed(show):
    page = show(MIXED)
    page.uncheck("[value=note]")
    for name in ("clean.obj", "old.obj"):
        page.fill("[type=search]", name)
        assert "The file passed." in page.inner_text("tbody")
        assert counter(page)


def test_columns_sort_by_what_they_mean(show):
    page = show(MIXED)
    page.click("th:has-text('Count')")
    assert column(page, 5)[:4] == ["1,200", "80", "9", "2"]
    page.click("th:has-text('File')")
    assert column(page, 2)[2:4] == ["art/crate 9.obj", "art/crate 10.obj"]
    page.dblclick("th:has-text('Severity')")
    assert column(page, 0)[:3] == ["accepted", "resolved", "note"]


def test_a_long_table_comes_in_pages_and_is_searched_whole(show):
    page = show(many(450))
    assert counter(page) == "Showing 200 of 450 rows."
    page.press("#more", "Enter")
    assert counter(page) == "Showing 400 of 450 rows."
    assert "m200.obj" in page.inner_text("tr:focus-within")
    page.fill("[type=search]", "m449")
    assert (column(page, 2), page.is_visible("#more")) == (["m449.obj"], False)
    assert counter(page) == "Showing 1 of 1 row. The filter hides 449 more."


def test_back_retraces_the_filters_and_a_link_opens_each(show):
    page = show(MIXED)
    steps = (
        lambda: page.uncheck("[value=error]"),
        lambda: page.click("th:has-text('Count')"),
        lambda: page.select_option("select", "open-boundary"),
        lambda: page.type("[type=search]", "crate 9"),
        lambda: page.click("#reset"),
    )

    def view():
        fields = page.input_value("select"), page.input_value("[type=search]")
        return page.url, column(page, 5), counter(page), fields

    views = [view()]
    for step in steps:
        step()
        views.append(view())
    for earlier in reversed(views[:-1]):
        page.go_back()
        assert view() == earlier
    for linked in views:
        page.goto("about:blank")
        page.goto(linked[0])
        assert view() == linked


def test_a_link_opens_one_row_and_back_returns_to_the_place(show):
    page = show(many(450))
    page.click("#more")
    link = page.locator("tr:has-text('m321.obj') .link")
    link.focus()
    scroll = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    address = page.url
    assert column(page, 2) == ["m321.obj"]
    page.go_back()
    assert (counter(page), page.evaluate("scrollY")) == ("Showing 400 of 450 rows.", scroll)
    assert "m321.obj" in page.inner_text("tr:focus-within")
    for later_run, rows in ((many(330), ["m321.obj"]), (many(3), [])):
        show(later_run).goto(address)
        assert column(page, 2) == rows
    assert "not in this report" in page.inner_text("output")


def test_an_accepted_finding_looks_different(show):
    page = show(MIXED)
    style = (
        "cell => [getComputedStyle(cell).color, getComputedStyle(cell.parentElement).background]"
    )
    error, accepted = (
        page.locator(f"[data-label={label}] .menu").evaluate(style)
        for label in ("error", "accepted")
    )
    assert all(a != b for a, b in zip(error, accepted))
    assert "The baseline accepts this error." in page.inner_text("[data-label=accepted]")


def test_a_print_has_every_row_and_unfolds_them(show):
    page = show(many(230))
    text = " ".join(printed(page))
    assert re.findall(r"m(\d+)\.obj", text) == [str(index) for index in range(230)]
    assert "Showing 230 of 230 rows." in text
    assert counter(page) == "Showing 200 of 230 rows."
    (sheet,) = printed(show(staples()))
    assert all(f"staple{index}" in sheet for index in range(3))
    assert not page.locator("details[open]").count()


@pytest.mark.parametrize("width", [390, 1200])
def test_nothing_is_cut_off(show, width):
    cut_off = """() => [...document.querySelectorAll("body *")].filter((each) => {
        const box = each.getBoundingClientRect(), overflow = each.scrollWidth - each.clientWidth;
        const cells = "td, th[data-key]";
        return box.left < 0 || box.right > innerWidth || (each.matches(cells) && overflow > 1);
    }).map((each) => each.outerHTML.slice(0, 80))"""
    for result in (MIXED, named("w" * 150), staples()):
        page = show(result)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(cut_off) == []
    page.click("summary")
    page.click(".enlarge")
    assert page.evaluate(cut_off) == []


def test_the_keyboard_reaches_everything_with_a_visible_focus(show):
    page = show(staples())
    for control in page.locator("a, button, input, select, summary").filter(visible=True).all():
        page.keyboard.press("Tab")
        outline = control.evaluate("e => e.matches(':focus') && getComputedStyle(e).outlineWidth")
        assert outline == "3px"
    page.keyboard.press("Enter")  # The last control is the picture.
    assert page.locator("dialog img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 800
    assert page.inner_text(":focus-visible") == "Close"
    page.keyboard.press("Enter")
    assert not page.is_visible("dialog")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert "staple2" in page.inner_text("details[open]")


def test_hostile_names_stay_text(show):
    elements = "() => [...document.querySelectorAll('*:not(wbr)')].map(each => each.tagName)"
    usual = show(named("harmless")).evaluate(elements)
    for text in HOSTILE:
        page = show(named(text))
        assert page.evaluate(elements) == usual
        assert column(page, 2)[1] == column(page, 3)[2] == escape_controls(text)


def test_hostile_names_stay_text_in_folds_and_captions(show):
    names = HOSTILE[:3]
    peg = box(0.5, 2)
    model = scene(**{names[0]: box(), names[1]: peg, names[2]: (peg, pose(-1.5))})
    page = show(ClashResult(paths=names, scene=model, clashes=model.clashes()))
    page.click(".enlarge")
    assert all(name in page.text_content("tbody") for name in names)
    assert names[0] in page.inner_text("dialog p")
    assert (page.locator("script").count(), page.locator("tbody img").count()) == (1, 1)


def test_each_finding_has_a_picture(show, workspace):
    flags = "--output", "r.html", "--output", "r.json", "--profile", "game"
    assert workspace.run("check", SAMPLES / "defects.obj", *flags).status == 1
    (listed,) = json.loads(Path("r.json").read_text())["files"]
    page = show("r.html")
    assert page.locator("tbody img").count() == len(column(page, 0)) == len(listed["findings"])
    assert "profile game" in page.inner_text("header")


def test_lost_geometry_is_above_the_table_whatever_the_filter(show):
    notes = Note("a.obj", "a lid is lost", lossy=True), Note("a.obj", "it is taken in mm")
    page = show(CheckResult((file("a.obj", notes=notes), *many(3).files)))
    page.fill("[type=search]", "m2")
    assert "a.obj: a lid is lost" in page.inner_text("#missing")
    assert "it is taken in mm" in page.inner_text("#notes")
    page = show(
        ClashResult(paths=["x.glb"], scene=scene(a=box()), clashes=[], unreadable=["y.stl"])
    )
    assert "y.stl" in page.inner_text("#missing")


def test_a_clash_shows_its_volume_its_places_and_its_repeats(show):
    page = show(staples())
    assert [column(page, n) for n in (0, 1, 4, 6)] == [
        ["new"],
        ["overlapping"],
        ["100 mm"],
        ["0.2 m³"],
    ]
    assert page.locator("summary").all_text_contents() == ["2 places", "2 more pairs like it"]
    assert "Repeats of a clash share a row." in page.inner_text("#counter")
    page.fill("[type=search]", "staple2")
    assert page.inner_text("details[open] li:has-text('staple2')").count("100 mm deep") == 2
    assert counter(page) == "Showing 1 of 1 row."


def test_a_clash_shows_its_review_status_and_reason(show, workspace):
    def collide(depths, *flags):
        pegs = {
            name: box([3 * index, 0, 1 - depth], [3 * index + 1, 1, 2])
            for index, (name, depth) in enumerate(depths.items())
        }
        workspace.model("jig.obj", plate=box([-1, -1, 0], [20, 2, 1]), **pegs)
        return workspace.run("collide", "jig.obj", "--baseline", "known.json", *flags)

    collide({"same": 0.1, "deeper": 0.1, "gone": 0.1}, "--update-baseline", "--reason", "<b>fit")
    assert (
        collide({"same": 0.1, "deeper": 0.4, "gone": -0.5, "more": 0.2}, "-o", "r.html").status == 1
    )
    page = show("r.html")
    assert column(page, 0) == ["worse", "new", "resolved", "accepted"]
    pegs = [{a, b} - {"plate"} for a, b in zip(column(page, 2), column(page, 3))]
    assert pegs == [{"deeper"}, {"more"}, {"gone"}, {"same"}]
    assert ["<b>fit" in text for text in column(page, 7)] == [True, False, True, True]
    assert "baseline known.json" in page.inner_text("header")
