"""The schema of a config.

Building the pydantic models takes time, so this module is imported only when there is a config.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Self, cast

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, WrapValidator

from meshclash.errors import ArgumentError
from meshclash.files.options import LoadOptions
from meshclash.files.units import parse_length
from meshclash.finding import SEVERITIES
from meshclash.plugins.rule import Rule
from meshclash.plugins.rule_info import options_of
from meshclash.validation.config.policy import Change, Config, Layer, compile_patterns
from meshclash.validation.config.profiles import PROFILES
from meshclash.validation.spelling import unknown

VERSION = 1
_LOAD_OPTIONS = tuple(field.name for field in fields(LoadOptions))


def parse_config(
    table: Mapping[str, Any], folder: Path, source: Path | None, rules: Mapping[str, Rule]
) -> Config:
    """Validate a config that may name `rules`. An `ArgumentError` names the key that is wrong."""
    version = table.get("version", VERSION)
    if type(version) is not int or version != VERSION:
        raise ArgumentError(f"it has version {version!r}, and this meshclash reads {VERSION}")
    try:
        top = _Top.model_validate(dict(table), context=rules)
    except pydantic.ValidationError as error:
        raise ArgumentError(_describe(error)) from None
    return Config(
        folder=folder,
        source=source,
        layers=(top.layer(), *(override.layer() for override in top.overrides)),
        exclude=tuple(top.exclude),
        baseline=None if top.baseline is None else folder / top.baseline,
    )


def _describe(error: pydantic.ValidationError) -> str:
    """Describe the first problem, starting with its key: `overrides[0].profile: ...`."""
    problem = error.errors()[0]
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"])
    where = "".join(steps).removeprefix(".")
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "it is missing"
    else:
        wanted = "must be a table" if problem["type"] == "model_type" else problem["msg"]
        message = f"{wanted.replace('Input should', 'must')}, not {problem['input']!r:.60}"
    return f"{where}: {message}" if where else message


def _hyphenated(key: str) -> str:
    """Return a key with hyphens, since a config may write it with underscores."""
    return key.replace("_", "-")


def _rule_named(name: str, info: pydantic.ValidationInfo) -> Rule:
    rules = cast(Mapping[str, Rule], info.context)
    if name not in rules:
        raise unknown("rule", name, rules)
    return rules[name]


def _known_rule(name: str, info: pydantic.ValidationInfo) -> str:
    return _rule_named(name, info).name


def _known_profile(name: str) -> str:
    if name not in PROFILES:
        raise unknown("profile", name, PROFILES)
    return name


def _parse_change(rule: Rule, value: object) -> Change:
    """Parse a rule's entry in a config.

    The entry is "off", "on", a severity, a boolean, or a table of `severity` and the rule's
    options.
    """
    options = {_hyphenated(each.name): each for each in options_of(rule)}
    given = dict(value) if isinstance(value, Mapping) else {"severity": value}
    level = given.pop("severity", True)
    level = ("on" if level else "off") if isinstance(level, bool) else str(level)
    parsed = {}
    try:
        if level not in (*SEVERITIES, "on", "off"):
            raise unknown("severity", level, (*SEVERITIES, "on", "off"))
        for key, setting in given.items():
            if (option := options.get(_hyphenated(str(key)))) is None:
                raise unknown("option", str(key), ["severity", *options])
            parsed[option.name] = option.parse(setting)
    except (ArgumentError, OverflowError) as error:
        raise ArgumentError(f"{rule.name}: {error}") from None
    severity = next((each for each in SEVERITIES if each == level), None)
    return Change(level != "off", severity, tuple(sorted(parsed.items())))


def _parse_changes(rules: dict[str, Any], info: pydantic.ValidationInfo) -> dict[str, Change]:
    return {name: _parse_change(_rule_named(name, info), value) for name, value in rules.items()}


def _length(value: Any) -> Any:
    if parse_length(value, "m") < 0:
        raise ArgumentError(f"must be 0 or more, not {value!r}")
    return value


def _file_name(value: Any) -> Any:
    if not isinstance(value, str | Path) or not value or "\0" in str(value):
        raise ArgumentError(f"must be the name of a file, not {value!r}")
    return str(value).replace("\\", "/")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _patterns(patterns: list[str]) -> list[str]:
    patterns = [pattern.replace("\\", "/").removeprefix("./") for pattern in patterns]
    try:
        compile_patterns(tuple(patterns))
    except Exception as error:  # This comes from pathspec, or from the regex that it builds.
        raise ArgumentError(f"a pattern is not valid: {error}") from None
    return patterns


def _not_overflowing(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except OverflowError:  # Older releases of pydantic let this through.
        raise ArgumentError("must be a finite size") from None


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool) or (isinstance(value, float) and not abs(value) < 2**63):
        raise ArgumentError(f"must be a finite number, not {value!r}")
    return value


_Names = Annotated[list[str], BeforeValidator(_as_list)]
_Patterns = Annotated[_Names, AfterValidator(_patterns)]
_Count = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(_not_boolean)]
_Size = Annotated[
    pydantic.ByteSize, Field(ge=1), BeforeValidator(_not_boolean), WrapValidator(_not_overflowing)
]
_Seconds = Annotated[float, Field(gt=0), BeforeValidator(_not_boolean)]


class _Table(pydantic.BaseModel):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        for key in map(str, table):
            if key.replace("-", "_") not in cls.model_fields:
                raise unknown("key", key, map(_hyphenated, cls.model_fields))
        return {_hyphenated(key): value for key, value in table.items()}

    model_config = pydantic.ConfigDict(alias_generator=_hyphenated)


class _Limits(_Table):
    seconds: _Seconds | None = None
    memory: _Size | None = None
    counted_pairs: _Count | None = None
    listed_faces: _Count | None = None
    listed_points: _Count | None = None
    file_bytes: _Size | None = None
    unpacked_bytes: _Size | None = None
    faces: _Count | None = None
    nodes: _Count | None = None
    node_depth: _Count | None = None


class _LayerTable(_Table):
    profile: Annotated[str, AfterValidator(_known_profile)] | None = None
    select: list[Annotated[str, AfterValidator(_known_rule)]] | None = None
    rules: Annotated[dict[str, Any], AfterValidator(_parse_changes)] = {}
    weld_tolerance: Annotated[Any, AfterValidator(_length)] = None
    limits: _Limits = _Limits()
    split: pydantic.StrictBool | None = None
    units: str | None = None
    assume_units: str | None = None
    align_up: pydantic.StrictBool | None = None
    chord_error: Annotated[Any, BeforeValidator(_not_boolean)] = None
    geometry: str | None = None

    @pydantic.field_validator(*_LOAD_OPTIONS)
    @classmethod
    def _load_option(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        name = str(info.field_name)
        try:
            if value is not None:
                LoadOptions(**{name: value})
        except ArgumentError as error:  # pydantic names the key.
            raise ArgumentError(str(error).removeprefix(name).lstrip(": ")) from None
        return value

    def layer(self) -> Layer:
        return Layer(
            paths=tuple(getattr(self, "paths", ())),
            parts=tuple(getattr(self, "parts", ())),
            profile=self.profile,
            select=None if self.select is None else tuple(self.select),
            rules=self.rules,
            weld_tolerance=self.weld_tolerance,
            limits={
                name: int(value) if isinstance(value, int) else value
                for name, value in self.limits
                if value is not None
            },
            loading={
                name: value for name, value in self if name in _LOAD_OPTIONS and value is not None
            },
        )


class _Override(_LayerTable):
    paths: _Patterns = []
    parts: _Names = []

    @pydantic.model_validator(mode="after")
    def _has_paths_or_parts(self) -> Self:
        if not self.paths and not self.parts:
            raise ArgumentError("an override needs `paths`, `parts` or both")
        if self.parts and {"weld_tolerance", "limits"} & self.model_fields_set:
            raise ArgumentError("`weld-tolerance` and `limits` belong to files, not to `parts`")
        if self.parts and (keys := self.model_fields_set.intersection(_LOAD_OPTIONS)):
            raise ArgumentError(f"`{_hyphenated(min(keys))}` belongs to files, not to `parts`")
        return self


class _Top(_LayerTable):
    version: int = VERSION
    exclude: _Patterns = []
    baseline: Annotated[str, BeforeValidator(_file_name)] | None = None
    overrides: list[_Override] = []
