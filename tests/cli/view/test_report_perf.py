"""`report` beside perf: the lab's expected files, and the installed perf under many options."""

import re
import shlex

import pytest
from harness import Lab, need, run
from report_text import comparable

PERIODS = ("report-show-total-period-g-period", "--show-total-period -g period")
EXPECTED = [
    ("amd64/compressed", "report", ""),
    ("amd64/cpu-clock", "report", ""),
    ("amd64/cpu-clock", "report-n-sort-sym", "-n --sort sym"),
    ("amd64/family-fp", "report", ""),
    ("amd64/family-fp", "report-no-children-g-none-sort-comm-dso-sym",
     "--no-children -g none --sort comm,dso,sym"),
    ("amd64/fp", "report", ""),
    ("amd64/fp", "report-no-children", "--no-children"),
    ("amd64/fp", "report-no-children-g-folded", "--no-children -g folded"),
    ("amd64/fp", *PERIODS),
    ("amd64/group", "report", ""),
    ("amd64/group", "report-group", "--group"),
    ("amd64/kmem-slab", "report", ""),
    ("amd64/kmem-slab", "report-sort-trace", "--sort trace"),
    ("amd64/lost", "report", ""),
    ("amd64/page-faults", "report", ""),
    ("amd64/pipe", "report-stdin", ""),
    ("amd64/sched-stat", "report", ""),
    ("amd64/sched-stat", *PERIODS),
    ("amd64/sched-stat-injected", *PERIODS),
    ("amd64/sched-syscalls", "report", ""),
    ("amd64/templates", "report", ""),
    ("amd64/threads", "report", ""),
    ("amd64/trace", "report", ""),
    ("arm64/cycles-fp", "report", ""),
    ("s390x/fp", "report", ""),
    ("s390x/sched-syscalls", "report", ""),
]  # fmt: skip

# In these no two rows or branches tie, but for those that perf too puts in order of name.
IDENTICAL = [
    "fp --no-children",
    "fp --no-children -G --percent-limit 10",
    "fp --percent-limit 1",
    "fp --percent-limit 1 --stdio-color always",
    "fp --percent-limit 5 -g fractal,callee --no-children",
    "fp --sort sym --no-children",
    "fp --no-children -g folded,period -n",
    "fp --no-children -d burn",
    "fp --no-children -S own_work,recurse --percentage relative",
    "fp --no-children -d burn -c burn -S own_work",
    "fp --no-children --max-stack 3",
    "fp --no-children -q",
    "cpu-clock -n --show-total-period --sort pid,cpu",
    "cpu-clock --sort sym,comm",
    "cpu-clock --sort dso -d burn",
    "cpu-clock --sort trace",
    "cpu-clock -t , -n --show-total-period",
    "cpu-clock --time 0%-50%",
    "cpu-clock -c nothing",
    "group -t ';' -n",
    "group --sort dso --show-total-period --percent-limit 5",
    "sched-stat --no-skip-empty --sort comm -g none",
    "sched-stat --no-children --sort pid --pid 0,1",
    "trace --sort comm,dso,sym",
    "cpu-clock -F sample,overhead,sym",
    "cpu-clock -F sym,period -s dso",
    "cpu-clock --hierarchy -n",
    "cpu-clock -w 10,3,5",
    "cpu-clock --show-cpu-utilization",
    "fp --no-children -g none --sort sym -p ^main -x",
    "fp --no-children --ignore-callees recurse",
]

ALIKE = [
    "fp -g callee",
    "fp -g fractal",
    "fp -g fractal,20,count",
    "fp -g fractal,10,period,callee --no-children",
    "fp -g graph,5,2",
    "fp -g graph,0,count",
    "fp -g flat",
    "fp -g flat,5,2,callee,period",
    "fp -g folded,0,callee,count",
    "fp -g address",
    "fp -t , -g none -n",
    "fp --sort dso",
    "fp --sort comm,dso -g callee",
    "fp --sort pid,sym -n --show-total-period",
    "fp --time 10%/2,10%/5",
    "family-fp -c exe,family",
    "sched-stat --group -g none",
    "sched-stat -C 0 --sort cpu,comm",
    "sched-stat --sort prev_comm,next_pid -g none",
    "sched-stat --sort sched:sched_switch.prev_state -g none",
    "kmem-slab --sort bytes_req,gfp_flags",
    "kmem-page --sort order,migratetype -g none",
]


@pytest.mark.parametrize(("name", "file", "words"), EXPECTED)
def test_tables_and_trees_are_the_guests(name, file, words):
    lab = Lab(name)
    ours = lab.dwell("report", "--stdio", *words.split()).stdout
    assert comparable(ours) == comparable(lab.expected(f"{file}.stdout"))


def without_addresses(text):
    """The rows with names and their trees, as dwell has no run-time addresses in unwound stacks."""
    text = re.sub(r"\] \[cut stack\]$", "] 0x0", text, flags=re.M)
    text = re.sub(r"(?<!\] )0xffffffffffffffff$", "[cut stack]", text, flags=re.M)
    text = re.sub(r"([a-z][\w.-]*\+)?0x[0-9a-f]+$", "0x0", text, flags=re.M)
    # perf takes a function that has two names for one that was inlined.
    text = re.sub(r"\b_*(nanosleep|poll)( \(inlined\))?$", r"\1", text, flags=re.M)
    rows = (row for _, rows in comparable(text) for row in rows)
    return sorted((row.split(), graph) for row, graph in rows if not row.endswith("] 0x0"))


@pytest.mark.parametrize(
    ("name", "file", "words"),
    [
        ("amd64/dwarf", "report", ""),
        ("amd64/dwarf", "report-no-children", "--no-children"),
        ("amd64/sched-stat-dwarf-injected", *PERIODS),
        ("arm64/cycles-dwarf", "report", ""),
    ],
)
def test_unwound_trees_are_the_guests(name, file, words):
    lab = Lab(name)
    done = lab.dwell("report", "--stdio", "--perf-symbols", *words.split())
    ours = without_addresses(done.stdout)
    assert ours and ours == without_addresses(lab.expected(f"{file}.stdout"))


def test_stats_are_the_guests():
    lab = Lab("amd64/lost")
    assert lab.dwell("report", "--stats").stdout == lab.expected("report-stats.stdout")


def both(case):
    """perf's report and dwell's, without what perf adds, and leaves out, by mistake."""
    name, *words = shlex.split(case)
    lab = Lab(f"amd64/{name}")
    theirs = run(need("perf"), "report", "--stdio", "-f", *lab.options, *words).stdout
    theirs = re.sub(r"#\n# \(.*\)\n#\n$", "", theirs).replace("[...] (inlined)", "[...]")
    ours = lab.dwell("report", "--stdio", "--perf-symbols", *words).stdout
    return theirs, re.sub(r"\w+@plt", "@plt", ours)


@pytest.mark.parametrize("case", [*IDENTICAL, "sched-syscalls --stats", "cpu-clock --stats"])
def test_output_is_perfs(case):
    theirs, ours = both(case)
    assert ours == theirs


@pytest.mark.parametrize("case", ALIKE)
def test_output_is_perfs_but_for_ties(case):
    theirs, ours = both(case)
    assert comparable(ours) == comparable(theirs)
    assert comparable(ours)[1][1]


@pytest.mark.parametrize("style", ["graph", "fractal", "flat", "folded"])
@pytest.mark.parametrize("order", ["caller", "callee"])
@pytest.mark.parametrize("value", ["percent", "period", "count"])
def test_every_kind_of_graph_is_perfs(style, order, value):
    theirs, ours = both(f"fp -g {style},0.5,{order},{value}")
    assert comparable(ours) == comparable(theirs)
    assert any(graph for _, graph in comparable(ours)[1][1])


def test_the_header_is_the_guests_but_for_the_files_date():
    lab = Lab("amd64/cpu-clock")
    texts = lab.dwell("report", "--header-only").stdout, lab.expected("report-header-only.stdout")
    ours, theirs = (re.sub("# captured on.*", "", text) for text in texts)
    assert ours == theirs


def test_a_tracepoints_text_is_whole():
    text = (
        Lab("amd64/sched-stat")
        .dwell("report", "--event", "sched_process_exit", "-s", "trace")
        .stdout
    )
    assert re.search(r"comm=sleeper pid=\d+ prio=120\n", text)


def test_header_goes_before_the_tables_and_the_stats():
    lab = Lab("amd64/cpu-clock")
    header = lab.dwell("report", "--header-only").stdout
    assert "# hostname" in header and "Overhead" not in header
    assert lab.dwell("report", "--header").stdout.startswith(f"{header}#\n# Total Lost")
    assert lab.dwell("report", "--header", "--stats").stdout.startswith(f"{header}\nAggregated")
    assert "# sibling" in lab.dwell("report", "-I").stdout
