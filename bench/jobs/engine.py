"""`script` and `report` on tracepoints and recorded call chains."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from benchmark import (
    Bench,
    Figure,
    Job,
    Measurement,
    NewPerf,
    Output,
    Skipped,
    lines,
    memory_figure,
    same,
    same_stdout,
)

SCRIPT = "script -i {data}"
REPORT = "report -i {data} --stdio --sort comm,dso,sym"
LEAST_GAIN_OF_SECOND_JOB = 1.8


def report_rows(output: Output) -> list[str]:
    """Rows of equal weight come in no set order."""
    rows = (line for line in lines(output.stdout) if re.match(r" *\d+\.\d\d% ", line))
    return sorted(" ".join(row.split()) for row in rows)


def script(recording: str, goal: float, memory_goal: float | None = None) -> Job:
    name, commands = f"script-{recording}", (f"dwell {SCRIPT}", f"perf {SCRIPT}")
    return Job(name, recording, *commands, same_stdout, goal, memory_goal, new_perf=NewPerf.DIFFERS)


def report(recording: str, goal: float, memory_goal: float | None = None) -> Job:
    name, agree = f"report-{recording}", same(report_rows)
    return Job(name, recording, f"dwell {REPORT}", f"perf {REPORT}", agree, goal, memory_goal)


def memory_growth(bench: Bench) -> Iterator[Figure]:
    small, large = bench.recording("syscalls"), bench.recording("syscalls", percent=1000)
    for command in (SCRIPT, REPORT):
        title = f"peak memory of `{command.split()[0]}` on {{scale:.1f}} times the input"
        yield memory_figure(bench, command, small, large, title)


def second_job(bench: Bench) -> Iterator[Figure]:
    if len(os.sched_getaffinity(0)) < 2:
        raise Skipped("it needs two cores")
    data = bench.recording("syscalls")
    one, two = (bench.time(f"dwell {REPORT} --jobs {jobs}", data) for jobs in (1, 2))
    yield Figure(
        "flat `report` on syscalls with `--jobs 1` and `--jobs 2`",
        f"{one.wall:.3f} s and {two.wall:.3f} s, {one.wall / two.wall:.2f}x; "
        f"{one.cpu:.3f} s and {two.cpu:.3f} s of CPU",
        f"{LEAST_GAIN_OF_SECOND_JOB}x",
        one.wall >= LEAST_GAIN_OF_SECOND_JOB * two.wall,
    )


JOBS = [
    script("syscalls", goal=30, memory_goal=0.2),
    report("syscalls", goal=18, memory_goal=0.2),
    report("syscalls", goal=18, memory_goal=0.2).with_perf_cache(),
    script("stacks", goal=15),
    replace(report("stacks", goal=10), new_perf=NewPerf.DIFFERS),
    script("kmem", goal=15),
    Measurement("memory-syscalls", memory_growth),
    Measurement("jobs-syscalls", second_job),
]
