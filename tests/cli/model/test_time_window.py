"""--time means one thing: moments are selected, lengths clipped, and a state is as at the end."""

import random
from collections import Counter

import pytest
from conversions import of_category, reported, stored, timeline
from harness import Lab, dwell
from kmem_data import Allocations, summary
from page_data import data_in, weight_of, write_page
from perfdata import TIME, USUAL, Recording
from schedule_data import ASLEEP, Schedule
from syscall_data import MS, Calls

LIVE = "Live at the end"


def option(*ranges):
    return ["--time", " ".join(f"{a / 1e9:.9f},{b / 1e9:.9f}" for a, b in ranges)]


def inside(start, end, ranges):
    return sum(max(0, min(end, b) - max(start, a)) for a, b in ranges)


@pytest.mark.parametrize("seed", range(3))
def test_calls_weigh_their_part_in_every_view(seed, tmp_path):
    chance, calls, made = random.Random(seed), Calls(), []
    for _ in range(8):
        name, start, takes = chance.choice(["read", "poll"]), calls.now, chance.randrange(5, 50)
        calls.call(name, 0, takes=takes)
        made.append((name, start * MS, (start + takes) * MS))
    ends = sorted(chance.sample(range(1000 * MS, calls.now * MS), 4))
    ranges = [ends[:2], ends[2:]]
    truth = Counter()
    for name, start, end in made:
        truth[name] += inside(start, end, ranges)
    path, words = calls.file(tmp_path / "perf.data"), option(*ranges)
    assert reported(path, "syscall-time", *words).total() == truth.total()
    drawn = Counter()
    for event in of_category(timeline(path, *words), "syscall"):
        assert inside(event["ts"], event["ts"] + event["dur"], ranges) == event["dur"]
        drawn[event["name"]] += event["dur"]
    assert drawn == truth
    page = data_in(write_page(tmp_path, "report", "-i", path, *words))
    rows = page["syscalls"]["rows"]
    assert {row["name"]: sum(weight_of(cell[4]) for cell in row["cells"]) for row in rows} == +truth


def test_a_slice_says_where_it_was_clipped():
    calls = Calls()
    calls.call("read", 0, takes=100)
    words = option((1, 1010 * MS), (1020 * MS, 1030 * MS), (1090 * MS, 2000 * MS))
    slices = of_category(timeline(calls, *words), "syscall")
    assert [event["args"]["clipped"] for event in slices] == ["end", "start and end", "start"]


def test_states_on_the_timeline_add_up_to_the_reports_wall():
    lab, words = Lab("amd64/sched-syscalls").options, ["--time", "30%-40%"]
    states = of_category(timeline(lab, *words), "state")
    assert sum(event["dur"] for event in states) == reported(lab, "wall", *words).total() > 0


@pytest.mark.parametrize("weight", ["syscall-time", "off-cpu", "wall"])
def test_shares_add_up_to_the_whole(weight):
    lab = Lab("amd64/sched-syscalls").options
    parts = [reported(lab, weight, "--time", f"25%/{part}") for part in (1, 2, 3, 4)]
    assert sum(parts, Counter()) == reported(lab, weight)


def test_an_interval_of_counters_is_drawn_from_the_windows_start():
    lab = Lab("amd64/stat-interval").options
    second = of_category(timeline(lab), "interval")[1]
    middle, end = second["ts"] + second["dur"] // 2, second["ts"] + second["dur"]
    events = timeline(lab, *option((middle, end)))
    (drawn,) = of_category(events, "interval")
    assert (drawn["ts"], drawn["dur"]) == (middle, end - middle)
    assert {event["ts"] for event in of_category(events, "counter")} == {middle}


def test_totals_that_have_no_time_are_in_no_window():
    recording = Recording()
    event = recording.event()
    recording.sample(event, 2 * 10**9, period=1)
    recording.sample(event, 0xFFFFFFFF00000001, period=50)
    done = dwell("report", "--folded", "--time", "1,", *stored(recording))
    assert done.stdout.split()[-1] == "1" and "leaves out perf's off-CPU totals" in done.stderr


def test_script_shows_only_the_records_of_the_window():
    recording = Recording()
    event = recording.event()
    for second in (1, 2, 3):
        recording.comm(second * 10**9, 1, f"name{second}")
        recording.sample(event, second * 10**9 + 1)
    words = ["script", "--show-task-events", "--time", "1.5,2.5", *stored(recording)]
    records = [line for line in dwell(*words).stdout.splitlines() if "PERF_RECORD" in line]
    assert len(records) == 1 and "name2" in records[0]


def test_samples_with_no_times_have_no_window():
    recording = Recording()
    recording.sample(recording.event("cpu-clock", USUAL & ~TIME), 1)
    done = dwell("report", "--time", "5,6", *stored(recording), status=1)
    assert "have no times" in done.stderr


@pytest.mark.parametrize("seed", range(3))
def test_live_bytes_are_those_held_when_the_window_ends(seed, tmp_path):
    chance, made, held = random.Random(seed), Allocations(tmp_path), {}
    first, last = chance.randrange(5, 20), chance.randrange(30, 50)
    while made.seconds < 90:
        if held and chance.random() < (0.3 if made.seconds < last else 0.9):
            made.free(pointer := chance.choice(sorted(held)))
            del held[pointer]
        else:
            made.allocate(pointer := 0x1000 * (made.seconds + 1), size := chance.randrange(1, 999))
            held[pointer] = size * (made.seconds >= first)
        if made.seconds == last:
            truth = sum(held.values())
    words = ["--time", f"{first},{last}"]
    assert summary(made.stat(*words))[LIVE][1] == truth
    assert made.folded("live-bytes", *words) == {"app;small": truth}


def test_doubts_are_those_of_the_window(tmp_path):
    made = Allocations(tmp_path)
    for pointer in (0x1000, 0x1000, 0x2000):
        made.allocate(pointer)
    done = made.dwell("report", "--weight", "live-bytes", "--time", "2.5,")
    assert "not counted as live" not in done.stderr


def test_a_thread_has_as_much_wall_as_the_window_is_long():
    recording = Schedule()
    clock = recording.event()
    for tick in range(10):
        recording.sample(clock, (1000 + 10 * tick) * MS, period=10 * MS)
        recording.switch((1007 + 10 * tick) * MS, 1, ASLEEP, 0)
        recording.switch((1009 + 10 * tick) * MS, 0, 0, 1)
    for start in range(1011 * MS, 1060 * MS, 7 * MS):
        for length in (MS, 10 * MS, 25 * MS):
            words = ["--tid", 1, *option((start, start + length))]
            assert reported(recording, "wall", *words).total() == length
