"""What recording short programs and their arguments costs in all, the recorder included."""

import resource
from collections.abc import Iterator
from pathlib import Path

from benchmark import Bench, Figure, Measurement

RUNS = 1000
MOST_RATIO = 1.2


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def short_programs(bench: Bench) -> Iterator[Figure]:
    bench.need("perf")
    program = bench.output("cc -O2 -pthread {workloads}/births.c -o {out}").out

    def record(tool: str) -> tuple[float, Path]:
        before = children_seconds()
        data = bench.output(f"{tool} trace record -o {{out}} -- {program} programs {RUNS}").out
        return children_seconds() - before, data

    theirs = min(record("perf") for _ in range(bench.runs))[0]
    ours, data = min(record("dwell") for _ in range(bench.runs))
    yield Figure(
        f"CPU seconds of {RUNS:,} runs of /bin/true and of `trace record` itself",
        f"{ours:.2f}; perf {theirs:.2f}; {ours / theirs:.2f} times",
        f"at most {MOST_RATIO} times",
        ours <= MOST_RATIO * theirs,
    )


JOBS = [Measurement("short-programs", short_programs)]
