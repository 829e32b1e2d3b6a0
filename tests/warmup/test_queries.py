"""The warm-ups leave nothing to compile. They run in a process that has called no kernel."""

import subprocess
import sys

from oracles.corpus import ROOT

SCRIPT = """
import importlib, pkgutil, sys
from numba.core.dispatcher import Dispatcher
import meshclash as mc
from meshclash.warmup.queries import WARM_UPS

kernels = {
    value: f"{module.name}.{name}"
    for module in pkgutil.walk_packages(mc.__path__, "meshclash.")
    if not module.name.endswith("__main__") and ".builtin." not in module.name
    for name, value in vars(importlib.import_module(module.name)).items()
    if isinstance(value, Dispatcher)
}
assert len(kernels) > 50
for warm_up in WARM_UPS.values():
    warm_up()
counts = {kernel: len(kernel.signatures) for kernel in kernels}
print(*(f"never called: {kernels[kernel]}" for kernel in kernels if not counts[kernel]))

mc.check(mc.load("meshes/defects.obj"), "game")
for model in ("gearbox.glb", "vase.glb"):
    scene = mc.load(f"meshes/{model}")
    mc.check(scene, "print")
    scene.clashes(clearance=0.001)
    scene.pick([0, 0, 1], [0, 0, -1])
    mc.repair(scene.parts[0].mesh)
print(*(f"new types: {kernels[k]}" for k in kernels if len(k.signatures) > counts[k]))
"""


def test_they_call_every_kernel_with_the_types_that_real_jobs_have():
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
