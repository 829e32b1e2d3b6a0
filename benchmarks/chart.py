"""Draw the rows that `run.py --save ROWS` wrote: `python benchmarks/chart.py ROWS OUT.png`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

SHOWN = {
    "build": "Build a tree",
    "refit": "Refit a tree",
    "rays": "Random rays",
    "camera": "Camera rays",
    "rays-cad": "Rays at tilted CAD parts",
    "ties": "Rays through vertices",
    "pick": "One ray a call",
    "closest": "Closest point",
    "contains": "Inside test",
    "self": "Self-intersections",
    "touch": "Do two meshes touch",
    "contacts": "All contacts",
    "distance": "Mesh distance",
    "gjk": "Convex distance",
    "manager": "A planner's frame",
    "robot": "Self-collision of a robot",
    "gearbox": "Clashes of an assembly",
    "building clashes at 2 mm": "Clashes of a building",
}


def main(rows: Path, picture: Path) -> None:
    ratios, peers = defaultdict(list), defaultdict(set)
    for row in map(json.loads, rows.read_text().splitlines()):
        ratios[row["workload"]].append(row["theirs"] / row["ours"])
        peers[row["workload"]].add(row["peer"])
    names = [name for name in reversed(SHOWN) if name in ratios]
    figure, axes = plt.subplots(figsize=(8.5, 0.36 * len(names) + 1), layout="constrained")
    for height, name in enumerate(names):
        own = ratios[name]
        axes.plot([min(own), max(own)], [height] * 2, color="#b9d5ee", lw=8, solid_capstyle="round")
        axes.plot(own, [height] * len(own), "o", color="#1f66a8", markersize=4.5)
    labels = [f"{SHOWN[name]}  ·  {', '.join(sorted(peers[name]))}" for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set_xscale("log")
    ticks = [0.3, 0.5, 1, 2, 3, 5, 10, 20]
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.minorticks_off()
    axes.axvline(1, color="#c0392b", lw=1)
    axes.grid(axis="x", color="#e6e6e6")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_xlabel("Speed against the peer on one core; a dot for each input")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
