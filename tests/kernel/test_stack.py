"""Kernels keep their working arrays on the stack, and a host's threads may have little of it."""

import subprocess
import sys

from oracles.corpus import ROOT

PROGRAM = """
import sys, threading
import meshclash as mc

def ask():
    scene = mc.load(sys.argv[1])
    gear, ray = scene["sun_gear"].mesh, ([0.01, 0, 1], [0, 0, -1])
    found = gear.raycast(*ray).face, scene.pick(*ray).face, len(gear.self_intersections())
    print(*found, len(scene.clashes()))

ask()  # the compiler needs more
threading.stack_size(512 * 1024)
threading.Thread(target=ask).start()
"""


def test_queries_fit_a_stack_of_512_kilobytes(monkeypatch):
    """In a new process with no pool, since the C library would reuse an earlier thread's stack."""
    monkeypatch.setenv("MESHCLASH_THREADS", "1")
    command = [sys.executable, "-c", PROGRAM, ROOT / "meshes" / "gearbox.glb"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    on_main, on_small = done.stdout.splitlines()
    assert on_small == on_main
