"""The stack that is taken at a call's entry is no part of the call's time."""

import platform
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from harness import DWELL, dwell, need, run
from syscall_data import Calls, calls_in, summary_in, weights_in
from syscall_programs import traceable_calls

DWARF = ["--call-graph", "dwarf"]
ROOM = ["-m", "16M"]  # for every sample of a run, however late the recorder is


@pytest.fixture
def calls():
    return traceable_calls()


def quick_length(data):
    """Of the quickest tenth of the getppid calls, which no load can lengthen."""
    query = "select duration from syscalls where name = 'getppid'"
    table = dwell("sql", "-i", data, query).stdout
    lengths = [int(length) for length in re.findall(r"^ *(\d+)$", table, re.M)]
    assert len(lengths) == 200
    return statistics.quantiles(lengths, n=10)[0]


LARGE_STACK = "/call-graph=dwarf,stack-size=65528/"


@pytest.mark.parametrize(
    "words",
    [
        ["trace", "record", "--call-graph", "dwarf,65528"],
        ["record", "-e", f"syscalls:sys_enter_getppid{LARGE_STACK},syscalls:sys_exit_getppid"],
    ],
)
def test_a_call_does_not_include_the_copy_of_its_stack(calls, tmp_path, words):
    ours, perfs = tmp_path / "ours", tmp_path / "perfs"
    dwell(*words, "-o", ours, *ROOM, calls, "few")
    events = ["-e", f"raw_syscalls:sys_enter{LARGE_STACK},raw_syscalls:sys_exit"]
    run(need("perf"), "record", "-BN", "--no-bpf-event", "-o", perfs, *ROOM, *events, calls, "few")
    # The copy, which perf's calls include, is some ten times the call itself.
    assert quick_length(ours) < quick_length(perfs) / 2


def test_the_file_holds_each_entry_once_and_with_its_stack(calls, tmp_path):
    data = tmp_path / "perf.data"
    told = dwell("trace", "record", "-o", data, *ROOM, *DWARF, calls, "few").stderr
    text = run(need("perf"), "script", "-i", data, "-G", "-F", "event").stdout
    assert f"({len(text.splitlines())} samples)" in told
    assert text.count("sys_enter:") == text.count("sys_exit:")  # exec and exit make up a pair
    done = dwell("report", "-i", data, "--weight", "syscall-time", "--folded")
    assert "cost of tracing" not in done.stderr
    dwell("inject", "-i", data, "-o", tmp_path / "weighed", "--syscall-time")
    weighed = dwell("report", "-i", tmp_path / "weighed", "--folded")
    assert weights_in(done.stdout, "few") == weights_in(weighed.stdout, "few") > 0


def test_losses_count_only_what_would_have_been_written(calls, tmp_path):
    if int(platform.release().split(".")[0]) < 6:
        pytest.skip("this kernel does not count each event's losses")

    def kept_and_lost(*options):
        told = dwell("trace", "record", "-o", tmp_path / "out", *options, calls, "few").stderr
        lost = re.search(r"(\d+) \w+ were lost", told)
        return int(re.search(r"\((\d+) samples\)", told)[1]), int(lost[1]) if lost else 0

    # No sample with such a stack fits in such a ring.
    kept, lost = kept_and_lost("-m", "4", "--call-graph", "dwarf,32768")
    assert lost >= 200 and (kept + lost, 0) == kept_and_lost(*ROOM)


def callers(text):
    """The functions in the stacks of each call, by its name."""
    found = {}
    for call, frames in re.findall(r"^(.*\): .*)\n((?: {39}.*\n)*)", text, re.M):
        found.setdefault(calls_in(call)[0].name, set()).update(re.findall(r"(\S+) \(", frames))
    return found


def test_calls_that_return_elsewhere_or_never_have_their_stacks(calls):
    words = ["-e", "execve,exit_group,rt_sigreturn,clone", *DWARF, calls]
    assert "exec_later" in callers(dwell("trace", *words, "thread-exec").stderr)["execve"]
    stacks = callers(dwell("trace", *words, "mixed").stderr)
    assert all("mixed" in stacks[name] for name in ("exit_group", "rt_sigreturn", "clone"))


def test_a_call_that_is_blocked_at_the_end_has_its_stack(calls, tmp_path):
    words = [DWELL, "trace", "-e", "read", *DWARF, "-o", tmp_path / "out", calls, "stuck"]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with subprocess.Popen(words, **pipes) as tracer:
        state = Path(f"/proc/{int(tracer.stdout.readline())}/stat")
        while state.read_text().split()[2] != "S":
            time.sleep(0.01)
        tracer.send_signal(signal.SIGTERM)
        tracer.wait()
    text = (tmp_path / "out").read_text()
    assert "stuck (" in text[text.rindex("read(fd: 0") :]


def cheap_calls(folder, stacks, sleep_ms):
    recording = Calls(stacks=stacks)
    for _ in range(1000):
        recording.call("getpid", takes=0.004)
    recording.call("clock_nanosleep", takes=sleep_ms)
    return recording.file(folder / "calls.data")


@pytest.mark.parametrize(
    "words",
    [
        ["report", "--weight", "syscall-time", "--stdio"],
        ["trace", "-s"],
        ["sql", "select sum(duration) from syscalls"],
        ["inject", "--syscall-time", "-o", "out"],
        ["data", "convert", "--to-trace-json", "out"],
    ],
)
def test_another_recorders_cost_is_told(tmp_path, words):
    told = dwell(*words, "-i", cheap_calls(tmp_path, True, 6), cwd=tmp_path).stderr
    assert told.count("4.0 ms of this recording's 10.0 ms in system calls (40%) is the cost") == 1


@pytest.mark.parametrize("stacks, sleep_ms", [(False, 6), (True, 60)])
def test_a_small_cost_is_not(tmp_path, stacks, sleep_ms):
    told = dwell("trace", "-s", "-i", cheap_calls(tmp_path, stacks, sleep_ms)).stderr
    assert summary_in(told)["getpid"].total == 4 and "cost" not in told


def test_a_path_event_that_fires_second_is_no_part_of_the_call(tmp_path):
    recording = Calls(["enter_openat"])
    raw, named = recording.raw, recording.named
    recording.named = {}
    recording.enter("openat", -100, b"a")
    recording.now += 3
    recording.raw, recording.named = None, named
    recording.enter("openat", -100, b"a")
    recording.raw = raw
    recording.leave("openat", 3, after=2)
    assert [call.duration for call in calls_in(recording.trace(tmp_path))] == ["2.000"]
