"""Every shape of perf.data reads the same, in time order, with threads and maps followed."""

import os
import random
import struct
import subprocess
import threading

import perfdata
import pytest
from harness import DWELL, Lab, dwell, need, run
from perfdata import (
    CALLCHAIN,
    CONTEXT_KERNEL,
    CONTEXT_USER,
    CPU,
    ID,
    KERNEL,
    MMAP2,
    READ,
    TID,
    TIME,
    USER,
    USUAL,
    Recording,
)


def lines(*words, **options):
    return [" ".join(line.split()) for line in dwell(*words, **options).stdout.splitlines()]


def script(recording, tmp_path, fields, *more):
    return lines("script", "-i", recording.file(tmp_path / "perf.data"), "-F", fields, *more)


def shuffled_rounds(seed, rounds=12, per_round=300, **options):
    """Three CPUs drained in turn, so that each round overlaps the one before."""
    chance, recording = random.Random(seed), Recording(**options)
    events = [recording.event(), recording.event("page-faults", config=2)]
    clocks, truth = [1, 1, 1], []
    for number in range(rounds):
        for cpu in chance.sample(range(3), 3):
            end = (number + 1) * 10_000 + chance.randrange(5_000)
            times = sorted(chance.choices(range(clocks[cpu], end), k=chance.randrange(per_round)))
            for time in times:
                recording.sample(chance.choice(events), time, cpu=cpu, period=len(truth))
                truth.append((time, len(truth)))
            clocks[cpu] = end
        recording.round()
    return recording, [str(period) for _, period in sorted(truth)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("order", "<>")
def test_samples_come_in_time_order_and_ties_in_file_order(seed, order, tmp_path):
    recording, truth = shuffled_rounds(seed, order=order)
    assert script(recording, tmp_path, "period") == truth
    assert lines("script", "-F", "period", input=recording.pipe()) == truth


@pytest.mark.parametrize("seed", range(3))
def test_late_records_come_where_perf_puts_them(seed, tmp_path):
    chance, recording = random.Random(seed), Recording()
    event = recording.event()
    for number in range(600):
        recording.sample(event, 1 + number + chance.randrange(200), period=number)
        if chance.random() < 0.1:
            recording.round()
    words = ["script", "-i", recording.file(tmp_path / "perf.data"), "-F", "period"]
    done = dwell(*words)
    assert done.stdout == run(need("perf"), *words).stdout
    assert "came too late" in done.stderr


def test_a_recording_with_no_round_markers_is_sorted_whole(tmp_path):
    recording = Recording()
    event = recording.event()
    for time in random.Random(1).sample(range(1, 5001), 5000):
        recording.sample(event, time, period=time)
    assert script(recording, tmp_path, "period") == [str(time) for time in range(1, 5001)]


@pytest.mark.parametrize("size", [64, 72, 96, 128, 144, 256])
def test_attrs_of_any_size(size, tmp_path):
    recording, truth = shuffled_rounds(0, rounds=2, attr_size=size)
    assert script(recording, tmp_path, "period") == truth
    assert lines("script", "-i", "-", "-F", "period", input=recording.pipe()) == truth


def test_input_is_a_pipe_or_else_perf_data(tmp_path):
    recording, truth = shuffled_rounds(0, rounds=2)
    path = recording.file(tmp_path / "perf.data")
    assert lines("script", "-F", "period", cwd=tmp_path) == truth
    assert lines("script", "-F", "period", input=path.read_bytes()) == truth
    with path.open() as file:
        assert lines("script", "-i", "-", "-F", "period", stdin=file) == truth
    path.write_bytes(recording.pipe())
    assert lines("script", "-i", path, "-F", "period") == truth


@pytest.mark.parametrize("kind", [81, 83])
def test_compressed_records_may_split_those_inside_them(kind, tmp_path):
    recording, truth = shuffled_rounds(5, rounds=60, per_round=600)
    samples = b"".join(record for record in recording.records if len(record) > 8)
    stream = run(need("zstd"), "-c", input=samples).bytes
    recording.records = []
    for at in range(0, len(stream), 1001):
        piece = stream[at : at + 1001]
        framed = struct.pack("<Q", len(piece)) + piece + b"\xff" * (-len(piece) % 8)
        recording.record(kind, piece if kind == 81 else framed)
    assert script(recording, tmp_path, "period") == truth
    assert lines("script", "-F", "period", input=recording.pipe()) == truth


def test_unknown_records_and_hardware_trace_are_skipped_and_counted(tmp_path):
    recording = Recording()
    event = recording.event()
    recording.sample(event, 1, period=7)
    recording.record(40, bytes(16))
    recording.record(200, bytes(8))
    recording.record(71, struct.pack("<Q", 24) + bytes(32))
    recording.records.append(b"\xff" * 24)
    recording.sample(event, 2, period=8)
    done = dwell("script", "-i", recording.file(tmp_path / "x"), "-F", "period", "--no-itrace")
    assert done.stdout.split() == ["7", "8"]
    assert "2 records of unknown type" in done.stderr
    assert "24 bytes of hardware trace" in done.stderr


def test_maps_that_the_recorder_gave_up_on_are_told(tmp_path):
    recording = Recording()
    event = recording.event()
    body = struct.pack("<iiQQQ24xII8s", 1, 1, 0x1000, 0x1000, 0, 5, 2, b"/app")
    for misc in (USER, USER | 1 << 12):
        recording.side(MMAP2, body, 0, 1, misc=misc)
    recording.sample(event, 1)
    words = ["script", "-i", recording.file(tmp_path / "x"), "-F", "period"]
    assert "1 map information files" in run(need("perf"), *words).stderr
    assert "gave up on the maps of 1 process," in dwell(*words).stderr


@pytest.mark.parametrize("types", [(TID | TIME, TID | TIME), (TID | ID, TID | ID | CPU)])
def test_events_whose_records_cannot_be_told_apart_are_refused(tmp_path, types):
    recording = Recording()
    for number, sample_type in enumerate(types):
        recording.sample(recording.event(f"e{number}", sample_type), 1)
    words = ["script", "-i", recording.file(tmp_path / "x"), "-F", "event"]
    assert run(need("perf"), *words, status=None).returncode
    assert "cannot be told apart" in dwell(*words, status=1).stderr


def test_a_leader_sample_is_one_sample_for_each_member_that_counted(tmp_path):
    recording = Recording()
    leader = recording.event("a", USUAL | READ, read_format=12)
    member = recording.event("b", USUAL | READ, read_format=12)
    for time, (a, b) in enumerate([(10, 1), (25, 1), (30, 4)], 1):
        recording.sample(leader, time, read=struct.pack("<5Q", 2, a, leader.id, b, member.id))
    assert script(recording, tmp_path, "period,event") == ["10 a:", "1 b:", "15 a:", "5 a:", "3 b:"]


def test_names_and_maps_follow_fork_exec_remapping_and_reuse(tmp_path):
    recording = Recording()
    event = recording.event()
    recording.comm(1, 10, "parent")
    recording.mmap(2, 10, 0x1000, 0x3000, "/no/old")
    recording.fork(3, 10, 20)
    recording.fork(4, 10, 10, tid=11)
    recording.mmap(5, 10, 0x2000, 0x1000, "/no/middle")
    for ip in 0x1FFF, 0x2000, 0x3000:
        recording.sample(event, 6, pid=10, tid=11, ip=ip)
    recording.sample(event, 7, pid=20, ip=0x2000)
    recording.comm(8, 20, "child", is_exec=True)
    recording.mmap(9, 20, 0x1000, 0x1000, "/no/new")
    recording.sample(event, 10, pid=20, ip=0x1000)
    recording.sample(event, 11, pid=20, ip=0x2000)
    recording.exit(12, 20)
    recording.sample(event, 13, pid=20, ip=0x1000)
    recording.fork(14, 10, 20)
    recording.sample(event, 15, pid=20, ip=0x2000)
    recording.sample(event, 16, pid=30, tid=11, ip=0x2000)
    assert script(recording, tmp_path, "comm,tid,ip,dso") == [
        "parent 11 1fff (/no/old)",
        "parent 11 2000 (/no/middle)",
        "parent 11 3000 (/no/old)",
        "parent 20 2000 (/no/old)",
        "child 20 1000 (/no/new)",
        "child 20 2000 ([unknown])",
        "child 20 1000 (/no/new)",
        "parent 20 2000 (/no/middle)",
        ":11 11 2000 ([unknown])",
    ]


@pytest.mark.parametrize("order", "<>")
def test_deferred_user_frames_join_their_samples_in_time_order(order, tmp_path):
    recording = Recording(order)
    event = recording.event(sample_type=USUAL | CALLCHAIN)
    deferred = [CONTEXT_KERNEL, 0xF0, 2**64 - 640]
    recording.sample(event, 1, chain=[*deferred, 77], misc=KERNEL)
    recording.sample(event, 2, pid=2, chain=[CONTEXT_USER, 0xC0])
    recording.sample(event, 3, chain=[*deferred, 77], misc=KERNEL)
    recording.sample(event, 4, pid=3, chain=[*deferred, 78], misc=KERNEL)
    for time in range(5, 10):
        recording.round()
        recording.comm(time, 9, "bystander")
    recording.side(22, recording.pack("4Q", 77, 2, 0xA0, 0xB0), 10, 1)
    path = recording.file(tmp_path / "perf.data")
    for done in (
        dwell("script", "-F", "tid,ip", "-i", path),
        dwell("script", "-F", "tid,ip", input=recording.pipe()),
    ):
        assert " ".join(done.stdout.split()) == "1 f0 a0 b0 2 c0 1 f0 a0 b0 3 f0"
        assert "user frames of 1 sample were never recorded" in done.stderr


def test_an_off_cpu_payload_overrides_its_sample(tmp_path):
    recording = Recording()
    event = recording.event("offcpu-time", USUAL | perfdata.RAW, config=10)
    head = struct.pack("<QQiiQIIQ", event.id, 0xF0, 1, 1, 5, 0, 0, 1)
    payload = struct.pack("<iiQ5Q", 7, 8, 1234, 3, CONTEXT_USER, 0xA0, 0xB0, 0) + bytes(4)
    recording.record(perfdata.SAMPLE, head + struct.pack("<I", len(payload)) + payload)
    assert " ".join(script(recording, tmp_path, "tid,period,ip")) == "8 1234 a0 b0 "


def test_lost_samples_are_counted_once(tmp_path):
    recording = Recording()
    event = recording.event()
    for time in range(1, 91):
        recording.sample(event, time)
    recording.lost(91, 8)
    recording.side(13, struct.pack("<Q", 10), 0, 0)  # the recorder's closing total
    path = recording.file(tmp_path / "perf.data")
    assert "10 of 100 samples (10.00%) were lost" in dwell("script", "-i", path).stderr
    assert dwell("script", "-i", path, "--quiet").stderr == ""


@pytest.mark.parametrize("name", ["amd64/sched-syscalls", "amd64/family-fp", "amd64/threads"])
def test_output_is_the_same_for_any_number_of_jobs(name):
    lab = Lab(name)
    runs = [lab.dwell("script", "--jobs", jobs) for jobs in (1, 2, 7)]
    assert runs[0].stdout
    assert len({(done.stdout, done.stderr) for done in runs}) == 1


def test_lines_appear_while_the_pipe_is_still_open():
    recording = Recording()
    event = recording.event()
    for time in 1, 2, 3:
        recording.sample(event, time, period=time)
        recording.round()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([DWELL, "script", "-F", "period"], **pipes) as child:
        watchdog = threading.Timer(60, child.kill)
        watchdog.start()
        os.write(child.stdin.fileno(), recording.pipe())
        assert child.stdout.readline().split() == [b"1"]
        child.stdin.close()
        assert child.stdout.read().split() == [b"2", b"3"]
        watchdog.cancel()
