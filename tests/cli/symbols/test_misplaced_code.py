"""Code that is not where its mapping says: a JIT's in files and containers, and moved text."""

import os
import platform
import struct
import subprocess
import time

import pytest
from call_paths import build as build_workload
from harness import DWELL, SCRATCH, dwell, need, need_recording, run
from symbol_cases import BASE, PID, UNKNOWN, Jitdump, Samples, build, jit_samples, write

MS, SECOND = 10**6, 10**9
TIME_CONV, CLOCK_DATA = 79, 29
DUMP = f"jit-{PID}.dump"
RECORD = [DWELL, "record", "-q", "-e", "cpu-clock:u", "-F", "2000", "-o", "perf.data"]


@pytest.mark.parametrize(
    ("path", "protection"),
    [("/memfd:doublemapper (deleted)", 5), ("/app/cache.bin", 5), ("/app/libdata.so", 7)],
)
def test_a_jit_names_code_in_any_mapping(tmp_path, path, protection):
    write(tmp_path / f"perf-{PID}.map", f"{BASE + 0x10:x} 10 compiled\n")
    samples = Samples()
    samples.mmap(2, PID, 0x1000, 0x1000, "/app/program")
    samples.mmap(2, PID, BASE, 0x1000, path, 0x5000, protection=protection)
    samples.at(BASE + 0x14, BASE)
    assert samples.names(tmp_path, offsets=True) == ["compiled+0x4", UNKNOWN]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("program") / "program")


@pytest.mark.parametrize("is_library", [False, True])
@pytest.mark.parametrize("path", ["//anon", "/anon_hugepage (deleted)", "/huge/tmp (deleted)"])
def test_a_program_keeps_its_names_in_other_pages(tmp_path, program, path, is_library):
    """A library may have been unloaded, with no record of that."""
    samples = Samples()
    if is_library:
        samples.mmap(2, PID, 0x1000, 0x1000, "/app/program")
    samples.within(program, "hidden")
    for protection in (3, 5):
        samples.mmap(samples.time + 1, PID, BASE + 0x1000, 0x1000, path, protection=protection)
    samples.at(BASE + program.offset("hidden"), time=samples.time + 2)
    assert samples.names(tmp_path) == ["hidden", UNKNOWN if is_library else "hidden"]


def test_a_forked_child_has_its_own_names_and_then_its_parent_s(tmp_path):
    write(tmp_path / f"perf-{PID}.map", f"{BASE:x} 10 inherited\n{BASE + 16:x} 10 parents\n")
    write(tmp_path / f"perf-{PID + 1}.map", f"{BASE + 16:x} 10 childs\n")
    samples = jit_samples()
    samples.fork(5, PID, PID + 1)
    samples.at(BASE, BASE + 16, pid=PID + 1).at(BASE + 16)
    assert samples.names(tmp_path) == ["inherited", "childs", "parents"]


@pytest.mark.parametrize("clock", ["cycles", "wall", "recording's"])
def test_a_dump_on_another_clock(tmp_path, clock):
    start, wall = 5000 * SECOND, 1_600_000_000 * SECOND + 1
    stamp = {
        "cycles": lambda moment: (moment - 1000) * 4,
        "wall": lambda moment: moment - start + wall,
        "recording's": lambda moment: moment - 77 * SECOND,
    }[clock]
    dump = Jitdump(flags=clock == "cycles")
    dump.load(stamp(start), BASE, 0x10, "earlier")
    dump.load(stamp(start + SECOND), BASE, 0x10, "later")
    os.utime(dump.write(tmp_path / DUMP), ns=(wall + SECOND,) * 2)
    samples = Samples()
    samples.features[CLOCK_DATA] = samples.pack("2I2Q", 1, 7, wall, start)
    samples.record(TIME_CONV, struct.pack("<3Q", 10, 256, 1000))
    samples.mmap(start, PID, 0x10000, 0x1000, tmp_path / DUMP)
    samples.mmap(start, PID, BASE, 0x1000, "//anon", BASE, protection=7)
    margin = 50 * MS if clock == "recording's" else 1
    samples.at(BASE, time=start + SECOND - margin).at(BASE, time=start + SECOND + margin)
    assert samples.names(tmp_path) == ["earlier", "later"]


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("the workload's machine code is for x86-64")
    folder = tmp_path_factory.mktemp("workload")
    build_workload(folder / "libhot.so", "misplaced_code.c", "-DLIBRARY", "-shared", "-fPIC")
    return build_workload(folder / "misplaced", "misplaced_code.c", "-fomit-frame-pointer", "-ldl")


def record(folder, options, *command, marker=b"//anon"):
    """Lets the workload go on at each of its stops, once the recorder has seen its code."""
    need_recording()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    pipes["env"] = {**os.environ, "HOME": SCRATCH.name}
    with subprocess.Popen([*RECORD, *options, "--", *command], cwd=folder, **pipes) as recorder:
        data = folder / "perf.data"
        for _ in recorder.stdout:
            deadline = time.monotonic() + 60
            while not (data.exists() and marker in data.read_bytes()):
                assert time.monotonic() < deadline
                time.sleep(0.02)
            recorder.stdin.write(b"\n")
    assert recorder.returncode == 0


def stacks(folder):
    words = ["report", "--folded", "--weight", "samples", "-i", folder / "perf.data"]
    return [line.rsplit(maxsplit=1)[0] for line in dwell(*words).stdout.splitlines()]


@pytest.mark.parametrize("kind", ["moved", "unloaded"])
def test_a_library_s_names_stay_only_while_it_is_loaded(tmp_path, workload, kind):
    record(tmp_path, [], workload, kind, workload.with_name("libhot.so"))
    assert any(stack.endswith(";hot") for stack in stacks(tmp_path)) == (kind == "moved")


def test_text_that_was_moved_before_the_recording(tmp_path, workload):
    need_recording()
    command = [workload, "moved", workload.with_name("libhot.so")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        release = f"echo >/proc/{process.pid}/fd/0; exec cat /proc/{os.getpid()}/fd/$0"
        wait = ["sh", "-c", release, process.stdout.fileno()]
        run(*RECORD, "-p", process.pid, "--", *wait, cwd=tmp_path)
    assert any(stack.endswith(";hot") for stack in stacks(tmp_path))


def test_a_map_that_is_written_as_a_container_ends(tmp_path, workload):
    container = [need("unshare"), "--user", "--map-root-user", "--mount", "--pid", "--fork"]
    if run(*container, "mount", "-t", "tmpfs", "none", "/tmp", status=None).returncode:
        pytest.skip("the kernel forbids making a container here")
    record(tmp_path, [], *container, workload, "container")
    assert any(stack.endswith(";compiled") for stack in stacks(tmp_path))


def test_a_compiler_that_counts_cycles(tmp_path, workload):
    record(tmp_path, [], workload, "cycles")
    names = dwell("script", "-i", tmp_path / "perf.data", "-F", "ip,sym").stdout.split()
    names = [name for name in names if name in ("earlier", "later")]
    assert names == sorted(names) and {*names} == {"earlier", "later"}
    run(need("perf"), "script", "-i", tmp_path / "perf.data")


@pytest.mark.parametrize("kind", ["flushed", "twins", "buffered"])
def test_late_code_is_unwound_by_its_tables(tmp_path, workload, kind):
    record(tmp_path, ["--call-graph", "unwind"], workload, kind, marker=b"earlier")
    if kind != "buffered":  # Only that one's samples keep their bytes, and need the dump.
        next(tmp_path.glob("jit-*.dump")).unlink()
    through = [stack for stack in stacks(tmp_path) if stack.endswith(";later;leaf")]
    assert through and all(";main;run;" in stack for stack in through)
