"""The rule `missing-texture`."""

from collections.abc import Iterator

import meshclash as mc
from meshclash.plugins import Finding, RuleContext, Scope, Severity


class MissingTexture:
    name = "missing-texture"
    version = 1
    severity: Severity = "warning"
    scope: Scope = "scene"
    summary = "Images that a material names but that cannot be read."
    help = (
        "The model shows up plain or in the engine's error colour. Often the path is one on the "
        "artist's own disk, or differs in case. The parts that use the image are counted."
    )
    remedy = "Put the image beside the model and name it by a relative path, or embed it."
    options = ()

    def check(self, context: RuleContext) -> Iterator[Finding]:
        users: dict[str, list[mc.Part]] = {}
        for part in context.parts:
            for image in context.missing_textures.get(part.name, ()):
                users.setdefault(image, []).append(part)
        for image, parts in users.items():
            more = f"; {len(parts):,} parts use it" if len(parts) > 1 else ""
            yield context.finding(
                f"a material needs {image!r}, which is missing{more}",
                count=len(parts),
                kind=image,
                points=parts[0].bounds.mean(axis=0),
                part=parts[0],
            )
