"""BCF 2.1, the BIM Collaboration Format: a ZIP with a topic and a viewpoint for each clash.

It hands over the clashes that fail. If it is verbose, the accepted ones follow as closed topics.
"""

from __future__ import annotations

import io
import math
import re
import uuid
import zipfile
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from meshclash.builtin.reports._clash_groups import (
    change,
    length,
    missing_geometry,
    place,
    verdict,
)
from meshclash.builtin.reports._wording import describe_options
from meshclash.plugins import ClashResult, ReportContext, escape_controls, unit_factor

if TYPE_CHECKING:
    from meshclash import Clash, Part, Scene

# A topic's GUID is derived from its clash's id, so that a tracker knows the topic in the next run.
_GUID_NAMESPACE = uuid.UUID("5d0f6f0e-8f0b-4c56-9a52-3c1f0a6b7d21")
_IFC_GUID = re.compile(r"[0-3][0-9A-Za-z_$]{21}")
_COLORS = ("E5484D", "F5A623")  # red and amber, for the two parts
_FIELD_OF_VIEW = 60  # in degrees; the schema allows 45 to 60

# The camera looks down at 30 degrees, between two axes. These are its unit vectors if Z is up.
_DIRECTION = (-math.sqrt(3 / 8), math.sqrt(3 / 8), -1 / 2)
_UP = (-math.sqrt(1 / 8), math.sqrt(1 / 8), math.sqrt(3 / 4))


class BcfReport:
    name = "bcf"
    summary = "For BIM tools and issue trackers: BCF 2.1, with a viewpoint for each clash."
    extension = ".bcf"
    commands = ("collide",)

    def render(self, context: ReportContext) -> bytes:
        result = context.collide
        version = Element("Version", VersionId="2.1")
        _add(version, "DetailedVersion", "2.1")
        documents = {"bcf.version": version}
        date = _date_of(result.paths)
        for clash in (*result.faults, *(result.accepted if context.verbose else ())):
            topic = uuid.uuid5(_GUID_NAMESPACE, result.review[clash].id)
            view = str(uuid.uuid5(topic, "viewpoint"))
            documents[f"{topic}/markup.bcf"] = _markup(clash, result, str(topic), view, date)
            documents[f"{topic}/viewpoint.bcfv"] = _viewpoint(clash, result.scene, view)
        return _zipped(documents)


def _date_of(paths: Iterable[str]) -> str:
    """Return when the models last changed, so that the same input gives the same report."""
    times = (path.stat().st_mtime for path in map(Path, paths) if path.exists())
    return datetime.fromtimestamp(max(times, default=0), UTC).isoformat(timespec="seconds")


def _markup(clash: Clash, result: ClashResult, guid: str, view: str, date: str) -> Element:
    status = str(result.review[clash].status)
    markup = Element("Markup")
    header = _add(markup, "Header")
    for path in result.paths:
        _add(_add(header, "File"), "Filename", Path(path).name)
    state = "Closed" if status == "accepted" else "Open"
    topic = _add(markup, "Topic", Guid=guid, TopicType="Clash", TopicStatus=state)
    _add(topic, "Title", f"{clash.a} and {clash.b}: {verdict(clash)}")
    _add(topic, "Labels", status)
    _add(topic, "CreationDate", date)
    _add(topic, "CreationAuthor", "meshclash")
    _add(topic, "Description").text = "\n".join(map(escape_controls, _description(clash, result)))
    _add(_add(markup, "Viewpoints", Guid=view), "Viewpoint", "viewpoint.bcfv")
    return markup


def _description(clash: Clash, result: ClashResult) -> list[str]:
    scene, decision = result.scene, result.review[clash]
    size = f", {length(clash.depth, scene)} deep" if clash.depth else ""
    size += f", {length(clash.gap, scene)} apart" if clash.gap else ""
    lines = [
        f"{verdict(clash).capitalize()}{size}, at {place(clash, scene)}.",
        *("/".join(scene[name].path) for name in (clash.a, clash.b)),
        change(clash, result),
        clash.caveat,
        "It may be only the facets of round surfaces." if clash.faceted else "",
        "" if scene.units else "The models state no unit, and the viewpoint takes them in metres.",
        *missing_geometry(result),
        *(f"Note: {note}" for note in scene.notes if not note.lossy),
        f"Options: {describe_options(result)}. Clash {decision.id}.",
    ]
    return [line for line in lines if line]


def _viewpoint(clash: Clash, scene: Scene, guid: str) -> Element:
    parts = scene[clash.a], scene[clash.b]
    viewpoint = Element("VisualizationInfo", Guid=guid)
    _add_components(viewpoint, parts)
    # From this distance the smaller part fits in the view, wherever on it the clash is.
    diagonal = min(math.dist(*part.bounds) for part in parts)
    distance = (diagonal + clash.gap) / math.sin(math.radians(_FIELD_OF_VIEW / 2))
    direction, up = (_turned(vector, scene.up) for vector in (_DIRECTION, _UP))
    to_metres = unit_factor(scene.units or "m", "m")
    eye = [(at - distance * step) * to_metres for at, step in zip(clash.point.tolist(), direction)]
    camera = _add(viewpoint, "PerspectiveCamera")
    vectors = {"CameraViewPoint": eye, "CameraDirection": direction, "CameraUpVector": up}
    for tag, vector in vectors.items():
        element = _add(camera, tag)
        for axis, value in zip("XYZ", vector):
            _add(element, axis, value)
    _add(camera, "FieldOfView", _FIELD_OF_VIEW)
    return viewpoint


def _add_components(viewpoint: Element, parts: Sequence[Part]) -> None:
    """Select and colour the parts. If a viewer can find both, hide the others around them."""
    components = _add(viewpoint, "Components")
    selection = _add(components, "Selection")
    isolated = all(map(_ifc_guid, parts))
    visibility = _add(components, "Visibility", DefaultVisibility=str(not isolated).lower())
    groups = [selection, _add(visibility, "Exceptions")] if isolated else [selection]
    coloring = _add(components, "Coloring")
    for part, color in zip(parts, _COLORS):
        for group in (*groups, _add(coloring, "Color", Color=color)):
            if guid := _ifc_guid(part):
                _add(group, "Component", IfcGuid=guid)
            else:
                known_as = part.metadata.get("id") or "/".join(part.path)
                _add(_add(group, "Component"), "AuthoringToolId", known_as)


def _ifc_guid(part: Part) -> str | None:
    guid = part.metadata.get("id", "")
    return guid if _IFC_GUID.fullmatch(guid) else None


def _turned(vector: Sequence[float], up: str | None) -> list[float]:
    """Rotate the axes so that Z becomes the up axis."""
    shift = "zyx".index(up or "z")
    return [*vector[shift:], *vector[:shift]]


def _add(parent: Element, tag: str, text: object = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = None if text is None else escape_controls(text)
    return element


def _zipped(documents: dict[str, Element]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, root in documents.items():
            indent(root)
            content = tostring(root, "UTF-8", xml_declaration=True)
            # An entry that is given as a ZipInfo has a fixed date.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
