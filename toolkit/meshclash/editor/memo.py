"""A cache for work that is done in rounds, which forgets what a whole round did not use."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

Value = TypeVar("Value")


@dataclass
class Memo:
    """The values of this round and of the one before. `Memo(memo.current)` starts the next."""

    previous: dict[Hashable, Any] = field(default_factory=dict)
    current: dict[Hashable, Any] = field(default_factory=dict)

    def cached(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self.current:
            self.current[key] = self.previous[key] if key in self.previous else make()
        value: Value = self.current[key]
        return value
