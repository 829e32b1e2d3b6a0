"""`meshclash check` as a whole command: on a library of assets, and on one huge mesh.

Run as a script with files as arguments, this is the peer: a loop of trimesh and MeshLib.
"""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import trimesh

from harness import CORPUS, Row
from meshclash.kernel.storage import cache_folder

PEER = "trimesh + MeshLib"
# Each is whole in one file. STEP is left out: its time is the tessellator's.
FORMATS = (".3dxml", ".3mf", ".dae", ".glb", ".obj", ".off", ".ply", ".stl")


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peaks of all its processes, added up
    outputs: list[Any]


def timed(commands: list[list[Any]], cores: int) -> Run:
    """Run commands side by side on so many cores, from start to exit. Each prints JSON."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    environment = {**os.environ, "MESHCLASH_THREADS": str(cores), "OPENBLAS_NUM_THREADS": "1"}
    peaks: dict[int, int] = {}
    with contextlib.ExitStack() as stack:
        outputs = [stack.enter_context(tempfile.TemporaryFile()) for _ in commands]
        start = time.perf_counter()
        running = [
            psutil.Popen(
                command,
                stdout=output,
                stderr=subprocess.DEVNULL,
                env=environment,
                preexec_fn=lambda: os.sched_setaffinity(0, allowed),
            )
            for command, output in zip(commands, outputs)
        ]
        while running := psutil.wait_procs(running, timeout=0.2)[1]:
            peaks |= _peak_kilobytes(running)
        seconds = time.perf_counter() - start
        for output in outputs:
            output.seek(0)
        return Run(seconds, sum(peaks.values()) * 1024 / 1e6, list(map(json.load, outputs)))


def _peak_kilobytes(parents: list[psutil.Process]) -> dict[int, int]:
    peaks = {}
    with contextlib.suppress(psutil.Error, OSError):
        for process in [*parents, *(child for each in parents for child in each.children())]:
            if peak := re.search(
                r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
            ):
                peaks[process.pid] = int(peak[1])
    return peaks


def check(path: Path, cores: int, *flags: str) -> Run:
    return timed([[sys.executable, "-m", "meshclash", "check", path, "-f", "json", *flags]], cores)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """It also holds a cache that has the compiled kernels, but no results."""
    before = os.environ.copy()
    with tempfile.TemporaryDirectory() as name:
        (kernels := cache_folder() / "kernels").mkdir(parents=True, exist_ok=True)
        Path(name, "cache").mkdir()
        Path(name, "cache", "kernels").symlink_to(kernels)
        os.environ["MESHCLASH_CACHE_DIR"] = str(Path(name, "cache"))
        try:
            yield Path(name)
        finally:
            os.environ.clear()
            os.environ.update(before)


def copies(folder: Path, models: list[Path], count: int) -> list[Path]:
    folder.mkdir()
    numbered = zip(range(count), itertools.cycle(models))
    return [Path(shutil.copy(model, folder / f"{n:04}-{model.name}")) for n, model in numbered]


def library(quick: bool) -> Iterator[Row]:
    """Copies of the corpus's models under the default profile. The peer gets a process a core."""
    truth = json.loads((CORPUS / "truth.json").read_text())["files"]
    known = {CORPUS / name: entry for name, entry in truth.items() if name.endswith(FORMATS)}
    count = 2 * len(known) if quick else 2000
    with scratch_folder() as scratch:
        files = copies(scratch / "all", list(known), count)
        fewer = len(copies(scratch / "some", list(known), max(count // 10, len(known))))
        check(scratch / "some", 2, "--no-cache")  # compiles
        model = f"{count:,} files"
        for cores in (1, 2):
            shutil.rmtree(scratch / "cache" / "results", ignore_errors=True)
            first = check(scratch / "all", cores)
            loops = [[sys.executable, __file__, *files[n::cores]] for n in range(cores)]
            peer = timed(loops, cores)
            ours = first.outputs[0]["files"]
            _verify(ours, list(known.values()))
            faces = sum(file["faces"] for file in ours)
            rates = (
                f"{count / first.seconds:.1f} files and {faces / first.seconds:,.0f} faces a second"
            )
            answers = f"{rates}; {_agreement(ours, peer.outputs)}"
            seconds = first.seconds / count, peer.seconds / count
            yield Row(f"library, {cores} core{'s' * (cores > 1)}", model, PEER, *seconds, answers)
        again = check(scratch / "all", 2)
        if again.outputs != first.outputs:
            raise AssertionError("the cache changed the report")
        answers = f"the same report in {again.seconds / first.seconds:.1%} of the time"
        seconds = again.seconds / count, first.seconds / count
        yield Row("library, again", model, "our first run", *seconds, answers)
        some = check(scratch / "some", 2, "--no-cache")
        answers = f"peak memory {first.megabytes:,.0f} MB against {some.megabytes:,.0f} MB"
        seconds = first.seconds / count, some.seconds / fewer
        yield Row("library, growth", model, f"our {fewer:,} files", *seconds, answers)


def _verify(files: list[dict[str, Any]], truths: list[dict[str, Any]]) -> None:
    for file, truth in zip(files, itertools.cycle(truths)):
        sound = truth["kind"] == "mesh" and not truth["boundary_edges"]
        sound = sound and not truth["self_intersecting_pairs"]
        faces = truth.get("faces") or truth["world_triangles"]
        if file["error"] or file["faces"] != faces or (sound and any(_faults(file))):
            raise AssertionError(f"the result for {file['path']} is wrong: {file['error']}")


def _faults(file: dict[str, Any]) -> list[bool]:
    rules = {finding["rule"] for finding in file["findings"]}
    return ["open-boundary" in rules, "self-intersection" in rules]


def _agreement(files: list[dict[str, Any]], loops: list[dict[str, list[bool]]]) -> str:
    """The peer welds otherwise and is inexact, so the two are not expected to agree everywhere."""
    theirs = {path: faults for loop in loops for path, faults in loop.items()}
    holes, crossings = np.mean([np.equal(_faults(f), theirs[f["path"]]) for f in files], axis=0)
    return f"the same verdict on holes for {holes:.0%}, on self-intersections for {crossings:.0%}"


def peer_faults(path: str) -> list[bool]:
    """Whether a file has holes, and whether it has self-intersections."""
    from meshlib import mrmeshnumpy, mrmeshpy

    holes = crossings = 0
    for geometry in trimesh.load_scene(path, process=False).geometry.values():
        if isinstance(geometry, trimesh.Trimesh):
            welded = trimesh.Trimesh(geometry.vertices, geometry.faces)
            mesh = mrmeshnumpy.meshFromFacesVerts(welded.faces, welded.vertices)
            holes += mesh.topology.findNumHoles()
            crossings += len(mrmeshpy.findSelfCollidingTriangles(mrmeshpy.MeshPart(mesh)))
    return [holes > 0, crossings > 0]


def rippled_ring(faces: int) -> trimesh.Trimesh:
    """A closed, sound surface of about so many faces."""
    side = round((faces / 2) ** 0.5)
    i, j = np.indices((side, side))
    u, v = 2 * np.pi / side * i, 2 * np.pi / side * j
    tube = 1 + 0.05 * np.sin(23 * u) * np.sin(11 * v)
    reach = 3 + tube * np.cos(v)
    vertices = np.stack([reach * np.cos(u), reach * np.sin(u), tube * np.sin(v)], axis=-1)
    steps = ((0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1))
    corners = np.stack([(i + a) % side * side + (j + b) % side for a, b in steps], axis=-1)
    return trimesh.Trimesh(vertices.reshape(-1, 3), corners.reshape(-1, 3), process=False)


def huge(quick: bool) -> Iterator[Row]:
    """One mesh, and one with ten times its faces. Times are for one face."""
    small = 100_000 if quick else 1_000_000
    with scratch_folder() as scratch:
        for ending in ("ply", "stl"):
            path, runs = scratch / f"ring.{ending}", []
            for faces in (small // 10, small, 10 * small):  # the first run compiles
                rippled_ring(faces).export(path)
                runs.append(check(path, 2))
                (file,) = runs[-1].outputs[0]["files"]
                if file["error"] or file["findings"]:
                    raise AssertionError(f"a sound ring of {faces:,} faces is not clean")
            _, one, ten = runs
            answers = f"{ten.seconds / one.seconds:.1f} times the time, in {ten.megabytes:,.0f} MB"
            seconds = ten.seconds / small / 10, one.seconds / small
            model = f"{10 * small:,} faces, {ending.upper()}"
            yield Row("huge", model, f"our {small:,} faces", *seconds, answers)


WORKLOADS = {"library": library, "huge": huge}

if __name__ == "__main__":
    print(json.dumps({path: peer_faults(path) for path in sys.argv[1:]}))
