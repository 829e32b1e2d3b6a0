"""Optional libraries, and the command that installs them."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec

from meshclash.errors import LoadError


class MissingExtraError(LoadError):
    """A file was not read, because its format needs a library that is not installed."""


def install_command(extra: str, distribution: str = "meshclash") -> str:
    """Return a command that installs an extra's libraries for the Python that is running.

    It names the libraries themselves, so it works whether or not the package is on an index.
    """
    from importlib import metadata

    try:
        requirements = [line.partition(";") for line in metadata.requires(distribution) or ()]
    except metadata.PackageNotFoundError:
        requirements = []
    marker = f"extra == '{extra}'"
    libraries = [name for name, _, when in requirements if marker in when.replace('"', "'")]
    quoted = " ".join(f'"{name.strip()}"' for name in libraries or [f"{distribution}[{extra}]"])
    python = (subprocess.list2cmdline if os.name == "nt" else shlex.join)([sys.executable])
    if find_spec("pip"):
        return f"{python} -m pip install {quoted}"
    return f"uv pip install --python {python} {quoted}"  # uv makes environments without pip.
