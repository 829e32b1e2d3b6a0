"""Run workloads beside their peers, check the answers, and print a Markdown table of ratios."""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

ONE_CORE = {
    "meshes": ("build", "rays", "camera", "rays-cad", "ties", "pick", "self"),
    "refit": ("refit",),
    "points": ("closest", "contains"),
    "pairs": ("touch", "contacts", "distance"),
    "manager": ("manager", "manager-calls"),
    "convex": ("gjk", "epa", "warm-start"),
    "broadphase": ("boxes", "box-rays", "pairs", "drift"),
    "scenes": ("gearbox", "parts", "scene-pick"),
    "demos": ("demo-aabb",),
    "verdicts": ("verdicts",),
    "buildings": ("read-ifc", "building"),
    "growth": ("growth", "growth-rules"),
    "report": ("html",),
    "motion": ("robot", "first-contact"),
}
TWO_CORES = {
    "editor": ("editor-pick", "editor-drag", "editor-section", "editor-joint", "editor-hold"),
    "readers": ("read-fbx", "read-usd", "read-meshopt"),
    "threads": ("threads",),
    "startup": ("startup",),
    "library": ("library", "huge"),
}
MODULE_OF = {name: module for module, names in (ONE_CORE | TWO_CORES).items() for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"default: all of {', '.join(MODULE_OF)}")
    parser.add_argument("--quick", action="store_true", help="fewer and smaller models")
    parser.add_argument("--runs", type=int, default=1, help="show the median and range of so many")
    parser.add_argument("--save", type=Path, help="add the rows to this file, as JSON lines")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(MODULE_OF):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if options.here:
        return run_here(options.workloads, options.quick, options.runs, options.save)
    print("| Workload | Input | meshclash | Peer | Its time | Ratio | Answers |")
    print("|---|---|--:|---|--:|--:|---|", flush=True)
    flags = [
        "--here",
        f"--runs={options.runs}",
        *["--quick"] * options.quick,
        *[f"--save={options.save}"] * bool(options.save),
    ]
    failed = False
    for module, names in (ONE_CORE | TWO_CORES).items():
        # A process for each module: a peer's thread pool is sized when it is imported.
        if chosen := [name for name in names if name in (options.workloads or names)]:
            cores = sorted(os.sched_getaffinity(0))[-1 if module in ONE_CORE else -2 :]
            failed |= bool(
                subprocess.call(
                    [sys.executable, __file__, *flags, *chosen],
                    env=os.environ | {"MESHCLASH_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                    preexec_fn=lambda cores=cores: os.sched_setaffinity(0, cores),
                )
            )
    sys.exit(failed)


def run_here(workloads: list[str], quick: bool, runs: int, save: Path | None) -> None:
    for name in workloads:
        workload = importlib.import_module(MODULE_OF[name]).WORKLOADS[name]
        for repeats in zip(*(list(workload(quick)) for _ in range(runs)), strict=True):
            ratios = [row.theirs / row.ours for row in repeats]
            row = repeats[ratios.index(statistics.median_low(ratios))]
            ratio = f"{row.theirs / row.ours:.2f}x"
            if runs > 1:
                ratio += f" ({min(ratios):.2f} to {max(ratios):.2f})"
            cells = row.workload, row.model, duration(row.ours), row.peer, duration(row.theirs)
            print("|", " | ".join((*cells, ratio, row.answers)), "|", flush=True)
            if save:
                with save.open("a") as file:
                    print(json.dumps(row._asdict() | {"ratios": ratios}), file=file)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


if __name__ == "__main__":
    main()
