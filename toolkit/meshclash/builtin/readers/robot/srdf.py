"""SRDF, MoveIt's companion to a robot. Only the pairs whose collisions it disables are read."""

from collections.abc import Collection

from meshclash import Scene
from meshclash.builtin.readers._xml import Element, tag_of
from meshclash.builtin.readers.robot.attributes import invalid, parse_document, required
from meshclash.builtin.readers.robot.package import Package
from meshclash.plugins import ReadContext

Pairs = set[frozenset[str]]


def read(context: ReadContext) -> Scene:
    """Return a scene of no parts. Its ignored pairs apply to the files that it is loaded with."""
    root, scene = _parse(context, context.read()), Scene()
    scene.ignored = _disabled_pairs(root, ())
    if root.find("{*}disable_default_collisions") is not None:
        context.note("<disable_default_collisions> applies only in an SRDF beside its robot")
    return scene


def pairs_beside(context: ReadContext, package: Package, robot: str, links: list[str]) -> Pairs:
    """Return the pairs of `links` that the robot's own SRDF disables, if it has one."""
    stems = dict.fromkeys(filter(None, (context.path.stem, robot)))
    places = [f"{context.path.stem}.srdf"]
    places += [f"../{folder}/{stem}.srdf" for stem in stems for folder in ("srdf", "config")]
    if (name := next(filter(package.has, places), None)) is None:
        return set()
    try:
        disabled = _disabled_pairs(_parse(context, context.read(name)), links)
    except ValueError as error:
        raise ValueError(f"its SRDF {name!r} is unreadable: {error}") from None
    known = set(links)
    pairs = {pair for pair in disabled if pair <= known}
    context.note(f"the pairs of parts that {name} disables are not checked: {len(pairs):,} in all")
    return pairs


def _parse(context: ReadContext, content: bytes) -> Element:
    root = parse_document(context, content)
    if tag_of(root) != "robot":
        raise invalid(root, "is not the <robot> that an SRDF file starts with")
    return root


def _disabled_pairs(root: Element, links: Collection[str]) -> Pairs:
    def pairs(tag: str) -> Pairs:
        found = root.iterfind(f"{{*}}{tag}")
        return {frozenset((required(each, "link1"), required(each, "link2"))) for each in found}

    loners = [required(each, "link") for each in root.iterfind("{*}disable_default_collisions")]
    by_default = {frozenset((loner, link)) for loner in loners for link in links}
    disabled = (by_default - pairs("enable_collisions")) | pairs("disable_collisions")
    return {pair for pair in disabled if len(pair) == 2}
