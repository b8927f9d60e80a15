"""`lock record` and `lock contention -b`, on a program that waits a known time for a mutex."""

import functools
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import SCRATCH, WORKLOADS, dwell, need, need_recording, run
from lock_data import rows_in

HELD = ["held", "3", "20"]
# The recording's clock and the program's may run at slightly different rates.
CLOCK_SLACK = 1.01


@functools.cache
def program():
    source, path = WORKLOADS / "kernel_locks.c", Path(SCRATCH.name) / "kernel_locks"
    run(need("cc"), "-O1", "-fno-omit-frame-pointer", "-pthread", source, "-o", path)
    return path


def check_known_answer(printed, table):
    least, most = map(int, printed.splitlines()[0].split())
    rows = [row for row in rows_in(table) if row.second.startswith("pipe_ioctl+")]
    (row,) = [row for row in rows if row.first == "mutex"]
    assert row.count == 3
    assert least <= row.total * CLOCK_SLACK and row.total <= most * CLOCK_SLACK
    return row


@pytest.fixture
def tracepoints():
    need_recording("lock:contention_begin")


def test_a_recording_gives_the_known_answer_and_perf_reads_it(tracepoints, tmp_path):
    data = tmp_path / "perf.data"
    printed = dwell("lock", "record", "--per-process", "-o", data, program(), *HELD).stdout
    words = ["lock", "contention", "-i", data]
    row = check_known_answer(printed, dwell(*words, "-x,").stdout)
    (line,) = [
        line for line in dwell(*words).stdout.splitlines() if f"mutex   {row.second}" in line
    ]
    assert line in run(need("perf"), *words, "--stack-skip", "0").stderr


def test_the_live_answer(tracepoints, tmp_path):
    printed = dwell("lock", "contention", "-b", "-x,", program(), *HELD, cwd=tmp_path).stdout
    check_known_answer(printed, printed[printed.index("#") :])
    assert not list(tmp_path.iterdir())


out = guest_fixture(
    """
    dwell lock record -- sh -c 'kernel_locks held 3 20 >recorded'
    dwell lock contention -x, >recorded.csv
    dwell lock contention -b --all-cpus --no-futex -x, --output live.csv \
        kernel_locks held 3 20 >live
    if dwell lock contention -b 2>aimless; then exit 1; fi
    """,
    files=lambda: [program()],
    seconds=90,
)


@pytest.mark.parametrize("name", ["recorded", "live"])
def test_the_whole_system_in_a_guest(out, name):
    check_known_answer((out / name).read_text(), (out / f"{name}.csv").read_text())


def test_live_needs_a_target_in_a_guest(out):
    assert "-b needs a command" in (out / "aimless").read_text()
