"""--weight wait-chain and critical-path beside wall, on rings of threads that wake each other."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmark import Bench, Figure, Measurement

MOST_RATIO = 2
MOST_MEMORY = 500e6
WEIGHTS = ["wait-chain", "critical-path"]
REPORT = "dwell report --stdio -i {data} --weight"


def ring(bench: Bench, threads: int, passes: int) -> Path:
    path = bench.folder / f"relay-{threads}-{passes}.data"
    if not path.exists():
        program = bench.output("cc -O2 -pthread {workloads}/relay.c -o {out}").out
        workload = f"taskset -c 0 {program} {threads} {passes}"
        shutil.move(bench.output(f"dwell record --off-cpu -g -o {{out}} -- {workload}").out, path)
    return path


def times(bench: Bench) -> Iterator[Figure]:
    for threads, passes in [(2, 10_000), (2, 1_000_000), (1000, 1_000_000), (4000, 1_000_000)]:
        data = ring(bench, threads, passes)
        wall = bench.time(f"{REPORT} wall", data).wall
        for weight in WEIGHTS:
            ours = bench.time(f"{REPORT} {weight}", data).wall
            yield Figure(
                f"{weight}, {passes:,} passes among {threads:,} threads",
                f"{ours:.2f} s; wall {wall:.2f} s; {ours / wall:.2f} times",
                f"at most {MOST_RATIO} times",
                ours <= MOST_RATIO * wall,
            )


def memory(bench: Bench) -> Iterator[Figure]:
    data = ring(bench, 2, 10_000_000)
    query = "select count(*) from waits where state in ('runnable', 'preempted')"
    rows = bench.output(f'dwell sql -i {{data}} "{query}"', data).stdout.read_text()
    switches = int(rows.split()[-1])
    for weight in WEIGHTS:
        peak = bench.time(f"{REPORT} {weight}", data).memory
        yield Figure(
            f"memory of {weight}, {switches:,} switches",
            f"{peak / 1e6:.0f} MB",
            f"at most {MOST_MEMORY / 1e6:.0f} MB for ten million",
            peak <= MOST_MEMORY * switches / 1e7,
        )


JOBS = [Measurement("chains-time", times), Measurement("chains-memory", memory)]
