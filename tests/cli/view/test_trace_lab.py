"""`trace` against what perf printed in the lab, and the workloads' known answers."""

import functools
import re
from collections import namedtuple

import pytest
from harness import Lab, need, run
from syscall_data import calls_in, summary_in

# perf leaves these out, or never completes them.
UNFINISHED = {"syscall_999", "rt_sigreturn", "sigreturn"}
NAMELESS_ON_ARM64 = {"mmap", "newfstatat"}


def perfs_calls(text):
    """perf splits a call that another thread's interrupts; this joins the halves."""
    entries, calls = {}, []
    for call in calls_in(text):
        if call.ending == "...":
            entries[call.time, call.tid] = call
        elif call.time != "?" or not call.name.startswith(("clone", "vfork")):
            entry = entries.pop((call.time, call.tid), call)
            calls.append(call._replace(arguments=entry.arguments or call.arguments))
    return calls


def values(arguments):
    pairs = re.findall(r"(\w+): ([^,]*)", arguments)
    return {name: re.sub(r" \(.*\)$", "", value) for name, value in pairs}


def same_value(name, ours, theirs):
    if re.fullmatch(r"0x[0-9a-f]+|-?\d+", theirs):
        if not re.fullmatch(r"0x[0-9a-f]+|-?\d+", ours):
            return True  # A name where perf has none.
        return int(ours, 8 if name == "mode" else 0) % 2**32 == int(theirs, 0) % 2**32
    if name == "mode" and ours.startswith("0"):
        return True  # Octal, where perf spells out each bit.
    return set(ours.replace("SIGCHLD", "0x11").split("|")) == set(theirs.split("|"))


def outcome(call):
    return "interrupted" if re.search("ERESTART|INTERNAL", call.ending) else call.ending.split()[1]


@pytest.mark.parametrize(
    "recording, options, expected",
    [
        ("amd64/trace", [], "trace.stderr"),
        ("amd64/trace", ["-T"], "trace-T.stderr"),
        ("amd64/trace", ["--failure"], "trace-failure.stderr"),
        ("amd64/trace", ["--duration", "20"], "trace-duration-20.stderr"),
        ("amd64/trace-family", [], "trace.stderr"),
        ("amd64/trace-dwarf", [], "trace.stderr"),
        ("arm64/trace", [], "trace.stderr"),
        ("s390x/sched-syscalls", [], "trace.stderr"),
    ],
)
def test_lines_agree_with_perfs(recording, options, expected):
    lab = Lab(recording)

    def of_workload(calls):
        left_out = UNFINISHED | (NAMELESS_ON_ARM64 if "arm64" in recording else set())
        kept = (c for c in calls if c.name not in left_out and c.comm[:4] != "perf")
        return sorted(kept, key=lambda call: (call.tid, call.time, call.name))

    ours = of_workload(calls_in(lab.dwell("trace", *options).stderr))
    theirs = of_workload(perfs_calls(lab.expected(expected)))
    assert ours and [c[:5] + (outcome(c),) for c in ours] == [c[:5] + (outcome(c),) for c in theirs]
    for mine, other in zip(ours, theirs, strict=True):
        known = values(mine.arguments)
        for name, value in values(other.arguments).items():
            # perf also shows registers that the call does not read.
            if name in known or mine.name not in ("prctl", "futex", "fcntl", "mmap"):
                assert same_value(name, known[name], value), (mine, other)


@pytest.mark.parametrize("recording", ["amd64/trace", "arm64/trace"])
def test_the_workloads_known_calls(recording):
    text = Lab(recording).dwell("trace", "-S", "--errno-summary").stderr
    rows = summary_in(text)
    assert rows["clock_nanosleep"][:2] == (13, 1) and rows["write"][:2] == (5, 0)
    assert rows["close"].errors == 2 and rows["mkdirat"][:2] == rows["syscall_999"][:2] == (1, 1)
    assert rows["rt_sigreturn"][:2] == (1, 0) and "ERESTART_RESTARTBLOCK: 1" in text
    assert "execve" not in rows and "execve: 1 with no entry" in text


def test_stacks_are_shown_unasked_and_hold_only_the_users_frames():
    lab = Lab("amd64/trace-dwarf")

    def frames(*options):
        text = lab.dwell("trace", "--duration", "90", *options).stderr
        return re.findall(r"^ {39}(\S+) \(", text, re.M)

    assert frames()[0] == "clock_nanosleep" and frames()[2:5] == ["sleep_ms", "slow_path", "main"]
    assert frames("--call-graph", "dwarf") == frames()
    assert frames("--max-stack", "2") == frames()[:2]
    assert "sleep_ms" not in frames("--no-inline") and frames("--call-graph", "no") == []


Figures = namedtuple("Figures", "calls total longest")  # times in ms


def rows_of(summary):
    """The rows of dwell's summary or perf's, by thread and name."""
    rows = {}
    for line in summary.splitlines():
        if heading := re.search(r"\((\d+)\), \d+ events", line):
            tid = int(heading[1])
        elif row := re.match(r" +(\w+) +(\d+) +\d+ +([\d.]+) +[\d.]+ +[\d.]+ +([\d.]+)", line):
            rows[tid, row[1]] = Figures(int(row[2]), float(row[3]), float(row[4]))
    return rows


def ends_of_calls(lab):
    """Each entry and exit as `perf script` decodes it, and None where events were lost."""
    fields = ["-G", "--ns", "--show-lost-events", "-F", "tid,time,event,trace"]
    for line in run(need("perf"), "script", "-f", "-i", lab.data, *fields).stdout.splitlines():
        if end := re.match(r" *(\d+) +(\d+)\.(\d+): +raw_syscalls:sys_(\w+): NR (-?\d+)", line):
            yield int(end[1]), int(end[2] + end[3]), end[4] == "enter", int(end[5])
        elif "PERF_RECORD_LOST " in line:
            yield None


def figures_of(ends, number, is_careful):
    """For each thread. A careless reader times an exit from whichever entry came last."""
    entries, lengths = {}, {}
    for end in ends:
        if not end:
            entries = {} if is_careful else entries
            continue
        tid, time, is_entry, called = end
        start, entered = (entries.pop if is_careful else entries.get)(tid, (time, None))
        if is_entry:
            entries[tid] = time, called
        elif called == number and (entered == number or not is_careful):
            lengths.setdefault(tid, []).append((time - start) / 1e6)
    near = functools.partial(pytest.approx, abs=0.00051)
    return {tid: (len(ms), near(sum(ms)), near(max(ms))) for tid, ms in lengths.items()}


@pytest.mark.parametrize(
    "recording, disputed",  # the numbers are those of the kernel's tables
    [
        ("amd64/lost", {"write": 1}),
        ("amd64/sched-syscalls", {"sched_setaffinity": 203}),
        ("s390x/sched-syscalls", {"sched_setaffinity": 239}),
        ("arm64/trace", {"mmap": 222, "newfstatat": 79}),
    ],
)
def test_summaries_differ_from_perfs_only_where_it_is_wrong(recording, disputed):
    lab = Lab(recording)
    ours, theirs = rows_of(lab.dwell("trace", "-s").stderr), rows_of(lab.expected("trace-s.stderr"))

    def times(rows):
        """What the scorer of parity compares."""
        return {(key, row[1:]) for key, row in rows.items() if row.total}

    assert {name for (_, name), _ in times(ours) ^ times(theirs)} - UNFINISHED == set(disputed)
    ends = list(ends_of_calls(lab))
    for name, number in disputed.items():
        mine, perfs = (
            {tid: row for (tid, called), row in rows.items() if called == name}
            for rows in (ours, theirs)
        )
        assert mine and mine == figures_of(ends, number, is_careful=True)
        is_nameless = name in NAMELESS_ON_ARM64
        assert perfs == ({} if is_nameless else figures_of(ends, number, is_careful=False))
