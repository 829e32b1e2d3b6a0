"""STEP, which OpenCASCADE turns into GLB through cascadio, as it does for trimesh."""

import re

from meshclash.files.context import ReadContext
from meshclash.files.formats.gltf import read_nodes
from meshclash.files.formats.gltf_data import Gltf
from meshclash.files.nodes import build_scene
from meshclash.files.text import without_mark
from meshclash.scene.scene import Scene

# What CAD programs call an occurrence of a part that its designer has not named.
_SERIAL_NAME = re.compile(r"NAUO\d+|=>\s*\[[\d:]+\]|\d+")


def read(context: ReadContext) -> Scene:
    content = without_mark(context.read())
    if b"ISO-10303-21" not in content[:4096].upper():
        raise ValueError("it is not a STEP file: it does not start with ISO-10303-21")
    if b"END-ISO-10303-21" not in content:
        raise ValueError("it is truncated: it ends before END-ISO-10303-21")
    try:
        import cascadio
    except ModuleNotFoundError:
        raise ValueError("reading STEP needs the cad extra: pip install 'meshclash[cad]'") from None
    converted = cascadio.load(content, use_parallel=False)
    if not converted:
        raise ValueError("OpenCASCADE found no shape in it that it could read")
    gltf = Gltf(context, converted)
    for node in gltf.document.get("nodes", ()):
        if "mesh" in node and _SERIAL_NAME.fullmatch(node.get("name", "")):
            del node["name"]  # so it takes its product's
    return build_scene(context, read_nodes(context, gltf), "m")
