"""forests.py stacks|cpus COUNT FOLDER: perf.data with COUNT samples, and names for --symfs FOLDER.

stacks  Every stack is distinct, and no two share more than a few outermost calls.
cpus    1,024 threads on 256 CPUs draw from 5,000 stacks.
"""

import random
import struct
import sys
from pathlib import Path

from perfdata import CALLCHAIN, CONTEXT_USER, SAMPLE, USER, USUAL, Recording

PID, CODE, FUNCTION_SIZE = 77, 0x100000, 0x100
FUNCTIONS, DEPTH, ROUND = 5000, 30, 10_000


def forest(folder, samples, stacks, threads=1, cpus=1):
    """A stack is a window on one long row of random calls."""
    pick, recording = random.Random(1), Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN)
    recording.comm(1, PID, "forest")
    recording.mmap(1, PID, CODE, FUNCTIONS * FUNCTION_SIZE, "//anon")
    for tid in range(PID + 1, PID + threads):
        recording.fork(2, PID, PID, tid)
    starts = range(CODE, CODE + FUNCTIONS * FUNCTION_SIZE, FUNCTION_SIZE)
    calls = [start + 8 for start in pick.choices(starts, k=stacks + DEPTH)]
    row, head = struct.pack(f"<{len(calls)}Q", *calls), struct.Struct("<IHHQQiiQI4xQQQ")
    chosen = range(samples) if samples == stacks else pick.choices(range(stacks), k=samples)
    kind = SAMPLE, USER, head.size + 8 * DEPTH, event.id
    for number, (at, thread) in enumerate(zip(chosen, pick.choices(range(threads), k=samples))):
        who, when = (PID, PID + thread), (1000 * (number + 1), thread % cpus)
        start = head.pack(*kind, calls[at], *who, *when, 1000, DEPTH + 1, CONTEXT_USER)
        recording.records.append(start + row[8 * at : 8 * (at + DEPTH)])
        if number % ROUND == 0:
            recording.round()
    (folder / "tmp").mkdir(parents=True, exist_ok=True)
    names = (f"{at:x} {FUNCTION_SIZE:x} function_{n}\n" for n, at in enumerate(starts))
    (folder / f"tmp/perf-{PID}.map").write_text("".join(names))
    return recording.file(folder / "perf.data")


if __name__ == "__main__":
    what, count = sys.argv[1], int(sys.argv[2])
    shape = {"stacks": (count,), "cpus": (5000, 1024, 256)}[what]
    forest(Path(sys.argv[3]), count, *shape)
