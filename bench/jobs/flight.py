"""The flight recorder: its memory over an hour's worth of events, while processes come and go."""

import subprocess
from collections.abc import Iterator

from benchmark import HERE, MOST_GROWTH, Bench, Figure, Measurement, megabytes

# An hour of one CPU at the default 4,000 samples a second, with ten new processes a second.
PROCESSES = 36_000
CALLS = 400
SHORTER = 4
EVENTS = "-e syscalls:sys_enter_getppid"
MODES = {"": "-g", ", with --off-cpu": "--off-cpu"}


def memory(bench: Bench) -> Iterator[Figure]:
    churn = bench.scratch / "churn"
    subprocess.run(["cc", "-O2", HERE / "workloads" / "churn.c", "-o", churn], check=True)
    for title, mode in MODES.items():
        command = f"dwell record -q -o {{out}} --keep-last 16M {mode} {EVENTS} -- {churn}"
        before, after = (
            bench.time(f"{command} {count} {CALLS}").memory
            for count in (PROCESSES // SHORTER, PROCESSES)
        )
        yield Figure(
            f"memory under --keep-last 16M{title}, from {60 // SHORTER} minutes' worth to an "
            f"hour's ({PROCESSES * CALLS:,} events in {PROCESSES:,} processes)",
            f"{megabytes(before)} to {megabytes(after)}, {after / before - 1:+.0%}",
            f"under {MOST_GROWTH:+.0%}",
            after / before - 1 < MOST_GROWTH,
        )


JOBS = [Measurement("keep-last-memory", memory)]
