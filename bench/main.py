"""Time dwell beside its peers, and print the results as Markdown.

The status is 1 if a job fails or disagrees with its peer, or misses its goal. The recordings are
kept in DWELL_BENCH_DIR (default: build/bench), and DWELL names another build to measure.
DWELL_NEW_PERF names a second perf to time; a ratio is then to the faster one.
"""

import argparse
import os
import platform
import re
import runpy
import sys
import tempfile
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from benchmark import HERE, Bench, Failed, Job, Measurement, Skipped, Timing, megabytes
from peers import Peer, PeerRuns, peers_of, perf_name, perfs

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


def input_of(bench: Bench, job: Job) -> Path | None:
    if isinstance(job.recording, str):
        return bench.recording(job.recording)
    return job.recording(bench) if job.recording else None


def judge_job(job: Job, ours: Timing, peers: dict[Peer, Timing], results: Results) -> None:
    """Time is held against the fastest peer, and memory against the smallest."""
    fastest, *others = sorted(peers, key=lambda peer: peers[peer].wall)
    ratio = peers[fastest].wall / ours.wall
    share = ours.memory / min(timing.memory for timing in peers.values())
    goals = []
    if job.goal:
        goals.append(results.judge(f"{job.goal:g}x", ratio >= job.goal))
    if job.memory_goal:
        goal = f"memory under {job.memory_goal:.0%}"
        goals.append(results.judge(goal, share < job.memory_goal))
    if job.most_memory:
        goal = f"under {megabytes(job.most_memory)}"
        goals.append(results.judge(goal, ours.memory < job.most_memory))
    slower = "".join(f" ({peer.name}: {peers[peer].wall:.3f} s)" for peer in others)
    theirs = [fastest.name + slower, costs(peers[fastest])]
    results.jobs.append([job.name, costs(ours), *theirs, f"{ratio:.1f}x", "; ".join(goals)])


def run_job(bench: Bench, job: Job, results: Results, peer_cache: Path | None) -> None:
    bench.need(job.peer)
    bench.has_perf_cache = job.has_perf_cache
    data, peers = input_of(bench, job), peers_of(job)
    runs, output = PeerRuns(bench, job, data, peer_cache), bench.output(job.dwell, data)
    for peer in peers:
        if peer.is_compared:
            runs.check(peer, output)
    os.sync()  # or the outputs are written back while the commands are timed
    judge_job(job, bench.time(job.dwell, data), {peer: runs.time(peer) for peer in peers}, results)


def run_measurement(bench: Bench, job: Measurement, results: Results) -> None:
    for figure in job.measure(bench):
        verdict = results.judge(figure.goal, figure.met)
        results.figures.append([job.name, figure.what, figure.value, verdict])


def run_one(
    bench: Bench, job: Job | Measurement, results: Results, peer_cache: Path | None
) -> None:
    print(f"running {job.name}", file=sys.stderr)
    try:
        if isinstance(job, Job):
            run_job(bench, job, results, peer_cache)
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
    perf = " and ".join(map(perf_name, perfs()))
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
    parser.add_argument(
        "--cache-peers", action="store_true", help="keep the peers' timings, and use those kept"
    )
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

    os.environ["DWELL_PATH_EVENTS"] = "tasks"  # The other way watches every process.
    dwell = Path(os.environ.get("DWELL", HERE.parent / "build/dwell")).resolve()
    folder = Path(os.environ.get("DWELL_BENCH_DIR", HERE.parent / "build/bench")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    results, peer_cache = Results(), folder / "peers.json" if arguments.cache_peers else None
    for job in jobs:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            run_one(Bench(dwell, folder, Path(scratch), arguments.runs), job, results, peer_cache)

    print(hardware())
    print_table(JOB_COLUMNS, results.jobs)
    print_table(FIGURE_COLUMNS, results.figures)
    if results.notes:
        print("", *results.notes, sep="\n")
    return 0 if results.good else 1


if __name__ == "__main__":
    sys.exit(main())
