"""How much slower a program runs while `dwell why` records it."""

import statistics
from collections.abc import Iterator

from benchmark import Bench, Figure, Measurement

PROGRAMS = {
    "a build": "for i in 1 2 3 4 5 6 7 8; do cc -O2 -c {workloads}/births.c -o /dev/null; done",
    "400,000 system calls": "dd if=/dev/zero of=/dev/null count=200000 status=none",
    "20,000 switches": "perf bench sched pipe -l 10000 >/dev/null",
}


def slowdown(bench: Bench) -> Iterator[Figure]:
    bench.need("perf")

    def seconds(recorder: str, script: str) -> float:
        timed = f"{recorder} bash -c 'TIMEFORMAT=%3U+%3S; (time ({script})) 2>&1'"
        runs = (bench.output(timed).stdout.read_text() for _ in range(bench.runs))
        return statistics.median(sum(map(float, run.split("+"))) for run in runs)

    for what, script in PROGRAMS.items():
        alone = seconds("", script)
        ours = seconds("dwell why -o {out} --", script)
        usual = seconds("dwell trace record --off-cpu -e cpu-clock -o {out} --", script)
        yield Figure(
            f"CPU seconds of {what} under `why`",
            f"{ours:.2f}, {ours / alone:.2f} times; `trace record --off-cpu` {usual / alone:.2f}",
            "no more than `trace record --off-cpu`",
            ours <= usual,
        )


JOBS = [Measurement("why-cost", slowdown)]
