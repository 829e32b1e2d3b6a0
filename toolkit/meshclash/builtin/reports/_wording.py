"""Phrases that several reports share."""

import os
from pathlib import Path

from meshclash.plugins import Finding, coordinates, counted


def subject(finding: Finding) -> str:
    """The parts that a finding is about: "bolt and 3 more instances". Empty for a whole file."""
    if finding.part is None:
        return ""
    more = f" and {counted(len(finding.instances), 'more instance')}" if finding.instances else ""
    return finding.part + more


def place(finding: Finding) -> str:
    return "" if finding.point is None else f" at {coordinates(finding.point)}"


def sentence(finding: Finding, *, remedy: bool = True) -> str:
    """What, where and what to do, for a report that has one field for it all."""
    about = f"{subject(finding)}: " if finding.part is not None else ""
    advice = finding.remedy if remedy else ""
    return f"{about}{finding.message.removesuffix('.')}{place(finding)}. {advice}".rstrip()


def repository_path(path: str) -> str:
    """A path as a code host wants it: from the working folder, with forward slashes."""
    whole = Path(os.path.normpath(Path(path).absolute()))
    return (whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole).as_posix()
