"""Time and memory as a recording grows: in samples, threads or mappings, and with no rounds."""

import mmap
import shutil
import struct
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmark import HERE, Bench, Figure, Measurement, megabytes

FINISHED_ROUND, FINISHED_INIT = 68, 82
# Ten times the input may cost this many times the time, or the memory.
MOST_GROWTH = 15
COMMANDS = [
    "script",
    "script --json",
    "report --stdio --sort comm,tid,dso,sym",
    "report --folded --weight syscall-time",
    "report --folded --weight wall",
    "report --html {out}",
    "trace -s",
    "data convert --to-ctf {out}",
    "data convert --to-pprof {out}",
    "data convert --to-parquet {out}",
]


def with_more_samples(bench: Bench) -> tuple[Path, Path]:
    return bench.recording("syscalls"), bench.recording("syscalls", percent=1000)


def without_rounds(bench: Bench, whole: Path) -> Path:
    """Each round marker becomes a record of the same size that means nothing here."""
    path = Path(shutil.copy(whole, bench.scratch))
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        at, size = struct.unpack_from("<QQ", data, 40)
        end = at + size
        while at < end:
            kind, size = struct.unpack_from("<I2xH", data, at)
            if kind == FINISHED_ROUND:
                struct.pack_into("<I", data, at, FINISHED_INIT)
            at += size
    return path


def with_no_rounds(bench: Bench) -> tuple[Path, Path]:
    small, large = bench.recording("syscalls", percent=10), bench.recording("syscalls")
    return without_rounds(bench, small), without_rounds(bench, large)


def with_more(what: str, bench: Bench) -> tuple[Path, Path]:
    small, large = (bench.scratch / f"{count}.data" for count in (10_000, 100_000))
    for path in (small, large):
        maker = HERE.parent / "tests/cli/crowds.py"
        bench.output(f"{sys.executable} {maker} {what} {path.stem} {path}")
    return small, large


def growth(inputs: Callable[[Bench], tuple[Path, Path]], bench: Bench) -> Iterator[Figure]:
    small, large = inputs(bench)
    for command in COMMANDS:
        before, after = (bench.time(f"dwell {command} -i {{data}}", i) for i in (small, large))
        # Below a twentieth of a second, a time is mostly that of starting.
        worst = max(after.cpu / max(before.cpu, 0.05), after.memory / before.memory)
        yield Figure(
            f"`{command.removesuffix(' {out}')}`",
            f"{before.cpu:.2f} s to {after.cpu:.2f} s of CPU; "
            f"{megabytes(before.memory)} to {megabytes(after.memory)}",
            f"under {MOST_GROWTH}x",
            worst < MOST_GROWTH,
        )


JOBS = [
    Measurement("scale-samples", partial(growth, with_more_samples)),
    Measurement("scale-threads", partial(growth, partial(with_more, "threads"))),
    Measurement("scale-mappings", partial(growth, partial(with_more, "mappings"))),
    Measurement("scale-no-rounds", partial(growth, with_no_rounds)),
]
