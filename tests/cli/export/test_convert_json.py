"""--to-json, `script --json` and --to-trace-json."""

import itertools
import json
import random
import re
import struct
from collections import defaultdict

import pytest
from conversions import (
    convert,
    document,
    every_kind_of_field,
    json_lines,
    of_category,
    reported,
    stored,
    tie_to_wall_clock,
    timeline,
)
from counterdata import Counters
from harness import Lab, dwell, need, public, run
from perfdata import RAW, SWITCH, USUAL, Recording
from report_data import Stacks
from syscall_data import MS, Calls

STATE_TRACK = 10_000_000
EVERY_FIELD = {
    "common_type": 500, "common_flags": 0, "common_preempt_count": 0, "common_pid": 1,
    "tiny": -2, "flag": 1, "small": -300, "plain": 2**32 - 1, "huge": str(2**64 - 1),
    "least": str(-(2**63)), "pointer": "0xffff000000000000", "word": 255, "full": "abcd",
    "address": [10, 0, 0, 1], "pair": [-1, 2], "path": "/a\\xff", "counts": [7, 8],
    "near": "hi", "rest": "end",
}  # fmt: skip


def jq(program, data):
    return run(need("jq"), "-r", program, input=data).stdout.split()


def two_intervals():
    recording = Counters(["faults"]).begin(cpus=(0, 1), interval=100)
    for time, totals in [(100 * MS, (5, 1)), (250 * MS, (8, 11))]:
        for cpu, total in enumerate(totals):
            recording.reading(recording.events[0], total, enabled=time, cpu=cpu)
        recording.end_round(time)
    return recording


@pytest.mark.parametrize("name", ["amd64/fp", "amd64/trace", "amd64/cpu-clock"])
def test_the_document_holds_all_of_perfs(name, tmp_path):
    lab, path = Lab(name), tmp_path / "perf.json"
    run(need("perf"), "data", "convert", "-f", "-i", lab.data, "--to-json", path)
    theirs, ours = json.loads(path.read_text()), document([*lab.options, "--arguments"])
    # perf has no --symfs here, so it names nothing, or takes names from this machine.
    for sample in theirs["samples"] + ours["samples"]:
        sample["callchain"] = [frame["ip"] for frame in sample["callchain"]]
        for key in ("event", "period", "fields"):
            sample.pop(key, None)
    assert ours == theirs and ours["samples"]


def test_the_document_names_frames(tmp_path):
    recording = Stacks(tmp_path)
    recording.add("main work", period=3)
    (sample,) = document(recording.save(), "--symfs", tmp_path)["samples"]
    assert (sample["event"], sample["period"]) == ("cpu-clock", 3)
    assert sample["callchain"] == [
        {"ip": "0x100008", "symbol": "work", "dso": "[JIT] tid 77"},
        {"ip": "0x100108", "symbol": "main", "dso": "[JIT] tid 77"},
    ]


def test_no_samples_make_empty_lists():
    recording = Recording()
    recording.event()
    assert document(recording)["samples"] == timeline(recording) == json_lines(recording) == []


@pytest.mark.parametrize("order", "<>")
def test_fields_are_typed(order):
    recording = every_kind_of_field(order)
    assert json_lines(recording)[0]["fields"] == EVERY_FIELD
    assert document(recording)["samples"][0]["fields"] == EVERY_FIELD
    assert timeline(recording)[0]["args"]["fields"] == EVERY_FIELD


def test_jq_loses_no_digit():
    chance = random.Random(1)
    values = [2**53 - 1, 2**53, 2**53 + 1, *(chance.getrandbits(n) for n in range(40, 64))]
    recording = tie_to_wall_clock(Recording(), 1_700_000_000_123_456_789, 1)
    event = recording.tracepoint("test:wide", [("u64 up", 8, 0), ("s64 down", 8, 1)], '""')
    wanted = []
    for value in sorted(values):
        recording.sample(event, value, period=value, fields=struct.pack("Qq", value, -value))
        wanted += map(str, [value, value, value, -value])
    lines = dwell("script", "--json", *stored(recording)).bytes
    assert jq(".time, .period, .fields.up, .fields.down", lines) == wanted
    whole = convert("json", recording).target.read_bytes()
    assert jq(".samples[] | .timestamp, .period, .fields.up, .fields.down", whole) == wanted
    assert jq('.headers."real-time"', whole) == ["1700000000123456789"]


def test_any_bytes_in_a_name_stay_text():
    chance, recording = random.Random(2), Recording()
    event = recording.event('"\\\n')
    names = [b"\xe2\x82", b"\x1b[0m\n", b'"\\', "é😀\u2028".encode(), b"\xed\xa0\x80"]
    names += [bytes(chance.randrange(1, 256) for _ in range(15)) for _ in range(300)]
    for pid, name in enumerate(names, 1):
        recording.comm(pid, pid, name)
        recording.sample(event, pid, pid)
    wanted = [name.decode(errors="backslashreplace") for name in names]
    assert [line["comm"] for line in json_lines(recording)] == wanted
    assert [sample["comm"] for sample in document(recording)["samples"]] == wanted
    labels = [event for event in timeline(recording) if event["name"] == "thread_name"]
    assert [label["args"]["name"] for label in labels] == wanted


def test_a_line_has_the_sample_and_its_stack(tmp_path):
    recording = Stacks(tmp_path)
    recording.add("main work", period=3, cpu=2)
    recording.add("main")
    source = ["-i", recording.save(), "--symfs", tmp_path]
    frames = [
        {"ip": ip, "symbol": name, "offset": 8, "dso": "/tmp/perf-77.map"}
        for ip, name in [("0x100008", "work"), ("0x100108", "main")]
    ]
    context = {"time": 10**9, "cpu": 2, "pid": 77, "tid": 77, "comm": "app", "period": 3}
    bare = {"event": "cpu-clock", **context, **frames[0]}
    assert json_lines(source, "--ns")[0] == {**bare, "stack": frames}
    assert json_lines(source, "-G", "-S", "work") == json_lines(source, "-G", "-C", 2) == [bare]
    assert json_lines(source, "--max-stack", 1)[0] == {
        **bare,
        "stack": frames[:1],
        "stack_cut": True,
    }


def test_rare_fields_of_a_sample():
    address, registers, weight = 1 << 3, 1 << 12, 1 << 14
    recording = Recording()
    kind = USUAL | RAW | address | registers | weight
    event = recording.event(sample_type=kind, user_registers=0b11)
    recording.sample(event, 1, addr=0xF00, fields=b"\xab", tail=struct.pack("4Q", 2, 5, 6, 99))
    (line,) = json_lines(recording)
    assert (line["addr"], line["raw"], line["weight"]) == ("0xf00", "0000000001000000ab000000", 99)
    assert line["uregs"] == {"AX": "0x5", "BX": "0x6"}


def test_branches_are_those_of_script():
    data = public("perf_data_converter/perf.data.branch-4.14")
    text = dwell("script", "-i", data, "-F", "brstack").stdout
    ours = [(b["from"], b["to"]) for line in json_lines(data) for b in line["branches"]]
    assert ours and ours == re.findall(r"(0x\w+)/(0x\w+)/", text)


def test_other_records_come_on_request():
    recording = Recording()
    recording.event()
    recording.fork(1, 1, 2)
    recording.comm(2, 2, "new", is_exec=True)
    recording.mmap(3, 2, 0x1000, 4096, "/bin/new", build_id=b"\xab" * 20)
    recording.side(SWITCH, b"", 4, 2, misc=1 << 13)
    recording.lost(5, 9)
    recording.exit(6, 2)

    def shown(what):
        return {r["record"]: r["fields"] for r in json_lines(recording, f"--show-{what}-events")}

    task = {"pid": 2, "tid": 2, "ppid": 1, "ptid": 1}
    comm = {"pid": 2, "tid": 2, "comm": "new", "exec": True}
    assert not json_lines(recording)
    assert shown("task") == {"FORK": task, "COMM": comm, "EXIT": task}
    assert shown("mmap")["MMAP2"]["build_id"] == "ab" * 20
    assert shown("switch") == {"SWITCH": {"out": True, "preempted": False}}
    assert shown("lost") == {"LOST": {"lost": 9}}


def test_a_line_for_each_reading_of_a_counter():
    lines = json_lines(two_intervals(), "-C", 1)
    assert [(line["time"], line["count"], line["total"]) for line in lines] == [
        (100 * MS, 1, 1),
        (250 * MS, 10, 11),
    ]


@pytest.mark.parametrize(
    "words", ["-F comm", "--header", "--reltime", "--deltas", "--show-round-events", "-s x.py"]
)
def test_options_for_text_are_refused(words):
    done = dwell("script", "--json", *words.split(), status=1)
    assert "--json" in done.stderr and "not go with" in done.stderr


def test_calls_are_slices():
    recording = Calls(named=["enter_openat"])
    recording.comm(1, 1, "app")
    recording.open("/etc/gone", -2, takes=3)
    recording.enter("read", 0)
    recording.lost(recording.time() + MS, 4)
    events = timeline(recording)
    first, second = of_category(events, "syscall")
    assert first == {
        "ph": "X", "cat": "syscall", "pid": 1, "tid": 1, "ts": 1000 * MS, "dur": 3 * MS,
        "name": "openat", "args": {"cpu": 0, "result": -2, "errno": "ENOENT", "file": "/etc/gone"},
    }  # fmt: skip
    assert (second["name"], second["args"]["unobserved"]) == ("read", "end")
    assert [event["args"]["count"] for event in of_category(events, "lost")] == [4]
    assert {e["name"]: e["args"]["name"] for e in events if e["ph"] == "M"} == {
        "process_name": "app",
        "thread_name": "app",
    }
    assert len(of_category(timeline(recording, "--time", "1.001,1.002"), "syscall")) == 1


@pytest.mark.parametrize("name", ["amd64/sched-syscalls", "s390x/sched-syscalls"])
def test_slices_of_a_track_never_overlap_and_add_up_as_in_report(name):
    lab = Lab(name)
    events, tracks = timeline(lab.options), defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    for slices in tracks.values():
        assert all(a[1] <= b[0] for a, b in itertools.pairwise(sorted(slices)))
    named = {event["tid"] for event in events if event["name"] == "thread_name"}
    assert tracks.keys() <= named and max(named) > STATE_TRACK
    calls, states = of_category(events, "syscall"), of_category(events, "state")
    assert {"running", "asleep"} <= {state["name"] for state in states}
    assert sum(call["dur"] for call in calls) == reported(lab.options, "syscall-time").total()
    waits = sum(state["dur"] for state in states if state["name"] != "running")
    assert waits == reported(lab.options, "off-cpu").total()


def test_counters_are_tracks():
    tracks = defaultdict(list)
    for event in of_category(timeline(two_intervals()), "counter"):
        tracks[event["name"]].append((event["ts"], event["args"]["count"]))
    assert tracks == {
        "faults": [(0, 6), (100 * MS, 13)],
        "faults on CPU 0": [(0, 5), (100 * MS, 3)],
        "faults on CPU 1": [(0, 1), (100 * MS, 10)],
    }


def test_counters_that_samples_read_are_tracks():
    lab = Lab("amd64/group")
    values = of_category(timeline(lab.options), "sampled")
    assert (
        sum(value["args"]["count"] for value in values) == reported(lab.options, "period").total()
    )
    assert len({value["name"] for value in values}) > 1


def test_a_long_timeline_with_no_stacks_needs_no_temporary_file(tmp_path):
    calls = Calls()
    for _ in range(40_000):
        calls.call("read", 0)
    done = convert("trace-json", calls, env={"TMPDIR": str(tmp_path / "missing")})
    assert done.target.stat().st_size > 4 << 20
