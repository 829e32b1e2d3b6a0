"""STEP. OpenCASCADE tessellates it into GLB through cascadio, and the glTF reader reads that."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from meshclash import Scene
from meshclash.builtin.readers._text import decode_name, strip_bom
from meshclash.builtin.readers.gltf.document import Gltf
from meshclash.builtin.readers.gltf.reader import read_nodes
from meshclash.plugins import ReadContext, build_scene

# The names that CAD programs generate for an instance that its designer has not named.
_GENERATED_NAME = re.compile(r"NAUO\d+|=>\s*\[[\d:]+\]|\d+")
_STDOUT_AND_STDERR = (1, 2)
_REDIRECTION = threading.Lock()


def read(context: ReadContext) -> Scene:
    content = strip_bom(context.read())
    if b"ISO-10303-21" not in content[:4096].upper():
        raise ValueError("it is not a STEP file: it does not start with ISO-10303-21")
    if b"END-ISO-10303-21" not in content:
        raise ValueError("it is truncated: it ends before END-ISO-10303-21")
    try:
        import cascadio
    except ModuleNotFoundError:
        raise ValueError("reading STEP needs the cad extra: pip install 'meshclash[cad]'") from None
    with _captured_errors() as messages:
        converted = cascadio.load(content, use_parallel=False)
    if not converted:
        raise ValueError("; ".join(["OpenCASCADE found no shape in it", *messages[:1]]))
    if messages:
        context.note(f"some of it may be missing, since OpenCASCADE reported: {messages[0]}")
    gltf = Gltf(context, converted)
    for node in gltf.document.get("nodes", ()):
        if "mesh" in node and _GENERATED_NAME.fullmatch(node.get("name", "")):
            del node["name"]  # the part then takes its mesh's name, which is the product's
    return build_scene(context, read_nodes(context, gltf), "m")


@contextmanager
def _captured_errors() -> Iterator[list[str]]:
    """Collect the errors that OpenCASCADE prints, which would corrupt a report on stdout."""
    messages: list[str] = []
    with _REDIRECTION, tempfile.TemporaryFile() as log:
        originals = {stream: os.dup(stream) for stream in _STDOUT_AND_STDERR}
        try:
            for stream in originals:
                os.dup2(log.fileno(), stream)
            yield messages
        finally:
            for stream, original in originals.items():
                os.dup2(original, stream)
                os.close(original)
        log.seek(0)
        messages += [decode_name(each) for each in re.findall(rb"\bERR ([^*\n]+)", log.read())]
