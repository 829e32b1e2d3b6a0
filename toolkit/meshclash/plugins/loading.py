"""Loading models with the installed plugins' readers."""

import os
from collections.abc import Iterable
from functools import partial
from typing import IO, Any

from meshclash.errors import ArgumentError
from meshclash.files.combining import combine
from meshclash.files.limits import DEFAULT_LIMITS, Limits
from meshclash.files.options import LoadOptions
from meshclash.files.paths import PathName, as_paths
from meshclash.files.reading import read_model
from meshclash.files.streams import is_stream, read_stream
from meshclash.plugins import discovery
from meshclash.scene.scene import Scene

Readable = PathName | IO[Any]


def load(
    *paths: Readable | Iterable[Readable],
    limits: Limits = DEFAULT_LIMITS,
    root: PathName | None = None,
    split: bool = False,
    units: str | None = None,
    assume_units: str | None = None,
    align_up: bool = False,
    chord_error: str | float | None = None,
    geometry: str = "collision",
    format: str | None = None,
) -> Scene:
    """Read models, scene files or streams into one scene. An unreadable file is a `LoadError`.

    Parts keep the files' order and names; a repeated name gets `_1`, `_2` and so on. A model may
    refer to files under its own folder, and under the folder `root`. The scene's `notes` say what
    was assumed or left out.

    - `split` makes parts of the bodies of a STEP product, and of OBJ groups that share no vertex.
    - `units` is the scene's unit. By default it is the first that a file states.
    - `assume_units` is the unit of the files that state none.
    - `align_up` turns the files that state another up axis to the first one's.
    - `chord_error`, such as "0.01mm", is how far the triangles of a curved surface may be from it.
    - `geometry` is a robot's "collision" or "visual" shapes.
    - `format` is the extension, such as "glb", of the streams.
    """
    options = LoadOptions(
        split=split,
        units=units,
        assume_units=assume_units,
        align_up=align_up,
        chord_error=chord_error,
        geometry=geometry,
    )
    listed = [each for given in paths for each in _listed(given)]
    if not listed:
        raise ArgumentError("load needs at least one path")
    if format is not None and not any(map(is_stream, listed)):
        _require_format(listed, format)
    read = partial(read_model, readers=discovery.readers(), limits=limits, options=options)
    scenes = [
        read_stream(each, format, limits, read) if is_stream(each) else read(each, root=root).scene
        for each in listed
    ]
    return combine(scenes, options)


def _listed(given: Any) -> list[Any]:
    single = is_stream(given) or isinstance(given, str | bytes) or not isinstance(given, Iterable)
    items = [given] if single else list(given)
    as_paths([each for each in items if not is_stream(each)], "a str or a Path, or a stream")
    return items


def _require_format(paths: list[PathName], format: str) -> None:
    for path in paths:
        if not os.fspath(path).lower().endswith("." + str(format).lower().lstrip(".")):
            raise ArgumentError(
                f"format is for streams; to read {path} as {format}, pass open(path, 'rb')"
            )
