"""Which glTF extensions are read, which can be ignored, and what to say of the others."""

from typing import Any

from meshclash.plugins import ReadContext

DRACO = "KHR_draco_mesh_compression"
INSTANCING = "EXT_mesh_gpu_instancing"
MESHOPT = ("KHR_meshopt_compression", "EXT_meshopt_compression")
QUANTIZATION = "KHR_mesh_quantization"
RTC = "CESIUM_RTC"
VISIBILITY = "KHR_node_visibility"
_READ = (DRACO, INSTANCING, *MESHOPT, RTC, VISIBILITY, QUANTIZATION)

# An extension whose name contains one of these changes no geometry.
_WITHOUT_GEOMETRY = (
    "_materials_",
    "_texture_",
    "_lights_",
    "_techniques_",
    "_audio",
    "_metadata",
    "_features",
    "KHR_xmp",
    "KHR_animation_pointer",
    "KHR_node_hoverability",
    "KHR_node_selectability",
)


def check_extensions(context: ReadContext, document: dict[str, Any]) -> None:
    """Refuse a document that requires an unknown extension, and note one that only uses it."""
    if required := _unknown(document.get("extensionsRequired", ())):
        raise ValueError(f"it requires the glTF extension {required[0]}, which meshclash lacks")
    if used := _unknown(document.get("extensionsUsed", ())):
        context.note(f"it was read without these optional glTF extensions: {', '.join(used)}")
    if (needed := str(document.get("asset", {}).get("minVersion", "2.0"))) != "2.0":
        context.note(f"it needs glTF {needed}; what that adds to 2.0 was left out", lossy=True)


def _unknown(names: list[str]) -> list[str]:
    unread = (name for name in names if name not in _READ)
    return [name for name in unread if not any(word in name for word in _WITHOUT_GEOMETRY)]
