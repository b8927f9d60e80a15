"""report's columns, hierarchy, parents, latency and counts by thread, on known recordings."""

import random
import re
from collections import Counter

import pytest
from harness import dwell, need_recording
from perfdata import CONTEXT_USER, KERNEL, USUAL, Recording, padded
from report_data import CODE, SECOND, Stacks

READ_RECORD, SWITCH, CGROUP_RECORD = 8, 14, 19
SWITCH_OUT, CONTEXT_SWITCH, SAMPLE_CGROUP, FORMAT_ID = 1 << 13, 26, 1 << 21, 4
FLAT = ("--no-children", "-g", "none")


def cells(done):
    lines = (x for x in done.stdout.splitlines() if x.strip() and not x.startswith("#"))
    return [re.split(r" {2,}", line.strip()) for line in lines]


def headings(done):
    lines = done.stdout.splitlines()
    line = next(lines[i - 1] for i, text in enumerate(lines) if text.startswith("# ..."))
    return re.split(r" {2,}", line[1:].strip())


@pytest.fixture
def app(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main parse walk walk alloc", 50)
    stacks.add("main print write", 10)
    stacks.add("main print write", 10)
    stacks.add("main parse", 30)
    return stacks


def test_fields_choose_the_columns_and_the_order(app):
    done = app.report("-g", "none", "-F", "sample,overhead,sym")
    assert headings(done) == ["Samples", "Overhead", "Symbol"]
    assert cells(done) == [
        ["2", "20.00%", "[.] write"],
        ["1", "50.00%", "[.] alloc"],
        ["1", "30.00%", "[.] parse"],
    ]
    done = app.report("-g", "none", "--fields", "period", "-s", "sym", "--percent-limit", "25")
    assert cells(done) == [["50", "[.] alloc"], ["30", "[.] parse"]]
    done = app.report("-g", "none", "-F", "overhead_children,overhead,sym")
    assert cells(done)[:2] == [["100.00%", "0.00%", "[.] main"], ["80.00%", "30.00%", "[.] parse"]]
    assert headings(app.report(*FLAT, "-F", "+period", "-s", "sym"))[:2] == ["Overhead", "Period"]
    assert cells(app.report("-g", "none", "-F", "period")) == [["100"]]


def test_a_light_row_takes_no_call_graph_from_those_after_it(app):
    done = app.report("-F", "sample,sym", "-g", "folded,25,callee")
    assert "50.00% alloc;walk;walk;parse;main" in done.stdout


def test_each_level_of_a_hierarchy_is_the_sum_of_the_next(tmp_path):
    stacks, chance, expected = Stacks(tmp_path), random.Random(1), Counter()
    for _ in range(200):
        cpu, name, period = chance.randrange(3), chance.choice("abcde"), chance.randrange(1, 99)
        stacks.add(name, period, cpu=cpu)
        for depth in (1, 2, 3):
            expected[("app", f"{cpu:03}", f"[.] {name}")[:depth]] += period
    done = stacks.report("-H", "-g", "none", "-F", "period,comm,cpu,sym")
    assert headings(done) == ["Period", "Command / CPU / Symbol"]
    path, found = (), {}
    for period, key in cells(done):
        path = (*path[: 0 if key == "app" else 1 if key.isdigit() else 2], key)
        found[path] = int(period)
    assert found == expected
    by_cpu = [period for path, period in found.items() if len(path) == 2]
    assert by_cpu == sorted(by_cpu, reverse=True)


def test_parents(app):
    done = app.report(*FLAT, "-s", "comm", "--parent", "^(parse|walk)$")
    assert [(x[0], x[2]) for x in cells(done)] == [
        ("50.00%", "walk"),
        ("30.00%", "parse"),
        ("20.00%", "[other]"),
    ]
    done = app.report("--folded", "-p", "print", "--exclude-other")
    assert done.stdout == "app;print;main;print;write 20\n"


def test_ignored_callees_are_charged_to_the_outermost_match(app):
    done = app.report("--folded", "--ignore-callees", "walk|print")
    assert done.stdout.splitlines() == [
        "app;main;parse 30",
        "app;main;parse;walk 50",
        "app;main;print 20",
    ]


def test_hidden_rows_still_count_for_their_callers(app):
    nameless = CODE + 0xF0000
    app.add("main", 100, ip=nameless, chain=[CONTEXT_USER, nameless, app.address("main") + 8])
    done = app.report("--hide-unresolved", "-s", "sym")
    assert "0x" not in done.stdout
    assert cells(done)[0] == ["100.00%", "0.00%", "[.] main"]
    assert cells(app.report(*FLAT, "-U", "-s", "comm")) == [["50.00%", "app"]]
    done = app.report("-g", "none", "--symbol-filter", "ars", "-s", "sym")
    assert cells(done) == [["40.00%", "15.00%", "[.] parse"]]


def test_widths_cut_between_characters(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add(["größe"])
    assert cells(stacks.report(*FLAT, "-s", "sym", "--column-widths", "0,7")) == [
        ["100.00%", "[.] gr"]
    ]


def test_shares_by_cpu_mode(app):
    app.add("main", 100, misc=KERNEL)
    for flag in ("--show-cpu-utilization", "--showcpuutilization"):
        done = app.report(*FLAT, "-s", "comm", flag)
        assert headings(done) == ["Overhead", "sys", "usr", "Command"]
        assert cells(done) == [["100.00%", "50.00%", "50.00%", "app"]]


def test_slices_of_time(app):
    done = app.report("-g", "none", "-F", "time,period", "--time-quantum", "2s", "--ns")
    assert cells(done) == [["0.000000000", "50"], ["2.000000000", "20"], ["4.000000000", "30"]]


def test_small_keys(app):
    app.comm(2, app.pid, "pool-12-3")
    done = app.report(*FLAT, "-s", "comm_nodigit,symbol_size,addr")
    assert cells(done)[0] == ["50.00%", "pool-<N>-<N>", "256", hex(app.address("alloc") + 8)]


def test_a_group_is_ordered_by_the_chosen_event(tmp_path):
    stacks = Stacks(tmp_path, ("cpu-clock", "faults"))
    for name, period, event in ("a", 9, 0), ("b", 1, 0), ("a", 1, 1), ("b", 3, 1):
        stacks.add(name, period, event)
    done = stacks.report(*FLAT, "-s", "sym", "--group", "--group-sort-idx", "1")
    assert [row[-1] for row in cells(done)] == ["[.] b", "[.] a"]


@pytest.fixture
def team(tmp_path):
    """`serial` runs alone for 4 samples, and then `shared` on two threads for 6."""
    stacks = Stacks(tmp_path)
    stacks.events[0].flags.append(CONTEXT_SWITCH)
    for _ in range(2):
        stacks.add("main serial")
    stacks.fork(stacks.now + 1, stacks.pid, stacks.pid, 78)
    stacks.side(SWITCH, b"", stacks.now + 2, stacks.pid, 78, misc=0)
    for tid in (77, 78) * 3:
        stacks.add("main shared", tid=tid)
    stacks.side(SWITCH, b"", stacks.now + 1, stacks.pid, 78, misc=SWITCH_OUT)
    stacks.add("main serial")
    stacks.side(SWITCH, b"", stacks.now + 1, stacks.pid, 78, misc=0)
    stacks.exit(stacks.now + 2, stacks.pid, 78)
    stacks.add("main serial")
    return stacks


def test_latency_divides_by_the_threads_that_ran(team):
    done = team.report(*FLAT, "--latency", "-s", "sym")
    assert headings(done) == ["Latency", "Overhead", "Symbol"]
    assert cells(done) == [["57.14%", "40.00%", "[.] serial"], ["42.86%", "60.00%", "[.] shared"]]
    done = team.report("-g", "none", "-F", "latency_children,sym", "--jobs", "2")
    assert cells(done)[0] == ["100.00%", "[.] main"]
    assert cells(team.report(*FLAT, "-s", "parallelism")) == [["60.00%", "2"], ["40.00%", "1"]]


def test_a_filter_leaves_latency_its_total(team):
    words = (*FLAT, "-F", "latency,sym")
    assert cells(team.report(*words, "--parallelism", "2-8")) == [["42.86%", "[.] shared"]]
    assert cells(team.report(*words, "--tid", "78")) == [["21.43%", "[.] shared"]]
    done = team.report(*words, "--parallelism", "1", "--percentage", "relative")
    assert cells(done) == [["100.00%", "[.] serial"]]


def test_cgroups_and_sockets(tmp_path):
    made = Recording()
    event = made.event("cpu-clock", USUAL | SAMPLE_CGROUP)
    made.features[7] = made.pack("II", 2, 2)
    made.features[13] = made.pack("6I", 0, 0, 0, 0, 0, 1)
    made.side(CGROUP_RECORD, made.pack("Q", 5) + padded("/web"), 1, 1)
    made.sample(event, SECOND, cpu=0, period=3, tail=made.pack("Q", 5))
    made.sample(event, SECOND, cpu=1, period=1, tail=made.pack("Q", 6))
    words = ("report", "-i", made.file(tmp_path / "perf.data"), "-s", "cgroup,socket")
    assert cells(dwell(*words)) == [["75.00%", "/web", "0"], ["25.00%", "-", "1"]]
    assert cells(dwell(*words, "--socket-filter", "1")) == [["25.00%", "-", "1"]]


def test_raw_trace(tmp_path):
    made = Recording()
    event = made.tracepoint(
        "demo:step",
        [("int mode", 4, 1), ("int time", 4, 1)],
        '"mode=%s at %d", __print_symbolic(REC->mode, { 1, "fast" }), REC->time',
    )
    made.sample(event, SECOND, fields=made.pack("ii", 1, 7))
    words = ("report", "-i", made.file(tmp_path / "perf.data"))
    assert cells(dwell(*words, "-s", "mode,time")) == [["100.00%", "fast", "7"]]
    assert cells(dwell(*words, "-s", "step.*")) == [["100.00%", "fast", "7"]]
    assert cells(dwell(*words, "-s", "mode/raw")) == [["100.00%", "1"]]
    assert cells(dwell(*words, "--raw-trace")) == [["100.00%", "1", "7"]]
    assert cells(dwell(*words, "--raw-trace", "-s", "trace")) == [["100.00%", "mode=1 time=7"]]


def test_counts_by_thread_add_up_over_cpus(app):
    event = app.events[0]
    event.read_format = FORMAT_ID
    for tid, value in (78, 5), (79, 1000), (78, 6):
        app.side(READ_RECORD, app.pack("iiQQ", 77, tid, value, event.id), 9, 77, tid, misc=0)
    assert app.report("--threads").stdout.endswith(
        "# PID  TID  cpu-clock\n   77   78         11\n   77   79       1000\n"
    )
    assert cells(app.report("-T", "--pretty", "raw"))[-1] == ["77", "79", "cpu-clock", "0", "1000"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--latency", "record with --latency"),
        ("-s cgroup", "record with --all-cgroups"),
        ("-F nonsense", "no sort key 'nonsense'"),
        ("-F ,", "--fields needs at least one key"),
        ("-p (", "not a regular expression"),
        ("-w 3,x", "not a list of widths"),
        ("--time-quantum 0", "not a length of time"),
        ("--hierarchy --children", "does not go with --children"),
        ("--folded -F sym", "does not go with --fields"),
    ],
)
def test_refusals(app, words, message):
    assert message in app.report(*words.split(), status=1).stderr


def test_top_shapes_its_table_likewise(tmp_path):
    need_recording()
    words = "--count-filter 2 --hierarchy --fields sample,comm --call-graph fp,none -N -d 0.1"
    spin = ("sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done")
    done = dwell("top", "-e", "cpu-clock:u", *words.split(), "--", *spin, cwd=tmp_path)
    assert headings(done) == ["Samples", "Command"]
    assert all(int(count) >= 2 for count, _ in cells(done))
