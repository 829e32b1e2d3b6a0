"""Tessellating with OpenCASCADE, in a child process, since a damaged file can crash or hang it."""

import atexit
import json
import os
import pickle
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from meshclash import Material
from meshclash.builtin.readers._arrays import Array
from meshclash.plugins import Patch

_MILLIMETRE = 1e-3  # cascadio takes its deflection in millimetres, and answers in metres
_GLB_START, _CHUNK_HEADER_SIZE = struct.Struct("<12xI4x"), 8
_DTYPES = {5123: "<u2", 5125: "<u4", 5126: "<f4"}
_TRIANGLES = 4
_LOCK = threading.Lock()


class ConversionError(Exception):
    """OpenCASCADE crashed, or ran out of time."""


def convert(content: bytes, deflection: float, seconds: float) -> list[Patch]:
    """Tessellate a STEP file of one body, and return a patch for each face that got triangles."""
    with _LOCK:
        glb = _worker(os.getpid()).ask((content, deflection / _MILLIMETRE, seconds), seconds)
    return _patches(glb) if glb else []


class _Worker:
    """The child process. It starts when it is first needed, and again after it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._parent = os.getpid()
        atexit.register(self._stop)

    def ask(self, request: object, seconds: float) -> bytes:
        start = time.monotonic()
        try:
            process = self._running()
            assert process.stdin and process.stdout
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            glb: bytes = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._stop()
            late = time.monotonic() - start >= seconds
            cause = f"did not finish in {seconds:.0f} s" if late else "crashed"
            raise ConversionError(f"OpenCASCADE {cause}") from None
        except BaseException:  # after Ctrl-C, the next request would get this one's answer
            self._stop()
            raise
        return glb

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", Path(__file__).with_name("worker.py")],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": _import_path(), "OPENBLAS_NUM_THREADS": "1"},
                )
                assert self._process.stdout
                failure = pickle.load(self._process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError) as error:
                failure = str(error)
            if failure or self._process is None:
                raise ValueError(f"OpenCASCADE could not be started: {failure}")
        return self._process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is not None and os.getpid() == self._parent:
            with suppress(OSError), process:
                process.kill()


@cache
def _worker(process_id: int) -> _Worker:
    """Return this process's worker. A forked process must not share its parent's pipes."""
    return _Worker()


def _import_path() -> str:
    """Return where the child finds cascadio, leaving out the current folder, which has models."""
    return os.pathsep.join(each for each in sys.path if each and Path(each) != Path.cwd())


def _patches(glb: bytes) -> list[Patch]:
    """Read OpenCASCADE's GLB, whose arrays are packed and whose one mesh has no transform.

    The glTF reader is not used, because it takes milliseconds for each primitive, and here each
    face of the body is a primitive.
    """
    (length,) = _GLB_START.unpack_from(glb)
    end = _GLB_START.size + length
    document = json.loads(glb[_GLB_START.size : end].decode(errors="replace"))

    def rows(index: int) -> Array:
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        start = end + _CHUNK_HEADER_SIZE + view["byteOffset"] + accessor["byteOffset"]
        count = accessor["count"] * (3 if accessor["type"] == "VEC3" else 1)
        return np.frombuffer(glb, _DTYPES[accessor["componentType"]], count, start).reshape(-1, 3)

    materials = [
        _material(tuple(each.get("pbrMetallicRoughness", {}).get("baseColorFactor", [1] * 4)))
        for each in document.get("materials", ())
    ]
    return [
        Patch(
            rows(primitive["attributes"]["POSITION"]),
            rows(primitive["indices"]),
            normals=rows(primitive["attributes"]["NORMAL"]),
            materials=[materials[primitive["material"]]] if "material" in primitive else [],
        )
        for mesh in document.get("meshes", ())
        for primitive in mesh["primitives"]
        if primitive["mode"] == _TRIANGLES
    ]


@lru_cache(maxsize=1024)
def _material(color: tuple[float, ...]) -> Material:
    """Return a material that all the bodies of this colour share."""
    return Material(color=np.clip(color, 0, 1))
