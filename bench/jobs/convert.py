"""`data convert` and `script --json`."""

import hashlib
import subprocess
from collections.abc import Iterator

from benchmark import Bench, Failed, Figure, Job, Measurement, NewPerf, Output, megabytes, same

TO_CTF = "data convert -i {data} --to-ctf {out}"
OTHERS = [
    ("syscalls", "data convert -i {data} --to-json {out}"),
    ("syscalls", "data convert -i {data} --to-trace-json {out}"),
    ("syscalls", "script -i {data} --json"),
    ("stacks", "data convert -i {data} --to-pprof {out} --weight syscall-time"),
    ("dwarf", "data convert -i {data} --to-pprof {out}"),
    ("dwarf", "data convert -i {data} --to-ctf {out} --symbols"),
]


def ctf_events(output: Output) -> Iterator[tuple[int, int]]:
    """How many events babeltrace2 reads, and a digest of their CPUs and fields in any order.

    Times are left out, since perf changes those of records that came late.
    """
    count = digest = 0
    words = ["babeltrace2", "--no-delta", "--clock-cycles", str(output.out)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        for line in reader.stdout or ():
            count += 1
            digest += int.from_bytes(hashlib.sha256(line.partition(b" ")[2]).digest()[:8], "big")
    if reader.returncode or not count:
        raise Failed(f"babeltrace2 could not read {output.out}")
    yield count, digest


def other_formats(bench: Bench) -> Iterator[Figure]:
    for recording, command in OTHERS:
        timing = bench.time(f"dwell {command}", bench.recording(recording))
        words = command.replace(" -i {data}", "").replace(" {out}", "")
        yield Figure(
            f"`{words}` on {recording}", f"{timing.wall:.2f} s, {megabytes(timing.memory)}"
        )


JOBS = [
    Job(
        "convert-ctf",
        "syscalls",
        f"dwell {TO_CTF}",
        f"perf {TO_CTF}",
        same(ctf_events),
        goal=100,
        memory_goal=0.2,
        new_perf=NewPerf.LACKS_IT,
    ),
    Measurement("convert-others", other_formats),
]
