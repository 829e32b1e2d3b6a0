"""A plugin that misbehaves on request. It is installed by putting this folder on the path.

A `.trap` file holds the name of a function below. Each reading is logged in `reads.log`.
"""

import functools
import os
import signal
import subprocess
import sys
import time

import meshclash as mc
from meshclash.plugins import Plugin


def fine(context):
    pass


def segfault(context):
    import resource  # Windows has none, and can still use the other traps.

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.kill(os.getpid(), signal.SIGSEGV)


def wait(context):
    """Block until there is a file named `go` beside the model."""
    while not context.path.with_name("go").exists():
        time.sleep(0.02)


def hoard(context):
    context.hoard = b"x" * 700_000_000
    wait(context)


def hoard_in_child(context):
    script = "import sys; hoard = b'x' * 700_000_000; sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE):
        wait(context)


def wait_in_child(context):
    """Start a child that outlives its parent's pipes, and log it as a reading."""
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]) as child:
        with context.path.with_name("reads.log").open("a") as log:
            print("child", child.pid, file=log)
        wait(context)


def dawdle(context):
    time.sleep(0.3)
    context.progress("dawdling", 1, 4)


def chatter(context):
    print("chatter")


def refer(context):
    """Refer to another file, which need not exist."""
    if context.locate("../paint.txt").exists():
        context.note(context.read("../paint.txt").decode())


def lose(context):
    context.note("the lid is missing", lossy=True)


def assume(context):
    context.note("the lid was taken to be shut")


def need_extra(context):
    context.import_extra("absent_library", "cluster")


def compute(context):
    assert _kernel()(2) == 4


@functools.cache
def _kernel():
    from meshclash.kernel.jit import kernel

    return kernel(_double)


def _double(number):
    return 2 * number


class TrapReader:
    name = "trap"
    extensions = (".trap",)

    def read(self, context):
        with context.path.with_name("reads.log").open("a") as log:
            print(context.path.name, os.getpid(), file=log)
        globals()[context.read().decode().strip()](context)
        corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
        mesh = mc.Mesh(corners, [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])
        return mc.Scene([mc.Part(context.path.stem, mesh)])


class Touchy:
    name = "touchy"
    version = 1
    severity = "note"
    scope = "part"
    summary = help = remedy = "Crashes on a part named nerve."
    options = ()

    def check(self, context):
        if context.part.name == "nerve":
            raise RuntimeError("ouch")
        return ()


class BrokenReport:
    name = "broken"
    summary = "Crashes."
    extension = ""
    commands = ("check",)

    def render(self, context):
        raise RuntimeError("no ink")


plugin = Plugin(readers=[TrapReader()], rules=[Touchy()], reports=[BrokenReport()])
