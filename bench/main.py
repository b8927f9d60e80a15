"""Time dwell beside its peers, and print the results as Markdown.

The status is 1 if a job fails or disagrees with its peer, or misses its goal. The recordings are
kept in DWELL_BENCH_DIR (default: build/bench), and DWELL names another build to measure.
"""

import argparse
import os
import platform
import re
import runpy
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from benchmark import HERE, Bench, Failed, Job, Measurement, Skipped, Timing, megabytes

JOB_COLUMNS = [
    "job",
    "dwell: wall, CPU, memory",
    "peer",
    "peer: wall, CPU, memory",
    "ratio",
    "goal",
]
FIGURE_COLUMNS = ["job", "measure", "value", "goal"]


@dataclass
class Results:
    jobs: list[list[str]] = field(default_factory=list)
    figures: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    good: bool = True

    def judge(self, goal: str, met: bool) -> str:
        self.good &= met
        return goal and f"{goal}: {'met' if met else '**missed**'}"


def discover() -> list[Job | Measurement]:
    files = sorted((HERE / "jobs").glob("*.py"))
    return [job for file in files for job in runpy.run_path(str(file))["JOBS"]]


def costs(timing: Timing) -> str:
    return f"{timing.wall:.3f} s, {timing.cpu:.3f} s, {megabytes(timing.memory)}"


def run_job(bench: Bench, job: Job, results: Results) -> None:
    bench.need(job.peer)
    bench.has_perf_cache = job.has_perf_cache
    data = bench.recording(job.recording) if job.recording else None
    job.agree(bench.output(job.dwell, data), bench.output(job.peer, data))
    os.sync()  # or the outputs are written back while the commands are timed
    ours, theirs = bench.time(job.dwell, data), bench.time(job.peer, data)
    ratio, share = theirs.wall / ours.wall, ours.memory / theirs.memory
    goals = []
    if job.goal:
        goals.append(results.judge(f"{job.goal:g}x", ratio >= job.goal))
    if job.memory_goal:
        goal = f"memory under {job.memory_goal:.0%}"
        goals.append(results.judge(goal, share < job.memory_goal))
    peer = job.peer.split()[0]
    results.jobs.append(
        [job.name, costs(ours), peer, costs(theirs), f"{ratio:.1f}x", "; ".join(goals)]
    )


def run_measurement(bench: Bench, job: Measurement, results: Results) -> None:
    for figure in job.measure(bench):
        verdict = results.judge(figure.goal, figure.met)
        results.figures.append([job.name, figure.what, figure.value, verdict])


def run_one(bench: Bench, job: Job | Measurement, results: Results) -> None:
    print(f"running {job.name}", file=sys.stderr)
    try:
        if isinstance(job, Job):
            run_job(bench, job, results)
        else:
            run_measurement(bench, job, results)
    except Skipped as why:
        results.notes.append(f"- {job.name} was skipped: {why}")
    except Failed as why:
        results.notes.append(f"- {job.name} **failed**: {why}")
        results.good = False


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    perf = subprocess.check_output(["perf", "--version"], text=True).strip()
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory:.0f} GiB, Linux {platform.release()}, {perf}."
    )


def print_table(columns: list[str], rows: list[list[str]]) -> None:
    if rows:
        print()
        for row in [columns, ["---"] * len(columns), *rows]:
            print(f"| {' | '.join(row)} |")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("globs", nargs="*", metavar="JOB-GLOB", default=["*"])
    parser.add_argument("--list", action="store_true", help="name the jobs and run none")
    parser.add_argument("--runs", type=int, default=5, help="the most runs of a command")
    arguments = parser.parse_intermixed_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    jobs = discover()
    for glob in arguments.globs:
        if not any(fnmatchcase(job.name, glob) for job in jobs):
            parser.error(f"no job matches {glob}; --list names them")
    jobs = [job for job in jobs if any(fnmatchcase(job.name, glob) for glob in arguments.globs)]
    if arguments.list:
        for job in jobs:
            print(f"{job.name:28} {job.dwell if isinstance(job, Job) else ''}".rstrip())
        return 0

    dwell = Path(os.environ.get("DWELL", HERE.parent / "build/dwell")).resolve()
    folder = Path(os.environ.get("DWELL_BENCH_DIR", HERE.parent / "build/bench")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    results = Results()
    for job in jobs:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            run_one(Bench(dwell, folder, Path(scratch), arguments.runs), job, results)

    print(hardware())
    print_table(JOB_COLUMNS, results.jobs)
    print_table(FIGURE_COLUMNS, results.figures)
    if results.notes:
        print("", *results.notes, sep="\n")
    return 0 if results.good else 1


if __name__ == "__main__":
    sys.exit(main())
