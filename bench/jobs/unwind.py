"""`--call-graph unwind`: its files beside `dwarf`'s, its cost, and what it loses under load."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmark import HERE, Bench, Failed, Figure, Measurement, Output, Skipped, Timing, megabytes
from peers import perfs

PYTHON = shlex.quote(sys.executable)
JOB = f"{PYTHON} {{workloads}}/job.py 5"
# The job runs for a set time, and looks at its clock once in each round.
TIMED_JOB = """import runpy, sys, time
looks, clock = [], time.process_time
time.process_time = lambda: looks.append(time.perf_counter()) or clock()
sys.argv.pop(0)
runpy.run_path(sys.argv[0])
print((looks[-1] - looks[1]) / (len(looks) - 2) * 1000)
"""
SAMPLING = "-e cpu-clock -F 4000"
UNWIND = f"dwell record {SAMPLING} --call-graph unwind -o {{out}} -- {JOB}"
DWARF = f"record {SAMPLING} -m 64M --call-graph dwarf -o {{out}} -- {JOB}"
FOLDED = "dwell report -i {data} --folded --weight samples"
SWITCHES, SWITCH_RATE = 200_000, 50_000
REPEATS, LONG_SECONDS = 10, 20
NOBODY = 65534
POSTGRESQL = Path("/usr/lib/postgresql")
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
PGBENCH = """
pg_ctl -D data -o "-k $PWD -c listen_addresses=" -l log -w start
pgbench -h "$PWD" -i postgres && pgbench -h "$PWD" -c 4 -T 3 postgres
status=$?
pg_ctl -D data -m fast -w stop && exit $status
"""


def told(output: Output, pattern: str) -> int:
    return sum(int(count) for count in re.findall(pattern, output.stderr.read_text()))


def samples(output: Output) -> int:
    return told(output, r"\((\d+) samples\)")


def shares(bench: Bench, data: Path) -> dict[str, float]:
    """For each function, the share of the samples that have it on their stack."""
    counts: dict[str, int] = {}
    total = 0
    for line in bench.output(FOLDED, data).stdout.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        total += int(count)
        for name in set(stack.split(";")):
            counts[name] = counts.get(name, 0) + int(count)
    return {name: count / total for name, count in counts.items()}


def files(bench: Bench) -> Iterator[Figure]:
    ours, theirs = bench.output(UNWIND), bench.output(f"dwell {DWARF}")
    small, large = (output.out.stat().st_size for output in (ours, theirs))
    ratio = large / samples(theirs) / (small / samples(ours))
    sizes = f"{small / 1e6:.1f} MB; dwarf {megabytes(large)}, {ratio:.0f} times as much a sample"
    yield Figure("size of the file", sizes, "20 times", ratio >= 20)
    unwound, dumped = shares(bench, ours.out), shares(bench, theirs.out)
    most = max(abs(unwound.get(name, 0) - dumped.get(name, 0)) for name in {*unwound, *dumped})
    yield Figure("largest difference from dwarf in a function's share", f"{most:.1%}")


def round_time(bench: Bench, recorder: str) -> float:
    """The workload's mean milliseconds for a round, at the best of a few runs."""
    timed = recorder.replace(JOB, f"{PYTHON} -c {shlex.quote(TIMED_JOB)} {{workloads}}/job.py 5")
    return min(float(bench.output(timed).stdout.read_text()) for _ in range(bench.runs))


def slowdown(bench: Bench) -> Iterator[Figure]:
    alone, ours, theirs = (round_time(bench, each) for each in (JOB, UNWIND, f"perf {DWARF}"))
    yield Figure(
        "milliseconds for a round of the workload",
        f"{ours:.3f}; under perf's dwarf {theirs:.3f}; alone {alone:.3f}",
        "no more than perf",
        ours <= theirs,
    )


def recorder_cpu(bench: Bench, recorder: str) -> tuple[float, Output]:
    """The CPU seconds of a recorder, less those of the workload in the same run."""
    home = Path(tempfile.mkdtemp(dir=bench.scratch))
    timed = recorder.replace(JOB, f"time -f 'used %U %S' {JOB}")
    total: Timing = bench.run(timed, None, home, home / "stdout")
    user, system = re.findall(r"used ([\d.]+) ([\d.]+)", (home / "stderr").read_text())[0]
    output = Output(home / "stdout", home / "stderr", home / "out")
    return total.cpu - float(user) - float(system), output


def cpu_time(bench: Bench) -> Iterator[Figure]:
    recording, output = recorder_cpu(bench, UNWIND)
    ours = recording + bench.time(FOLDED, output.out).cpu
    each = recording / samples(output) * 1e6
    yield Figure("recorder's CPU time for a sample, with its start", f"{each:.1f} µs")
    peers = {}
    if int(PARANOID.read_text()) > 1:
        yield Figure("samply record", "not measured: it needs kernel.perf_event_paranoid=1")
    elif shutil.which("samply"):
        samply = f"samply record --save-only -r 4000 -o {{out}}.json.gz -- {JOB}"
        peers["samply record"] = recorder_cpu(bench, samply)[0]
    for perf in map(shlex.quote, perfs()[1:]):
        recording, output = recorder_cpu(bench, f"{perf} {DWARF}")
        convert = f"{perf} inject --convert-callchain -i {{data}} -o {{out}}"
        peers["perf record and inject"] = recording + bench.time(convert, output.out).cpu
    if not peers:
        raise Skipped("it takes samply or a newer perf")
    yield Figure(
        "CPU seconds to record and fold",
        "; ".join([f"{ours:.2f}", *(f"{name} {cpu:.2f}" for name, cpu in peers.items())]),
        "half of the better",
        ours < min(peers.values()) / 2,
    )


def kept(what: str, output: Output) -> Figure:
    lost = told(output, r"(\d+) (?:events|records of [a-z ]+) were lost")
    late = told(output, r"(\d+) with stack bytes")
    size = megabytes(output.out.stat().st_size)
    value = f"{lost:,} of {samples(output):,}; {late:,} kept their stack bytes; {size}"
    return Figure(f"samples lost, {what}", value, "none", not lost)


def ping_pong(bench: Bench) -> Iterator[Figure]:
    program = bench.scratch / "ping_pong"
    if subprocess.call(["cc", "-O2", "-pthread", HERE / "workloads/ping_pong.c", "-o", program]):
        raise Failed("ping_pong.c does not compile")
    # On one CPU, each wake-up leads to exactly one switch.
    players = f"taskset -c {min(os.sched_getaffinity(0))} {program}"
    game = f"{players} {SWITCHES // 2}"
    recorder = "dwell record --off-cpu -o {out} --"
    rate = f"{SWITCH_RATE:,} switches a second"
    # As a user would, so that each run replaces a large file that is not on the disk yet.
    again = f"{bench.dwell} record --off-cpu -o $0 -- {game} {SWITCH_RATE}"
    runs = shlex.quote(f"for run in $(seq {REPEATS}); do {again} || exit; done")
    yield kept(f"{rate}, {REPEATS} runs to one path", bench.output(f"sh -c {runs} {{out}}"))
    long_game = f"{players} {LONG_SECONDS * SWITCH_RATE // 2} {SWITCH_RATE}"
    yield kept(f"{rate} for {LONG_SECONDS} s", bench.output(f"{recorder} {long_game}"))
    cost = bench.time(f"{recorder} {game}").cpu - bench.time(game).cpu
    yield Figure("CPU time for a switch and its wake-up", f"{cost / SWITCHES * 1e6:.1f} µs")


def postgresql(bench: Bench) -> Iterator[Figure]:
    programs = max(POSTGRESQL.glob("*/bin/pgbench"), default=None)
    if not programs or os.geteuid():
        raise Skipped("it takes root, and Debian's postgresql")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        user = f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups"
        shell = f"{user} env -C {folder} PATH={programs.parent}:/usr/bin:/bin sh -c"
        bench.output(f"{shell} 'initdb --no-sync -D data'")
        recorder = "dwell record --off-cpu -o {out} --"
        yield kept("pgbench", bench.output(f"{recorder} {shell} {shlex.quote(PGBENCH)}"))


JOBS = [
    Measurement("unwind-files", files),
    Measurement("unwind-slowdown", slowdown),
    Measurement("unwind-cpu", cpu_time),
    Measurement("unwind-ping-pong", ping_pong),
    Measurement("unwind-postgresql", postgresql),
]
