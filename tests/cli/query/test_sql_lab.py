"""On the lab's recordings, totals in SQL are those of the other commands."""

import re
from collections import Counter

import pytest
from harness import Lab, dwell
from report_text import folded_weights
from sql_data import answers, ask
from syscall_data import summary_in, weights_in

WITH_CALLS = ["amd64/trace", "amd64/trace-family", "amd64/sched-syscalls", "amd64/trace-dwarf"]
WITH_CALLS += ["arm64/trace", "s390x/sched-syscalls"]
WITH_STACKS = ["amd64/fp", "amd64/family-fp", "amd64/dwarf", "arm64/cycles-fp", "s390x/fp"]
WITH_WAITS = ["amd64/sched-stat", "amd64/sched-syscalls", "amd64/switch-events"]


def folded(lab, *options):
    return folded_weights(lab.dwell("report", "--folded", *options))


def total(lab, weight):
    return sum(folded(lab, "--weight", weight).values())


@pytest.mark.parametrize(
    "name", [*WITH_STACKS, *WITH_WAITS, "amd64/group", "amd64/lost", "amd64/compressed"]
)
def test_samples_equal_report_s(name):
    lab = Lab(name)
    options = ["--stdio", "--no-children", "-g", "none", "--no-group", "--sort", "pid,dso"]
    text = lab.dwell("report", *options, "-n", "--show-total-period", "-t", "|").stdout
    theirs = []
    for event, table in re.findall(r"^# Samples: .* of event '(.*)'((?s:.*?))\n\n", text, re.M):
        for line in re.findall(r"^ *[\d.]+%.*", table, re.M):
            _, count, period, thread, module = (cell.strip() for cell in line.split("|"))
            theirs.append((event, int(thread.split(":")[0]), module, int(count), int(period)))
    ours = ask(
        "select event, ifnull(tid, -1), ifnull(module, '[unknown]'), count(*), sum(period)"
        " from samples group by 1, 2, 3",
        *lab.options,
    )
    assert ours and sorted(ours) == sorted(theirs)


@pytest.mark.parametrize("name", WITH_STACKS)
def test_stacks_equal_report_s(name):
    lab = Lab(name)
    theirs = folded(lab)
    paths, rebuilt = answers(
        "select comm || ';' || folded, sum(period) from samples join stacks using (stack)"
        " group by 1;"
        "select count(*), sum(frames = (select count(*) from frames f where f.stack = s.stack)"
        " and leaf is (select function from frames f where f.stack = s.stack and depth = 0))"
        " from stacks s",
        *lab.options,
    )
    assert dict(paths) == theirs
    assert rebuilt[0][0] == rebuilt[0][1]

    text = "\n".join(f"{stack} {weight}" for stack, weight in theirs.items())
    rows = ask(
        "select function,"
        " (select sum(period) from samples where stack_has(stack, f.function)),"
        " (select sum(period) from samples where stack_matches(stack, f.function || '*'))"
        " from (select distinct function from frames where function glob '[a-z]*_*') f",
        *lab.options,
    )
    assert rows
    for function, exact, loose in rows:
        assert exact == weights_in(text, function)
        assert loose == sum(weight for stack, weight in theirs.items() if f";{function}" in stack)


def test_no_inline_leaves_inlined_frames_out():
    lab, query = Lab("amd64/dwarf"), "select max(inlined) from frames"
    assert ask(query, *lab.options) + ask(query, *lab.options, "--no-inline") == [(1,), (0,)]


@pytest.mark.parametrize("name", WITH_CALLS)
def test_calls_equal_trace_s(name):
    lab = Lab(name)
    theirs = summary_in(lab.dwell("trace", "-s", "--summary-mode", "total", "-o", "-").stdout)
    rows, [(paired,)], [(still_open,)] = answers(
        "select name, count(*), count(errno), sum(duration), min(duration), max(duration)"
        " from syscalls group by 1;"
        "select sum(duration) from syscalls;"
        "select ifnull(sum(duration), 0) from unpaired_syscalls",
        *lab.options,
    )
    assert rows and {
        name: (calls, errors, *(float(f"{time / 1e6:.3f}") for time in times))
        for name, calls, errors, *times in rows
    } == {name: (r.calls, r.errors, r.total, r.min, r.max) for name, r in theirs.items()}
    assert paired + still_open == total(lab, "syscall-time")


@pytest.mark.parametrize("name", WITH_WAITS)
def test_waits_equal_report_s(name):
    lab = Lab(name)
    ours = ask(
        "select t.comm is not null, w.comm || ';' || folded, sum(duration)"
        " from waits w join stacks using (stack) left join threads t using (thread)"
        " group by 1, 2 having sum(duration)",
        *lab.options,
    )
    assert all(has_thread for has_thread, _, _ in ours)
    assert {path: time for _, path, time in ours} == folded(lab, "--weight", "off-cpu")


def test_slab_allocations_equal_kmem_s():
    lab = Lab("amd64/kmem-slab")
    text = lab.dwell("kmem", "--caller", "--raw-ip", "stat").stdout
    [totals], sites = answers(
        "select sum(requested), sum(bytes), sum(bytes * (fate = 'freed')),"
        " sum(bytes * (fate = 'live')), sum(free_cpu != cpu) from allocations;"
        "select call_site, sum(bytes), sum(requested), count(*) from allocations group by 1",
        *lab.options,
    )
    labels = ["bytes requested", "bytes allocated", "bytes freed", "Net total.*", "Cross CPU.*"]
    assert totals == tuple(int(re.search(rf"{label}: +(\d+)", text)[1]) for label in labels)
    rows = re.findall(r"^ (0x\w+) +\| +(\d+)/\d+ +\| +(\d+)/\d+ +\| +(\d+) \|", text, re.M)
    assert sorted(sites) == sorted((site, *map(int, figures)) for site, *figures in rows)
    assert (totals[1], totals[3]) == (total(lab, "alloc-bytes"), total(lab, "live-bytes"))


def test_page_allocations_equal_kmem_s():
    lab = Lab("amd64/kmem-page")
    text = lab.dwell("kmem", "--page", "stat").stdout
    theirs = re.search(r"allocation requests +: +(\d+) +\[ +(\d+) KB", text).groups()
    query = "select count(*), sum(bytes) / 1024 from allocations where allocator = 'page'"
    assert ask(query, *lab.options) == [tuple(map(int, theirs))]


@pytest.mark.parametrize("name", ["amd64/stat-interval", "s390x/stat-interval"])
def test_counters_equal_stat_s(name):
    lab = Lab(name)
    done = dwell("stat", "report", "-x,", "-i", lab.data)
    rows = (line.split(",") for line in (done.stdout + done.stderr).splitlines())
    theirs = {(row[0].strip(), row[3]): float(row[1]) for row in rows if row[1][0].isdigit()}
    query = "select printf('%.9f', time / 1e9), event, sum(value) from counters group by 1, 2"
    ours = {(time, event): value for time, event, value in ask(query, *lab.options)}
    assert ours and ours == pytest.approx(theirs, abs=0.0051)


def test_fields_equal_perf_script_s():
    lab = Lab("amd64/sched-syscalls")
    line = r"prev_pid=(\d+) prev_prio=(\d+) .* next_comm=(.*) next_pid=(\d+)"
    query = "select prev_pid || '', prev_prio || '', next_comm, next_pid || '' from sched_switch"
    ours = Counter(ask(query, *lab.options))
    assert ours and ours == Counter(re.findall(line, lab.expected("script.stdout")))


@pytest.mark.parametrize("name", ["amd64/sched-stat", "amd64/trace-dwarf", "amd64/kmem-slab"])
def test_a_table_is_the_same_alone_or_with_others_on_any_number_of_threads(name):
    lab = Lab(name)
    tables = ["samples", "syscalls", "waits", "allocations", "threads", "stacks", "frames"]
    queries = [f"select * from {table}" for table in tables]
    together = answers(";".join(queries), *lab.options, "--jobs", "4")
    assert together == [ask(query, *lab.options, "--jobs", "1") for query in queries]
