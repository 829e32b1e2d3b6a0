"""The flags of every command that loads models, and loading files as one scene."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from meshclash.cli.console import ExitCode, Progress, print_error
from meshclash.cli.options import option
from meshclash.errors import ArgumentError, LoadError
from meshclash.files.options import LoadOptions
from meshclash.files.reading import read_model
from meshclash.files.units import format_length, parse_length, unit_in
from meshclash.plugins import discovery
from meshclash.scene.note import Note

if TYPE_CHECKING:
    from meshclash.scene.scene import Scene

LoadFlags = Mapping[str, Any]
"""The loading flags that the user gave, by the names of the fields of `LoadOptions`."""

_SWITCHES = {
    "split": option(
        "--split/--no-split",
        None,
        "Make parts of a STEP product's bodies and an OBJ's groups. "
        "By default collide, view and the rule part-clash do.",
    ),
    "align_up": option(
        "--align-up/--no-align-up", None, "Turn files with another up axis to the first one's."
    ),
}
_VALUES = {
    "units": option("--units", "UNIT", "Convert to this unit, which bare numbers are then in."),
    "assume_units": option("--assume-units", "UNIT", "The unit of the files that state none."),
    "chord_error": option(
        "--chord-error", "LENGTH", "How far triangles may be from a curved surface, such as 0.01mm."
    ),
    "geometry": option("--geometry", "KIND", "A robot's collision (the default) or visual shapes."),
}
_PARAMETERS = [
    inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, flag]
    )
    for kind, flags in ((bool, _SWITCHES), (str, _VALUES))
    for name, flag in flags.items()
]


def with_load_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Add the loading flags to a command, which gets them as its argument `loading: LoadFlags`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        flags = {each.name: arguments.pop(each.name) for each in _PARAMETERS}
        given = {name: value for name, value in flags.items() if value is not None}
        load_options(given)
        command(**arguments, loading=given)

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "loading"
    ]
    vars(run)["__signature__"] = inspect.Signature([*own, *_PARAMETERS])
    return run


def load_options(flags: LoadFlags, *, split: bool = False) -> LoadOptions:
    """Return the options that the flags select. `split` is the command's default."""
    try:
        return LoadOptions(**{"split": split, **flags})
    except ArgumentError as error:  # The message starts with the option's name.
        name, _, cause = str(error).partition(" ")
        raise ArgumentError(f"--{name.replace('_', '-')} {cause}") from None


class Loaded(NamedTuple):
    scene: "Scene"
    read: list[str]
    unreadable: list[str]


def refuse_folder(files: Sequence[str]) -> None:
    """Explain a lone folder, which `check` and `fix` take but the commands of one scene do not."""
    if len(files) == 1 and Path(files[0]).is_dir():
        raise ArgumentError(
            f"{files[0]}: it is a folder; name a model in it, or use `meshclash check` to test each"
        )


def load_files(
    files: Sequence[str], options: LoadOptions, root: str | None, progress: Progress
) -> Loaded:
    """Load the readable files as one scene, and name the others. Exit if there is no part."""
    from meshclash.files.combining import combine

    refuse_folder(files)
    scenes, read, unreadable = [], [], []
    readers = discovery.readers()
    for file in files:
        try:
            model = read_model(
                file, readers=readers, root=root, options=options, progress=progress.reading
            )
        except LoadError as error:
            print_error(error)
            unreadable.append(file)
        else:
            scenes.append(model.scene)
            read.append(file)
    progress.describe("")
    if not any(map(len, scenes)):
        for file, scene in zip(read, scenes):
            notes = (note.message for note in scene.notes)
            print_error("; ".join([f"{file}: it holds no parts", *notes]))
        raise typer.Exit(ExitCode.ERROR)
    scene = combine(scenes, options)
    scene.notes += bare_length_notes(scene, {"--chord-error": options.chord_error})
    return Loaded(scene, read, unreadable)


def length_flag(flag: str, text: str, units: str | None) -> float:
    """Convert the value of a flag, such as "0.2mm", to the scene's `units`."""
    try:
        length = parse_length(text, units)
    except ArgumentError as error:
        raise ArgumentError(f"{flag}: {error}") from None
    if length < 0:
        raise ArgumentError(f"{flag} must be 0 or more, not {text}")
    return length


def bare_length_notes(scene: "Scene", flags: Mapping[str, str | float | None]) -> tuple[Note, ...]:
    """Note each length without a unit, if the scene is in metres but people are shown another.

    Whoever drew a STEP file in millimetres may well mean 0.2mm by 0.2.
    """
    shown, notes = scene.display_units, []
    if scene.units != "m" or shown in (None, "m"):
        return ()
    for flag, text in flags.items():
        if unit_in(str(text)) == "" and (length := parse_length(str(text), "m")):
            taken = f"{text} has no unit, so it is in metres: {format_length(length, 'm', shown)}"
            notes.append(Note(flag, f"{taken}; if you meant {text}{shown}, write that"))
    return tuple(notes)
