"""The issues as the editor lists them: in sections, in groups, and filtered by their status."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeGuard

from meshclash.editor.controls import Choice, ControlValues
from meshclash.editor.review.background_checks import Review
from meshclash.editor.review.decisions import Decisions, needs_review
from meshclash.editor.review.issues import Issue, identity, parts_of
from meshclash.editor.rows import Folding, Node, Row
from meshclash.finding import Finding

if TYPE_CHECKING:
    from meshclash.scene.clash.result import Clash
    from meshclash.scene.scene import Scene


class Section(NamedTuple):
    """A heading. `total` counts its issues, and is `None` while that is not known."""

    title: str
    total: int | None
    help: str = ""


class Repeats(NamedTuple):
    """Several issues of one kind on instances of the same meshes."""

    worst: Issue
    total: int


class Group(NamedTuple):
    """The issues of one part or subassembly, or those between two subassemblies."""

    title: str
    total: int


class IgnoredPair(NamedTuple):
    a: str
    b: str


class ResolvedPair(NamedTuple):
    """An accepted clash that is gone."""

    a: str
    b: str
    reason: str | None


Heading = Section | Repeats | Group
Entry: TypeAlias = "Heading | IgnoredPair | ResolvedPair | Issue"

_CONTROLS = (
    Choice("group", ("repeats", "part", "subassembly"), "What the rows of a group have in common."),
    Choice(
        "show",
        ("all", "open", "new", "worse", "accepted"),
        "List only the clashes with this status. The open ones are those that are new or worse.",
    ),
)
_STATUSES = {"all": ("new", "worse", "accepted"), "open": ("new", "worse")}
_HELP = {
    "May be only facets": "These are no deeper than the facets' error, so they may be exact fits.",
    "Accepted": "These are in the baseline, and are no worse than they were.",
    "Resolved": "These are in the baseline, and no longer clash.",
}
_START_FOLDED = "May be only facets", "Accepted", "Only touching"


class IssueListing:
    """Arranges a review's issues as a tree. `settings` has the choices "group" and "show"."""

    def __init__(self, review: Review, decisions: Decisions, scene: Scene) -> None:
        self.folding, self.settings = Folding(), ControlValues(_CONTROLS)
        self._review, self._decisions, self._scene = review, decisions, scene
        self._built_from: object = None
        self._sections: list[Node[Entry]] = []

    def nodes(self) -> list[Node[Entry]]:
        """Return the sections. Pending clashes come first, since they change in each drag step."""
        review = self._review
        known = review.clashes_known, review.findings_known, review.busy, review.stopped
        choices = self.settings.choices, self._decisions.revision, review.clashes_complete
        state = review.clashes, review.findings, known, set(self._scene.ignored), choices
        if state != self._built_from:
            self._built_from, self._sections = state, self._build()
        if not (pending := review.pending_clashes):
            return self._sections
        return [self._section("Being classified", pending), *self._sections]

    def rows(self) -> list[Row[Entry]]:
        return self.folding.rows(self.nodes())

    def reveal(self, issue: Issue) -> None:
        self.folding.reveal(self.nodes(), identity(issue))

    def after(self, issue: Issue | None, step: int = 1) -> Issue | None:
        """Return the next issue in the list, or with a `step` of -1 the one before. It wraps."""
        issues = _issues_in(self.nodes())[::step]
        index = next((i for i, each in enumerate(issues) if each is issue), -1)
        return issues[(index + 1) % len(issues)] if issues else None

    def open_clash_after(self, issue: Issue | None, skipped: Sequence[Issue]) -> Issue | None:
        """Return the next clash in the list that is new or worse, and not one of `skipped`."""
        issues, passed = _issues_in(self.nodes()), set(map(identity, skipped))
        index = next((i for i, each in enumerate(issues) if each is issue), 0)
        for each in issues[index:] + issues[:index]:
            if self._is_open(each) and identity(each) not in passed:
                return each
        return None

    def open_in_group(self, clash: Clash) -> list[Clash]:
        """Return the clashes of this one's group that are new or worse."""
        groups = (_issues_in([group]) for section in self.nodes() for group in section.children)
        group = next((group for group in groups if any(each is clash for each in group)), [clash])
        return list(filter(self._is_open, group))

    def _is_open(self, issue: Issue) -> TypeGuard[Clash]:
        return needs_review(issue) and self._decisions.status(issue) != "accepted"

    def _build(self) -> list[Node[Entry]]:
        review, status, show = self._review, self._decisions.status, self.settings["show"]
        wanted = _STATUSES.get(show, (show,))
        faults = [c for c in review.clashes if not c.passes and status(c) in wanted]
        accepted = [clash for clash in faults if status(clash) == "accepted"]
        failing = [clash for clash in faults if status(clash) != "accepted"]
        plain, faceted = ([c for c in failing if c.faceted == kind] for kind in (False, True))
        title = "Clashes" if show == "all" else f"{show.capitalize()} clashes"
        first = self._section(
            title, accepted if show == "accepted" else plain, known=review.clashes_complete
        )
        facets = self._section("May be only facets", faceted)
        if show != "all":
            return [first, facets] if faceted else [first]
        checked = review.findings_known and not (review.busy or review.stopped)
        findings = self._section("Findings", review.findings, known=checked)
        resolved = [ResolvedPair(e.a.label, e.b.label, e.reason) for e in self._decisions.resolved]
        ignored = [IgnoredPair(min(pair), max(pair)) for pair in self._scene.ignored]
        sections = [
            first,
            facets,
            findings,
            self._section("Accepted", accepted),
            _pairs("Resolved", resolved),
            self._section("Only touching", [clash for clash in review.clashes if clash.passes]),
            _pairs("Ignored pairs", sorted(ignored)),
        ]
        return [node for node in sections if node.children or node in (first, findings)]

    def _section(self, title: str, issues: Sequence[Issue], *, known: bool = True) -> Node[Entry]:
        groups: dict[Hashable, list[Issue]] = {}
        key_of = self._group_key(issues)
        for issue in issues:
            groups.setdefault(key_of(issue), []).append(issue)
        children: list[Node[Entry]] = []
        for key, group in groups.items():
            leaves: list[Node[Entry]] = [Node(identity(issue), issue) for issue in group]
            if isinstance(key, str):
                children.append(Node((title, key), Group(key, len(group)), leaves, len(group) == 1))
            elif len(group) > 1:
                children.append(Node((title, key), Repeats(group[0], len(group)), leaves))
            else:
                children += leaves
        heading = Section(title, len(issues) if issues or known else None, _HELP.get(title, ""))
        return Node(title, heading, children, starts_open=title not in _START_FOLDED)

    def _group_key(self, issues: Sequence[Issue]) -> Callable[[Issue], Hashable]:
        """Return the function that sorts issues into groups. A key that is text is a title."""
        if self.settings["group"] != "part":
            return self._repeat_key if self.settings["group"] == "repeats" else self._subassemblies
        # A clash is listed once, under the one of its parts that has more of them.
        counts = Counter(name for issue in issues for name in parts_of(issue))
        return lambda issue: max(parts_of(issue), key=counts.__getitem__, default="The whole scene")

    def _repeat_key(self, issue: Issue) -> Hashable:
        if isinstance(issue, Finding):  # a mesh's faults are reported on one instance only
            return (issue.rule,)
        return issue.kind, frozenset(self._scene[name].mesh for name in parts_of(issue))

    def _subassemblies(self, issue: Issue) -> str:
        paths = {"/".join(self._scene[name].path[:-1]) for name in parts_of(issue)}
        return " and ".join(path or "the top level" for path in sorted(paths)) or "The whole scene"


def _pairs(title: str, pairs: Sequence[IgnoredPair | ResolvedPair]) -> Node[Entry]:
    leaves: list[Node[Entry]] = [Node((title, row), pair) for row, pair in enumerate(pairs)]
    return Node(title, Section(title, len(pairs), _HELP.get(title, "")), leaves, starts_open=True)


def _issues_in(nodes: Sequence[Node[Entry]]) -> list[Issue]:
    items = (leaf.item for node in nodes for leaf in node.leaves())
    return [each for each in items if not isinstance(each, Heading | IgnoredPair | ResolvedPair)]
