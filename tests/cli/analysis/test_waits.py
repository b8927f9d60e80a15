"""--weight off-cpu and wall: every nanosecond of a thread's observed life, in the right place."""

import random
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path
from time import monotonic

import pytest
from harness import DWELL, WORKLOADS, Lab, dwell, need, need_recording, run
from perfdata import CALLCHAIN, CONTEXT_USER, SWITCH, USUAL, Recording
from recording import running, wait_for
from schedule_data import (
    ASLEEP,
    CONTEXT_SWITCH_FLAG,
    DISABLED_FLAG,
    INHERIT_FLAG,
    ON_IO,
    OUT,
    PREEMPTED,
    Schedule,
    folded,
    under,
    weights,
)


@pytest.mark.parametrize("order", "<>")
def test_waits_have_their_state_and_waker(order, tmp_path):
    recording = Schedule(order)
    recording.comm(0, 1, "one")
    recording.comm(0, 2, "two")
    recording.switch(100, 1, ASLEEP, 2)
    recording.wake(150, 2, 1)
    recording.switch(200, 2, PREEMPTED, 1)
    recording.switch(230, 1, ON_IO, 2)
    recording.switch(300, 2, 128, 0)
    recording.wake(500, 0, 1)
    recording.switch(530, 0, 0, 1)
    recording.exit(600, 1)
    assert weights(recording.file(tmp_path / "x"), "off-cpu", "comm,state,waker") == {
        "one asleep two": 50,
        "one runnable -": 80,
        "two preempted -": 30,
        "one on I/O [interrupt]": 270,
        "two asleep [unknown]": 300,
    }


def test_running_time_with_no_samples_stays_when_it_was(tmp_path):
    recording = Schedule()
    recording.switch(100, 1, ASLEEP, 0)
    recording.switch(200, 0, 0, 1)
    recording.switch(300, 1, ASLEEP, 0)
    recording.switch(400, 0, 0, 1)
    recording.exit(900, 1)
    times = ["--time", "0.000000150,0.000000450"]
    found = weights(recording.file(tmp_path / "x"), "wall", "state", *times)
    assert found == {"asleep": 150, "running": 150}


@pytest.mark.parametrize("seed", range(5))
def test_running_and_waiting_add_up_to_each_threads_life(seed, tmp_path):
    chance, recording = random.Random(seed), Schedule()
    clock = recording.event()
    threads, truth = [1, 2, 3, 4], Counter()
    for tid in threads:
        recording.comm(0, tid, f"t{tid}")
    time, running = 1000, 1
    recording.sample(clock, time, running)
    for following in threads[1:] + [None] * 300 + threads[:1]:
        length = chance.randrange(2, 5000)
        for at in sorted(chance.choices(range(1, length), k=chance.choice([0, 0, 1, 3]))):
            recording.sample(clock, time + at, running, ip=chance.randrange(9), period=at)
        time += length
        truth[f"t{running} running"] += length
        following = following or chance.choice([tid for tid in threads if tid != running])
        if following != running:
            recording.switch(time, running, chance.choice([ASLEEP, ON_IO, PREEMPTED]), following)
        else:
            recording.wake(time, running, 99)
        running = following
    path = recording.file(tmp_path / "perf.data")
    assert weights(path, "wall", "comm") == {f"t{tid}": time - 1000 for tid in threads}
    by_state = weights(path, "wall", "comm,state")
    assert {key: by_state[key] for key in truth} == truth
    assert by_state == weights(path, "wall", "comm,state", "--jobs", "1")


def test_a_thread_that_was_never_sampled_ran_when_it_ran(tmp_path):
    recording = Schedule()
    clock = recording.event()
    recording.sample(clock, 1000, 2)
    for time in (2000, 4000):
        recording.switch(time, 2, PREEMPTED, 1)
        recording.switch(time + time // 10, 1, ASLEEP, 2)
    recording.switch(6000, 2, PREEMPTED, 1)
    recording.switch(6600, 1, ASLEEP, 2)
    path = recording.file(tmp_path / "perf.data")
    found = weights(path, "wall", "state", "--tid", "1", "--time", "0.000003,0.000005")
    assert found["running"] == 400


def test_waits_that_cross_both_ends_count(tmp_path):
    recording = Recording()
    recording.event(flags=[18, CONTEXT_SWITCH_FLAG])
    recording.comm(0, 1, "waiter")
    recording.comm(1000, 2, "other")
    recording.side(SWITCH, b"", 5000, 1, misc=0)
    recording.side(SWITCH, b"", 5010, 1, misc=OUT)
    recording.exit(9000, 2)
    path = recording.file(tmp_path / "perf.data")
    assert weights(path, "wall", "state,sym", "--comms", "waiter") == {
        "waiting [.] [waiting]": 4000,
        "running [.] [not sampled]": 10,
        "asleep or runnable [.] [asleep or runnable]": 3990,
    }


@pytest.mark.parametrize("inherits", [True, False])
def test_what_came_before_a_delayed_start_only_tells_which_threads_there_are(inherits, tmp_path):
    recording = Recording()
    recording.event(flags=[18, CONTEXT_SWITCH_FLAG, DISABLED_FLAG, *[INHERIT_FLAG] * inherits])
    recording.comm(100, 1, "main", is_exec=True)
    for tid in (2, 3):
        recording.fork(100 * tid, 1, 1, tid)
    recording.exit(400, 1, 3)
    recording.side(SWITCH, b"", 5000, 1, misc=0)
    recording.side(SWITCH, b"", 5010, 1, misc=OUT)
    recording.fork(8000, 1, 1, 4)
    recording.comm(9000, 1, "main")
    found = weights(recording.file(tmp_path / "perf.data"), "wall", "tid,state")
    children = {"2:main waiting": 4000, "4:main runnable": 1000} if inherits else {}
    assert found == {"1:main running": 10, "1:main asleep or runnable": 3990, **children}


def test_a_return_that_was_not_observed_is_unknown(tmp_path):
    recording = Schedule()
    recording.comm(1000, 1, "holder", is_exec=True)
    recording.switch(3500, 1, ASLEEP, 77)
    recording.switch(391_000, 1, ASLEEP, 77)
    path = recording.file(tmp_path / "perf.data")
    assert weights(path, "wall", "comm,state") == {
        "holder running": 2500,
        "holder unknown": 387_500,
    }
    assert "was not recorded" in dwell("report", "-i", path, "--weight", "wall").stderr


def test_the_kernels_run_times_place_the_return(tmp_path):
    recording = Schedule()
    runtime = recording.counter("sched_stat_runtime", "runtime")
    recording.switch(1000, 1, ASLEEP, 77)
    recording.wake(8000, 1, 5)
    recording.sample(runtime, 9000, fields=struct.pack("<iQ", 1, 2500))
    recording.exit(9000, 1)
    path = recording.file(tmp_path / "perf.data")
    assert weights(path, "wall", "state") == {"asleep or runnable": 5500, "running": 2500}


def test_nothing_is_paired_across_a_loss(tmp_path):
    recording = Schedule()
    recording.switch(100, 1, ASLEEP, 0)
    recording.lost(500, 9)
    recording.switch(900, 0, 0, 1)
    assert weights(recording.file(tmp_path / "x"), "off-cpu", "state") == {"unknown": 800}


def test_tracepoint_pids_may_differ_from_those_of_a_namespace(tmp_path):
    recording = Schedule()
    recording.switch(100, 5001, ASLEEP, 0)
    recording.records[-1] = recording.records[-1].replace(
        struct.pack("<ii", 5001, 5001), struct.pack("<ii", 7, 7)
    )
    recording.switch(400, 0, 0, 5001)
    assert weights(recording.file(tmp_path / "x"), "off-cpu", "state") == {"asleep": 300}


def test_the_kernels_own_counts_serve_without_switches(tmp_path):
    recording = Recording()
    sleep = Schedule.counter(recording, "sched_stat_sleep", "delay")
    blocked = Schedule.counter(recording, "sched_stat_blocked", "delay")
    iowait = Schedule.counter(recording, "sched_stat_iowait", "delay")
    recording.comm(0, 1, "sleeper")
    recording.comm(0, 2, "waker")
    for event, delay in (sleep, 70), (blocked, 20), (iowait, 20):
        recording.sample(event, 1000, 2, fields=struct.pack("<iQ", 1, delay))
    path = recording.file(tmp_path / "perf.data")
    assert weights(path, "off-cpu", "comm,state,waker") == {
        "sleeper asleep waker": 70,
        "sleeper on I/O waker": 20,
    }
    assert "record --off-cpu" in dwell("report", "-i", path, "--weight", "wall", status=1).stderr


def test_perfs_off_cpu_totals_serve(tmp_path):
    recording = Recording()
    event = recording.event("offcpu-time", USUAL | CALLCHAIN, config=10)
    for number, period in enumerate([300, 45]):
        recording.sample(event, 0xFFFFFFFF00000000 + number, period=period, chain=[CONTEXT_USER, 1])
    assert weights(recording.file(tmp_path / "x"), "off-cpu", "state") == {"waiting": 345}


@pytest.mark.parametrize("weight", ["off-cpu", "wall"])
def test_a_file_with_no_switches_says_what_to_record(weight):
    done = Lab("amd64/fp").dwell("report", "--weight", weight, status=1)
    assert "dwell record --off-cpu" in done.stderr


@pytest.mark.parametrize("name", ["sched-stat", "sched-stat-dwarf", "sched-stat-injected"])
def test_the_sleepers_known_waits(name):
    stacks = folded(*Lab(f"amd64/{name}").options, "--weight", "off-cpu")
    mine = {stack: weight for stack, weight in stacks.items() if stack.startswith("sleeper")}
    assert under(mine, "slow_path") == pytest.approx(100e6, rel=0.05)
    assert 10e6 < under(mine, "fast_path") < 20e6
    assert under(mine, "do_sys_poll") == pytest.approx(30e6, rel=0.15)


def test_a_known_workload_splits_as_it_should(tmp_path):
    need_recording("sched:sched_switch")
    program, path = tmp_path / "half", tmp_path / "perf.data"
    run(need("cc"), "-O1", "-pthread", WORKLOADS / "half_and_half.c", "-o", program)
    done = dwell("record", "--off-cpu", "--call-graph", "dwarf,2048", "-o", path, "--", program)
    stacks = folded("-i", path, "--weight", "wall")
    by_state = weights(path, "wall", "comm,state,waker")
    ran = int(done.stdout)
    # The kernel starts its count of a run a little earlier, and leaves out what a hypervisor takes.
    assert ran >= 100e6 and 0.9 * ran < by_state["half running -"] < 3 * ran
    assert under(stacks, "compute") > 0.8 * by_state["half running -"]
    # If it is preempted between its write and its read, the answerer has slept that long already.
    waited = by_state["half asleep answerer"]
    assert under(stacks, "await") >= waited >= 190e6 - by_state.get("half preempted -", 0)


@pytest.fixture
def hang(tmp_path):
    need_recording("sched:sched_switch")
    run(need("cc"), "-pthread", WORKLOADS / "hang.c", "-o", tmp_path / "hang")
    return tmp_path / "hang"


def test_a_process_that_hangs_waits_for_as_long_as_it_is_watched(hang, tmp_path):
    check_attaching(hang, tmp_path / "perf.data")


def test_the_ends_of_a_recording_hold_in_a_time_namespace(hang, tmp_path):
    shifted = [need("unshare"), "--time", "--monotonic", "5000", "--fork"]
    if run(*shifted, "true", status=None).returncode:
        pytest.skip("a time namespace cannot be made here")
    check_attaching(hang, tmp_path / "perf.data", *shifted)


def check_attaching(program, path, *wrapper):
    with running(program, stdin=subprocess.PIPE) as child:
        child.stdout.readline()
        threads = list(Path(f"/proc/{child.pid}/task").glob("*/stat"))
        wait_for(lambda: all(") S " in thread.read_text() for thread in threads))
        poke = f"sleep 0.2; printf x > /proc/{child.pid}/fd/0; sleep 0.4"
        words = ["--off-cpu", "-e", "cpu-clock,raw_syscalls:*", "-p", child.pid, "-o", path]
        start = monotonic()
        run(*wrapper, DWELL, "record", *words, "--", "sh", "-c", poke)
        elapsed = (monotonic() - start) * 1e9
    found = weights(path, "wall", "comm,state")
    assert 0.6e9 <= found["idler asleep"] < elapsed
    assert found["hang asleep"] > 0.4e9
    assert sum(found.values()) == pytest.approx(2 * found["idler asleep"], rel=0.05)
    assert 0.1e9 < weights(path, "syscall-time", "syscall")["read"] < elapsed


def test_each_of_many_idle_threads_is_counted(tmp_path):
    need_recording("sched:sched_switch")
    idle = "import threading as t; [t.Timer(999, int).start() for _ in range(99)]; print()"
    with running(sys.executable, "-uc", idle) as child:
        child.stdout.readline()
        dwell("record", "--off-cpu", "-p", child.pid, "-o", tmp_path / "out", "--", "sleep", 0.1)
    assert len(weights(tmp_path / "out", "wall", "tid")) == 100


def test_the_delay_is_no_part_of_any_threads_time(hang, tmp_path):
    path = tmp_path / "perf.data"
    words = [DWELL, "record", "--off-cpu", "-D", "500", "-o", path, "--", hang]
    start = monotonic()
    with running(*words, stdin=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        marks = ["script", "--show-task-events", "-i", path]
        wait_for(lambda: dwell(*marks, status=None).stdout.count("COMM: hang:") > 0)
        recorder.terminate()
        assert recorder.wait() == 0
    elapsed = (monotonic() - start) * 1e9
    found = weights(path, "wall", "comm,state")
    assert 0 < found["idler asleep"] == found["hang asleep"] < elapsed - 0.5e9
    assert len(found) == 2
