import signal
import stat
import subprocess
import sys

import pytest

from meshclash.kernel.storage import read_cache_entry, write_atomically, write_cache_entry

# Each process rewrites one entry with its own letter, and must only ever read whole entries.
RACER = """
import sys
from pathlib import Path
from meshclash.kernel.storage import read_cache_entry, write_cache_entry

for _ in range(200):
    write_cache_entry(Path("kernels/entry"), sys.argv[1].encode() * 100_000)
    assert read_cache_entry(Path("kernels/entry")) in (b"a" * 100_000, b"b" * 100_000)
"""
# The system kills the process as soon as a write takes a file past 1,000 bytes.
KILLED = """
import resource, signal, sys
from pathlib import Path
from meshclash.kernel import storage

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
getattr(storage, sys.argv[1])(Path("file"), bytes(100_000))
"""


def test_an_entry_with_any_byte_changed_or_cut_off_is_not_returned(tmp_path):
    entry = tmp_path / "entry"
    write_cache_entry(entry, b"machine code")
    assert read_cache_entry(entry) == b"machine code"
    whole = entry.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            entry.write_bytes(damaged)
            assert read_cache_entry(entry) is None
    (tmp_path / "other").write_bytes(whole)
    assert read_cache_entry(tmp_path / "other") is None


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_mode_and_the_link_to_it(tmp_path, mode):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(mode)
    link.symlink_to(file)
    write_atomically(link, b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", mode)
    assert link.is_symlink()
    assert sorted(tmp_path.iterdir()) == [file, link]


def test_a_new_file_gets_the_mode_of_an_ordinary_write(tmp_path):
    write_atomically(tmp_path / "a", b"")
    (tmp_path / "b").write_bytes(b"")
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "b").stat().st_mode


@pytest.mark.parametrize("write", [write_atomically, write_cache_entry])
def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file(tmp_path, write):
    write(tmp_path / "file", b"old")
    old = (tmp_path / "file").read_bytes()
    done = subprocess.run([sys.executable, "-B", "-c", KILLED, write.__name__], cwd=tmp_path)
    assert done.returncode == -signal.SIGXFSZ
    assert (tmp_path / "file").read_bytes() == old
    write(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes().endswith(b"new")


def test_two_processes_share_one_entry(tmp_path):
    racers = [subprocess.Popen([sys.executable, "-c", RACER, each], cwd=tmp_path) for each in "ab"]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert [each.name for each in (tmp_path / "kernels").iterdir()] == ["entry"]


def test_a_read_only_cache_is_read_and_not_written(tmp_path):
    script = """
import os
from pathlib import Path
from meshclash.kernel.storage import read_cache_entry, write_cache_entry

if os.getuid() == 0:  # Modes do not bind root.
    os.setuid(65534)
for name in ("old", "new", "folder/new"):
    write_cache_entry(Path(name), b"second")
    print(read_cache_entry(Path(name)))
"""
    write_cache_entry(tmp_path / "old", b"first")
    (tmp_path / "old").chmod(0o444)
    tmp_path.chmod(0o555)
    try:
        out = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    finally:
        tmp_path.chmod(0o755)
    assert out.split() == ["b'first'", "None", "None"]
