"""The built-in readers. Each format is one module, or one folder if it needs several.

A format's module has a function `read(context)`, and is imported when a file first needs it. Where
a library does the parsing, the module guards against what that library would silently misread.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from meshclash import MeshclashError

if TYPE_CHECKING:
    from meshclash import Scene
    from meshclash.plugins import ReadContext


@dataclass(frozen=True)
class LazyReader:
    """A reader that imports its `module` on first use, so that listing the formats stays quick."""

    name: str
    extensions: tuple[str, ...]
    module: str
    shared_extensions: tuple[str, ...] = ()
    signature: bytes | None = None

    def read(self, context: ReadContext) -> Scene:
        read = import_module(self.module, __name__).read
        try:
            scene: Scene = read(context)
        except MeshclashError:
            raise
        # A document with a missing key or a value of the wrong type raises one of these.
        except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise ValueError(f"it is not a valid {self.name} file: {cause}") from error
        return scene


# The first element, after any byte order mark, declarations and comments.
_MUJOCO_ROOT = rb"(?s)\A(?:[^<]|<!--.*?-->|<[?!][^>]*>)*+<mujoco[\s/>]"

READERS = (
    LazyReader("OBJ", (".obj",), ".obj.reader"),
    LazyReader("STL", (".stl",), ".stl"),
    LazyReader("PLY", (".ply",), ".ply.reader"),
    LazyReader("OFF", (".off",), ".off"),
    LazyReader("glTF", (".gltf", ".glb"), ".gltf.reader"),
    LazyReader("FBX", (".fbx",), ".fbx.reader"),
    LazyReader("3MF", (".3mf",), ".threemf.reader"),
    LazyReader("COLLADA", (".dae",), ".collada.reader"),
    LazyReader("3DXML", (".3dxml",), ".threedxml"),
    LazyReader("STEP", (".step", ".stp"), ".step.reader"),
    LazyReader("IFC", (".ifc", ".ifczip"), ".ifc.reader"),
    LazyReader("USD", (".usd", ".usda", ".usdc", ".usdz"), ".usd.reader"),
    LazyReader("URDF", (".urdf",), ".robot.urdf", shared_extensions=(".xacro",)),
    LazyReader("MJCF", (".mjcf",), ".robot.mjcf.reader", (".xml",), signature=_MUJOCO_ROOT),
    LazyReader("SRDF", (), ".robot.srdf", shared_extensions=(".srdf",)),
)
