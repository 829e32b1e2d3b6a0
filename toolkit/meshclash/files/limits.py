"""How large an input may be."""

from dataclasses import dataclass, fields

from meshclash.errors import ArgumentError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """A file past one of these is refused before memory is spent on it."""

    file_bytes: int = 4 * 2**30
    """The size of a model, and of each file that it refers to."""
    unpacked_bytes: int = 4 * 2**30
    """What an archive (3MF, 3DXML) unpacks to, or the compressed and shared data of a model."""
    faces: int = 500_000_000
    """Triangles in a scene, each instance counted."""
    nodes: int = 1_000_000
    """Nodes in a scene, each instance counted."""
    node_depth: int = 256
    """Levels of the node tree."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) is not int or value < 1:
                raise ArgumentError(
                    f"the limit {field.name} must be a whole number, 1 or more, not {value!r}"
                )

    def enforce(self, limit: str, amount: int) -> None:
        """Raise `ValueError` if `amount` is past the limit with that name."""
        if amount > getattr(self, limit):
            raise ValueError(
                f"{_EXCESS[limit].format(amount)}, past the limit {limit} = "
                f"{getattr(self, limit):,}; raise the limit if this is intended"
            )


DEFAULT_LIMITS = Limits()

_EXCESS = {
    "file_bytes": "it has {:,} bytes",
    "unpacked_bytes": "it unpacks to {:,} bytes",
    "faces": "it has at least {:,} faces, each instance counted",
    "nodes": "it has at least {:,} nodes, each instance counted",
    "node_depth": "its node tree is at least {:,} levels deep",
}
