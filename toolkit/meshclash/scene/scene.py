"""A set of parts that can be edited, picked, moved by joints and searched for clashes."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from meshclash.broadphase.tree import AABBTree
from meshclash.bvh.ray.queries import as_rays
from meshclash.errors import ArgumentError, NotFoundError
from meshclash.kernel.arguments import as_length, as_pose
from meshclash.kernel.arrays import Floats
from meshclash.kernel.results import BoolOrArray, in_kind
from meshclash.mesh.contacts import Contacts
from meshclash.motion.clearance import (
    Clearances,
    LeastClearance,
    find_clearances,
    find_least_clearance,
)
from meshclash.motion.collisions import find_collisions
from meshclash.motion.configurations import Configurations, flattened
from meshclash.motion.first_contact import FirstContact
from meshclash.motion.joint import Joint, transformed_joints
from meshclash.motion.linkage import Linkage
from meshclash.motion.paths import as_paths, find_first_contacts
from meshclash.scene.animation.clip import Clip, joined_by_name, named_clip
from meshclash.scene.animation.rig import Moment
from meshclash.scene.animation.spans import ClipClashes, Snapshot, find_spans
from meshclash.scene.articulation import (
    Articulation,
    CheckedPairs,
    Pairs,
    with_bodies,
    with_names_for_patterns,
)
from meshclash.scene.axes import as_up_axis
from meshclash.scene.clash.result import Clash, ClashOptions
from meshclash.scene.clash.search import ClashCache, find_clashes
from meshclash.scene.clash.selection import Patterns, Selection, as_lists
from meshclash.scene.georeference import Georeference
from meshclash.scene.index import PartIndex
from meshclash.scene.info import SceneInfo
from meshclash.scene.note import Note
from meshclash.scene.notebook import html_table
from meshclash.scene.part import Part, contacts_of
from meshclash.scene.patterns import Matcher, unknown_part
from meshclash.scene.picking import SceneHits, cast_rays

if TYPE_CHECKING:
    import trimesh


class Scene:
    """Parts with distinct names, in the order in which they were added.

    `units` is the length unit's symbol, such as "mm", if it is known. `ignored` holds the pairs of
    names or patterns that `clashes` leaves out.
    """

    _stored_info: SceneInfo
    ignored: set[frozenset[str]]  # users edit it in place, so it overrides `_stored_info.ignored`
    _removed: set[str]  # overrides `_stored_info.removed`
    _cached_matcher: Matcher | None
    _cached_articulation: Articulation | None

    def __init__(self, parts: Iterable[Part] = (), *, units: str | None = None) -> None:
        if not isinstance(parts, Iterable):
            kind = f"{type(parts).__module__}.{type(parts).__name__}"  # trimesh has a Scene too
            raise ArgumentError(f"parts must be a list of Parts, not a {kind}")
        self._info = SceneInfo(units=units)
        self._parts: dict[str, Part] = {}
        for part in parts:
            self._parts[self._new_name(part)] = part
        self._index = PartIndex(self._parts)
        self._clash_cache = ClashCache()

    @classmethod
    def from_trimesh(cls, scene: "trimesh.Scene") -> "Scene":
        """Copy a `trimesh.Scene`, with a part for each node that has a triangle mesh."""
        from meshclash.scene.conversion import parts_of

        parts, info = parts_of(scene)
        converted = cls(parts)
        converted._info = info
        return converted

    def to_trimesh(self) -> "trimesh.Scene":
        """Convert to a `trimesh.Scene`, with the names, groups, instances, poses and unit."""
        from meshclash.scene.conversion import as_trimesh_scene

        return as_trimesh_scene(self.parts, self._info)

    @property
    def parts(self) -> list[Part]:
        return list(self._parts.values())

    @property
    def units(self) -> str | None:
        return self._stored_info.units

    @units.setter
    def units(self, units: str | None) -> None:
        self._stored_info = replace(self._stored_info, units=units)

    @property
    def display_units(self) -> str | None:
        """The unit that the first file was written in. People are shown lengths in it."""
        return self.units and (self._stored_info.display_units or self.units)

    @display_units.setter
    def display_units(self, units: str | None) -> None:
        distinct = None if units == self.units else units
        self._stored_info = replace(self._stored_info, display_units=distinct)

    @property
    def up(self) -> str | None:
        """The up axis, "x", "y" or "z", if a file states it."""
        return self._stored_info.up

    @up.setter
    def up(self, up: str | None) -> None:
        self._stored_info = replace(self._stored_info, up=as_up_axis(up))

    @property
    def georeference(self) -> Georeference | None:
        """Where the scene's coordinates lie on a map, if a file states it."""
        return self._stored_info.georeference

    @georeference.setter
    def georeference(self, georeference: Georeference | None) -> None:
        self._stored_info = replace(self._stored_info, georeference=georeference)

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was assumed or left out when the files were read."""
        return self._stored_info.notes

    @notes.setter
    def notes(self, notes: Iterable[Note]) -> None:
        self._stored_info = replace(self._stored_info, notes=tuple(notes))

    @property
    def missing_textures(self) -> Mapping[str, tuple[str, ...]]:
        """For each part's name, the images that could not be read, as its file names them."""
        return {name: files for name, files in self._stored_info.missing_textures if name in self}

    @property
    def _info(self) -> SceneInfo:
        """A snapshot of everything but the parts, with the current contents of `ignored`."""
        ignored = frozenset(self.ignored)
        removed = frozenset(name for pair in ignored for name in pair if name in self._removed)
        return replace(self._stored_info, ignored=ignored, removed=removed)

    @_info.setter
    def _info(self, info: SceneInfo) -> None:
        self._stored_info, self.ignored = info, set(info.ignored)
        self._removed, self._cached_matcher = set(info.removed), None
        self._cached_articulation = None

    @property
    def _matcher(self) -> Matcher:
        if (matcher := self._cached_matcher) is None:
            matcher = self._cached_matcher = Matcher(self.parts, self._stored_info.scene_files)
        return matcher

    @property
    def _articulation(self) -> Articulation:
        if (articulation := self._cached_articulation) is None:
            articulation = Articulation(self.parts, self.all_joints.values(), self._matcher)
            self._cached_articulation = articulation
        return articulation

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[Part]:
        return iter(self.parts)

    def __contains__(self, name: object) -> bool:
        return name in self._parts

    def __getitem__(self, name: str) -> Part:
        if name not in self._parts:
            if isinstance(name, str) and (members := self.select(name)):
                raise NotFoundError(
                    f"the scene has no part named {name!r}; "
                    f"as a pattern it selects parts such as {members[0]!r}"
                )
            raise unknown_part(name, self._parts)
        return self._parts[name]

    def __repr__(self) -> str:
        return f"<Scene: {len(self)} parts>"

    def _repr_html_(self) -> str:
        rows = ((part.name, "/".join(part.path), f"{len(part.mesh.faces):,}") for part in self)
        caption = f"A scene of {len(self):,} parts" + (f", in {self.units}" if self.units else "")
        return html_table(caption, ("part", "path", "faces"), rows, len(self), self.notes)

    def __getstate__(self) -> dict[str, object]:
        return {"parts": self.parts, **vars(self._info)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Scene.__init__(self, state["parts"])
        self._info = SceneInfo(**{name: state[name] for name in state.keys() - {"parts"}})

    def copy(self) -> "Scene":
        """Return an independent scene. It shares the immutable parts and the cached clashes."""
        twin = type(self).__new__(type(self))
        Scene.__init__(twin)
        twin._parts.update(self._parts)  # they need no checks
        twin._info, twin._clash_cache = self._info, self._clash_cache
        return twin

    def with_parts(self, parts: Iterable[Part]) -> "Scene":
        """Return a new scene of `parts` that keeps all else of this one, such as its unit."""
        scene = Scene(parts)
        scene._info = replace(self._info, joints=with_bodies(self._stored_info.joints, scene.parts))
        scene._removed |= self._parts.keys() - scene._parts.keys()
        return scene

    def transformed(self, pose: ArrayLike | None) -> "Scene":
        """Return a new scene with a pose applied to all parts and joints, as to place a robot."""
        matrix = as_pose(pose, "pose")
        if np.array_equal(matrix, np.eye(4)):
            return self.copy()
        scene = self.with_parts(replace(part, pose=matrix @ part.pose) for part in self)
        scene._set_joints(transformed_joints(scene._stored_info.joints, matrix))
        return scene

    def select(self, pattern: str) -> list[str]:
        """Return the names of the parts that match a pattern, in the scene's order.

        A pattern is a name (`bolt*`), metadata (`class=IfcPipe*`), or a group or a file
        (`gearbox`, `machine/gear*`). If it matches any name, it selects by name alone.
        """
        matcher = self._matcher
        return [matcher.names[row] for row in matcher.rows(pattern)]

    def ignores(self, a: str, b: str) -> bool:
        """Test whether `ignored` leaves out the pair of these two parts, by name or by pattern."""
        matches = self._matcher.matches
        return frozenset((a, b)) in self.ignored or any(
            (matches(first, a) and matches(second, b)) or (matches(first, b) and matches(second, a))
            for first, second in self._ignored_patterns()
        )

    def _ignored_patterns(self) -> list[tuple[str, str]]:
        """Return the ignored pairs that are not just names of parts. One item pairs with itself."""
        names = self._parts.keys()
        pairs = ((min(pair), max(pair)) for pair in self.ignored if not names >= set(pair))
        return [p for p in pairs if not any(n in self._removed and n not in names for n in p)]

    @property
    def bounds(self) -> Floats:
        """The box round all parts, hidden ones too, (2, 3). It is zeros if there are no faces."""
        corners = [part.bounds for part in self if len(part.mesh.faces)] or [np.zeros((2, 3))]
        return np.array([np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))])

    @property
    def tree(self) -> AABBTree[str]:
        """An AABB tree with a named box for each part. The scene updates it, so only read it."""
        return self._index.tree

    def add(self, part: Part, *, index: int | None = None) -> None:
        """Add a part at the end of `parts`, or at `index`."""
        later = [] if index is None else list(self._parts)[index:]
        self._parts[self._new_name(part)] = part
        for name in later:
            self._parts[name] = self._parts.pop(name)
        self._index.added(part)
        self._cached_matcher = self._cached_articulation = None

    def _new_name(self, part: Part) -> str:
        if _as_part(part).name in self._parts:
            raise ArgumentError(f"the scene already has a part named {part.name!r}")
        return part.name

    def remove(self, name: str) -> Part:
        """Take a part out, and return it."""
        part = self._parts.pop(self[name].name)
        self._index.removed(part)
        self._removed.add(name)
        self._cached_matcher = self._cached_articulation = None
        return part

    def replace(self, part: Part) -> None:
        """Replace the part that has the same name, keeping its position in `parts`."""
        old = self[_as_part(part).name]
        self._parts[part.name] = part
        self._index.replaced(old, part)
        self._cached_articulation = None
        if (old.path, old.metadata, old.source) != (part.path, part.metadata, part.source):
            self._cached_matcher = None

    def move(self, name: str, pose: ArrayLike | None) -> None:
        """Give a part a new pose. No mesh's BVH is rebuilt."""
        self.replace(replace(self[name], pose=as_pose(pose, "pose")))

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        t_max: ArrayLike = math.inf,
        cull_backfaces: bool = False,
    ) -> SceneHits:
        """Cast rays at the visible parts, as `Mesh.raycast` does. The earliest part wins a tie."""
        return cast_rays(self._index, *as_rays(origins, directions, t_max), cull_backfaces)

    def pick(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        *,
        t_max: float = math.inf,
        cull_backfaces: bool = False,
    ) -> SceneHits:
        """Cast one ray, as `raycast` does."""
        shape, rays = as_rays(origin, direction, t_max)
        if shape:
            raise ArgumentError(f"pick takes one ray, not a stack of {shape}; use raycast")
        return cast_rays(self._index, shape, rays, cull_backfaces)

    def contacts(self, name: str) -> dict[str, Contacts]:
        """Find the parts whose surfaces intersect this one's, in the scene's order.

        It measures no depth, so it is quick enough for each step of a drag. `ignored` pairs count.
        """
        part = self[name]
        found = {other.name: contacts_of(part, other) for other in self._index.near(part)}
        return {other: contacts for other, contacts in found.items() if contacts}

    def clashes(
        self,
        tolerance: float | None = None,
        clearance: float = 0.0,
        *,
        parts: Patterns | None = None,
        against: Patterns | None = None,
        ignore: Iterable[Iterable[str]] = (),
        hull: bool = False,
        related: bool = False,
    ) -> list[Clash]:
        """Find the pairs that overlap, touch, or are closer than `clearance`, worst first.

        An overlap or a gap within `tolerance` is touching; by default that is 1e-5 of the smaller
        part. `parts` and `against` are patterns, as in `select`, and keep only the pairs with a
        part in each. `ignore` lists pairs of patterns to leave out, besides `ignored`.
        With `hull`, convex hulls are compared, and a depth is the shortest separating translation.
        Pairs that their file says belong together (`Clash.related`) are listed only with `related`.

        Results are cached: after a move, only that part's pairs are classified again.
        """
        options = _clash_options(tolerance, clearance, hull)
        selection = Selection(self._matcher, parts, against, ignore, self._ignored_patterns())
        found = find_clashes(self._index, self._clash_cache, options, selection, self.ignored)
        return found if related else [clash for clash in found if not clash.related]

    @property
    def joints(self) -> dict[str, Joint]:
        """The joints that move on their own, in the order of a configuration's columns."""
        return {joint.name: joint for joint in self._stored_info.joints if joint.is_free}

    @property
    def all_joints(self) -> dict[str, Joint]:
        """Every joint, the fixed ones and the mimics too."""
        return {joint.name: joint for joint in self._stored_info.joints}

    def add_joint(self, *joints: Joint) -> None:
        """Add joints, all or none. Those of one call may refer to each other in any order."""
        added = [with_names_for_patterns(joint, self._matcher) for joint in joints]
        self._set_joints(Linkage([*self._stored_info.joints, *added]).joints.values())

    def _set_joints(self, joints: Iterable[Joint]) -> None:
        self._stored_info = replace(self._stored_info, joints=tuple(joints))
        self._cached_articulation = None

    @property
    def clips(self) -> dict[str, Clip]:
        """The clips of animation. Those of several files that have the same name play together."""
        rigs = self._stored_info.rigs
        return joined_by_name(clip for rig in rigs for clip in rig.player.clips.values())

    @property
    def moment(self) -> tuple[str, float] | None:
        """The clip and the time that the scene was posed at, or `None` if it is at rest."""
        return next(filter(None, (rig.shown.moment for rig in self._stored_info.rigs)), None)

    def posed(
        self,
        configuration: Configurations | None = None,
        *,
        clip: str | None = None,
        time: float | None = None,
    ) -> "Scene":
        """Return a new scene with the joints at these values: an array, or a dict by name.

        Joints that are not named are at 0. Values are absolute, so posing a posed scene gives what
        posing the first would, up to rounding. The scenes share their BVHs and cached clashes.

        With `clip`, the parts are as that clip has them at `time` seconds, which is 0 by default.
        A part that it scales to nothing has no faces. Past its end, the last frame is held.
        """
        if clip is not None:
            scene = self._at(
                named_clip(self.clips, clip), as_length(0 if time is None else time, "time")
            )
            return scene.posed(configuration) if configuration is not None or self.joints else scene
        if time is not None:
            raise ArgumentError("a time needs a clip, such as posed(clip='Walk', time=0.5)")
        articulation = self._articulation
        given = {} if configuration is None else configuration
        values = articulation.configurations.read(given, "configuration", single=True)
        scene = self.with_parts(articulation.parts_at(values))
        scene._set_joints(articulation.linkage.joints_at(values))
        scene._clash_cache = self._clash_cache
        return scene

    def _at(self, clip: Clip, time: float) -> "Scene":
        """Return a new scene at a time of a clip. Its notes replace those of the previous frame."""
        parts, before = dict(self._parts), self._stored_info.rigs
        rigs = tuple(rig.pose(parts, Moment(clip.name, time), clip.duration) for rig in before)
        stale = {note for rig in before for note in rig.shown.notes}
        scene = self.with_parts(parts.values())
        scene._stored_info = replace(scene._stored_info, rigs=rigs)
        fresh = dict.fromkeys(note for rig in rigs for note in rig.shown.notes)
        scene.notes = (*(note for note in self.notes if note not in stale), *fresh)
        scene._clash_cache = self._clash_cache
        return scene

    def clashes_during(
        self,
        clip: str,
        tolerance: float | None = None,
        clearance: float = 0.0,
        *,
        rate: float = 30.0,
        parts: Patterns | None = None,
        against: Patterns | None = None,
        ignore: Iterable[Iterable[str]] = (),
        hull: bool = False,
        related: bool = False,
        progress: Callable[[int, int], object] | None = None,
    ) -> ClipClashes:
        """Find when pairs begin and cease to clash over a clip. The options are those of `clashes`.

        The answer rests on frames: `rate` to a second, one at each key, and more where a part could
        pass through another. `progress` is called with the frames that are done, and their number.
        """
        played, options = named_clip(self.clips, clip), _clash_options(tolerance, clearance, hull)
        # Every frame reads these again, and each may be a generator.
        choice = as_lists(parts, against, ignore)

        def snapshot_at(time: float) -> Snapshot:
            scene = self._at(played, time)
            selection = Selection(scene._matcher, *choice, scene._ignored_patterns())
            return Snapshot(scene._parts, scene.notes, selection, self.ignored)

        return find_spans(played, snapshot_at, options, related, rate, progress)

    def checked_pairs(self, pairs: Pairs | None = None) -> list[tuple[str, str]]:
        """Return the pairs of names that the checks of motion cover, given their `pairs`.

        `pairs` lists pairs of patterns. By default it is all pairs but those that are `ignored`,
        those that are fixed to each other, and those that a joint's `mounted_on` exempts.
        """
        return list(self._checked(pairs).names)

    def _checked(self, pairs: Pairs | None) -> CheckedPairs:
        return self._articulation.checked_pairs(pairs, self.ignored, self._removed)

    def collides(
        self, configurations: Configurations, pairs: Pairs | None = None, *, each_pair: bool = False
    ) -> BoolOrArray:
        """Test whether any pair intersects, exactly as `mc.intersects` would on the posed parts.

        Configurations of shape (n, len(joints)) give (n,) verdicts. With `each_pair` they give
        (n, k), with a column for each of `checked_pairs(pairs)`.
        """
        shape, rows = flattened(
            self._articulation.configurations.read(configurations, "configurations")
        )
        return in_kind(find_collisions(self._checked(pairs).mechanism, rows, each_pair), shape)

    def clearances(self, configurations: Configurations, pairs: Pairs | None = None) -> Clearances:
        """Find the nearest pair, and its distance, at each configuration."""
        shape, rows = flattened(
            self._articulation.configurations.read(configurations, "configurations")
        )
        checked = self._checked(pairs)
        return Clearances(find_clearances(checked.mechanism, rows), checked.names, shape)

    def first_contact(
        self,
        start: Configurations,
        end: Configurations,
        pairs: Pairs | None = None,
        *,
        clearance: float = 0.0,
        tolerance: float | None = None,
    ) -> FirstContact:
        """Find the first contact on a straight line in joint space, or prove that there is none.

        It stops just before the contact, well within the pair's `tolerance`, whose default is that
        of `clashes`. With `clearance`, coming closer than that is a contact. Pairs that touch or
        overlap at the start are not hits, and are listed in the result's `meeting_at_start`.
        """
        read, checked = self._articulation.configurations.read, self._checked(pairs)
        shape, paths = as_paths(read(start, "start"), read(end, "end"))
        limits = as_length(clearance, "clearance"), checked.tolerances(tolerance)
        contacts, meeting = find_first_contacts(checked.mechanism, paths, *limits)
        return FirstContact(contacts, meeting, paths, checked.names, shape)

    def least_clearance(
        self,
        start: Configurations,
        end: Configurations,
        pairs: Pairs | None = None,
        *,
        accuracy: float | None = None,
        tolerance: float | None = None,
    ) -> LeastClearance:
        """Find the closest approach on one straight line in joint space, with a proven lower bound.

        The two differ by at most `accuracy`: by default a thousandth of the distance, or the pairs'
        tolerance if that is more. Pairs that meet at the start are left out.
        """
        read, checked = self._articulation.configurations.read, self._checked(pairs)
        _, path = as_paths(read(start, "start", single=True), read(end, "end", single=True))
        wanted = None if accuracy is None else as_length(accuracy, "accuracy")
        tolerances = checked.tolerances(tolerance)
        return find_least_clearance(checked.mechanism, path, tolerances, wanted, checked.names)


def _clash_options(tolerance: float | None, clearance: float, hull: bool) -> ClashOptions:
    limit = None if tolerance is None else as_length(tolerance, "tolerance")
    return ClashOptions(limit, as_length(clearance, "clearance"), bool(hull))


def _as_part(part: Part) -> Part:
    if not isinstance(part, Part):
        raise ArgumentError(f"part must be a Part, not {type(part).__name__}")
    return part
