"""Fixing a selection of files, one at a time."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from meshclash.errors import LoadError, MeshclashError
from meshclash.files.options import LoadOptions
from meshclash.files.reading import read_model
from meshclash.fixing.conversion import Model
from meshclash.fixing.mender import Sizes
from meshclash.fixing.outputs import Destination
from meshclash.plugins import discovery
from meshclash.plugins.results import FileResult
from meshclash.validation.config.policy import Layer
from meshclash.validation.run.job import Job, check_file
from meshclash.validation.run.targets import Target


@dataclass(frozen=True)
class Fixed:
    """What became of one input. If `error` is set, nothing was written."""

    path: str
    error: str | None = None
    checked: FileResult | None = None  # the check of the output, as it was read back
    changes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    lost: Sequence[str] = ()
    notes: Sequence[str] = ()


def fix_files(
    targets: Sequence[Target], names: Mapping[str, Path], destination: Destination, sizes: Sizes
) -> Iterator[Fixed]:
    """Fix each target into the file of the destination that `names` gives it."""
    destination.protect(target.path for target in targets)
    if len(targets) > 1 and destination.folder.is_dir() and any(destination.folder.iterdir()):
        for target in targets:  # One model's output must not replace a later one's texture.
            destination.protect(_dependencies(target))
    for target in targets:
        try:
            yield _fix(target, destination.folder / names[target.path], destination, sizes)
        except LoadError as error:
            yield Fixed(target.path, error.reason)
        except MeshclashError as error:
            yield Fixed(target.path, str(error))
        except Exception as error:  # One odd file must not stop the rest of a library.
            if os.environ.get("MESHCLASH_DEBUG"):
                raise
            yield Fixed(target.path, f"fixing it failed with {type(error).__name__}: {error}")


def _dependencies(target: Target) -> Sequence[Path]:
    policy = target.config.policy(target.path)
    with contextlib.suppress(LoadError):  # It is reported when the file's turn comes.
        return read_model(
            target.path,
            readers=discovery.readers(),
            limits=policy.limits.reading,
            root=target.root,
            options=LoadOptions(**policy.loading),
        ).dependencies
    return ()


def _fix(target: Target, path: Path, destination: Destination, sizes: Sizes) -> Fixed:
    if target.error:
        return Fixed(target.path, target.error)
    policy = target.config.policy(target.path)
    model = Model(target.path, target.root, policy, sizes)
    converted = model.convert(path)
    destination.protect(model.dependencies)
    path = converted.path
    destination.write(path, converted.output.content, converted.output.companions)

    # A file that states no unit was written in the scene's, whatever the input's was.
    loading = {"assume_units": converted.units} if converted.units else {}
    policy = replace(policy, layers=(*policy.layers, Layer(loading=loading)))
    location = Path(os.path.realpath(path.parent), path.name)
    is_beside_input = path.parent.samefile(model.path.parent)
    root = Path(os.path.realpath((is_beside_input and target.root) or destination.folder))
    checked = check_file(Job(path=str(path), location=location, root=root, policy=policy))
    return Fixed(target.path, None, checked, converted.changes, converted.lost, converted.notes)
