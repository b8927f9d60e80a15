"""The flight recorder: its memory over hours' worth of events, while processes come and go."""

import subprocess
from collections.abc import Iterator

from benchmark import HERE, MOST_GROWTH, Bench, Figure, Measurement, megabytes

# An hour of one CPU at the default 4,000 samples a second, with ten new processes a second.
PROCESSES = 36_000
CALLS = 400
# The options, each process's calls, and the two lengths in minutes. The unwinder remembers a
# process for some seconds, so its shorter run must last longer than that.
RUNS = [("-g -e syscalls:sys_enter_getppid", CALLS, (15, 60)), ("--off-cpu", 0, (60, 120))]


def memory(bench: Bench) -> Iterator[Figure]:
    churn = bench.scratch / "churn"
    subprocess.run(["cc", "-O2", HERE / "workloads" / "churn.c", "-o", churn], check=True)
    for options, calls, minutes in RUNS:
        command = f"dwell record -q -o {{out}} --keep-last 16M {options} -- {churn}"
        before, after = (
            bench.time(f"{command} {PROCESSES * length // 60} {calls}").memory for length in minutes
        )
        yield Figure(
            f"memory under --keep-last 16M {options}, from {minutes[0]} to {minutes[1]} "
            f"minutes' worth of {'events and ' if calls else ''}processes",
            f"{megabytes(before)} to {megabytes(after)}, {after / before - 1:+.0%}",
            f"under {MOST_GROWTH:+.0%}",
            after / before - 1 < MOST_GROWTH,
        )


JOBS = [Measurement("keep-last-memory", memory)]
