"""Faults, filters and extra columns in `trace`; priorities, moves and the map in `sched`."""

import re

from harness import dwell, need_recording
from perfdata import ADDR, CONTEXT_USER, USUAL
from sched_data import System
from syscall_data import Calls, calls_in

MINOR_FAULTS, MAJOR_FAULTS = 5, 6


def test_faults_are_shown_and_counted(tmp_path):
    data = Calls()
    minor = data.event("minor-faults", USUAL | ADDR, config=MINOR_FAULTS)
    major = data.event("major-faults", USUAL | ADDR, config=MAJOR_FAULTS)
    data.mmap(1, 1, 0x7000, 0x1000, "/no/file", offset=0x2000)
    data.call("close", 3)
    for event, address in [(minor, 0x7010), (major, 0x9000), (minor, 0x7020)]:
        data.sample(event, data.time(), addr=address)
        data.now += 1

    def lines(*words):
        return [line.split("/1 ")[1] for line in data.trace(tmp_path, *words).splitlines()]

    assert lines("-F") == ["majfault [0x1000] => 0x9000 (?.)"]
    assert lines("--pf", "min", "--no-syscalls")[0] == "minfault [0x1000] => /no/file@0x2010 (d.)"
    assert len(lines("-F", "all", "--syscalls")) == 4
    assert ", 1 majfaults, 2 minfaults\n" in data.trace(tmp_path, "-F", "all", "-s")


def test_shallow_stacks_are_left_out(tmp_path):
    data = Calls(stacks=True)
    for depth in (1, 2, 3):
        data.call("close", depth, chain=[CONTEXT_USER, *[0x1000] * depth])
    shown = re.findall(r"fd: (\d)", data.trace(tmp_path, "--min-stack", "2"))
    assert shown == ["2", "3"]


def test_cpus_samples_and_a_short_summary(tmp_path):
    data = Calls()
    data.call("close", 3, cpu=2, takes=5)
    data.call("read", 3, cpu=2)
    assert data.trace(tmp_path, "--show-cpu").startswith("     0.000 [002] ( 5.000 ms)")
    assert data.trace(tmp_path, "--print-sample").count(" 1/1 [2]\n") == 4
    summary = data.trace(tmp_path, "-s", "--max-summary", "1", "--no-bpf-summary")
    assert " close " in summary and " read " not in summary


def test_the_summary_has_a_threads_own_time_on_a_cpu(tmp_path):
    data = Calls()
    charge = data.tracepoint(
        "sched:sched_stat_runtime", [("long pid", 8, 1), ("u64 runtime", 8, 0)], '""'
    )
    data.call("close", 3)
    for pid in (1, 2, 1):
        data.emit(charge, data.longs(pid, 1_500_000), {})
    assert "100.0%, 3.000 msec\n" in data.trace(tmp_path, "--sched", "-s")


def test_a_calls_tracepoint_has_the_calls_arguments(tmp_path):
    data = Calls(["enter_openat"])
    data.open("/etc/hosts", 3)
    words = ["-e", "syscalls:sys_enter_openat", "--no-comm"]
    shown = data.trace(tmp_path, *words)
    assert re.match(r" +0.000 1 syscalls:sys_enter_openat\(dfd: CWD, filename: ./etc/hosts", shown)
    assert "CWD" not in data.trace(tmp_path, *words, "--libtraceevent_print")
    assert len(calls_in(data.trace(tmp_path, "--sort-events"))) == 1


def test_the_kernel_applies_a_filter():
    need_recording("syscalls:sys_enter_write")
    words = ["-e", "syscalls:sys_enter_write", "--filter", "count == 4"]
    done = dwell("trace", *words, "--", "sh", "-c", "echo a; echo abc; echo ab")
    assert re.findall(r"count: (\d+)", done.stderr) == ["4"]


def sched(folder, *words):
    """11 is woken at 100 on CPU 0, is moved at 300, and runs on CPU 1 from 600."""
    system = System()
    for tid in (10, 11, 12):
        system.name(tid)
    system.switch(5, 0, 0, "R", 11)
    system.switch(10, 0, 11, "D", 10)
    system.switch(20, 1, 0, "R", 12)
    system.wake(100, 0, 10, 11)
    system.move(300, 10, 11, 0, 1)
    system.switch(600, 1, 12, "R", 11)
    system.switch(700, 1, 11, "S", 0)
    text = dwell("sched", *words, "-i", system.file(folder / "perf.data")).stdout
    return [line.split() for line in text.splitlines() if re.search(r"\.\d{6}", line)]


def test_priorities_and_the_wait_before_a_move(tmp_path):
    last = sched(tmp_path, "timehist", "--show-prio", "--pre-migrations")[-1]
    assert last[2:] == ["t11[11]", "120", "0.590", "0.500", "0.100", "0.200"]
    assert sched(tmp_path, "timehist", "--prio", "0,110-120") == sched(tmp_path, "timehist")
    assert not sched(tmp_path, "timehist", "--prio", "0-119")


def test_switches_to_and_from_idle(tmp_path):
    tasks = [line[2] for line in sched(tmp_path, "timehist", "--idle-hist")]
    assert tasks == ["<idle>", "<idle>", "t11[11]"]


def test_the_map_names_the_field_that_it_lacks(tmp_path):
    sched(tmp_path, "map")
    data = tmp_path / "perf.data"
    data.write_bytes(data.read_bytes().replace(b"next_comm", b"next_name"))
    assert "lacks the field next_comm" in dwell("sched", "map", "-i", data, status=1).stderr


def test_the_map_has_a_column_for_each_cpu(tmp_path):
    def marks(*words):
        lines = (" ".join(line) for line in sched(tmp_path, "map", *words))
        return [re.sub(r" [\d.]{8,} secs", "", line) for line in lines]

    assert marks("--compact") == [
        "*A0 A0 => t11:11",
        "*B0 B0 => t10:10",
        "B0 *C0 C0 => t12:12",
        "B0 *A0",
        "B0 *.",
    ]
    assert marks("--cpus", "1") == ["*A0 A0 => t12:12", "*B0 B0 => t11:11", "*."]
