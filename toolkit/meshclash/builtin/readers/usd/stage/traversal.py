"""Walking a composed stage at one time code. Each prototype is walked once, and then shared."""

from collections.abc import Generator, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pxr import Gf, Sdf, UsdGeom

from meshclash.builtin.readers.usd.records import Instances, Points, Polygons, Prim, Shape, Size
from meshclash.builtin.readers.usd.stage.geometry import (
    SHAPE_ATTRIBUTES,
    array_of,
    read_points,
    read_polygons,
    read_shape,
)
from meshclash.builtin.readers.usd.stage.layers import Layers
from meshclash.builtin.readers.usd.stage.looks import Looks, source_path
from meshclash.builtin.readers.usd.stage.remarks import Remarks
from meshclash.builtin.readers.usd.stage.skinning import ALL_PRIMS, Skins
from meshclash.builtin.readers.usd.stage.timeline import has_fixed_faces
from meshclash.plugins import ReadContext

Result = TypeVar("Result")
Walk = Generator[Points | Polygons | None, None, Result]

_PRIMS_PER_HEARTBEAT = 10_000
_DRAWN_PURPOSES = ("default", "render")
_LOOK_PROPERTIES = ("material:binding", "primvars:displayColor")
_IDENTITY = Gf.Matrix4d(1)


class _Inherited(NamedTuple):
    """What a prim takes from its ancestors."""

    is_visible: bool = True
    purpose: str = "default"
    is_collider: bool = False
    is_point_instance: bool = False
    may_have_look: bool = False  # it or an ancestor binds a material or has a display colour

    @property
    def is_drawn(self) -> bool:
        return self.is_visible and self.purpose in _DRAWN_PURPOSES


class Traversal:
    """Its generators yield each distinct mesh when they have read it, or `None` as a heartbeat.

    `known` has the paths of the meshes that were read before, each with its number of points.
    """

    def __init__(
        self,
        context: ReadContext,
        layers: Layers,
        remarks: Remarks,
        time: Any,
        known: Mapping[str, int],
    ) -> None:
        self._known = known
        self._limits, self._layers, self._remarks = context.limits, layers, remarks
        self._time, self._unpack = time, context.unpack
        self._reads_hidden_colliders = context.options.geometry == "collision"
        self._looks, self._skins = Looks(layers, time), Skins(remarks, time)
        self._transforms = UsdGeom.XformCache(time)
        self.has_clips = False  # a value clip can give an attribute that no layer has authored
        self._meshes: dict[object, tuple[int, int]] = {}  # each one's position and its triangles
        self._prototypes: dict[object, list[Prim]] = {}
        self._ancestors: set[Any] = set()
        self._visited = self._faces_read = 0
        self.found_geometry = False

    def roots(self, stage: Any) -> Walk[list[Prim]]:
        roots = yield from self._children(stage.GetPseudoRoot(), _Inherited())
        self._total(root.size for root in roots)
        return roots

    def _visit(self, prim: Any, above: _Inherited) -> Walk[Prim | None]:
        """Return a prim's record, or `None` if nothing at or below it is read."""
        path = prim.GetPath()
        if path in self._ancestors:
            raise ValueError(f"its point instancers have a cycle: {path} contains itself")
        self._ancestors.add(path)
        self._limits.enforce("node_depth", len(self._ancestors))
        self._visited += 1
        if self._visited % _PRIMS_PER_HEARTBEAT == 0:
            yield None
        self._note_lost_opinions(prim)
        kind, schemas = prim.GetTypeName(), prim.GetAppliedSchemas()
        state = self._inherit(prim, schemas, above)
        if kind == "SkelRoot":
            self._skins.add_root(prim)
        matrix, resets = self._matrix(prim, state)
        record = Prim(prim.GetName(), matrix, resets, "PhysicsRigidBodyAPI" in schemas, Size(), [])
        if kind == "PointInstancer":  # its children are drawn only as its prototypes
            record = yield from self._with_instances(record, prim, state)
        else:
            if prim.IsA(UsdGeom.Gprim) or kind == "GenerativeProcedural":
                record = yield from self._with_geometry(record, prim, kind, state)
            record = record._replace(children=(yield from self._shared_children(prim, state)))
        self._ancestors.remove(path)
        if not (record.children or record.instances or record.geometry is not None):
            return None
        sizes = (Size(nodes=1), record.size, *(child.size for child in record.children))
        return record._replace(size=self._total(sizes))

    def _children(self, prim: Any, state: _Inherited) -> Walk[list[Prim]]:
        records = []
        for child in prim.GetFilteredChildren(ALL_PRIMS):
            is_class = child.GetSpecifier() == Sdf.SpecifierClass
            if not is_class and (record := (yield from self._visit(child, state))):
                records.append(record)
        return records

    def _shared_children(self, prim: Any, state: _Inherited) -> Walk[list[Prim]]:
        """Native instances share their records, unless they inherit different things."""
        if not prim.IsInstance():
            return (yield from self._children(prim, state))
        look = self._looks.inherited(prim) if state.may_have_look else None
        key = prim.GetPrototype().GetPath(), state, look, self._skins.inherited(prim)
        if key not in self._prototypes:
            self._prototypes[key] = yield from self._children(prim, state)
        return self._prototypes[key]

    def _inherit(self, prim: Any, schemas: list[str], above: _Inherited) -> _Inherited:
        """An invisible prim hides everything below it, but the nearest authored purpose wins."""
        if "PhysicsCollisionAPI" in schemas:
            is_enabled = prim.GetAttribute("physics:collisionEnabled").Get(self._time)
            above = above._replace(is_collider=bool(is_enabled))
        authored = prim.GetAuthoredPropertyNames()  # this one call saves several for most prims
        if any(name.startswith(_LOOK_PROPERTIES) for name in authored):
            above = above._replace(may_have_look=True)
        is_stated = "visibility" in authored or "purpose" in authored or self.has_clips
        if is_stated and (imageable := UsdGeom.Imageable(prim)):
            if imageable.GetVisibilityAttr().Get(self._time) == "invisible":
                above = above._replace(is_visible=False)
            if (purpose := imageable.GetPurposeAttr()).HasAuthoredValue():
                above = above._replace(purpose=purpose.Get())
        return above

    def _matrix(self, prim: Any, state: _Inherited) -> tuple[Any, bool]:
        """Return a prim's own matrix, and whether it ignores those of its ancestors."""
        matrix, resets = self._transforms.GetLocalTransformation(prim)
        if resets and state.is_point_instance:
            self._remarks.add("resetXformStack is ignored in a point instance", prim.GetPath())
            resets = False
        return None if matrix == _IDENTITY else np.array(matrix).T, resets

    def _with_geometry(self, record: Prim, prim: Any, kind: str, state: _Inherited) -> Walk[Prim]:
        self.found_geometry, path = True, prim.GetPath()
        if not state.is_drawn:
            if not (state.is_collider and self._reads_hidden_colliders):
                why = f"of purpose {state.purpose}" if state.is_visible else "invisible"
                self._remarks.add(f"geometry that is {why} was left out", path)
                return record
            self._remarks.add("colliders that are not drawn were read as hidden parts", path)
        geometry: Shape | int
        faces, skin = 0, self._skins.find(prim)
        if kind == "Mesh":
            geometry, faces = yield from self._mesh(prim, skin)
        elif kind in SHAPE_ATTRIBUTES:
            geometry = read_shape(prim, self._looks, self._time)
        else:
            self._remarks.add(f"geometry of the type {kind} cannot be read", path, lossy=True)
            return record
        metadata = {"class": kind}
        if state.is_collider:
            metadata["collider"] = "true"
        if state.purpose != "default":
            metadata["purpose"] = state.purpose
        return record._replace(
            geometry=geometry,
            size=Size(faces=faces),
            skin_matrix=skin.matrix() if skin else None,
            metadata=metadata,
            is_drawn=state.is_drawn,
        )

    def _mesh(self, prim: Any, skin: Any) -> Walk[tuple[int, int]]:
        """Return a mesh's position among those that were yielded, and its count of triangles."""
        key: object = prim.GetPath()
        if prim.IsInstanceProxy() and not skin:
            key = source_path(prim), self._looks.inherited(prim)
        if key not in self._meshes and (points := self._points_of_known(prim, skin)):
            self._meshes[key] = len(self._meshes), 0  # the parent counts its faces
            yield points
        if key not in self._meshes:
            polygons = read_polygons(prim, self._looks, skin, self._remarks, self._time)
            faces = int(np.maximum(polygons.sizes - 2, 0).sum())
            self._faces_read += faces
            self._limits.enforce("faces", self._faces_read)
            self._meshes[key] = len(self._meshes), faces
            self._unpack(polygons.points.nbytes + polygons.indices.nbytes)
            yield polygons
        return self._meshes[key]

    def _points_of_known(self, prim: Any, skin: Any) -> Points | None:
        """Return a known mesh's points, unless it has to be read anew."""
        if not self._known or (path := str(prim.GetPath())) not in self._known:
            return None
        if not has_fixed_faces(prim):
            return None
        if not (skin or UsdGeom.Mesh(prim).GetPointsAttr().ValueMightBeTimeVarying()):
            return Points(path, None)
        points = read_points(prim, skin, self._time)
        return Points(path, points) if len(points) == self._known[path] else None

    def _with_instances(self, record: Prim, prim: Any, state: _Inherited) -> Walk[Prim]:
        """Add a point instancer's instances. They are counted before their matrices are made."""
        instancer, time = UsdGeom.PointInstancer(prim), self._time
        targets = instancer.GetPrototypesRel().GetTargets()
        choices, ids, kept = _instance_arrays(instancer, len(targets), time)
        prototypes: list[Prim | None] = [None] * len(targets)
        sizes = []
        for index, count in enumerate(np.bincount(choices[kept]).tolist()):
            if count and (found := (yield from self._prototype(prim, targets[index], state))):
                prototypes[index] = found
                sizes.append(Size(count * (1 + found.size.nodes), count * found.size.faces))
        if not sizes:
            return record
        size = self._total(sizes)
        matrices = instancer.ComputeInstanceTransformsAtTime(
            time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask
        )
        if len(matrices) != len(choices):
            raise ValueError(
                f"{prim.GetPath()} has {len(choices)} instances, "
                "but another number of positions, orientations or scales"
            )
        poses = np.asarray(matrices)[kept].transpose(0, 2, 1)
        instances = Instances(prototypes, choices[kept], ids[kept], poses)
        return record._replace(instances=instances, size=size)

    def _prototype(self, instancer: Any, path: Any, state: _Inherited) -> Walk[Prim | None]:
        if not (prim := instancer.GetStage().GetPrimAtPath(path)):
            self._remarks.add("a point instancer's prototype is missing", path, lossy=True)
            return None
        if not prim.IsActive():
            return None
        key = path, state._replace(is_point_instance=True)
        if key not in self._prototypes:
            record = yield from self._visit(prim, key[1])
            self._prototypes[key] = [record] if record else []
        return next(iter(self._prototypes[key]), None)

    def _note_lost_opinions(self, prim: Any) -> None:
        """Note what OpenUSD does not count as an error of composition."""
        for clip_set in (prim.GetMetadata("clips") or {}).values():
            self.has_clips = True
            self._layers.watch_template(clip_set)
            for clip in self._layers.named_in(str(clip_set)):
                text = f"it refers to the value clip {clip.written!r}, but {clip.cause}"
                self._remarks.add(text, prim.GetPath(), lossy=True)
        for name in prim.GetVariantSets().GetNames() if prim.HasVariantSets() else ():
            variants = prim.GetVariantSet(name)
            choice, known = variants.GetVariantSelection(), variants.GetVariantNames()
            if known and not choice:
                self._remarks.add(f"no variant of {name!r} is selected", prim.GetPath())
            elif known and choice not in known:
                text = f"the selected variant {choice!r} of {name!r} does not exist"
                self._remarks.add(text, prim.GetPath(), lossy=True)

    def _total(self, sizes: Iterable[Size]) -> Size:
        """Add up sizes, and hold the sum to the limits."""
        total = Size(*map(sum, zip(*sizes)))
        self._limits.enforce("faces", total.faces)
        self._limits.enforce("nodes", total.nodes)
        return total


def _instance_arrays(instancer: Any, prototype_count: int, time: Any) -> tuple[Any, Any, Any]:
    """Return each instance's prototype, its id, and whether the mask keeps it."""
    choices = array_of(instancer.GetProtoIndicesAttr(), time, np.int32)
    ids = array_of(instancer.GetIdsAttr(), time, np.int64)
    path = instancer.GetPath()
    if len(choices) and not 0 <= choices.min() <= choices.max() < prototype_count:
        raise ValueError(f"{path} has an index out of range: it has {prototype_count} prototypes")
    if not len(choices) and len(array_of(instancer.GetPositionsAttr(), time, np.float32)):
        raise ValueError(f"{path} has positions, but no protoIndices")
    if len(ids) not in (0, len(choices)):
        raise ValueError(f"{path} has {len(choices)} instances, but {len(ids)} ids")
    mask = instancer.ComputeMaskAtTime(time)  # which is empty if nothing is masked
    kept = np.array(mask, bool) if len(mask) else np.ones(len(choices), bool)
    has_ids = len(np.unique(ids)) == len(choices)
    return choices, ids if has_ids else np.arange(len(choices)), kept
