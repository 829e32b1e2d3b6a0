"""The manual's examples run, and its links lead somewhere."""

import re
import shutil

import pytest

from oracles.corpus import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


def name_of(page):
    return page.name


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    """A page's examples are one program, run beside a copy of the sample models."""
    shutil.copytree(ROOT / "meshes", tmp_path / "meshes")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(), {"__name__": "example"}
    for example in EXAMPLE.finditer(text):
        lines_before = "\n" * text.count("\n", 0, example.start(1))
        exec(compile(lines_before + example[1], page, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(EXAMPLE.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_every_page_is_listed():
    """The README lists the pages of docs/, and docs/NAME.md those of docs/NAME/."""
    for page in PAGES[1:]:
        index = PAGES[0] if page.parent == ROOT / "docs" else page.parent.with_suffix(".md")
        assert page in {index.parent / path for path, _ in LINK.findall(index.read_text())}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_install_command_looks_for_meshclash_on_an_index(page):
    by_name = r"""install (-\S+ )*["']?meshclash(?!(\[\S+])? @)"""
    assert not re.search(f"(pip|pipx|tool) {by_name}", page.read_text())
