"""Lost records of maps and threads: they are no lost samples, and leave no wrong name behind."""

import re
from collections import Counter

import pytest
from harness import DWELL, dwell, need, need_recording, run
from perfdata import IDENTIFIER, USUAL, Recording
from recording import (
    ONLY_OURS,
    WRITES,
    compile_workload,
    need_lost_counts,
    preloading,
    record,
    rows,
    workload,
)

LOST_SAMPLES, DUMMY = 13, 9

# With the recorder stopped, it fills one CPU's ring with maps, and then becomes another program.
FLOOD = """
import mmap, os, signal, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
recorder = os.getppid()
os.kill(recorder, signal.SIGSTOP)
while open(f"/proc/{recorder}/stat").read().split()[2] != "T":
    os.sched_yield()
for _ in range(4000):
    mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC).close()
os.execv(sys.argv[1], sys.argv[1:])
"""


def flood(tmp_path, options, script, **more):
    words = [need("python3"), "-Sc", FLOOD, "/bin/sh", "-c", script]
    events = ["-e", WRITES, "--filter", "fd == 9 || count == 3"]
    return record(tmp_path, *options, *events, *words, **more)


@pytest.mark.parametrize("kernel", ["new", "old"])
def test_lost_names_are_counted_apart_and_their_samples_have_no_program(tmp_path, kernel):
    need_recording(WRITES)
    env = preloading("old_kernel.c", tmp_path) if kernel == "old" else {}
    script = "echo ab; echo ab; echo ab; kill -CONT $PPID"
    done = flood(tmp_path, [], script, env=env)
    lost = re.search(r"(\d+) records of maps and threads were lost", done.stderr)[1]
    assert "events were lost" not in done.stderr
    report = dwell("report", "--stdio", "-s", "comm,dso", "-i", done.data)
    assert "Total Lost Samples: 0\n" in report.stdout and "python" not in report.stdout
    assert f"{lost} records of maps, threads or switches were lost" in report.stderr
    assert "3 samples (100.00%) cannot be given a program" in report.stderr
    shown = dwell("script", "--show-lost-events", "-i", done.data).stdout
    assert sum(map(int, re.findall(r"lost (\d+) \(maps and threads\)", shown))) == int(lost)
    totals = dwell("sql", "-i", done.data, "select lost, lost_records from recordings").stdout
    assert totals.split()[-2:] == ["0", lost]
    assert len(run(need("perf"), "script", "-F", "tid", "-i", done.data).stdout.split()) == 3


def test_names_come_back_after_the_loss(tmp_path):
    need_recording(WRITES)
    data, program = tmp_path / "perf.data", compile_workload(tmp_path / "later")
    script = f"""echo ab; kill -CONT $PPID
        until {DWELL} script -i {data} --show-task-events 2>&1 | grep -q "COMM: sh:$$/"
        do sleep .02; done; echo ab; exec {program} writes 2"""
    flood(tmp_path, [], script)
    samples = rows(data, "comm,tid,ip,dso")
    assert [row[0] for row in samples] == [f":{samples[0][1]}", "sh", *["later"] * 4]
    assert ["libc" in row[3] for row in samples] == [False, *[True] * 5]


@pytest.mark.parametrize("kernel", ["new", "old"])
def test_both_kinds_of_loss_have_their_true_number(tmp_path, kernel):
    need_recording(WRITES)
    env = preloading("old_kernel.c", tmp_path) if kernel == "old" else {}
    done = flood(tmp_path, ["-m", 1], f"{workload()} writes 500; kill -CONT $PPID", env=env)
    lost = 1000 - len(rows(done.data, "tid"))
    assert f"{lost} events were lost" in done.stderr
    assert f"{lost} of 1000 samples" in dwell("script", "-i", done.data).stderr


def test_lost_switches_are_no_lost_samples(tmp_path):
    need_lost_counts()
    script = "kill -STOP $PPID; for i in $(seq 300); do read -t .0001; done; kill -CONT $PPID"
    script = f"exec < <(sleep 600); {script}; kill $!"
    options = ["-m", 1, "--switch-events", "-e", WRITES, *ONLY_OURS]
    done = record(tmp_path, *options, need("bash"), "-c", script)
    lost = re.search(r"(\d+) records of switches were lost", done.stderr)[1]
    report = dwell("script", "-i", done.data).stderr
    assert f"{lost} records of maps, threads or switches" in report
    assert "samples (" not in report


def test_what_perfs_dummy_event_lost_is_no_sample(tmp_path):
    recording = Recording()
    clock = recording.event(sample_type=USUAL | IDENTIFIER)
    dummy = recording.event("dummy", USUAL | IDENTIFIER, config=DUMMY)
    for time in range(48):
        recording.sample(clock, 1 + time)
    recording.lost(50, 97)
    for event, count in [(clock, 52), (dummy, 45)]:
        recording.side(LOST_SAMPLES, recording.pack("Q", count), 0, 0, misc=0)
        recording.records[-1] = recording.records[-1][:-8] + recording.pack("Q", event.id)
    done = dwell("report", "--stdio", "-i", recording.file(tmp_path / "perf.data"))
    assert "52 of 100 samples (52.00%)" in done.stderr and "45 records of maps" in done.stderr


def test_in_perfs_files_a_process_that_left_its_maps_after_a_loss_has_no_name(tmp_path):
    fixed, random, elsewhere = 0x400000, 0x7F00_0000_0000, 0x7E00_0000_0000
    recording = Recording()
    clock = recording.event()
    for pid, name in [(1, "shell"), (2, "bystander")]:
        recording.comm(1, pid, name)
        recording.mmap(1, pid, fixed, 0x1000, f"/no/{name}")
        recording.mmap(1, pid, random, 0x1000, "/no/libc")
    recording.sample(clock, 2, 1, ip=elsewhere)  # With nothing lost, there is no doubt.
    recording.lost(3, 10)
    for time, ip in enumerate([elsewhere, fixed, elsewhere], 4):
        recording.sample(clock, time, 1, ip=ip)
    for time, ip in enumerate([fixed, random, elsewhere], 7):
        recording.sample(clock, time, 2, ip=ip)
    data = recording.file(tmp_path / "perf.data")
    assert "counts lost maps among them" in dwell("script", "-i", data).stderr
    samples = rows(data, "comm,ip,dso")
    assert Counter(row[0] for row in samples) == {"shell": 1, ":1": 3, "bystander": 3}
    assert {row[2] for row in samples if row[0] == ":1"} == {"([unknown])"}
