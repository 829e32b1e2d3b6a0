"""Everything that a scene holds besides its parts, as one immutable record.

Pickling, copying, undoing and combining scenes all handle the record whole, so a field added here
is carried through each of them. A field needs a default and an immutable value. A field that holds
the names of parts also needs a line in `SceneInfo.renamed`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any, Self


@dataclass(frozen=True, kw_only=True)
class SceneInfo:
    units: str | None = None  # the symbol of the length unit, such as "mm"
    ignored: frozenset[frozenset[str]] = frozenset()  # pairs of names that never clash

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Map old part names to new ones. Drop whatever refers to a part that `names` lacks."""
        pairs = (pair for pair in self.ignored if pair <= names.keys())
        return replace(self, ignored=frozenset(frozenset(names[n] for n in pair) for pair in pairs))

    @classmethod
    def merged(cls, infos: Sequence["SceneInfo"]) -> Self:
        """Join the records of several scenes whose parts have distinct names.

        Sets are united and tuples are concatenated. Any other field takes the first stated value.
        """
        merged: dict[str, Any] = {}
        for field in fields(cls):
            values = [getattr(info, field.name) for info in infos]
            if isinstance(field.default, frozenset | tuple):
                merged[field.name] = type(field.default)(chain.from_iterable(values))
            else:
                merged[field.name] = next(filter(None, values), field.default)
        return cls(**merged)
