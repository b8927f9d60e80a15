"""`sched latency` and `sched timehist` on a million switches among threads that wake each other."""

import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmark import Bench, Figure, Job, Measurement, Output, memory_figure, same

EVENTS = "sched:sched_switch,sched:sched_waking,sched:sched_stat_runtime,sched:sched_migrate_task"
LATENCY = "sched latency -i {data}"
TIMEHIST = "sched timehist -i {data}"


def switches(bench: Bench, passes: int = 1_000_000) -> Path:
    """Of one program: `sched record` would watch the whole machine."""
    path = bench.folder / f"switches-{passes}.data"
    if not path.exists():
        program = bench.output("cc -O2 -pthread {workloads}/relay.c -o {out}").out
        record = f"perf record -m 64M --no-bpf-event -e {EVENTS} -o {{out}}"
        shutil.move(bench.output(f"{record} -- taskset -c 0 {program} 4 {passes}").out, path)
    return path


def total_runtime(output: Output) -> list[str]:
    """To two digits. The delays differ, as perf misses each return from another program."""
    totals = re.findall(r"TOTAL: +\| +([\d.]+)", output.stdout.read_text())
    return [f"{float(total):.1e}" for total in totals]


def times(output: Output) -> Iterator[bytes]:
    """Of the first half million lines; perf has more at the end, for threads that have exited."""
    with output.stdout.open("rb") as file:
        yield from (line[:22] for line in islice(file, 500_000))


def memory_growth(bench: Bench) -> Iterator[Figure]:
    title = "peak memory of `sched timehist` on {scale:.1f} times the switches"
    yield memory_figure(bench, TIMEHIST, switches(bench, 250_000), switches(bench), title)


JOBS = [
    Job(
        "sched-latency",
        switches,
        f"dwell {LATENCY}",
        f"perf {LATENCY}",
        same(total_runtime),
        goal=10,
    ),
    Job("sched-timehist", switches, f"dwell {TIMEHIST}", f"perf {TIMEHIST}", same(times), goal=10),
    Measurement("memory-sched", memory_growth),
]
