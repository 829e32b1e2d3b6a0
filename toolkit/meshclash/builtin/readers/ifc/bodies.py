"""Which products are physical, which of their representations is the body, and how large it is."""

from typing import Any, NamedTuple

from meshclash import Limits

Entity = Any  # an `ifcopenshell.entity_instance`, whose attributes depend on the schema

_PHYSICAL = ("IfcElement", "IfcProxy", "IfcSite")  # a site's body is its terrain
_NOT_PHYSICAL = ("IfcFeatureElementSubtraction", "IfcVirtualElement")
# The identifiers of a body, best first. Old exporters give none.
_BODY_IDENTIFIERS = ("body", "body-fallback", "facetation", "mesh", "")
# A representation with any other identifier is taken for the body if nothing better is there.
_OTHER_IDENTIFIERS = {
    *("annotation", "axis", "box", "clearance", "cog", "footprint", "lighting", "plan"),
    *("profile", "reference", "surveypoints"),
}
_ITEMS_WITHOUT_AREA = (
    *("IfcBoundingBox", "IfcCurve", "IfcGeometricCurveSet", "IfcLightSource", "IfcPoint"),
    *("IfcTextLiteral", "IfcAnnotationFillArea"),
)


def is_any(entity: Entity, classes: tuple[str, ...]) -> bool:
    return any(map(entity.is_a, classes))


def is_physical(product: Entity) -> bool:
    if not is_any(product, _PHYSICAL) or is_any(product, _NOT_PHYSICAL):
        return False
    kind = getattr(product, "PredefinedType", None)
    return kind not in ("PROVISIONFORVOID", "PROVISIONFORSPACE")


def representations_of(product: Entity) -> tuple[Entity, ...]:
    shape = product.Representation
    return (shape and shape.Representations) or ()


class Size(NamedTuple):
    """Lower bounds for a body, with each instance of a mapped item counted."""

    items: int
    faces: int


class BodyFinder:
    """Finds the products' bodies, and holds their total size to the limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._sizes: dict[int, Size] = {}
        self._items = self._faces = 0

    def bodies(self, product: Entity) -> list[Entity]:
        """Return the representations that make up the product's body. Raises `ValueError`."""
        ranked: dict[int, list[Entity]] = {}
        for each in representations_of(product):
            identifier = (each.RepresentationIdentifier or "").lower()
            if identifier not in _OTHER_IDENTIFIERS and self._size(each, 0).items:
                rank = (*_BODY_IDENTIFIERS, identifier).index(identifier)
                ranked.setdefault(rank, []).append(each)
        bodies = ranked[min(ranked)] if ranked else []
        for items, faces in (self._size(body, 0) for body in bodies):
            self._items, self._faces = self._items + items, self._faces + faces
        self._limits.enforce("nodes", self._items)
        self._limits.enforce("faces", self._faces)
        return bodies

    def _size(self, representation: Entity, depth: int) -> Size:
        """Measure a representation once, however many mapped items use it."""
        if (number := representation.id()) not in self._sizes:
            self._limits.enforce("node_depth", depth)  # this also ends a cycle of mapped items
            items = faces = 0
            for item in representation.Items or ():
                source = item.MappingSource if item.is_a("IfcMappedItem") else None
                if source and source.MappedRepresentation:
                    size = self._size(source.MappedRepresentation, depth + 1)
                    items, faces = items + size.items, faces + size.faces
                elif not is_any(item, _ITEMS_WITHOUT_AREA):
                    items, faces = items + 1, faces + _listed_faces(item)
            self._sizes[number] = Size(items, faces)
        return self._sizes[number]


def _listed_faces(item: Entity) -> int:
    """Count the faces that an item lists. A swept or constructed solid counts as one."""
    if item.is_a("IfcTriangulatedFaceSet"):
        return len(item.CoordIndex or ())
    if item.is_a("IfcPolygonalFaceSet"):
        return len(item.Faces or ())
    if item.is_a("IfcManifoldSolidBrep"):
        shells = [item.Outer]
    else:
        shells = getattr(item, "FbsmFaces", None) or getattr(item, "SbsmBoundary", None) or []
    return max(1, sum(len(shell.CfsFaces or ()) for shell in shells if shell))
