"""STEP."""

import sys

import pytest

STEP = "ISO-10303-21;\nHEADER;\nENDSEC;\nDATA;\nENDSEC;\nEND-ISO-10303-21;\n"


def test_step_without_the_extra_says_how_to_get_it(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "cascadio", None)
    assert "meshclash[cad]" in refusal("a.stp", STEP)


def test_step_faults_are_named_and_nothing_is_printed(refusal, capfd):
    pytest.importorskip("cascadio")
    assert "truncated" in refusal("a.step", STEP[:30])
    assert "no shape" in refusal("a.step", STEP.replace("DATA;", "DATA;\n#1=POINT(((;"))
    assert capfd.readouterr() == ("", "")
