"""--weight lock-time beside syscall-time, on the futex calls of threads that share a mutex."""

import shutil
from collections.abc import Iterator

from benchmark import Bench, Figure, Measurement

MOST_RATIO = 2
RECORDERS = {"lock": "lock record --per-process", "trace": "trace record -g", "why": "why"}
REPORT = "dwell report --stdio -i {data} --weight"


def times(bench: Bench) -> Iterator[Figure]:
    for name, recorder in RECORDERS.items():
        data = bench.folder / f"convoy-{name}.data"
        if not data.exists():
            program = bench.output("cc -O2 -pthread {workloads}/convoy.c -o {out}").out
            shutil.move(bench.output(f"dwell {recorder} -o {{out}} -- {program}").out, data)
        calls = bench.time(f"{REPORT} syscall-time", data).cpu
        ours = bench.time(f"{REPORT} lock-time", data).cpu
        yield Figure(
            f"CPU time of lock-time, recorded by {name}",
            f"{ours:.3f} s; syscall-time {calls:.3f} s; {ours / calls:.2f} times",
            f"at most {MOST_RATIO} times",
            ours <= MOST_RATIO * calls,
        )


JOBS = [Measurement("user-locks", times)]
