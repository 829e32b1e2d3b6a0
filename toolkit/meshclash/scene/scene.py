"""A scene, with its copies, poses and queries. `contents.py` has what it holds and its edits."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from meshclash.bvh.ray.queries import as_rays
from meshclash.errors import ArgumentError
from meshclash.kernel.arguments import as_length, as_pose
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
from meshclash.motion.joint import transformed_joints
from meshclash.motion.paths import as_paths, find_first_contacts
from meshclash.scene.animation.clip import Clip, named_clip
from meshclash.scene.animation.rig import Moment
from meshclash.scene.animation.spans import ClipClashes, Snapshot, find_spans
from meshclash.scene.articulation import CheckedPairs, Pairs, with_bodies
from meshclash.scene.clash.result import Clash, ClashOptions
from meshclash.scene.clash.search import ClashCache, find_clashes
from meshclash.scene.clash.selection import Patterns, Selection, as_lists
from meshclash.scene.contents import SceneContents
from meshclash.scene.info import SceneInfo
from meshclash.scene.notebook import html_table
from meshclash.scene.part import Part, contacts_of
from meshclash.scene.picking import SceneHits, cast_rays

if TYPE_CHECKING:
    import trimesh


class Scene(SceneContents):
    """Parts with distinct names, in the order in which they were added.

    `units` is the length unit's symbol, such as "mm", if it is known. `ignored` holds the pairs of
    names or patterns that `clashes` leaves out.
    """

    def __init__(self, parts: Iterable[Part] = (), *, units: str | None = None) -> None:
        super().__init__(parts, units)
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
