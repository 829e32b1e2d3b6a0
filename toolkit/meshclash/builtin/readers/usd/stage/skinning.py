"""UsdSkel: posing geometry by its blend shapes and its skeleton."""

from typing import Any, NamedTuple

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel, Vt

from meshclash.builtin.readers.usd.stage.remarks import Remarks

# The default predicate would skip native instances, and prototypes that lie under an `over`.
ALL_PRIMS = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)


class Skin(NamedTuple):
    """A prim's binding to a skeleton, at one time code."""

    query: Any
    skeleton: Any
    time: Any

    def posed(self, rest: Any) -> Any:
        """Apply the blend shapes and then the joints to a mesh's points."""
        points = Vt.Vec3fArray.FromNumpy(rest)
        if self.query.HasBlendShapes() and (animation := self.skeleton.GetAnimQuery()):
            self._blend(points, animation)
        if self._moves_points():
            self._require(self.query.ComputeSkinnedPoints(self._joints(), points, self.time))
        return np.array(points)

    def matrix(self) -> Any:
        """Return the matrix from the posed geometry to the prim. Joints act in skeleton space."""
        if not self.query.HasJointInfluences():
            return None
        to_prim = self._world(self.skeleton) * self._world(self.query).GetInverse()
        if not self._moves_points():
            to_prim = self.query.ComputeSkinnedTransform(self._joints(), self.time) * to_prim
        return np.array(to_prim).T

    def _moves_points(self) -> bool:
        """A primitive shape has no points, so its joints move it as a whole."""
        return bool(self.query.HasJointInfluences() and self.query.GetPrim().IsA(UsdGeom.Mesh))

    def _blend(self, points: Any, animation: Any) -> None:
        names, weights = animation.GetBlendShapeOrder(), animation.ComputeBlendShapeWeights
        animated = dict(zip(names, weights(self.time) or ()))
        own = [animated.get(name, 0.0) for name in self.query.GetBlendShapeOrder() or ()]
        if any(own):
            shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(self.query.GetPrim()))
            self._require(len(own) == shapes.GetNumBlendShapes())
            active = shapes.ComputeSubShapeWeights(Vt.FloatArray(own))
            indices = shapes.ComputeBlendShapePointIndices()
            offsets = shapes.ComputeSubShapePointOffsets()
            self._require(shapes.ComputeDeformedPoints(*active, indices, offsets, points))

    def _joints(self) -> Any:
        matrices = self.skeleton.ComputeSkinningTransforms(self.time)
        self._require(matrices)
        return matrices

    def _world(self, query: Any) -> Any:
        return UsdGeom.Xformable(query.GetPrim()).ComputeLocalToWorldTransform(self.time)

    def _require(self, succeeded: object) -> None:
        if not succeeded:
            path = self.query.GetPrim().GetPath()
            raise ValueError(f"the joints, weights or blend shapes of {path} do not fit it")


class Skins:
    """Finds the bindings below the SkelRoot prims that it is given. None applies elsewhere."""

    def __init__(self, remarks: Remarks, time: Any) -> None:
        self._cache, self._remarks, self._time = UsdSkel.Cache(), remarks, time
        self._has_roots = False

    def add_root(self, prim: Any) -> None:
        self._cache.Populate(UsdSkel.Root(prim), ALL_PRIMS)
        self._has_roots = True

    def inherited(self, prim: Any) -> object:
        """Return what tells apart the poses of two instances of one prototype."""
        if self._has_roots and UsdSkel.Root.Find(prim):
            return prim.GetPath()
        return None

    def find(self, prim: Any) -> Skin | None:
        if not (self._has_roots and UsdSkel.Root.Find(prim)):
            return None
        query = self._cache.GetSkinningQuery(prim)
        if not (query.HasJointInfluences() or query.HasBlendShapes()):
            return None
        skeleton = UsdSkel.BindingAPI(prim).GetInheritedSkeleton()
        if not (skeleton and (posed := self._cache.GetSkelQuery(skeleton))):
            self._remarks.add("a skin has no valid skeleton, so it is not posed", prim.GetPath())
            return None
        return Skin(query, posed, self._time)
