"""What the tests of `record` share: their workload, and ways to run and read a recording."""

import contextlib
import functools
import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, WORKLOADS, dwell, need, need_recording, run

WRITES = "syscalls:sys_enter_write"
ONLY_OURS = ("--filter", "fd == 9")
NOBODY = 65534
LOST = 2


def compile_workload(path, *flags):
    source = WORKLOADS / "recorded.c"
    run(need("cc"), "-O0", "-g", "-pthread", "-Wl,--build-id", *flags, source, "-o", path)
    return path


@functools.cache
def workload():
    return compile_workload(Path(SCRATCH.name) / "recorded")


def record(folder, *words, **options):
    """Record into folder/perf.data. The result has that path as `data`."""
    need_recording()
    data = folder / "perf.data"
    done = dwell("record", "-o", data, *words, **options)
    done.data = data
    return done


def rows(data, fields, *words, **options):
    """The words of each line that `dwell script -F fields` prints."""
    text = dwell("script", "-i", data, "-F", fields, *words, **options).stdout
    return [line.split() for line in text.splitlines() if line.strip()]


def symbols(data, **options):
    return Counter(row[1] for row in rows(data, "ip,sym", "-G", **options))


def report_rows(text):
    return sorted(line.split() for line in text.splitlines() if re.match(r" *\d+\.\d\d%", line))


def check_script_against_perf(data, ours, theirs):
    """perf lacks some names in PLTs and the vDSO, and drops a stack that holds a stray marker."""
    ours, theirs = (
        re.sub(r"\S*@plt|\b_init(?= \(/)|\S+(?= \(\[vdso\]\))", "[unknown]", text).split("\n\n")
        for text in (ours, theirs)
    )
    assert ours[0] and len(ours) == len(theirs)
    differing = [(own, perfs) for own, perfs in zip(ours, theirs, strict=True) if own != perfs]
    for own, perfs in differing:
        assert own.partition("\n\t")[0] == perfs, f"{own}\n\n{perfs}"
    if differing:
        log = run(need("perf"), "script", "-f", "-v", "-F", "tid,ip", "-i", data).stderr
        assert len(differing) == log.count("invalid callchain context")


def attrs(data):
    """Each event's name and attr, as perf reads them."""
    lines = run(need("perf"), "evlist", "-v", "-i", data).stdout.splitlines()
    return dict(line.split(": ", 1) for line in lines if not line.startswith("#"))


def samples_told(done):
    return int(re.search(r"Captured and wrote [\d.]+ MB \S+ \((\d+) samples\)", done.stderr)[1])


def lost_in(data):
    """What the LOST records of an uncompressed file add up to."""
    contents = data.read_bytes()
    at, size = struct.unpack_from("QQ", contents, 40)
    end, lost = at + size, 0
    while at < end:
        kind, _, size = struct.unpack_from("IHH", contents, at)
        lost += struct.unpack_from("Q", contents, at + 16)[0] if kind == LOST else 0
        at += size
    return lost


@contextlib.contextmanager
def running(*words, **options):
    """A child that is killed, with all that it started, when the block ends."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    env = os.environ | {"HOME": SCRATCH.name}
    words = [str(word) for word in words]
    with subprocess.Popen(words, env=env, start_new_session=True, **options) as child:
        try:
            yield child
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, 9)


@contextlib.contextmanager
def two_workers(program=None):
    need_recording()
    with running(program or workload(), "threads", 600_000) as child:
        assert child.stdout.readline() == "ready\n"
        yield child


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def wait_for_samples(data, count=50):
    def has_them():
        done = dwell("script", "-i", data, "-F", "tid", "-G", status=None)
        return len(done.stdout.split()) >= count

    wait_for(has_them)


def in_private_mounts(script, folder, **options):
    """Run a shell script in which `folder` can be mounted on, unseen by anyone else."""
    need_recording()
    if run(need("unshare"), "-m", "mount", "-t", "tmpfs", "none", folder, status=None).returncode:
        pytest.skip("mounting is not allowed here")
    return run("unshare", "-m", "sh", "-ec", script, **options)


@contextlib.contextmanager
def ordinary_user():
    """Yields a function that runs dwell without privilege, and the folder where it does."""
    need_recording()
    if os.geteuid() or Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("it takes root, and kernel.perf_event_paranoid at 2")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, NOBODY, NOBODY)
        shutil.copy(DWELL, folder / "dwell")
        shutil.copy(workload(), folder)
        identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        yield functools.partial(run, "./dwell", cwd=folder, env={"HOME": name}, **identity), folder


def need_lost_counts():
    need_recording(WRITES)
    if int(os.uname().release.split(".")[0]) < 6:
        pytest.skip("the kernel counts its last losses since Linux 6.0")


def preloading(name, folder):
    shim = folder / "shim.so"
    run(need("cc"), "-D_GNU_SOURCE", "-shared", "-fPIC", WORKLOADS / name, "-o", shim)
    return {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"}
