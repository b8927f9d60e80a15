"""The pairing of timed calls, `--weight call-time` and the table `calls`, on made-up recordings."""

import json
import random
import re

from harness import dwell
from perfdata import CALLCHAIN, CONTEXT_USER, RAW, USER, USUAL, Recording
from sql_data import ask

ROLES = dict(entry=0, ret=1, jump=2, begin=3, end=4)
FIELDS = [("unsigned long sp", 8, 0), ("unsigned long ret", 8, 0)]
REGS_USER, STACK_USER, UNWOUND = 1 << 12, 1 << 13, 1 << 12
TOP = 0x7000
CALLS = "select outcome, time, at_least from calls order by time, outcome"


class TimedCalls(Recording):
    """Of one function, f."""

    def __init__(self):
        super().__init__()
        self.clock = self.event(sample_type=USUAL | CALLCHAIN | REGS_USER | STACK_USER)
        self.roles = {
            role: self.tracepoint(f"{role}:f", FIELDS, '""', USUAL | RAW | CALLCHAIN)
            for role in ROLES
        }
        self.comm(0, 1, "app")

    def attr(self, event):
        data, role = super().attr(event), ROLES.get(event.name.split(":")[0])
        if role is None:
            return data
        return data[:64] + self.pack("Q", 0xD3E13 << 40 | 1 << 32 | role << 24) + data[72:]

    def step(self, role, time, sp=TOP, ret=0x500, **more):
        self.sample(self.roles[role], time, fields=self.pack("QQ", sp, ret), **more)

    def call(self, start, end, **more):
        self.step("entry", start, **more)
        self.step("ret", end, **more)

    def seen_in(self, time, *callers):
        chain = [CONTEXT_USER, 0x100, *(address - 1 for address in callers)]
        self.sample(self.clock, time, chain=chain, tail=bytes(16), misc=USER | UNWOUND)

    def ask(self, folder, query=CALLS):
        return ask(query, "-i", self.file(folder / "calls.data"))

    def report(self, folder, *options):
        data = self.file(folder / "calls.data")
        return dwell("report", "--weight", "call-time", "-i", data, *options).stdout


def test_the_report_has_exact_percentiles_and_a_histogram(tmp_path):
    calls, lengths = TimedCalls(), list(range(1, 201))
    random.Random(1).shuffle(lengths)
    for number, length in enumerate(lengths, 1):
        calls.call(number * 10**6, number * 10**6 + length * 1000)
    calls.step("entry", 300 * 10**6)
    text = calls.report(tmp_path, "--stdio")
    assert "# f: 200 calls, p50 100.000 us, p99 198.000 us, max 200.000 us\n" in text
    bars = [int(count) for count in re.findall(r"^#   from +\S+ \w+ +(\d+)", text, re.M)]
    assert bars == [1, 1, 2, 4, 8, 16, 33, 66, 69]
    assert "and 1 unfinished (still-open)" in text
    assert "# f: 10 calls" in calls.report(tmp_path, "--stdio", "--time", "0.001,0.0109")
    quick = calls.report(tmp_path, "--stdio", "--during", "f", "--faster-than", "p50")
    assert re.search(r"# f: (99|100) calls, .* max \1.000 us", quick)


def test_recursion_is_weighed_once_at_the_stacks_of_its_entries(tmp_path):
    calls = TimedCalls()
    calls.step("entry", 100, chain=[CONTEXT_USER, 0x10, 0x500])
    # Frame pointers skip the caller here, and the return address supplies it.
    calls.call(110, 140, sp=TOP - 32, ret=0x18, chain=[CONTEXT_USER, 0x10, 0x500])
    calls.step("ret", 200)
    lines = calls.report(tmp_path, "--folded").splitlines()
    assert {line.count(";"): int(line.split()[-1]) for line in lines} == {2: 70, 3: 30}
    query = "select function, depth, duration from calls order by time"
    assert calls.ask(tmp_path, query) == [("f", 0, 100), ("f", 1, 30)]


def test_a_call_under_way_at_either_end_counts_as_far_as_it_is_known(tmp_path):
    calls = TimedCalls()
    calls.seen_in(100, 0x500)
    calls.step("ret", 150)
    calls.step("entry", 200)
    calls.seen_in(270, 0x500)
    assert calls.ask(tmp_path) == [("no-entry", 100, 50), ("still-open", 200, 70)]
    assert calls.ask(tmp_path, "select count(duration) from calls") == [(0,)]


def test_a_child_returns_from_its_parents_call_and_an_exec_ends_one(tmp_path):
    calls = TimedCalls()
    calls.step("entry", 100)
    calls.fork(110, 1, 2)
    calls.step("ret", 125, pid=2)
    calls.step("ret", 150)
    calls.step("entry", 200)
    calls.comm(230, 1, "next", is_exec=True)
    calls.step("entry", 300, pid=2)
    calls.exit(305, 2)
    calls.seen_in(900)
    assert calls.ask(tmp_path) == [
        ("returned", 100, 50),
        ("no-entry", 110, 15),
        ("still-open", 200, 30),
        ("still-open", 300, 5),
    ]


def test_stacks_show_how_long_an_abandoned_call_lasted_at_least(tmp_path):
    calls = TimedCalls()
    calls.step("entry", 100)
    calls.seen_in(130, 0x300, 0x500, 0x700)
    calls.seen_in(160, 0x700)
    calls.seen_in(900, 0x700)
    assert calls.ask(tmp_path) == [("unwound", 100, 30)]


def test_a_jump_is_an_exit_only_if_the_call_is_not_seen_again(tmp_path):
    calls = TimedCalls()
    for start in (100, 200):
        calls.step("entry", start)
        calls.step("jump", start + 10)
    calls.step("ret", 250)
    assert calls.ask(tmp_path) == [("tail-called", 100, 10), ("returned", 200, 50)]


def test_nothing_is_paired_across_a_loss_even_if_it_is_told_late(tmp_path):
    calls, late = TimedCalls(), TimedCalls()
    calls.call(50, 60)
    calls.step("entry", 100)
    calls.lost(200, 2)
    calls.step("ret", 200)
    calls.call(300, 310)
    assert calls.ask(tmp_path) == [("returned", 50, 10), ("lost", 100, 0), ("returned", 300, 10)]
    late.step("entry", 100)
    late.step("ret", 200, cpu=1)
    late.lost(900, 2, cpu=0)
    assert late.ask(tmp_path) == [("lost", 100, 0)]


def test_coroutines_that_take_turns_on_one_stack_give_no_wrong_duration(tmp_path):
    calls = TimedCalls()
    calls.call(10, 20)
    for role, time in (("entry", 100), ("entry", 200), ("ret", 210), ("ret", 300)):
        calls.step(role, time)
    assert calls.ask(tmp_path, "select duration from calls where duration") == [(10,)]


def test_a_marker_that_never_ends_does_not_lengthen_the_next(tmp_path):
    calls = TimedCalls()
    for role, time in (("begin", 100), ("begin", 200), ("end", 220)):
        calls.step(role, time)
    assert calls.ask(tmp_path) == [("unwound", 100, 0), ("returned", 200, 20)]


def test_a_probe_pairs_with_its_return_probe(tmp_path):
    recording = Recording()
    for time, name in ((100, "probe_x:f"), (170, "probe_x:f__return")):
        recording.sample(recording.tracepoint(name, FIELDS, '""'), time, fields=bytes(16))
    data = recording.file(tmp_path / "probes.data")
    assert ask("select function, duration from calls", "-i", data) == [("f", 70)]


def test_the_timeline_has_a_slice_for_each_call(tmp_path):
    calls = TimedCalls()
    calls.call(1000, 4000)
    data, out = calls.file(tmp_path / "calls.data"), tmp_path / "timeline.json"
    dwell("data", "convert", "-i", data, "--to-trace-json", out)
    events = [event for event in json.loads(out.read_text())["traceEvents"] if event["ph"] != "M"]
    assert [(event["name"], event["dur"]) for event in events] == [("f", 3)]


def test_a_recording_with_no_calls_says_what_to_record(tmp_path):
    recording = Recording()
    recording.sample(recording.event(), 100)
    data = recording.file(tmp_path / "plain.data")
    assert "record --calls" in dwell("report", "--weight", "call-time", "-i", data, status=1).stderr
