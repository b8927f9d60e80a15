"""`record`: the time it takes to start and stop, and what it costs and loses under load."""

import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmark import Bench, Failed, Figure, Job, Measurement, NewPerf, Output, same

TRUE = "record -o {out} -- true"
EVENTS = "raw_syscalls:*,sched:sched_switch,sched:sched_stat_runtime,sched:sched_waking"
ROUNDS = 100_000
CALLS = 4 * 5 * ROUNDS
BUFFERS = ("512K", "64M")
OWN_TICKS = slice(11, 13)  # of the fields of /proc/PID/stat that follow the name


def programs_started(output: Output) -> list[str]:
    words = ["perf", "script", "--show-task-events", "-F", "tid", "-i", str(output.out)]
    text = subprocess.run(words, capture_output=True, text=True, check=False).stdout
    return re.findall(r"COMM exec: (\w+)", text)


def cost(bench: Bench, tool: str, buffer: str) -> tuple[float, int]:
    """The recorder's own CPU seconds, without the workload's, and the events that it lost."""
    with tempfile.TemporaryDirectory(dir=bench.scratch) as name:
        command = f"{tool} record -q -m {buffer} -e {EVENTS} -o {{out}} -- {{busy}} {ROUNDS}"
        words = bench.words(command, None, Path(name))
        with subprocess.Popen(words, env=os.environ | {"HOME": name}) as child:
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
        if child.returncode:
            raise Failed(f"`{command}` failed; tracepoints need root")
        report = bench.output("dwell report --stdio --sort comm -i {data}", Path(name) / "out")
    lost = re.search(r"(\d+) of \d+ samples .* lost", report.stderr.read_text())
    seconds = sum(map(int, fields[OWN_TICKS])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(lost[1]) if lost else 0


def under_load(bench: Bench) -> Iterator[Figure]:
    bench.need("perf")
    for buffer in BUFFERS:
        runs = [
            [cost(bench, tool, buffer) for tool in ("dwell", "perf")] for _ in range(bench.runs)
        ]
        for index, (what, style) in enumerate([("CPU seconds", ".2f"), ("events lost", ",.0f")]):
            ours, theirs = (statistics.median(run[tool][index] for run in runs) for tool in (0, 1))
            yield Figure(
                f"recorder's {what} over {CALLS:,} system calls, with -m {buffer}",
                f"{ours:{style}}; perf {theirs:{style}}",
                "no more than perf",
                ours <= theirs,
            )


JOBS = [
    Job(
        "record-true",
        None,
        f"dwell {TRUE}",
        f"perf {TRUE}",
        same(programs_started),
        goal=5,
        new_perf=NewPerf.DIFFERS,
    ),
    Measurement("record-syscalls", under_load),
]
