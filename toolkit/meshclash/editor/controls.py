"""The switches, sliders, choices and buttons that a tool, an overlay or a demo offers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from meshclash.errors import ArgumentError, NotFoundError


@dataclass(frozen=True)
class Switch:
    """A control that is either on or off."""

    name: str
    default: bool = False
    help: str = ""

    def accept(self, value: object) -> bool:
        word = str(value).lower()
        if word not in ("true", "on", "yes", "1", "false", "off", "no", "0"):
            raise ArgumentError(f"{self.name} must be on or off, not {value!r}")
        return word in ("true", "on", "yes", "1")


@dataclass(frozen=True)
class Slider:
    """A control for a number from `low` to `high`, which is an integer if `default` is one."""

    name: str
    low: float
    high: float
    default: float
    help: str = ""

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)

    def accept(self, value: object) -> float:
        try:
            number = float(str(value))
        except ValueError:
            number = float("nan")
        if not self.low <= number <= self.high or (self.whole and not number.is_integer()):
            wanted = f"a {'whole ' * self.whole}number from {self.low:g} to {self.high:g}"
            raise ArgumentError(f"{self.name} must be {wanted}, not {value!r}")
        return int(number) if self.whole else number


@dataclass(frozen=True)
class Choice:
    """A control for one of a few words. The first word is the default."""

    name: str
    choices: tuple[str, ...]
    help: str = ""

    @property
    def default(self) -> str:
        return self.choices[0]

    def accept(self, value: object) -> str:
        if value not in self.choices:
            words = ", ".join(self.choices)
            raise ArgumentError(f"{self.name} must be one of {words}, not {value!r}")
        return str(value)


@dataclass(frozen=True)
class Button:
    """A control of a tool that has no value. A click on it sends `key` to the tool."""

    name: str
    key: str
    help: str = ""


Setting = Switch | Slider | Choice
Control = Setting | Button


class ControlValues(Mapping[str, Any]):
    """The current values of some controls, by name. A value may be assigned as text."""

    def __init__(self, controls: Iterable[Control] = ()) -> None:
        self.controls = {each.name: each for each in controls if not isinstance(each, Button)}
        self._values = {name: control.default for name, control in self.controls.items()}

    @property
    def choices(self) -> tuple[object, ...]:
        """The values of all controls but the sliders.

        A panel is rebuilt when these change. Rebuilding a slider would interrupt its drag.
        """
        return tuple(self[c.name] for c in self.controls.values() if not isinstance(c, Slider))

    def __copy__(self) -> "ControlValues":
        twin = ControlValues(self.controls.values())
        twin._values.update(self._values)
        return twin

    def __getitem__(self, name: str) -> Any:
        return self._values[self._control(name).name]

    def __setitem__(self, name: str, value: object) -> None:
        self._values[name] = self._control(name).accept(value)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def _control(self, name: str) -> Setting:
        if name not in self.controls:
            known = ", ".join(self.controls) or "none"
            raise NotFoundError(f"there is no setting named {name!r}; the settings are: {known}")
        return self.controls[name]
