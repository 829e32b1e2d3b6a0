"""A STEP file's product structure (ISO 10303-41 and -44), as a tree of nodes.

A product's definition is the hub. Its shape representations hang from it, and each occurrence of a
component joins two definitions and has a placement.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from meshclash.builtin.readers._arrays import Floats
from meshclash.builtin.readers.step import placement
from meshclash.builtin.readers.step.bodies import Bodies, Body, Copy
from meshclash.builtin.readers.step.entities import DamageError, Entity, StepFile
from meshclash.builtin.readers.step.parts import PartMaker
from meshclash.builtin.readers.step.references import Documents, is_step
from meshclash.plugins import Node, ReadContext

_DEFINITIONS = ("PRODUCT_DEFINITION", "PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS")
_OCCURRENCE = "NEXT_ASSEMBLY_USAGE_OCCURRENCE"
_RELATIONSHIP = "PRODUCT_DEFINITION_RELATIONSHIP"
_PLACEMENT = "CONTEXT_DEPENDENT_SHAPE_REPRESENTATION"
# The names that CAD programs generate for an instance that its designer has not named.
_GENERATED_NAME = re.compile(r"NAUO\d+|=>\s*\[[\d:]+\]|\d*")


class Assembly:
    """Converts the products of one file, each once, and notes whatever is lost.

    `note` is like the context's. `load` returns the top nodes of another file, given the names that
    it may go by and its product's name.
    """

    def __init__(
        self,
        context: ReadContext,
        file: StepFile,
        note: Callable[..., None],
        load: Callable[[list[str], str], list[Node]],
    ) -> None:
        self._context, self._file, self._note, self._load = context, file, note, load
        self._shape_properties = file.users("PRODUCT_DEFINITION_SHAPE", "PROPERTY_DEFINITION")
        self._aspects = file.users("SHAPE_ASPECT")
        self._representations = file.users("SHAPE_DEFINITION_REPRESENTATION", position=0)
        self._components = file.users(_OCCURRENCE, position=0)
        self._uses = file.users(_OCCURRENCE, position=1)
        self._copied_shapes = file.users("REPRESENTATION_MAP", position=1)
        self._definitions = file.numbers(*_DEFINITIONS)
        self._placements = self._placements_by_occurrence()
        self._owners = {s: each for each in self._definitions for s in self._shapes(each)}
        self._bodies = Bodies(context, file, self._owners, note)
        self._parts, self._documents = PartMaker(context), Documents(file)
        self._nodes: dict[int, Node] = {}
        self._ancestors: list[int] = []
        self._empty: list[str] = []
        self._followed: set[str] = set()

    def roots(self) -> list[Node]:
        """Return a node for each product that is not a component of another."""
        if self._context.options.chord_error is not None:
            for each in self._definitions:
                self._bodies.make_drafts(self._shapes(each), self._name(each))
        nodes = [self._product(definition) for definition in self._top_definitions]
        # A cycle that no top product leads to would be left out, so it is looked for here.
        for definition in self._components.keys() & set(self._definitions) - self._nodes.keys():
            self._product(definition)
        for number in self._file.redefined:
            self._note(f"some of it may be missing: #{number} is defined twice", lossy=True)
        self._bodies.note_unused(
            [s for each in self._definitions for s in self._aspect_shapes(each)]
        )
        self._note_empty_products()
        return nodes

    def unit(self) -> float:
        """Return the size in metres of the unit that the top product is written in."""
        for definition in (*self._top_definitions, *self._definitions):
            for shape in self._shapes(definition):
                with suppress(DamageError):
                    if unit := placement.stated_unit(self._file[shape]):
                        return unit
        return placement.ASSUMED_UNIT

    @cached_property
    def _top_definitions(self) -> list[int]:
        unused = (each for each in sorted(self._definitions) if each not in self._uses)
        # A managed document has a definition too, but neither a shape nor components.
        products = (each for each in unused if each in self._components or self._shapes(each))
        return [each for each in products if not self._is_copied(each)]

    def _product(self, definition: int) -> Node:
        return self._once(definition, self._name(definition), self._convert_product)

    def _once(self, number: int, name: str, convert: Callable[[int, str], Node]) -> Node:
        """Convert a product or a copied shape, unless that has been done, and refuse a cycle."""
        if number in self._ancestors:
            raise ValueError(f"its assembly has a cycle: {name!r} contains itself")
        if number not in self._nodes:
            self._ancestors.append(number)
            self._context.limits.enforce("node_depth", len(self._ancestors))
            node = convert(number, name)
            self._nodes[self._ancestors.pop()] = node
        return self._nodes[number]

    def _convert_product(self, definition: int, name: str) -> Node:
        shapes, occurrences = self._shapes(definition), self._components.get(definition, ())
        children = [node for each in occurrences if (node := self._occurrence(each, name))]
        # Older exporters attach a part's further bodies to aspects of its shape.
        aspects = [] if occurrences else self._aspect_shapes(definition)
        losses = self._bodies.losses
        contents = self._bodies.of(shapes + aspects, name)
        own = [self._shape(contents, name, definition)] if contents else []
        if occurrences and (children or not own):
            return Node(name, children=children + own)
        if own:
            return replace(own[0], name=name)
        if self._bodies.losses > losses:
            return Node(name)
        return self._external(definition, name, shapes)

    def _convert_copy(self, shape: int, holder: str) -> Node:
        owner = self._owners.get(shape)
        name = holder if owner is None else self._name(owner)
        node = self._shape(self._bodies.of([shape], name), name, owner)
        if owner is None:
            return node
        # OpenCASCADE gives the part its product's name only if the product has no occurrence.
        return Node(name, children=[node]) if owner in self._uses else replace(node, name=name)

    def _shape(self, contents: list[Body | Copy], product: str, definition: int | None) -> Node:
        """Return one part for bodies alone. Beside copies, each body and each copy is a part."""
        bodies = [each for each in contents if isinstance(each, Body)]
        if bodies and len(bodies) == len(contents):
            return self._part(bodies, definition)
        return Node(
            children=[
                self._part([each], definition)
                if isinstance(each, Body)
                else replace(
                    self._once(each.source, product, self._convert_copy), matrix=each.matrix
                )
                for each in contents
            ]
        )

    def _part(self, bodies: list[Body], definition: int | None) -> Node:
        node = self._parts.node(bodies)
        labels = ("", "") if definition is None else self._number_and_name(definition)
        metadata = {key: text for key, text in zip(("part_number", "product"), labels) if text}
        return replace(node, name=_shape_type(bodies), metadata={**metadata, **node.metadata})

    def _external(self, definition: int, name: str, shapes: list[int]) -> Node:
        try:
            files = self._documents.files_of(definition, shapes)
        except (DamageError, IndexError):
            self._note(f"{name!r} is missing: its reference to a file is damaged", lossy=True)
            return Node(name)
        files = [names for names in files if is_step(names[0])] or files
        if not files and shapes:
            self._empty.append(name)
        self._followed.update(each for names in files for each in names)
        roots = [root for names in files for root in self._load(names, name)]
        return replace(roots[0], name=name) if len(roots) == 1 else Node(name, children=roots)

    def _occurrence(self, number: int, parent: str) -> Node | None:
        """Return a placed component, or `None` if it is lost or its parent's shape copies it."""
        label = f"the component #{number}"
        try:
            occurrence = self._file[number].part(_RELATIONSHIP)
            component = occurrence.follow(4, *_DEFINITIONS).number
            # The description comes first, as in OpenCASCADE, whose names stored files use.
            name = next(filter(str.strip, map(occurrence.text, (2, 1, 0))), "")
            name = self._name(component) if _GENERATED_NAME.fullmatch(name) else name
            label = repr(name)
            if number not in self._placements:
                if self._is_copied(component):
                    return None
                if not ((node := self._product(component)).mesh or node.children):
                    return None  # it has nothing to place
            matrix = self._matrix(occurrence, component)
        except DamageError as error:
            self._note(f"{label} of {parent!r} is missing: {error}", lossy=True)
            return None
        return replace(self._product(component), name=name, matrix=matrix)

    def _matrix(self, occurrence: Entity, component: int) -> Floats:
        if occurrence.number not in self._placements:
            raise DamageError(f"its occurrence {occurrence} has no placement")
        relationship = self._file[self._placements[occurrence.number]].follow(0)
        ends = relationship.part("REPRESENTATION_RELATIONSHIP")
        first, second = ends.follow(2).number, ends.follow(3).number
        matrix = placement.relative_placement(relationship)
        # The component's representation should be the first, but some exporters put it second.
        shapes = set(self._shapes(component))
        if not shapes & {first, second}:
            shapes = self._bodies.related(list(shapes), self._name(component))
        if shapes and not shapes & {first, second}:
            raise DamageError(f"{relationship} places another product")
        return placement.inverse(matrix) if second in shapes and first not in shapes else matrix

    def _placements_by_occurrence(self) -> dict[int, int]:
        placements, occurrences = {}, set(self._file.numbers(_OCCURRENCE))
        for number in self._file.numbers(_PLACEMENT):
            try:
                occurrence = self._file[number].follow(1).follow(2)
                if occurrence.number in occurrences:
                    occurrence.part(_RELATIONSHIP).follow(3, *_DEFINITIONS)
                elif not occurrence.is_a("SPECIFIED_HIGHER_USAGE_OCCURRENCE"):
                    raise DamageError(f"{occurrence} is not an occurrence")
                placements[occurrence.number] = number
            except DamageError as error:
                self._note(f"the component that #{number} places is missing: {error}", lossy=True)
        return placements

    def _is_copied(self, definition: int) -> bool:
        return any(shape in self._copied_shapes for shape in self._shapes(definition))

    def _shapes(self, owner: int) -> list[int]:
        """Return the shape representations of a product's definition, or of an aspect of it."""
        holders = (owner, *self._shape_properties.get(owner, ()))
        links = [link for each in holders for link in self._representations.get(each, ())]
        return [shape for link in links for shape in self._file.references(link)[1:2]]

    def _aspect_shapes(self, definition: int) -> list[int]:
        properties = self._shape_properties.get(definition, ())
        aspects = [aspect for each in properties for aspect in self._aspects.get(each, ())]
        return [shape for aspect in aspects for shape in self._shapes(aspect)]

    def _number_and_name(self, definition: int) -> tuple[str, str]:
        try:
            product = self._file[definition].follow(2).follow(2, "PRODUCT")
        except DamageError:
            return "", ""
        return product.text(0), product.text(1)

    def _name(self, definition: int) -> str:
        number, name = self._number_and_name(definition)
        return next(filter(str.strip, (name, number)), "")

    def _note_empty_products(self) -> None:
        """Note the products without a shape. In a damaged file, it may have been lost."""
        if not self._empty:
            return
        file, cause = self._file, ""
        if missing := file.closure(file.texts).difference(file.texts):
            cause = f"#{min(missing)} is missing"
        with suppress(DamageError):
            for names in self._documents.all_files():
                if is_step(names[0]) and self._followed.isdisjoint(names):
                    cause = f"the file {names[0]!r} is named, but belongs to no product"
        for name in self._empty:
            text = f"{name!r} has no solid or surface"
            self._note(f"{text}, and {cause}" if cause else text, lossy=bool(cause))


def _shape_type(bodies: list[Body]) -> str:
    """Return the name that OpenCASCADE gives to a part that is not a whole product."""
    return "COMPOUND" if len(bodies) > 1 else "SOLID" if bodies[0].is_solid else "SHELL"
