"""A hash of all the code that a result depends on."""

import functools
import hashlib
import sys
from importlib import metadata
from pathlib import Path

from meshclash.plugins import discovery

_READING_PACKAGES = (
    "trimesh",
    "DracoPy",
    "lxml",
    "manifold3d",
    "charset-normalizer",
    "pillow",
    "cascadio",
    "ifcopenshell",
    "meshopt",
)


@functools.cache
def fingerprint() -> str:
    """Return a hash that is equal on machines with the same meshclash, readers and plugins.

    It covers their versions, the source of meshclash and the source of each plugin item's module,
    so an edit is noticed even if no version number changes.
    """
    package = Path(__file__).parents[2]
    sources = sorted([*package.rglob("*.py"), *package.rglob("*.pyi")])
    versions: list[object] = [
        next((package.version for package in metadata.distributions(name=name)), None)
        for name in _READING_PACKAGES
    ]
    for provider in discovery.providers():
        versions += [provider.name, provider.version]
        for kind in ("rules", "readers", "reports"):
            for name, item in provider.items[kind].items():
                versions += [name, getattr(item, "version", None)]
                file = getattr(sys.modules.get(type(item).__module__), "__file__", None)
                if file and Path(file).is_file() and not Path(file).is_relative_to(package):
                    sources.append(Path(file))
    digest = hashlib.sha256(repr(versions).encode())
    for source in dict.fromkeys(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()
