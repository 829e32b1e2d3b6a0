"""An MJCF document with its includes put in place, its compiler settings and its defaults."""

import posixpath
from collections.abc import Iterator

from meshclash.builtin.readers._xml import Element
from meshclash.builtin.readers.robot.attributes import (
    INCLUDED_FROM,
    choice,
    file_of,
    invalid,
    parse_document,
    required,
)
from meshclash.builtin.readers.robot.mjcf.poses import ORIENTATIONS, Angles
from meshclash.builtin.readers.robot.package import Package
from meshclash.plugins import ReadContext

MAIN_CLASS = "main"

_Attributes = dict[str, str]
_Class = dict[str, _Attributes]  # by the tag of the elements that they are for


class Document:
    def __init__(self, context: ReadContext, package: Package, root: Element) -> None:
        self.root, self._package = root, package
        self._include_files(context)
        self._compiler = root.makeelement("compiler")
        for each in root.iterfind("compiler"):
            self._compiler.sourceline = each.sourceline
            if folder := each.get("assetdir"):
                self._compiler.set("meshdir", folder)
            self._compiler.attrib.update(each.attrib)
        if self._compiler.get("coordinate") == "global":
            raise invalid(self._compiler, "has global coordinates, which MuJoCo no longer reads")
        self.angles = Angles.of(self._compiler)
        self._classes: dict[str, _Class] = {MAIN_CLASS: {}}
        for each in root.iterfind("default"):
            self._define(each, self._classes[MAIN_CLASS])

    def with_defaults(self, element: Element, inherited: str = MAIN_CLASS) -> Element:
        """Give an element the attributes that it takes from its class, and return it."""
        if (name := element.get("class", inherited)) not in self._classes:
            raise invalid(element, f"has the unknown class {name!r}")
        kind = "equality" if element.getparent().tag == "equality" else element.tag
        attributes = _overridden(self._classes[name].get(kind, {}), element)
        element.attrib.clear()
        element.attrib.update(attributes)
        return element

    def mesh_file(self, mesh: Element) -> str:
        """Return the path of a mesh's file, relative to the model."""
        name = required(mesh, "file").replace("\\", "/")
        if choice(self._compiler, "strippath", ("false", "true")) == "true":
            name = posixpath.basename(name)
        if "://" in name:
            return name
        return self._first_found(_places(mesh, name, self._compiler.get("meshdir", "")))

    def _first_found(self, places: Iterator[str]) -> str:
        names = list(places)
        return next(filter(self._package.has, names), names[0])

    def _include_files(self, context: ReadContext) -> None:
        """Replace each <include> by the children of its file's root."""
        seen = {context.path.name}
        pending = list(self.root.iterdescendants("include"))
        for include in pending:
            name = self._first_found(_places(include, required(include, "file")))
            if name in seen:
                raise invalid(include, f"reads {name!r} a second time, which MJCF forbids")
            seen.add(name)
            content = context.read(name)
            try:
                included = parse_document(context, content)
            except ValueError as error:
                raise ValueError(f"its included file {name!r} is unreadable: {error}") from None
            pending += included.iterdescendants("include")
            for child in list(included):
                child.set(INCLUDED_FROM, name)
                include.addprevious(child)
            include.getparent().remove(include)

    def _define(self, default: Element, own: _Class) -> None:
        for each in default.iterchildren("geom", "joint", "mesh", "material", "equality"):
            own[each.tag] = _overridden(own.get(each.tag, {}), each)
            own[each.tag].pop(INCLUDED_FROM, None)
        for nested in default.iterfind("default"):
            if (name := required(nested, "class")) in self._classes:
                raise invalid(nested, f"defines the class {name!r} a second time")
            self._classes[name] = dict(own)
            self._define(nested, self._classes[name])


def _places(element: Element, name: str, folder: str = "") -> Iterator[str]:
    """Yield where a file may be: relative to the model, then to the included file that names it."""
    own = posixpath.dirname(file_of(element) or "")
    for steps in ((folder, name), (own, name), (folder, own, name), (own, folder, name)):
        yield posixpath.normpath(posixpath.join(*steps).replace("\\", "/"))


def _overridden(inherited: _Attributes, element: Element) -> _Attributes:
    """Merge attributes as MuJoCo does. An orientation replaces one of any form."""
    merged = dict(inherited)
    if any(key in element.attrib for key in ORIENTATIONS):
        merged = {key: text for key, text in merged.items() if key not in ORIENTATIONS}
    merged.update(element.attrib)
    if "size" in inherited:  # a shorter list replaces only the first values
        own = merged["size"].split()
        merged["size"] = " ".join(own + inherited["size"].split()[len(own) :])
    return merged
