"""What a timed call costs the program, beside bpftrace's uprobe and uretprobe."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmark import HERE, Bench, Failed, Figure, Measurement, Skipped

CALLS = 100_000
RUNS = 3
# The workload's mode, the function that it calls, and how that begins.
SHAPES = [("loop", "timed", "a push"), ("stepped", "timed_stepped", "an addition")]


def microseconds_a_call(bench: Bench, *words: str | Path) -> float:
    """By the program's own CPU clock."""
    env = os.environ | {"HOME": str(bench.scratch)}
    times = []
    for _ in range(RUNS):
        done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
        if not (found := re.search(r"^each (\d+)", done.stdout, re.M)):
            raise Failed(f"{words[0]} did not run the workload: {done.stderr[-300:]}")
        times.append(int(found[1]) / 1000)
    return min(times)


def cost(bench: Bench) -> Iterator[Figure]:
    bench.need("bpftrace")
    if not os.access("/sys/kernel/tracing/uprobe_events", os.W_OK):
        raise Skipped("defining uprobes takes root, and a kernel that has them")
    source, program = HERE.parent / "tests/workloads/probed_calls.cc", bench.scratch / "probed"
    subprocess.run(["c++", "-O2", "-pthread", source, "-o", program], check=True)
    for mode, function, start in SHAPES:
        command = [str(program), mode, str(CALLS)]
        record = ["record", "-o", str(bench.scratch / "calls.data"), "--calls", function]
        script = (
            f"uprobe:{program}:{function} {{ @start[tid] = nsecs }} "
            f"uretprobe:{program}:{function} {{ @ = hist(nsecs - @start[tid]); "
            "delete(@start[tid]) }"
        )
        ours = microseconds_a_call(bench, bench.dwell, *record, *command)
        theirs = microseconds_a_call(bench, "bpftrace", "-e", script, "-c", " ".join(command))
        yield Figure(
            f"record --calls: a call of a function that starts with {start}",
            f"{ours:.1f} us; bpftrace {theirs:.1f} us; ratio {theirs / ours:.2f}",
            "ratio 1",
            ours <= theirs,
        )


JOBS = [Measurement("timed-call-cost", cost)]
