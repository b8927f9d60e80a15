"""`lock contention` on a million events of the kernel's locks."""

import struct
from collections.abc import Iterator
from pathlib import Path

from benchmark import HERE, Bench, Job, Output, lines, same

EVENTS = 1_000_000
EXIT, SAMPLE, FINISHED_ROUND = 4, 9, 68
SAMPLE_IDENTIFIER = 1 << 16
RECORD = "perf record -q -N -m 16M -e lock:contention_begin,lock:contention_end --call-graph fp,8"


def records_in(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, _, size = struct.unpack_from("IHH", data, at)
        yield kind, data[at : at + size]
        at += size


def repeated(file: bytes) -> bytes:
    """The recording, with its samples over and over at later times."""
    attrs, _, start, size = struct.unpack_from("4Q", file, 24)
    time_at = 32 if struct.unpack_from("Q", file, attrs + 24)[0] & SAMPLE_IDENTIFIER else 24
    records = [each for each in records_in(file[start : start + size]) if each[0] != EXIT]
    samples = [(struct.unpack_from("Q", r, time_at)[0], r) for kind, r in records if kind == SAMPLE]
    length = max(samples)[0] - min(samples)[0] + 1
    data = bytearray(b"".join(record for _, record in records))
    for turn in range(1, EVENTS // len(samples) + 1):
        for time, record in samples:
            data += record
            struct.pack_into("Q", data, len(data) - len(record) + time_at, time + turn * length)
        data += struct.pack("IHH", FINISHED_ROUND, 0, 8)
    features = bytearray(file[start + size :])
    for at in range(0, 16 * int.from_bytes(file[72:104], "little").bit_count(), 16):
        (offset,) = struct.unpack_from("Q", features, at)
        struct.pack_into("Q", features, at, offset + len(data) - size)
    return file[:48] + struct.pack("Q", len(data)) + file[56:start] + data + features


def contention(bench: Bench) -> Path:
    """Few cores contend too seldom to record as many, so a short real run is repeated."""
    path, program = bench.folder / "locks.data", bench.scratch / "kernel_locks"
    if not path.exists():
        source = HERE.parent / "tests/workloads/kernel_locks.c"
        bench.output(f"cc -O1 -fno-omit-frame-pointer -pthread {source} -o {program}")
        short = bench.output(f"{RECORD} -o {{out}} -- {program} crowd 8 30000").out
        path.write_bytes(repeated(short.read_bytes()))
    return path


def waits(output: Output) -> list[int]:
    """How many there are in all. perf prints to stderr, and mixes types of lock in a row."""
    rows = (line.split() for line in [*lines(output.stdout), *lines(output.stderr)])
    return [sum(int(row[0]) for row in rows if row and row[0].isdigit())]


JOBS = [
    Job(name, contention, f"dwell {words}", f"perf {words}", same(waits), goal=goal)
    for name, words, goal in [
        ("lock-contention", "lock contention -i {data}", 10),
        ("lock-threads", "lock contention -t -i {data}", None),
    ]
]
