"""Safe use of the Python binding of ufbx 0.0.5. Only the child process may call this.

The binding makes one Python object for each element of a scene, such as a node or a mesh, and
hands it out without counting the reference. So the object is freed while it is still in use, and
the process crashes. Every element must pass through `held` or `all_held` each time it is fetched.
The buffer of a list has the same fault, which `rows` makes up for.
"""

import ctypes
import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from meshclash.builtin.readers._arrays import Array, Floats

Element = Any


def held(element: Element) -> Element:
    """Supply the reference that the binding did not count."""
    if element is not None:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(element))
    return element


def all_held(elements: Iterable[Element]) -> list[Element]:
    return list(map(held, elements))


@contextmanager
def opened(content: bytes) -> Iterator[Element]:
    """Parse a file, and pose its meshes as they were saved. ufbx opens no other file."""
    import ufbx

    gc.disable()  # the garbage collector crashes on any object of a scene that has been freed
    try:
        scene = ufbx.load_memory(
            content,
            file_format=ufbx.FileFormat.FBX,  # or else OBJ data would pass for FBX
            evaluate_skinning=True,
            index_error_handling=ufbx.IndexErrorHandling.NO_INDEX,  # a bad UV is not clamped
            use_blender_pbr_material=True,
            skip_mesh_parts=True,
            path_separator=ord("/"),
        )
    except ufbx.OutOfMemoryError:
        raise MemoryError from None
    except ufbx.TruncatedFileError:
        raise ValueError("it is truncated") from None
    except ufbx.UfbxError as error:
        raise ValueError(f"it is truncated, damaged or not FBX (ufbx says: {error})") from None
    try:
        yield scene
    finally:
        scene.free()


def rows(vectors: Any, width: int) -> Array:
    """Copy a list of vectors or faces, which offers a buffer."""
    return np.array(memoryview(held(vectors))) if len(vectors) else np.empty((0, width), np.uint32)


def integers(values: Any) -> Array:
    """Copy a list of uint32, which offers no buffer. ufbx's mark for a bad index becomes -1."""
    return np.fromiter(values, np.uint32, len(values)).view(np.int32)


def matrices(given: list[Any]) -> Floats:
    """Convert ufbx matrices, which are four columns of three numbers, to shape (n, 4, 4)."""
    result = np.tile(np.eye(4), (len(given), 1, 1))
    result[:, :3] = np.reshape(given, (-1, 4, 3)).transpose(0, 2, 1)
    return result
