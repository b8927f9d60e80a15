"""`script` and `report` on tracepoints and recorded call chains."""

import re
from collections.abc import Iterator

from benchmark import (
    Bench,
    Figure,
    Job,
    Measurement,
    Output,
    lines,
    memory_figure,
    same,
    same_stdout,
)

SCRIPT = "script -i {data}"
REPORT = "report -i {data} --stdio --sort comm,dso,sym"


def report_rows(output: Output) -> list[str]:
    """Rows of equal weight come in no set order."""
    rows = (line for line in lines(output.stdout) if re.match(r" *\d+\.\d\d% ", line))
    return sorted(" ".join(row.split()) for row in rows)


def script(recording: str, goal: float, memory_goal: float | None = None) -> Job:
    name = f"script-{recording}"
    return Job(name, recording, f"dwell {SCRIPT}", f"perf {SCRIPT}", same_stdout, goal, memory_goal)


def report(recording: str, goal: float, memory_goal: float | None = None) -> Job:
    name, agree = f"report-{recording}", same(report_rows)
    return Job(name, recording, f"dwell {REPORT}", f"perf {REPORT}", agree, goal, memory_goal)


def memory_growth(bench: Bench) -> Iterator[Figure]:
    small, large = bench.recording("syscalls"), bench.recording("syscalls", percent=1000)
    for command in (SCRIPT, REPORT):
        title = f"peak memory of `{command.split()[0]}` on {{scale:.1f}} times the input"
        yield memory_figure(bench, command, small, large, title)


JOBS = [
    script("syscalls", goal=20, memory_goal=0.2),
    report("syscalls", goal=8, memory_goal=0.2),
    report("syscalls", goal=8, memory_goal=0.2).with_perf_cache(),
    script("stacks", goal=15),
    report("stacks", goal=10),
    script("kmem", goal=15),
    Measurement("memory-syscalls", memory_growth),
]
