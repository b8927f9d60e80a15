"""Each state has its own time: sleep, waiting for a CPU, the kernel's, and what was not seen."""

import contextlib
import functools
import json
import os
import random
import struct
from collections import Counter
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import SCRATCH, WORKLOADS, dwell, need, need_recording, run
from perfdata import CALLCHAIN, SAMPLE_ID_ALL, SWITCH, USUAL, Recording
from recording import running
from schedule_data import (
    ASLEEP,
    CONTEXT_SWITCH_FLAG,
    ON_IO,
    OUT,
    PREEMPTED,
    Schedule,
    folded,
    under,
    weights,
)

READ, GONE, WAS_PREEMPTED = 8, 2**64 - 1, 1 << 14
EXCLUDE_USER, EXCLUDE_KERNEL = 4, 5
COMMAND_LINE, CPU_COUNTS = 11, 7
MS = 10**6
BY_STATE = "select state, sum(duration) as ns from waits group by state"


class Followed(Recording):
    """As dwell records one command: switch records, and readings of the kernel's account."""

    def __init__(self, order="<", flags=(), **clock):
        super().__init__(order)
        self.clock = self.event(flags=[SAMPLE_ID_ALL, CONTEXT_SWITCH_FLAG, *flags], **clock)

    def arrive(self, time, tid=2):
        self.side(SWITCH, b"", time, tid, misc=0)

    def leave(self, time, tid=2, preempted=False):
        self.side(SWITCH, b"", time, tid, misc=OUT | WAS_PREEMPTED * preempted)

    def reading(self, time, queued, asleep_at=0, ready_at=0, tid=2):
        body = self.pack("ii24x4Q", tid, tid, 1, queued, asleep_at, ready_at)
        self.side(READ, body, time, tid, misc=1 << 12)

    def start(self):
        self.reading(0, 0)
        self.fork(1000, 1, 2)
        self.arrive(1000)
        return self

    def made_by(self, *words):
        self.features[COMMAND_LINE] = self.pack("I", len(words)) + b"".join(map(self.string, words))
        self.features[CPU_COUNTS] = self.pack("II", 2, 2)


def states(recording, folder, weight="off-cpu", *more):
    return weights(recording.file(folder / "perf.data"), weight, "state", *more)


@pytest.mark.parametrize("order", "<>")
def test_the_kernels_total_places_a_wakeup_that_was_not_recorded(order, tmp_path):
    recording = Followed(order).start()
    recording.leave(1100, preempted=True)
    recording.arrive(1150)
    recording.leave(1200)
    recording.arrive(2200)
    recording.reading(2250, 50 + 700)
    recording.exit(2300, 2)
    assert states(recording, tmp_path) == {"preempted": 50, "asleep": 300, "runnable": 700}


def test_a_thread_that_ends_before_it_is_read_is_told_by_its_state(tmp_path):
    recording = Followed().start()
    recording.leave(1200)
    recording.arrive(2200)
    recording.exit(2300, 2)
    recording.reading(2400, GONE, asleep_at=1500, ready_at=1540)
    expected = {"asleep": 300, "asleep or runnable": 40, "runnable": 660}
    assert states(recording, tmp_path) == expected


def test_a_total_is_not_shared_out_across_a_loss(tmp_path):
    recording = Followed().start()
    recording.leave(1200)
    recording.lost(1300, 5, pid=2)
    recording.arrive(2200)
    recording.leave(2300)
    recording.arrive(2400)
    recording.reading(2450, 90)
    recording.exit(2500, 2)
    assert states(recording, tmp_path) == {"unknown": 1000, "asleep or runnable": 100}


@pytest.mark.parametrize("seed", range(4))
def test_each_state_adds_up_to_the_kernels_account(seed, tmp_path):
    chance, recording, truth = random.Random(seed), Followed().start(), Counter()
    time = 1000
    for number in range(200):
        ran, slept, queued = (chance.randrange(1, 900) for _ in range(3))
        slept *= chance.random() < 0.7
        recording.leave(time + ran, preempted=not slept)
        time += ran + slept + queued
        recording.arrive(time)
        truth.update({"running": ran, "asleep": slept})
        truth["runnable" if slept else "preempted"] += queued
        if chance.random() < 0.3 or number == 199:
            recording.reading(time, truth["runnable"] + truth["preempted"])
    recording.exit(time, 2)
    assert states(recording, tmp_path, "wall") == truth
    rows = dwell("sql", "-i", tmp_path / "perf.data", "--json", BY_STATE).stdout
    del truth["running"]
    assert {row["state"]: row["ns"] for row in json.loads(rows)} == truth


def test_a_file_that_cannot_tell_says_so(tmp_path):
    recording = Followed()
    recording.arrive(1000)
    recording.leave(1200)
    recording.arrive(2200)
    assert states(recording, tmp_path) == {"asleep or runnable": 1000}
    done = dwell("report", "--stdio", "-i", tmp_path / "perf.data", "--weight", "off-cpu")
    assert "wake-ups were not recorded" in done.stderr


def test_a_wakeup_just_before_the_switch_leaves_no_sleep(tmp_path):
    recording = Schedule()
    recording.switch(100, 0, 0, 1)
    recording.wake(150, 1, 99)
    recording.wake(199, 0, 1)
    recording.switch(200, 1, ASLEEP, 0)
    recording.switch(900, 0, 0, 1)
    assert states(recording, tmp_path) == {"runnable": 700}


def test_the_timeline_splits_a_wait_and_inject_keeps_it_whole(tmp_path):
    recording = Schedule()
    recording.switch(1000, 1, ASLEEP, 0)
    recording.wake(3000, 0, 1)
    recording.switch(8000, 0, PREEMPTED, 1)
    path = recording.file(tmp_path / "perf.data")
    dwell("data", "convert", "-i", path, "--to-trace-json", tmp_path / "timeline.json")
    events = json.loads((tmp_path / "timeline.json").read_text())["traceEvents"]
    slices = {event["name"]: event["dur"] for event in events if event.get("cat") == "state"}
    assert slices == {"asleep": 2, "runnable": 5}
    dwell("inject", "-s", "-i", path, "-o", tmp_path / "injected")
    periods = dwell("script", "-i", tmp_path / "injected", "-F", "event,period").stdout
    assert [line.split()[0] for line in periods.splitlines() if "switch" in line] == ["7000"]


@pytest.mark.parametrize("ending", ["wakes", "exits", "execs", "another wakes"])
def test_a_vfork_with_no_stack_is_known_by_its_child(ending, tmp_path):
    recording = Schedule()
    recording.wake(100, 1, 99)
    recording.fork(150, 1, 2)
    recording.switch(200, 1, ON_IO, 2)
    if ending == "exits":
        recording.exit(600, 2)
    elif ending == "execs":
        recording.comm(600, 2, "child", is_exec=True)
    recording.wake(700, 2 if ending == "wakes" else 0, 1)
    recording.switch(700, 0, 0, 1)
    state = "on I/O" if ending == "another wakes" else "asleep"
    assert states(recording, tmp_path, "off-cpu", "--tid", "1") == {state: 500}


@pytest.mark.parametrize(
    ("words", "state"),
    [
        (["-C", "0"], "unknown"),
        (["-agC0"], "unknown"),
        (["--cpu=1"], "unknown"),
        (["-C", "0-1"], "asleep"),
        (["-a", "--", "grep", "-C", "1"], "asleep"),
        (["-a", "make", "-C", "src"], "asleep"),
    ],
)
def test_time_away_from_the_watched_cpus_is_unknown(words, state, tmp_path):
    recording = Schedule()
    Followed.made_by(recording, "perf", "record", *words)
    recording.switch(200, 1, ASLEEP, 0)
    recording.wake(700, 0, 1)
    recording.switch(700, 0, 0, 1)
    assert states(recording, tmp_path) == {state: 500}


@pytest.mark.parametrize(
    ("flag", "frame"),
    [(EXCLUDE_KERNEL, "[kernel, not sampled]"), (EXCLUDE_USER, "[user, not sampled]")],
)
def test_samples_of_one_level_stand_for_their_periods_alone(flag, frame, tmp_path):
    recording = Followed(flags=[flag], sample_type=USUAL | CALLCHAIN)
    recording.arrive(MS)
    for time in (2, 3, 50, 101):
        recording.sample(recording.clock, time * MS, 2, period=MS)
    recording.exit(101 * MS, 2)
    stacks = folded("-i", recording.file(tmp_path / "perf.data"), "--weight", "wall")
    assert (under(stacks, frame), sum(stacks.values())) == (96 * MS, 100 * MS)


def test_cycles_of_user_code_go_by_the_highest_clock_rate(tmp_path):
    recording = Followed(flags=[EXCLUDE_KERNEL], name="cycles:u", type=0)
    recording.arrive(MS)
    for time in (*range(2, 11), 101):
        recording.sample(recording.clock, time * MS, 2, period=3 * MS)
    recording.exit(101 * MS, 2)
    stacks = folded("-i", recording.file(tmp_path / "perf.data"), "--weight", "wall")
    assert under(stacks, "[kernel, not sampled]") == pytest.approx(90 * MS, rel=1e-6)


def test_cycles_by_any_name_place_running_time(tmp_path):
    recording = Followed(name="cpu_core/cpu-cycles/", type=4, config=0x3C)
    recording.arrive(1000)
    recording.sample(recording.clock, 1500, 2)
    recording.exit(2000, 2)
    stacks = folded("-i", recording.file(tmp_path / "perf.data"), "--weight", "wall")
    assert (under(stacks, "[not sampled]"), sum(stacks.values())) == (0, 1000)


@functools.cache
def crowded():
    path = Path(SCRATCH.name) / "crowded"
    run(need("cc"), "-O1", "-pthread", WORKLOADS / "crowded.c", "-o", path)
    return path


def record_crowded(path, mode, *options, rivals=0, wrapper=()):
    pinned = [need("taskset"), "-c", min(os.sched_getaffinity(0)), crowded()]
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("this kernel keeps no account of run queues")
    with contextlib.ExitStack() as stack:
        for _ in range(rivals):
            stack.enter_context(running(*pinned, "spin"))
        done = dwell("record", "--off-cpu", *options, "-o", path, "--", *wrapper, *pinned, mode)
    return accounts(done.stdout)


def accounts(text):
    """For each thread: options that choose the part that it timed, and the kernel's account."""
    for line in text.splitlines():
        tid, start, end, ran, queued = map(int, line.split())
        window = ",".join(f"{time // 10**9}.{time % 10**9:09}" for time in (start, end))
        yield ["--tid", tid, "--time", window], end - start, ran, queued


def close_to(truth, life):
    """The two accounts start a run some microseconds apart, and a hypervisor's share differs."""
    return pytest.approx(truth, rel=0.1, abs=0.05 * life)


@pytest.mark.parametrize(("mode", "rivals"), [("workers", 0), ("timer", 0), ("timer", 3)])
def test_states_agree_with_the_kernels_account(mode, rivals, tmp_path):
    need_recording("sched:sched_switch")
    path = tmp_path / "perf.data"
    wrapper = [need("nice"), "-n", "5", "chrt", "-b", "0"] if rivals else []
    threads = list(record_crowded(path, mode, rivals=rivals, wrapper=wrapper))
    assert len(threads) == (8 if mode == "workers" else 1)
    total = Counter()
    for words, life, ran, queued in threads:
        found = Counter(weights(path, "wall", "state", *words))
        assert found["runnable"] + found["preempted"] == close_to(queued, life)
        assert found["running"] == close_to(ran, life)
        assert found["asleep"] == close_to(life - ran - queued, life)
        total += found
    # A lone timer on an idle CPU may never queue, by the kernel's account too.
    assert total["runnable"] > 0 or (mode, rivals) == ("timer", 0)


def test_the_kernels_time_is_not_given_to_user_code(tmp_path):
    need_recording()
    path = tmp_path / "perf.data"
    [(words, *_)] = record_crowded(path, "kernel", "--all-user")
    found = weights(path, "wall", "state,sym", *words)
    ran = sum(weight for key, weight in found.items() if key.startswith("running"))
    assert 8 * MS < found["running [.] compute"] < 0.15 * ran
    assert found["running [.] [kernel, not sampled]"] > 0.8 * ran


def test_a_wait_in_vfork_is_not_for_io(tmp_path):
    need_recording("sched:sched_switch")
    path = tmp_path / "perf.data"
    [(words, *_)] = record_crowded(path, "vfork")
    found = Counter(weights(path, "wall", "state", *words))
    assert found["asleep"] + found["preempted"] >= 50 * MS > 10 * found["on I/O"]


def test_perf_passes_over_the_readings(tmp_path):
    need_recording()
    path = tmp_path / "perf.data"
    record_crowded(path, "timer")
    assert struct.pack("<IH", READ, 1 << 12) in path.read_bytes()
    words = ["script", "-i", path, "-F", "comm,tid,time", "--show-task-events"]
    theirs = run(need("perf"), *words)
    assert (theirs.stdout, theirs.stderr) == (dwell(*words).stdout, "")


one_cpu = guest_fixture(
    """
    dwell record --off-cpu -C 0 -o stays.data -- taskset -c 0 crowded timer >stays.txt
    dwell record --off-cpu -C 0 -o roams.data -- taskset -c 0 crowded roam >roams.txt
    """,
    files=lambda: [crowded()],
)


@pytest.mark.guest
def test_running_on_a_cpu_that_is_left_out_is_no_wait(one_cpu):
    [(words, life, ran, _)] = accounts((one_cpu / "roams.txt").read_text())
    found = Counter(weights(one_cpu / "roams.data", "wall", "state", *words))
    assert ran >= 200 * MS and found["unknown"] >= 200 * MS
    assert sum(found.values()) == pytest.approx(life, abs=2000)  # the table rounds


@pytest.mark.guest
def test_a_thread_that_stays_on_the_watched_cpu_has_its_waits(one_cpu):
    [(words, *_)] = accounts((one_cpu / "stays.txt").read_text())
    found = Counter(weights(one_cpu / "stays.data", "wall", "state", *words))
    assert "unknown" not in found and found["asleep"] > 60 * MS
