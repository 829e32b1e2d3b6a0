"""A note on what was assumed or left out when a file was read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """What was assumed or left out of the file `path`.

    A `lossy` note means that geometry which should be there is missing.
    """

    path: str
    message: str
    lossy: bool = False

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"
