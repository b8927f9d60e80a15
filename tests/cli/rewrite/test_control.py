"""--control and -D -1, in `record` and `stat`. The workload sends the commands itself, and tells
when it did what, so no test depends on how long anything takes."""

import functools
import os
import re
from glob import glob
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, WORKLOADS, dwell, need, need_recording, run
from recording import ONLY_OURS, WRITES, record, rows, running

CONTROL = ("--control", "fifo:ctl,ack")
OFF = ("-D", -1, *CONTROL)
COUNTED = ("writes:1", "enable", "writes:20", "disable", "writes:300", "enable", "writes:4000")


@functools.cache
def controlled():
    path = Path(SCRATCH.name) / "controlled"
    run(need("cc"), "-g", WORKLOADS / "controlled.c", "-o", path)
    return path


@pytest.fixture(autouse=True)
def fifos(tmp_path, monkeypatch):
    need_recording(WRITES)
    monkeypatch.chdir(tmp_path)
    os.mkfifo("ctl")
    os.mkfifo("ack")


def steps(done):
    """When each step of the workload began and ended."""
    return [tuple(map(int, line.split())) for line in done.stdout.splitlines()]


def query(data, text):
    lines = dwell("sql", "-i", data, "--csv", text).stdout.splitlines()
    return [line.split(",") for line in lines[1:]]


def counts(text):
    return {row[2]: row[0] for row in (line.split(",") for line in text.splitlines()) if row[2:]}


def test_record_keeps_just_what_happens_while_enabled(tmp_path):
    done = record(tmp_path, "-e", WRITES, *ONLY_OURS, *OFF, controlled(), *COUNTED)
    assert len(rows(done.data, "tid")) == 4020
    assert done.stderr.startswith("Events disabled\nEvents enabled\n" * 2 + "[ perf record")
    perfs = run(need("perf"), "script", "-F", "comm", "-i", done.data)
    assert perfs.stdout.split() == ["controlled"] * 4020
    run("perf", "inject", "-i", done.data, "-o", "injected")


def test_stat_counts_just_what_happens_while_enabled():
    done = dwell("stat", "-x,", "-e", WRITES, *ONLY_OURS, *OFF, controlled(), *COUNTED)
    assert counts(done.stderr) == {WRITES: "4020"}


@pytest.mark.parametrize("cpus", [[], ["-C", "0"]])
def test_one_event_is_turned_off_and_not_scaled_for_it(cpus):
    named = "syscalls:sys_enter_write/name=some/"
    events = ["-e", WRITES, *ONLY_OURS, "-e", named, *ONLY_OURS]
    script = ["writes:7", "disable some", "writes:300", "spin:20", "enable some", "writes:50"]
    with running(
        "taskset", "-c", 0, "sh", "-c", 'read go; exec "$@"', "sh", controlled(), *script, stdin=-1
    ) as child:
        words = ["stat", "-x,", *events, "-p", child.pid, *cpus, *CONTROL]
        with running(DWELL, *words) as stat, open("ctl", "w") as ctl, open("ack") as ack:
            print("ping", file=ctl, flush=True)
            assert ack.read(5) == "ack\n\0"
            child.communicate("\n", timeout=60)
            found = counts(stat.communicate(timeout=60)[1])
    assert found[WRITES] == "357" and 57 <= int(found["some"]) <= 60


def test_record_turns_one_event_on(tmp_path):
    script = ["writes:9", f"enable {WRITES}", "writes:5", "spin:20"]
    done = record(
        tmp_path, "-e", "cpu-clock", "-e", WRITES, *ONLY_OURS, *OFF, controlled(), *script
    )
    assert rows(done.data, "event") == [[f"{WRITES}:"]] * 5


@pytest.mark.parametrize("command", ["record", "stat"])
def test_the_answers_are_perfs(command):
    script = ["ping", "evlist", "evlist -g", "disable cs", "enable cs", "enable x", "enablex"]
    script += ["evlist -q", "disable", "enable"]
    words = [command, "-o", "out", "-e", "cs,{faults,task-clock}", *CONTROL, controlled(), *script]
    ours, theirs = (
        [line for line in done.stderr.splitlines() if line[0] != "[" and "dummy" not in line]
        for done in (dwell(*words), run(need("perf"), *words))
    )
    assert ours == theirs and "Event cs disabled" in ours


@pytest.mark.parametrize("command", ["record", "stat"])
def test_stop_comes_by_descriptors_and_after_nonsense(command):
    commands, acks = os.pipe(), os.pipe()
    os.write(commands[1], b"\x1b[2J\n\nsnapshot\0stop")
    os.close(commands[1])
    words = [command, "-o", "out", "--control", f"fd:{commands[0]},{acks[1]}", "sleep", 600]
    done = dwell(*words, pass_fds=[commands[0], acks[1]], timeout=60)
    assert os.read(acks[0], 99) == b"ack\n\0" * 2
    assert "has no command" in done.stderr and "\x1b" not in done.stderr
    for fd in (commands[0], *acks):
        os.close(fd)


PAUSED = [
    "nap:30",
    "enable",
    "nap:20",
    "disable",
    "nap:30",
    "spin:5",
    "enable",
    "nap:20",
    "disable",
]


@pytest.mark.parametrize("table", ["waits", "syscalls"])
def test_no_wait_or_call_reaches_into_a_pause(table):
    command = ["record", "--off-cpu"] if table == "waits" else ["trace", "record"]
    times = steps(dwell(*command, "-o", "data", *OFF, controlled(), *PAUSED, "nap:30"))
    watched = [(times[1][0], times[3][1]), (times[6][0], times[8][1])]
    text = f"select time, time + coalesce(duration, 0) from {table}"
    spans = [tuple(map(int, row)) for row in query("data", text)]
    for start, end in spans:
        assert any(first <= start and end <= last for first, last in watched)
    for first, last in (times[2], times[7]):
        assert sum(max(0, min(end, last) - max(start, first)) for start, end in spans) >= 19e6


def test_waits_are_left_out_while_an_event_that_they_need_is_off():
    script = ["nap:20", "disable sched:sched_switch", "nap:20", "enable", "nap:20"]
    times = steps(dwell("record", "--off-cpu", "-o", "data", *CONTROL, controlled(), *script))
    spans = [
        tuple(map(int, row)) for row in query("data", "select time, time + duration from waits")
    ]
    overlaps = [any(a < last and b > first for a, b in spans) for first, last in times[::2]]
    assert overlaps == [True, False, True]


@pytest.mark.parametrize(("last", "fate"), [("ping", "live"), ("enable", "unknown")])
def test_what_is_unfreed_at_a_pause_is_no_leak_if_the_recording_goes_on(last, fate):
    need_recording("kmem:kmalloc")
    script = ["enable", "pipes:5", "disable", last]
    dwell("record", "-e", "kmem:kmalloc,kmem:kfree", "-o", "data", *OFF, controlled(), *script)
    fates = {row[0] for row in query("data", "select distinct fate from allocations")}
    assert fates - {"freed", "reused"} == {fate}


def test_a_snapshot_is_there_when_acknowledged_and_knows_of_a_pause_before_it():
    script = ["nap:20", "disable", "snapshot", "nap:20", "snapshot", "files", "nap:20", "enable"]
    words = ["--off-cpu", "--switch-output", "-o", "data", *CONTROL, controlled(), *script]
    done = dwell("record", *words, "nap:20")
    times = steps(done)
    assert len(re.findall(r"^data\.\d+$", done.stderr, re.M)) == 2
    first, paused, last = (query(data, "select time from waits") for data in sorted(glob("data.*")))
    assert first and not paused and min(int(row[0]) for row in last) >= times[7][0]


def test_elapsed_time_is_that_of_counting():
    script = ["nap:30", "enable", "nap:20", "disable", "nap:30"]
    done = dwell("stat", "-x,", "-e", "task-clock,duration_time", *OFF, controlled(), *script)
    times = steps(done)
    assert 20e6 <= int(counts(done.stderr)["duration_time"]) <= times[3][1] - times[1][0]


def test_an_interval_ends_at_each_switch():
    words = ["-x,", "-I", 600_000, "-e", WRITES, *ONLY_OURS, *OFF, controlled(), *COUNTED]
    lines = [line.split(",") for line in dwell("stat", *words).stderr.splitlines()]
    assert [row[1] for row in lines if row[1:]] == ["<not counted>", "20", "<not counted>", "4000"]


@pytest.mark.parametrize("command", ["record", "stat"])
@pytest.mark.parametrize(
    ("channel", "complaint"),
    [
        ("ctl", "neither fifo:CTL[,ACK] nor fd:CTL[,ACK]"),
        ("fifo:gone", "cannot open gone"),
        ("fifo:ctl,.", ". is not a FIFO"),
        ("fifo:ctl,ctl", "a FIFO each"),
        ("fd:3", "descriptor 3 is not open for reading"),
        ("fd:0,x", "'x' is not the number of a descriptor"),
    ],
)
def test_a_bad_channel_is_refused_before_the_command_runs(command, channel, complaint):
    done = dwell(command, "-o", "out", "--control", channel, "touch", "ran", status=1)
    assert complaint in done.stderr and not Path("ran").exists()


def test_off_cpu_thresh_leaves_long_waits_their_times_and_short_ones_their_total(tmp_path):
    words = ["--off-cpu", "--off-cpu-thresh", 40, *CONTROL, controlled(), "nap:50", *["nap:2"] * 5]
    done = record(tmp_path, *words)
    (first, last), *short = steps(done)
    total = "select sum(duration) from waits where time between {} and {}".format
    assert int(query(done.data, total(first, last))[0][0]) >= 49e6
    assert int(query(done.data, total(short[0][0], short[-1][1]))[0][0]) >= 5e6
