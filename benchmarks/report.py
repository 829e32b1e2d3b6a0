"""The HTML report, whose time goes into its pictures. The peer is the same check without them."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh

from harness import Row, race, unit_model
from meshclash import cli

PARTS_PER_FILE = 10


def write_damaged(path: Path, seed: int) -> None:
    """Write a row of cows. Each has a hole, a flipped face and a doubled face of its own."""
    vertices, faces = unit_model("spot.obj")
    random, scene = np.random.default_rng(seed), trimesh.Scene()
    for index in range(PARTS_PER_FILE):
        _missing, flipped, doubled, *sound = random.permutation(faces)
        damaged = np.vstack([sound, flipped[::-1], doubled, doubled])
        mesh = trimesh.Trimesh(vertices + [1.5 * index, 0, 0], damaged, process=False)
        scene.add_geometry(mesh, node_name=f"cow{index}")
    scene.export(path)


def check(folder: Path, output: Path) -> str:
    rules = "open-boundary,inconsistent-winding,duplicate-face"
    flags = "--select", rules, "--no-cache", "--jobs", "1", "--output", str(output)
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
        cli.main(["check", str(folder), *flags])
    return output.read_text()


def html(quick: bool) -> Iterator[Row]:
    files = 1 if quick else 10
    findings = 3 * PARTS_PER_FILE * files
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in range(files):
            write_damaged(folder / f"herd{seed}.glb", seed)
        page, plain = race(
            lambda: check(folder, folder / "report.html"),
            lambda: check(folder, folder / "report.json"),
            rounds=1,
        )
    if (pictures := page.answer.count('src="data:image/')) != findings:
        raise AssertionError(f"{pictures} pictures for {findings} findings")
    each = (page.seconds - plain.seconds) / findings
    answers = f"a picture takes {1e3 * each:.0f} ms and {len(page.answer) / findings / 1e3:.0f} kB"
    yield Row(
        "html", f"{findings} findings", "our JSON report", page.seconds, plain.seconds, answers
    )


WORKLOADS = {"html": html}
