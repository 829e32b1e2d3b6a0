"""The protocol of readers and their helpers that load no Numba. `files` defines these names."""

from meshclash.files.context import ReadContext, Reader
from meshclash.files.isolation import CrashError, run_isolated
from meshclash.files.options import LoadOptions
from meshclash.files.text import decode_text, parse_json
from meshclash.files.units import format_point
from meshclash.kernel.threads import thread_count

__all__ = [
    "CrashError",
    "LoadOptions",
    "ReadContext",
    "Reader",
    "decode_text",
    "format_point",
    "parse_json",
    "run_isolated",
    "thread_count",
]
