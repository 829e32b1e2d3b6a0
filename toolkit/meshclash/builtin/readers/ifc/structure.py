"""An element's place in the building, its classes, and the elements that it belongs with."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import ifcopenshell

from meshclash import Limits
from meshclash.builtin.readers.ifc.bodies import Entity
from meshclash.builtin.readers.ifc.records import Element


class Structure:
    """The file's relationships, indexed by the numbers of the products that they concern."""

    def __init__(self, model: Any, limits: Limits) -> None:
        self._model, self._limits = model, limits
        hosts = self._parents(
            "IfcRelVoidsElement", "RelatingBuildingElement", "RelatedOpeningElement"
        )
        openings = self._parents(
            "IfcRelFillsElement", "RelatingOpeningElement", "RelatedBuildingElement"
        )
        self._hosts = {n: hosts[each.id()] for n, each in openings.items() if each.id() in hosts}
        self._wholes = self._parents("IfcRelAggregates", "RelatingObject", "RelatedObjects")
        self._nests = self._parents("IfcRelNests", "RelatingObject", "RelatedObjects")
        self._containers = self._parents(
            "IfcRelContainedInSpatialStructure", "RelatingStructure", "RelatedElements"
        )
        self._types = self._parents("IfcRelDefinesByType", "RelatingType", "RelatedObjects")
        self._connections: dict[int, list[str]] = defaultdict(list)
        for a, b in self._connected_pairs():
            if a.is_a("IfcElement") and b.is_a("IfcElement"):
                for each in (a, b):
                    self._connections[each.id()].append("+".join(sorted(map(_id, (a, b)))))

    def elements(self, products: list[Entity]) -> list[Element]:
        """Describe the products. A name that repeats gets the GlobalId, which outlasts exports."""
        counts = Counter(_name(product) for product in products)
        elements = []
        for product in products:
            name = _name(product)
            if counts[name] > 1 or not product.Name:
                name = f"{name} ({_id(product)})"
            groups = tuple(map(_name, reversed(list(self._ancestors(product)))))
            elements.append(Element(product.id(), name, groups, self._metadata(product)))
        return elements

    def _metadata(self, product: Entity) -> dict[str, str]:
        assemblies = list(self._assemblies(product))
        classes = [name for each in assemblies for name in self._classes(each)]
        relations = [name for each in assemblies for name in self._connections.get(each.id(), ())]
        if len(assemblies) > 1 or (product.is_a("IfcElement") and product.IsDecomposedBy):
            relations.append(_id(assemblies[-1]))
        ancestors = self._ancestors(product)
        storey = next((each for each in ancestors if each.is_a("IfcBuildingStorey")), None)
        kind = self._types.get(product.id())
        metadata = {
            "id": product.GlobalId,
            "class": product.is_a(),
            "other_classes": " ".join(sorted(set(classes) - {product.is_a()})),
            "type": kind.Name if kind else product.ObjectType,
            "storey": storey and storey.Name,
            "tag": getattr(product, "Tag", None),
            "relations": " ".join(sorted(set(relations))),
        }
        return {key: str(value) for key, value in metadata.items() if value}

    def _classes(self, product: Entity) -> tuple[str, ...]:
        """Return the product's class, its supertypes, and the class that its type implies.

        IFC2X3 has no IfcPipeSegment. There a pipe is an IfcFlowSegment with an IfcPipeSegmentType.
        """
        classes = _lineage(self._model.schema_identifier, product.is_a())
        kind = self._types.get(product.id())
        if kind and kind.is_a().endswith("Type"):
            return (*classes, kind.is_a().removesuffix("Type"))
        return classes

    def _ancestors(self, product: Entity) -> Iterator[Entity]:
        """Yield what holds the product, from the inside out, but not the project."""
        depth = 0
        while (parent := self._holder(product)) and parent.is_a("IfcProduct"):
            self._limits.enforce("node_depth", depth := depth + 1)  # this also ends a cycle
            yield (product := parent)

    def _holder(self, product: Entity) -> Entity | None:
        tables = self._wholes, self._containers, self._nests, self._hosts
        return next(filter(None, (table.get(product.id()) for table in tables)), None)

    def _assemblies(self, product: Entity) -> Iterator[Entity]:
        """Yield the product, and then each element that it is a part of."""
        yield product
        for ancestor in self._ancestors(product):
            if product.id() not in self._wholes or not ancestor.is_a("IfcElement"):
                return
            yield (product := ancestor)

    def _connected_pairs(self) -> Iterator[tuple[Entity, Entity]]:
        """Yield the pairs of elements that the file says are set into or joined to each other."""
        coverings = self._parents(
            "IfcRelCoversBldgElements", "RelatingBuildingElement", "RelatedCoverings"
        )
        projections = self._parents(
            "IfcRelProjectsElement", "RelatingElement", "RelatedFeatureElement"
        )
        for table in (self._hosts, self._nests, coverings, projections):
            yield from ((self._model.by_id(number), other) for number, other in table.items())
        for joint in self._model.by_type("IfcRelConnectsElements"):
            joined = [each for each in (joint.RelatingElement, joint.RelatedElement) if each]
            fasteners = getattr(joint, "RealizingElements", None) or ()
            yield from pairwise(joined)
            yield from ((fastener, each) for fastener in fasteners for each in joined)
        owners = self._nests | self._parents(
            "IfcRelConnectsPortToElement", "RelatedElement", "RelatingPort"
        )
        for joint in self._model.by_type("IfcRelConnectsPorts"):
            a, b = (
                port and owners.get(port.id()) for port in (joint.RelatingPort, joint.RelatedPort)
            )
            if a and b:
                yield a, b

    def _parents(self, relationship: str, parent: str, children: str) -> dict[int, Entity]:
        """Map the number of each child in a class of relationships to its parent."""
        parents = {}
        for each in self._model.by_type(relationship):
            above, below = getattr(each, parent), getattr(each, children)
            if above and below:
                members = below if isinstance(below, tuple) else (below,)
                parents.update({member.id(): above for member in members})
        return parents


def _name(product: Entity) -> str:
    return str(product.Name or "").strip() or str(product.is_a())


def _id(product: Entity) -> str:
    return str(product.GlobalId or f"#{product.id()}")


@cache
def _lineage(schema: str, name: str) -> tuple[str, ...]:
    """Return a class and its supertypes below IfcProduct."""
    declaration = ifcopenshell.schema_by_name(schema).declaration_by_name(name)
    parent = declaration.supertype().name()
    return (name,) if parent == "IfcProduct" else (name, *_lineage(schema, parent))
