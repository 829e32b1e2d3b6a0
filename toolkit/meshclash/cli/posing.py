"""The flags that pose a scene before a command looks at it."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from meshclash.cli.options import option
from meshclash.errors import ArgumentError, MeshclashError
from meshclash.files.joint_values import beyond_limits, free_joint, parse_joint_value
from meshclash.scene.note import Note

if TYPE_CHECKING:
    from meshclash.motion.joint import Joint
    from meshclash.scene.scene import Scene

JointOption = Annotated[
    list[str] | None,
    option(
        "--joint",
        "NAME=VALUE",
        "Set a joint: 90deg, 5mm, or a bare number in radians or the scene's unit. Repeatable.",
    ),
]
ClipOption = Annotated[str | None, option("--clip", "NAME", "Pose the parts by an animation clip.")]
TimeOption = Annotated[
    float | None, option("--time", "SECONDS", "The time in that clip; 0 by default.")
]


def posed_by_flags(
    scene: "Scene", joints: Sequence[str] | None, clip: str | None, time: float | None
) -> "Scene":
    """Apply `--clip`, `--time` and `--joint`."""
    if clip is None and time is not None:
        raise ArgumentError("--time goes with --clip NAME")
    if clip is not None:
        values = {name: joint.value for name, joint in scene.joints.items()}
        with blaming("--clip"), without_limit_warnings():
            scene = scene.posed(values or None, clip=clip, time=time)
    return _with_joints_set(scene, joints) if joints else scene


def _with_joints_set(scene: "Scene", joints: Sequence[str]) -> "Scene":
    """Leave the other joints as they are. A value past a limit gets a note."""
    values = {name: joint.value for name, joint in scene.joints.items()}
    notes = list(scene.notes)
    for joint, text in named_joints(scene, joints, "NAME=VALUE"):
        with blaming(f"--joint {joint.name}"):
            values[joint.name] = parse_joint_value(text, joint, scene)
        if fault := beyond_limits(joint, [values[joint.name]], scene):
            notes.append(Note("--joint", fault))
    with without_limit_warnings():
        posed = scene.posed(values)
    posed.notes = notes
    return posed


def named_joints(scene: "Scene", flags: Sequence[str], form: str) -> list[tuple["Joint", str]]:
    """Split each `--joint` into its joint and the text after the equals sign."""
    named: dict[str, tuple[Joint, str]] = {}
    for flag in flags:
        name, _, text = flag.rpartition("=")
        if not name:
            raise ArgumentError(f"--joint takes {form}, not {flag!r}")
        if name in named:
            raise ArgumentError(f"--joint names {name!r} twice")
        with blaming("--joint"):
            named[name] = free_joint(scene, name), text
    return list(named.values())


@contextlib.contextmanager
def blaming(flag: str) -> Iterator[None]:
    """Put a flag's name before the message of any error in the block."""
    try:
        yield
    except MeshclashError as error:
        raise ArgumentError(f"{flag}: {error}") from None


@contextlib.contextmanager
def without_limit_warnings() -> Iterator[None]:
    """Silence the library's warnings about limits, for a command that has made notes of them."""
    from meshclash.motion.joint import JointLimitWarning

    with warnings.catch_warnings(action="ignore", category=JointLimitWarning):
        yield
