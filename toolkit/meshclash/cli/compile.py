"""`meshclash compile`."""

import os
from typing import Annotated

import typer

from meshclash.cli.console import emit, progress
from meshclash.errors import MeshclashError
from meshclash.plugins.text import escape_controls


def compile_kernels(
    portable: Annotated[
        bool,
        typer.Option(
            "--portable",
            help="Compile for whole families of CPUs, for an image that runs on other machines.",
        ),
    ] = False,
) -> None:
    """Compile every kernel now, so that no later run waits for one."""
    from numba.core.registry import cpu_target

    from meshclash.kernel.storage import cache_folder
    from meshclash.kernel.targets import portable_targets, target_of
    from meshclash.warmup.processes import compile_in_parallel
    from meshclash.warmup.queries import WARM_UPS

    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # On Windows, `tempfile` would try new names without end in a folder that denies access.
        (probe := folder / f".probe-{os.urandom(8).hex()}").touch()
        probe.unlink()
    except OSError as error:
        raise MeshclashError(
            f"{folder}: {error.strerror}. Set MESHCLASH_CACHE_DIR to a folder that can be written."
        ) from error
    cpu = target_of(cpu_target.target_context.codegen())
    targets = portable_targets(cpu) if portable else [cpu]
    if not targets:
        raise MeshclashError(f"--portable: this CPU ({cpu.name}) is in no family that we know")
    for target in targets:
        with progress(f"Compiling for {target.name}", len(WARM_UPS)) as bar:
            compile_in_parallel(list(WARM_UPS), target.environment, bar.advance)
    names = " and ".join(target.name for target in targets)
    emit(f"The kernels for {names} are in {escape_controls(os.fspath(folder))}.")
