"""The issues as the editor lists them: in sections, with the repeats of one issue in a group."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from meshclash.editor.review.background_checks import Review
from meshclash.editor.review.issues import Issue, identity, parts_of
from meshclash.editor.rows import Folding, Node, Row
from meshclash.finding import Finding

if TYPE_CHECKING:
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


class IgnoredPair(NamedTuple):
    a: str
    b: str


Entry: TypeAlias = "Section | Repeats | IgnoredPair | Issue"

_FACETS_HELP = "These overlaps are no deeper than the facets' error, so they may be exact fits."


class IssueListing:
    """Arranges a review's issues as a tree. Issues are grouped if `group_key` is equal for them."""

    def __init__(self, review: Review, scene: Scene) -> None:
        self.folding = Folding()
        self.group_key: Callable[[Issue], Hashable] = self._kind_and_meshes
        self._review, self._scene = review, scene
        self._built_from: object = None
        self._sections: list[Node[Entry]] = []

    def nodes(self) -> list[Node[Entry]]:
        """Return the sections. Pending clashes come first, since they change in each drag step."""
        review = self._review
        known = review.clashes_known, review.findings_known, review.busy, review.stopped
        state = review.clashes, review.findings, known, set(self._scene.ignored), self.group_key
        if state != self._built_from:
            self._built_from, self._sections = state, self._build()
        if not (pending := review.pending_clashes):
            return self._sections
        return [self._section("Being classified", pending, starts_open=True), *self._sections]

    def rows(self) -> list[Row[Entry]]:
        return self.folding.rows(self.nodes())

    def reveal(self, issue: Issue) -> None:
        self.folding.reveal(self.nodes(), identity(issue))

    def after(self, issue: Issue | None) -> Issue | None:
        """Return the issue that is listed after this one. After the last, or `None`, the first."""
        leaves = (leaf.item for node in self.nodes() for leaf in node.leaves())
        issues = [each for each in leaves if not isinstance(each, Section | Repeats | IgnoredPair)]
        index = next((i for i, each in enumerate(issues) if each is issue), -1)
        return issues[(index + 1) % len(issues)] if issues else None

    def _build(self) -> list[Node[Entry]]:
        review = self._review
        faults = [clash for clash in review.clashes if not clash.passes]
        plain, faceted = ([c for c in faults if c.faceted == wanted] for wanted in (False, True))
        touching = [clash for clash in review.clashes if clash.passes]
        pairs = [IgnoredPair(*pair) for pair in sorted(map(sorted, self._scene.ignored))]
        ignored: list[Node[Entry]] = [Node(pair, pair) for pair in pairs]
        settled = not (review.busy or review.stopped)
        clashes_known, findings_known = review.clashes_known, review.findings_known
        sections = [
            self._section("Clashes", plain, known=settled and clashes_known, starts_open=True),
            self._section("May be only facets", faceted, help=_FACETS_HELP),
            self._section(
                "Findings", review.findings, known=settled and findings_known, starts_open=True
            ),
            self._section("Only touching", touching),
            Node("Ignored pairs", Section("Ignored pairs", len(pairs)), ignored, starts_open=True),
        ]
        return [node for node in sections if node.children or node.key in ("Clashes", "Findings")]

    def _section(
        self,
        title: str,
        issues: Sequence[Issue],
        *,
        known: bool = True,
        starts_open: bool = False,
        help: str = "",
    ) -> Node[Entry]:
        groups: dict[Hashable, list[Issue]] = {}
        for issue in issues:
            groups.setdefault(self.group_key(issue), []).append(issue)
        children = []
        for key, group in groups.items():
            leaves: list[Node[Entry]] = [Node(identity(issue), issue) for issue in group]
            repeats: Node[Entry] = Node((title, key), Repeats(group[0], len(group)), leaves)
            children.append(repeats if len(group) > 1 else leaves[0])
        total = len(issues) if issues or known else None
        return Node(title, Section(title, total, help), children, starts_open)

    def _kind_and_meshes(self, issue: Issue) -> Hashable:
        if isinstance(issue, Finding):  # a mesh's faults are reported on one instance only
            return issue.rule
        return issue.kind, frozenset(self._scene[name].mesh for name in parts_of(issue))
