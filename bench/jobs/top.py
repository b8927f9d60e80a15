"""What `top` costs beside perf's, and whether its memory grows as processes come and go."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from benchmark import HERE, MOST_GROWTH, Bench, Failed, Figure, Measurement
from peers import perfs

SECONDS = 10
FULL_AFTER = 26  # seconds, by when the recent past is full
STEADY_SECONDS = 30  # long enough to hold one of CPython's fresh starts
MANY_STACKS = """
import argparse, ast, inspect, json, re
source = inspect.getsource(argparse)
while True:
    tree = ast.parse(source)
    json.loads(json.dumps(re.findall(r"\\w+", ast.dump(tree))))
    compile(tree, "source", "exec")
    ast.unparse(tree)
"""
GOAL = 3
PROCESSES = 30_000


def workload(bench: Bench) -> Path:
    source, program = HERE.parent / "tests/workloads/shifting.c", bench.scratch / "shifting"
    subprocess.run(["cc", "-O0", "-pthread", source, "-o", program], check=True)
    return program


def cpu_so_far(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def cpu_of_top(
    bench: Bench, program: str | Path, pid: int, shown: bytes = b"other_spin", steady: bool = False
) -> float:
    """The CPU seconds of `top -g -p` in a terminal: from its start until it has quit, or for each
    second of its steady state."""
    terminal, its_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    env = {"TERM": "screen", "HOME": str(bench.scratch), "PATH": os.environ["PATH"]}
    words = ["setsid", "--ctty", str(program), "top", "-g", "-p", str(pid)]
    child = subprocess.Popen(words, stdin=its_end, stdout=its_end, stderr=its_end, env=env)
    os.close(its_end)
    start, text, readings = time.monotonic(), b"", []
    moments = [FULL_AFTER, FULL_AFTER + STEADY_SECONDS] if steady else [SECONDS]
    try:
        while True:
            if select.select([terminal], [], [], 0.2)[0]:
                text += os.read(terminal, 1 << 16)
            if moments and time.monotonic() > start + moments[0]:
                readings.append(cpu_so_far(child.pid))
                del moments[0]
            if not moments:
                os.write(terminal, b"q\r")  # perf asks whether to quit
    except OSError:
        _, child.returncode, usage = os.wait4(child.pid, 0)
    os.close(terminal)
    if moments or shown not in text:
        raise Failed(f"{program} top did not show the workload: {text[-300:]!r}")
    if steady:
        return (readings[1] - readings[0]) / STEADY_SECONDS
    return float(usage.ru_utime + usage.ru_stime)


def steady_cost(bench: Bench, name: str, command: list[str], shown: bytes) -> Figure:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as busy:
        try:
            ours = cpu_of_top(bench, bench.dwell, busy.pid, shown, steady=True)
            theirs = [cpu_of_top(bench, perf, busy.pid, shown, steady=True) for perf in perfs()]
        finally:
            busy.kill()
    peers = " and ".join(f"{share:.2%}" for share in theirs)
    return Figure(
        f"top -g -p of {name}, after {FULL_AFTER} s: share of a CPU",
        f"{ours:.2%}; perf {peers}; ratio {min(theirs) / ours:.1f}",
        f"ratio {GOAL}",
        min(theirs) >= GOAL * ours,
    )


def cost(bench: Bench) -> Iterator[Figure]:
    bench.need("perf")
    with subprocess.Popen([workload(bench)], stdout=subprocess.DEVNULL) as busy:
        try:
            # The first run fills the build-id cache, as a user's first does.
            first = cpu_of_top(bench, bench.dwell, busy.pid)
            ours = cpu_of_top(bench, bench.dwell, busy.pid)
            theirs = [cpu_of_top(bench, perf, busy.pid) for perf in perfs()]
        finally:
            busy.kill()
    peers = " and ".join(f"{seconds:.2f} s" for seconds in theirs)
    yield Figure(
        f"top -g -p for {SECONDS} s: CPU time",
        f"{ours:.3f} s ({first:.3f} s with an empty cache); perf {peers}; "
        f"ratio {min(theirs) / ours:.1f}",
        f"ratio {GOAL}",
        min(theirs) >= GOAL * ours,
    )
    yield steady_cost(bench, "a loop", [str(workload(bench))], b"other_spin")
    yield steady_cost(bench, "CPython", [sys.executable, "-c", MANY_STACKS], b"python")


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 1e6


def memory(bench: Bench) -> Iterator[Figure]:
    """At ten refreshes a second, the recent past is full after 1.2 s."""
    command = [str(workload(bench)), "churn", str(PROCESSES)]
    words = [str(bench.dwell), "top", "-g", "-d", "0.1", *command]
    env = os.environ | {"HOME": str(bench.scratch)}
    sizes = []
    with subprocess.Popen(
        words, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as top:
        while top.poll() is None:
            sizes.append(resident_megabytes(top.pid))
            time.sleep(0.1)
    if top.returncode:
        raise Failed(f"top ended with {top.returncode}")
    quarter = len(sizes) // 4
    early, late = (
        statistics.median(sizes[quarter : 2 * quarter]),
        statistics.median(sizes[-quarter:]),
    )
    yield Figure(
        f"top -g over {PROCESSES} short processes: memory in the second and the last quarter",
        f"{early:.1f} and {late:.1f} MB",
        f"grows under {MOST_GROWTH:.0%}",
        late < early * (1 + MOST_GROWTH),
    )


JOBS = [Measurement("top-cost", cost), Measurement("top-memory", memory)]
