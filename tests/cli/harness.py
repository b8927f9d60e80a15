"""Running dwell and its peers, and finding recordings, for the command-line tests."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DWELL = Path(os.environ.get("DWELL", ROOT / "build/dwell")).resolve()
SHARED = Path(os.environ.get("DWELL_SHARED", ROOT.parent / "shared")).resolve()
FIXTURES = ROOT / "tests/fixtures"
WORKLOADS = ROOT / "tests/workloads"
SCRATCH = tempfile.TemporaryDirectory(prefix="dwell-tests-")
# Without this, `perf record` ends by waiting up to a second for its thread that watches BPF.
NO_LAST_SECOND = "--no-bpf-event"
# It only tells a hang from slow work, on however busy a machine.
PATIENCE = 600
FILES_THAT_RECORD = set()


def run(*words, status=0, input=None, timeout=PATIENCE, env=None, **options):
    """Run a program and check its status (None for any). Its output comes back as text."""
    if input is None:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    # The user's build-id cache, servers and locale must neither help nor be touched.
    base = {**os.environ, "HOME": SCRATCH.name, "LC_ALL": "C", "DEBUGINFOD_URLS": ""}
    base["LSAN_OPTIONS"] = f"suppressions={ROOT}/tests/interpreters.supp:print_suppressions=0"
    done = subprocess.run(
        [str(word) for word in words],
        input=input,
        timeout=timeout,
        env={**base, **(env or {})},
        check=False,
        **options,
    )
    done.bytes = done.stdout or b""
    done.stdout = done.bytes.decode(errors="surrogateescape")
    done.stderr = (done.stderr or b"").decode(errors="surrogateescape")
    assert status is None or done.returncode == status, f"{done.returncode}: {done.stderr}"
    assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
    return done


def dwell(*words, **options):
    return run(DWELL, *words, **options)


@functools.cache
def is_sanitized():
    return re.search(rb"__[at]san_init", DWELL.read_bytes()) is not None


def need(program):
    """The path of a program, or skip the test."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@functools.cache
def unpacked(path):
    """`path` itself, or a scratch copy of `path`.zst."""
    if path.exists():
        return path
    copy = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / path.name
    run("zstd", "-qd", f"{path}.zst", "-o", copy)
    return copy


class Lab:
    """A recording from a lab guest, such as Lab("amd64/fp"), with what perf printed for it.

    It comes from the shared recordings if it is there, or else from tests/fixtures; with neither,
    the test is skipped.
    """

    @staticmethod
    def find(name):
        places = [SHARED / "recordings/lab" / name, FIXTURES / name]
        return next((place for place in places if place.is_dir()), None)

    def __init__(self, name):
        self.folder = self.find(name)
        if not self.folder:
            pytest.skip(f"the recording {name} is not here")
        self.data = unpacked(self.folder / "perf.data")
        self.symfs = self.folder.parent / "symfs"
        self.kallsyms = unpacked(self.folder.parent / "kallsyms")
        self.options = ["-i", self.data, "--symfs", self.symfs, "--kallsyms", self.kallsyms]

    def dwell(self, *words, **options):
        return dwell(*words, *self.options, **options)

    def expected(self, name):
        return unpacked(self.folder / "expected" / name).read_text(errors="surrogateescape")


def public(name):
    """One of the shared public recordings, or skip the test."""
    path = SHARED / "recordings/public" / name
    return path if path.exists() else pytest.skip(f"the public recording {name} is not here")


def need_recording(event="cpu-clock"):
    """Skip the test where the kernel forbids recording `event` in a process of our own."""
    FILES_THAT_RECORD.add(os.environ.get("PYTEST_CURRENT_TEST", "").partition("::")[0])
    if not can_record(event):
        pytest.skip(f"the kernel forbids recording {event} here")


@functools.cache
def can_record(event):
    words = [
        need("perf"),
        "record",
        "-q",
        "-N",
        NO_LAST_SECOND,
        "-e",
        event,
        "-o",
        "-",
        "--",
        "true",
    ]
    return run(*words, status=None).returncode == 0
