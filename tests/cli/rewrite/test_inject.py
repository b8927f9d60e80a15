"""inject writes recordings in which perf sees time as periods."""

import os
import re
import shutil

import pytest
from harness import ROOT, WORKLOADS, Lab, dwell, need, need_recording, run
from perfdata import CALLCHAIN, CONTEXT_KERNEL, PERIOD, RAW, USUAL, Recording
from schedule_data import ASLEEP, PREEMPTED, Schedule, folded


def perf(*words, **options):
    return run(need("perf"), *words, **options)


def periods(read, path):
    text = read("script", "-F", "period", "-G", "-i", path).stdout
    return [int(word) for word in text.split()]


def test_sched_stat_gives_perfs_periods_in_a_file_that_both_read(tmp_path):
    lab, path = Lab("amd64/sched-stat"), tmp_path / "out.data"
    dwell("inject", "-s", "-i", lab.data, "-o", path)
    wanted = Lab("amd64/sched-stat-injected").expected("script-F-event-period.stdout")
    fields = ["script", "-i", path, "-F", "event,period"]
    assert perf(*fields).stdout == dwell(*fields).stdout == wanted
    whole = ["script", *lab.options[2:], "-i", path, "-F", "comm,period,trace,ip,sym"]
    assert "prev_comm=sleeper" in perf(*whole).stdout
    assert perf(*whole).stdout == dwell(*whole).stdout


def test_perfs_own_injected_file_does_not_crash_script():
    done = Lab("amd64/sched-stat-injected").dwell("script", "-F", "period,ip,sym,trace")
    assert re.search(r"^ *100\d{6} prev_comm=sleeper.*\n\s+\w+ __schedule", done.stdout, re.M)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("has_period", [0, PERIOD])
@pytest.mark.parametrize("through_pipes", [False, True])
def test_switches_alone_give_waits(order, has_period, through_pipes, tmp_path):
    recording = Schedule(order, USUAL & ~PERIOD | has_period | RAW | CALLCHAIN)
    recording.switch(100, 1, ASLEEP, 2)
    recording.switch(400, 2, PREEMPTED, 1)
    recording.switch(450, 1, ASLEEP, 2)
    recording.exit(470, 2)
    path = tmp_path / "out.data"
    if through_pipes:
        path.write_bytes(dwell("inject", "--sched-stat", input=recording.pipe()).bytes)
    else:
        dwell("inject", "-s", "-i", recording.file(tmp_path / "perf.data"), "-o", path)
    assert periods(dwell, path) == [300, 50, 20]
    if order == "<" or not through_pipes:  # perf reads no pipe of the other byte order
        assert periods(perf, path) == [300, 50, 20]


def test_declared_counts_that_never_came_give_way_to_switches(tmp_path):
    recording = Schedule()
    recording.counter("sched_stat_sleep", "delay")
    runtime = recording.counter("sched_stat_runtime", "runtime")
    recording.switch(100, 1, ASLEEP, 0)
    recording.sample(runtime, 900, fields=recording.pack("iQ", 1, 50))
    dwell("inject", "-s", "-i", recording.file(tmp_path / "perf.data"), "-o", tmp_path / "out")
    assert periods(dwell, tmp_path / "out") == [750]


@pytest.mark.parametrize(
    ("name", "option", "words"),
    [
        ("sched-stat-task", "-s", "dwell record --off-cpu"),
        ("switch-events", "-s", "dwell record --off-cpu"),
        ("fp", "--syscall-time", "dwell trace record"),
    ],
)
def test_with_nothing_to_inject_it_says_what_to_record(name, option, words, tmp_path):
    done = dwell("inject", option, "-i", Lab(f"amd64/{name}").data, "-o", tmp_path / "x", status=1)
    assert words in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_deferred_chain_travels_with_its_sample(tmp_path):
    recording = Schedule()
    chain, fields = [CONTEXT_KERNEL, 0xF0, 2**64 - 640, 7], recording.pack("qi", ASLEEP, 0)
    recording.sample(recording.switches, 100, chain=chain, fields=fields)
    recording.switch(400, 0, 0, 1)
    recording.side(22, recording.pack("3Q", 7, 1, 0xA0), 500, 1)
    injected = dwell("inject", "-s", input=recording.pipe()).bytes
    assert dwell("script", "-F", "period,ip", input=injected).stdout.split() == ["300", "f0", "a0"]


def test_perf_reports_syscall_time_as_dwell_weighs_it(tmp_path):
    demo, path = ROOT / "demo", tmp_path / "out.data"
    dwell("inject", "--syscall-time", "-i", demo / "naps.data", "-o", path)
    names = ["--symfs", demo / "symfs", "--kallsyms", demo / "kallsyms"]
    stacks = folded("-i", demo / "naps.data", *names, "--weight", "syscall-time")
    total = sum(stacks.values())
    lines = perf("script", "-F", "event,period", "-G", "-i", path).stdout.splitlines()
    assert sum(int(line.split()[0]) for line in lines if "raw_syscalls" in line) == total > 400e6
    words = ["report", "--stdio", "--sort", "comm", "--show-total-period", "-g", "caller,period"]
    report = perf(*words, *names, "-i", path).stdout
    assert f"Event count (approx.): {total}" in report
    longest = max(stacks.values())
    assert re.search(rf"--{longest}--wait_for_database", report)


@pytest.mark.parametrize(
    "name", ["amd64/family-fp", "amd64/group", "amd64/compressed", "amd64/threads", "s390x/fp"]
)
def test_a_plain_copy_reads_the_same(name, tmp_path):
    lab, path = Lab(name), tmp_path / "out.data"
    words = ["script", *lab.options[2:], "-F", "comm,tid,time,period,event,ip,dso"]
    wanted = dwell(*words, "-i", lab.data).stdout
    piped = dwell("inject", "-i", lab.data).bytes
    dwell("inject", "-o", path, input=piped)
    assert dwell(*words, input=piped).stdout == wanted
    assert dwell(*words, "-i", path).stdout == perf(*words, "-i", path).stdout == wanted
    listed = dwell("buildid-list", "-i", path).stdout
    assert listed == dwell("buildid-list", "-i", lab.data).stdout


def test_build_ids_are_added_unless_the_file_has_changed(tmp_path):
    old, new = (shutil.copy(need("true"), tmp_path / name) for name in ("old", "new"))
    recording = Recording()
    event = recording.event()
    recording.mmap(1, 1, 0x1000, 0x1000, old)
    recording.mmap(1, 1, 0x2000, 0x1000, new)
    recording.sample(event, 2)
    path = recording.file(tmp_path / "perf.data")
    os.utime(new, (2**32, 2**32))
    assert "new has changed" in dwell("inject", "-b", "-i", path, "-o", tmp_path / "out").stderr
    wanted = re.search(r"Build ID: (\w+)", run("readelf", "-n", old).stdout)[1]
    assert perf("buildid-list", "-i", tmp_path / "out").stdout == f"{wanted} {old}\n"


def test_the_input_is_never_overwritten(tmp_path):
    path = tmp_path / "perf.data"
    path.write_bytes(Lab("amd64/fp").data.read_bytes())
    (tmp_path / "link").symlink_to(path)
    assert (
        "recording itself" in dwell("inject", "-i", path, "-o", tmp_path / "link", status=1).stderr
    )
    with path.open() as file:
        assert "itself" in dwell("inject", "-i", "-", "-o", path, stdin=file, status=1).stderr
    assert path.read_bytes() == Lab("amd64/fp").data.read_bytes()


def test_what_dwell_added_is_carried_over(tmp_path):
    need_recording("sched:sched_switch")
    program, path, out = tmp_path / "half", tmp_path / "perf.data", tmp_path / "out.data"
    run(need("cc"), "-O1", "-pthread", WORKLOADS / "half_and_half.c", "-o", program)
    dwell("record", "--off-cpu", "-o", path, "--", program)
    dwell("inject", "-s", "-i", path, "-o", out)
    assert out.stat().st_mode & 0o777 == 0o600
    before, after = (file.read_bytes().partition(b"DWELLEXT")[2][:4096] for file in (path, out))
    assert before and before == after
    lines = perf("script", "-F", "event,period", "-G", "-i", out).stdout.splitlines()
    assert sum(int(line.split()[0]) for line in lines if "sched_switch" in line) > 400e6
