"""The volumes of a slicer's 3MF project that are not material.

Slicers store modifiers, negative volumes and support markers as ordinary meshes, and say what they
are in a file of their own. PrusaSlicer lists ranges of an object's triangles there. Bambu Studio
and OrcaSlicer list the object's components.
"""

import numpy as np

from meshclash.builtin.readers._archive import Archive
from meshclash.builtin.readers._arrays import Bools
from meshclash.builtin.readers._xml import Element
from meshclash.plugins import ReadContext

_CONFIGS = ("Metadata/Slic3r_PE_model.config", "Metadata/model_settings.config")
_MODIFIERS = "its modifier volumes only change print settings, and were left out"
_SUPPORTS = "its support blockers and enforcers are not printed, and were left out"
_NEGATIVES = "its negative volumes were left out, and the holes that they make were not cut"
# The keys are the slicers' names, in lower case and without underscores.
_NOTES = {
    "parametermodifier": _MODIFIERS,
    "modifierpart": _MODIFIERS,
    "supportblocker": _SUPPORTS,
    "supportenforcer": _SUPPORTS,
    "negativevolume": _NEGATIVES,
    "negativepart": _NEGATIVES,
}


class SlicerVolumes:
    """Tells which triangles and components are material, and notes those that are not."""

    def __init__(self, context: ReadContext, archive: Archive) -> None:
        self._context = context
        self.left_out: set[str] = set()  # the objects of the components that are not material
        self._volumes: dict[str, list[Element]] = {
            each.get("id"): list(each.iterchildren("{*}volume", "{*}part"))
            for name in _CONFIGS
            if name in archive
            for each in archive.xml(name).iterfind("{*}object")
        }

    def material_faces(self, object_id: str, count: int) -> Bools:
        kept = np.ones(count, bool)
        for volume in self._volumes.get(object_id, ()):
            if "firstid" in volume.attrib and not self._is_material(volume):
                first, last = volume.get("firstid"), volume.get("lastid", "")
                if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last) < count):
                    raise ValueError(
                        f"its slicer settings do not fit the mesh of object {object_id}"
                    )
                kept[int(first) : int(last) + 1] = False
        return kept

    def material_components(self, object_id: str, components: list[Element]) -> list[Element]:
        # Components that use one mesh have the same id, and are listed in their order.
        volumes: dict[str, list[Element]] = {}
        for volume in self._volumes.get(object_id, ()):
            volumes.setdefault(volume.get("id"), []).append(volume)
        kept = []
        for component in components:
            own = volumes.get(component.get("objectid"))
            if not own or self._is_material(own.pop(0)):
                kept.append(component)
            else:
                self.left_out.add(component.get("objectid"))
        return kept

    def _is_material(self, volume: Element) -> bool:
        settings = {each.get("key"): each.get("value") for each in volume.iterfind("{*}metadata")}
        oldest = "ParameterModifier" if settings.get("modifier") == "1" else ""
        kind = volume.get("subtype") or settings.get("volume_type") or oldest
        note = _NOTES.get(kind.lower().replace("_", ""))
        if note:
            self._context.note(note)
        return note is None
