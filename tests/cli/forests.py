"""forests.py stacks|cpus COUNT FOLDER: perf.data with COUNT samples, and its kallsyms.

stacks  Every stack is distinct, and no two share more than a few outermost calls, of 5,000.
cpus    1,024 threads on 256 CPUs draw from 5,000 stacks, of 500 functions.
"""

import random
import struct
import sys
from pathlib import Path

from perfdata import CALLCHAIN, CONTEXT_KERNEL, KERNEL, SAMPLE, USUAL, Recording

PID, CODE, FUNCTION_SIZE = 77, 0xFFFFFFFF81000000, 0x100
DEPTH, ROUND = 30, 10_000


def forest(folder, samples, stacks, functions=5000, threads=1, cpus=1):
    """A stack is a window on one long row of random calls."""
    pick, recording = random.Random(1), Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN)
    recording.comm(1, PID, "forest")
    recording.kernel_map(CODE - FUNCTION_SIZE, (functions + 1) * FUNCTION_SIZE)
    for tid in range(PID + 1, PID + threads):
        recording.fork(2, PID, PID, tid)
    starts = range(CODE, CODE + functions * FUNCTION_SIZE, FUNCTION_SIZE)
    calls = [start + 8 for start in pick.choices(starts, k=stacks + DEPTH)]
    row, head = struct.pack(f"<{len(calls)}Q", *calls), struct.Struct("<IHHQQiiQI4xQQQ")
    chosen = range(samples) if samples == stacks else pick.choices(range(stacks), k=samples)
    kind = SAMPLE, KERNEL, head.size + 8 * DEPTH, event.id
    sampled = zip(chosen, pick.choices(range(threads), k=samples), strict=True)
    for number, (at, thread) in enumerate(sampled):
        who, when = (PID, PID + thread), (1000 * (number + 1), thread % cpus)
        start = head.pack(*kind, calls[at], *who, *when, 1000, DEPTH + 1, CONTEXT_KERNEL)
        recording.records.append(start + row[8 * at : 8 * (at + DEPTH)])
        if number % ROUND == 0:
            recording.round()
    folder.mkdir(parents=True, exist_ok=True)
    names = ["_text", *(f"function_{n}" for n in range(functions)), "_etext"]
    lines = (f"{CODE + (n - 1) * FUNCTION_SIZE:x} T {name}\n" for n, name in enumerate(names))
    (folder / "kallsyms").write_text("".join(lines))
    return recording.file(folder / "perf.data")


if __name__ == "__main__":
    what, count = sys.argv[1], int(sys.argv[2])
    shape = {"stacks": (count,), "cpus": (5000, 500, 1024, 256)}[what]
    forest(Path(sys.argv[3]), count, *shape)
