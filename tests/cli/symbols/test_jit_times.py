"""Jitdumps on a shifted clock, and JIT files of another process with the same pid."""

import os
import random
import struct
import subprocess
import time

import pytest
from call_paths import build
from harness import DWELL, dwell, need, need_recording, run
from symbol_cases import BASE, PID, UNKNOWN, Jitdump, Samples, write

MS, SECOND = 10**6, 10**9
CLOCK_DATA = 29
START, WALL = 5000 * SECOND, 1_600_000_000 * SECOND + 1  # one moment, on two clocks
DUMP = f"jit-{PID}.dump"


def recording(dump=None, mapped=START, pid=PID):
    samples = Samples(monotonic=True)
    samples.features[CLOCK_DATA] = samples.pack("2I2Q", 1, 1, WALL, START)
    if dump:
        samples.mmap(mapped, pid, 0x10000, 0x1000, dump)
    samples.mmap(mapped, pid, BASE, 0x1000, "//anon", BASE, protection=7)
    return samples


def written_at(path, moment):
    os.utime(path, ns=(WALL + moment - START,) * 2)


def dump_of(path, loads, shift, opened=0):
    """Each of `loads` is a time, at which the function "f<its number>" took the one address."""
    dump = Jitdump()
    dump.parts[0] = dump.parts[0][:24] + struct.pack("<2Q", opened, 0)
    for number, moment in enumerate(loads):
        dump.load(moment + shift, BASE, 0x10, f"f{number}")
    return dump.write(path)


@pytest.mark.parametrize("seconds", [-4000, -20, -1, 0, 1, 20, 10**7])
def test_the_shift_of_a_dump_is_worked_out(tmp_path, seconds):
    loads = [START + MS, START + 200 * MS, START + 400 * MS]
    written_at(dump_of(tmp_path / DUMP, loads, seconds * SECOND), loads[-1])
    samples = recording(tmp_path / DUMP)
    for moment in (2, 150, 250, 350, 450):
        samples.at(BASE, time=START + moment * MS)
    assert samples.names(tmp_path) == ["f0", "f0", "f1", "f1", "f2"]


def test_no_name_is_wrong_whatever_the_shift_and_the_delay_of_the_file(tmp_path):
    seeded, named = random.Random(1), 0
    for _ in range(40):
        shift = seeded.choice([0, 1, -1]) * seeded.randrange(10 * SECOND, 1000 * SECOND)
        loads = sorted(START + seeded.randrange(30 * SECOND) for _ in range(5))
        loads[0] = START + seeded.randrange(40 * MS)
        opened = seeded.choice([START + shift, WALL // 1000])
        delay = seeded.choice([0, seeded.randrange(3 * SECOND), 10**6 * SECOND])
        written_at(dump_of(tmp_path / DUMP, loads, shift, opened), loads[-1] + delay)
        samples = recording(tmp_path / DUMP)
        times = sorted(loads[0] + seeded.randrange(40 * SECOND) for _ in range(50))
        for moment in times:
            samples.at(BASE, time=moment)
        for moment, name in zip(times, samples.names(tmp_path), strict=True):
            true = f"f{sum(load <= moment for load in loads) - 1}"
            assert name == true or (shift and name == UNKNOWN), (shift, opened, delay)
            named += bool(shift) and name == true
    assert named > 500


def test_a_dump_that_was_written_while_recording_is_not_all_in_the_past(tmp_path):
    """As when perf attaches: the mapping has no time."""
    loads = [START - SECOND, START + SECOND]
    written_at(dump_of(tmp_path / DUMP, loads, -100 * SECOND), loads[-1])
    samples = recording(tmp_path / DUMP, mapped=0)
    samples.features[21] = samples.pack("2Q", START, START + 2 * SECOND)
    samples.at(BASE, time=START).at(BASE, time=START + 2 * SECOND)
    assert samples.names(tmp_path) == [UNKNOWN, "f1"]


def in_time_namespace(seconds):
    words = [need("unshare"), "--user", "--map-root-user", "--time", f"--monotonic={seconds}"]
    if run(*words, "--fork", "true", status=None).returncode:
        pytest.skip("the kernel forbids making a time namespace here")
    return [*words, "--fork"]


def names_in_order(data):
    lines = dwell("script", "-i", data, "-F", "ip,sym,dso").stdout.splitlines()
    names = [line.split()[1] for line in lines if "/perf-" in line]
    return [*dict.fromkeys(name for name in names if name != UNKNOWN)]


@pytest.mark.parametrize("seconds", [-5, 20])
@pytest.mark.parametrize("attaches", [False, True])
def test_a_compiler_in_a_time_namespace(tmp_path, seconds, attaches):
    need_recording()
    command = [*in_time_namespace(seconds), build(tmp_path / "jit", "reused_code.c")]
    record = [DWELL, "record", "-q", "-e", "cpu-clock:u", "-F", "1000", "-o", "perf.data"]
    if attaches:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
            pid = int(process.stdout.readline())
            # The command runs once the recorder is attached, and lasts as long as the compiler.
            release = f"echo >/proc/{pid}/fd/0; exec tail --pid {pid} -s 0.05 -f /dev/null"
            run(*record, "-p", pid, "--", "sh", "-c", release, cwd=tmp_path)
        next(tmp_path.glob("jit-*.dump")).touch()
    else:
        run(*record, "--", *command, cwd=tmp_path)
    assert names_in_order(tmp_path / "perf.data") == ["earlier", "later"]


@pytest.mark.parametrize("kind", ["map", "dump"])
def test_the_file_of_an_earlier_process_gives_no_names(tmp_path, kind):
    if kind == "map":
        path = write(tmp_path / f"perf-{PID}.map", f"{BASE:x} 10 f0\n")
    else:
        path = dump_of(tmp_path / DUMP, [START], 0)
    samples = recording(tmp_path / DUMP).at(BASE, time=START + SECOND)
    written_at(path, START - 60 * SECOND)
    assert samples.names(tmp_path) == [UNKNOWN] and "earlier process" in samples.warnings
    assert samples.names(tmp_path, "-f") == ["f0"]
    written_at(path, START)
    assert samples.names(tmp_path) == ["f0"]


def test_the_map_of_a_later_process_gives_no_names(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as later:
        path = write(tmp_path / f"perf-{later.pid}.map", f"{BASE:x} 10 theirs\n")
        samples = recording(pid=later.pid).at(BASE, pid=later.pid, time=START)
        data = samples.file(tmp_path / "perf.data")
        os.utime(data, (time.time() - 60,) * 2)
        done = dwell("script", "-i", data, "-F", "ip,sym")
        assert "theirs" not in done.stdout and "later process" in " ".join(done.stderr.split())
        os.utime(path, (time.time() - 60,) * 2)
        assert "theirs" in dwell("script", "-i", data, "-F", "ip,sym").stdout
