"""`trace -i`, and the report by time in system calls."""

import re
from collections import Counter

from benchmark import Failed, Job, Output, lines

LINES = "trace -i {data} -o {out}"
SUMMARY = "trace -i {data} -s"
REPORT = "dwell report -i {data} --stdio"
# perf pairs calls across lost events, and counts an exit with no entry as a call.
MOST_DIFFERENCE = 0.001

TIMED_CALL = re.compile(r" *([\d.]+) \( *([\d.]+) ms\): \S+/(\d+) (?:.*?: )??(\w+)\(.* = (\S+)")
SUMMARY_ROW = re.compile(r" +(\w+) +(\d+) +\d+ +[\d.]+ ")


def nearly_equal(ours: Counter[object], theirs: Counter[object]) -> None:
    differing = (ours - theirs).total() + (theirs - ours).total()
    if not ours or differing > MOST_DIFFERENCE * theirs.total():
        raise Failed(f"{differing} of the peer's {theirs.total()} calls differ")


def timed_calls(output: Output) -> Counter[object]:
    """Each call's time, duration, thread, name and result."""
    with output.out.open(encoding="latin-1") as file:
        return Counter(hash(call.groups()) for call in map(TIMED_CALL.match, file) if call)


def counted_calls(output: Output) -> Counter[object]:
    counts: Counter[object] = Counter()
    for row in filter(None, map(SUMMARY_ROW.match, lines(output.stderr))):
        counts[row[1]] += int(row[2])
    return counts


def same_lines(ours: Output, theirs: Output) -> None:
    nearly_equal(timed_calls(ours), timed_calls(theirs))


def same_counts(ours: Output, theirs: Output) -> None:
    nearly_equal(counted_calls(ours), counted_calls(theirs))


def both_name_the_workload(*outputs: Output) -> None:
    if not all(any(" busy " in line for line in lines(output.stdout)) for output in outputs):
        raise Failed("a report has no row for the workload")


JOBS = [
    Job("trace-lines", "syscalls", f"dwell {LINES}", f"perf {LINES}", same_lines, goal=18),
    Job("trace-summary", "syscalls", f"dwell {SUMMARY}", f"perf {SUMMARY}", same_counts, goal=16),
    Job(
        "syscall-time-stacks",
        "stacks",
        f"{REPORT} --weight syscall-time",
        f"{REPORT} --sort comm,dso,sym",
        both_name_the_workload,
        goal=0.5,
    ),
]
