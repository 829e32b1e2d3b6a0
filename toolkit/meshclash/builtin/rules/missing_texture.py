"""The rule `missing-texture`."""

from collections.abc import Iterator

import meshclash as mc
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class MissingTexture:
    name = "missing-texture"
    version = 2
    severity: Severity = "warning"
    scope: Scope = "scene"
    has_sizes = False
    summary = "Images that a material names but that cannot be read."
    help = (
        "The model shows up plain or in the engine's error colour. Often the path is one on the "
        "artist's own disk, or differs in case. An image that is cut short or corrupt is reported "
        "too, but not one in a format that meshclash does not decode, such as KTX2. The parts that "
        "use the image are counted."
    )
    remedy = (
        "Put the whole image beside the model and name it by a relative path, or embed it. In "
        "Blender, use File > External Data > Find Missing Files, and export again."
    )
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        users: dict[tuple[str, str], list[mc.Part]] = {}
        for part in context.parts:
            faults = dict.fromkeys(context.missing_textures.get(part.name, ()), "is missing")
            for material in part.mesh.materials:
                faults.update(material.damaged_images)
            for image_and_fault in faults.items():
                users.setdefault(image_and_fault, []).append(part)
        for (image, fault), parts in users.items():
            more = f"; {len(parts):,} parts use it" if len(parts) > 1 else ""
            yield context.finding(
                f"a material needs {image!r}, which {fault}{more}",
                count=len(parts),
                kind=image,
                points=parts[0].bounds.mean(axis=0),
                part=parts[0],
                whole=True,
            )
