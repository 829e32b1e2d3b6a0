"""The content of a clash baseline, and its file.

The file is sorted JSON with a few lines for each accepted clash. It holds no position, so moving an
assembly does not change it.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic

from meshclash.errors import ArgumentError, LoadError, MeshclashError
from meshclash.files.clash_baseline.identity import PartId
from meshclash.files.text import parse_json
from meshclash.files.units import unit_symbol
from meshclash.kernel.storage import write_atomically
from meshclash.scene.clash.verdict import Kind

VERSION = 1
_FORMAT = "meshclash-clash-baseline"

_Length = Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True, kw_only=True)
class Acceptance:
    """One accepted clash, as it was when it was accepted."""

    a: PartId
    b: PartId
    kind: Kind
    depth: _Length = 0.0
    gap: _Length = 0.0
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class ClashBaseline:
    """The accepted clashes of one assembly. A `ClashReview` compares it with a search."""

    path: Path
    units: str | None = None
    """The unit of the depths and gaps, if the models state one."""
    hull: bool = False
    """Whether the depths are those of the parts' convex hulls."""
    files: tuple[str, ...] = ()
    """The models that it was made from, relative to its folder."""
    accepted: tuple[Acceptance, ...] = ()

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a baseline, or raise a `LoadError` that names the cause."""
        try:
            document = parse_json(path.read_bytes())
            _check_format(document)
            if isinstance(units := document.get("units"), str):
                document["units"] = unit_symbol(units)
            return pydantic.TypeAdapter(cls).validate_python(document | {"path": path})
        except FileNotFoundError:
            reason = "there is no such baseline; make it with --accept or --update-baseline"
        except OSError as error:
            reason = f"it cannot be read: {error.strerror}"
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            reason = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        except ValueError as error:
            reason = str(error)
        raise LoadError(path, reason)

    def write(self) -> None:
        head = {"format": _FORMAT, "version": VERSION, "units": self.units, "hull": self.hull}
        fields = {**head, "files": self.files}
        lines = [f"  {_field(key, value)}," for key, value in fields.items() if value]
        blocks = ",".join(f"\n    {{\n{_block(each)}\n    }}" for each in self.accepted)
        text = "\n".join(["{", *lines, f'  "accepted": [{blocks}', "  ]", "}", ""])
        try:
            # A file name's undecodable byte is a lone surrogate, which this writes as JSON does.
            write_atomically(self.path, text.encode(errors="backslashreplace"))
        except OSError as error:
            raise MeshclashError(f"cannot write {self.path}: {error.strerror}") from None


def _check_format(document: dict[str, Any]) -> None:
    if document.get("format") == "meshclash-baseline":
        raise ArgumentError("it is a baseline of check; collide needs a file of its own")
    if document.get("format") != _FORMAT:
        raise ArgumentError("it is not a meshclash clash baseline")
    if (version := document.get("version")) != VERSION:
        raise ArgumentError(f"it has version {version!r}, and this meshclash reads {VERSION}")


def _block(acceptance: Acceptance) -> str:
    fields = asdict(acceptance)
    for side in ("a", "b"):
        fields[side] = {key: value for key, value in fields[side].items() if value is not None}
    return ",\n".join(f"      {_field(key, value)}" for key, value in fields.items() if value)


def _field(key: str, value: object) -> str:
    return f'"{key}": {json.dumps(value, ensure_ascii=False)}'
