"""What a file in jobs/ is written with. Such a file defines JOBS, a list of Job and Measurement.

A command is split as a shell would split it, but no shell runs it. The word `dwell` at its start
is the build under test, and these stand for paths:

    {data}       the job's recording          {out}        a path that does not exist yet
    {workloads}  bench/workloads              {busy}       workloads/busy.c, compiled
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import zip_longest
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A command is run again while its runs so far have taken less than this, so a slow one runs once.
SECONDS_FOR_REPEATS = 5
READ_SIZE = 1 << 24
# Of peak memory, on a recording several times as large.
MOST_GROWTH = 0.25


class Failed(Exception):
    """A command failed, or two outputs disagree."""


class Skipped(Exception):
    """Something optional is missing."""


@dataclass(frozen=True)
class Output:
    """What one run left: its two streams, as files, and its {out}."""

    stdout: Path
    stderr: Path
    out: Path


@dataclass(frozen=True)
class Timing:
    wall: float  # seconds
    cpu: float  # seconds, user and system, with children
    memory: int  # peak resident bytes


@dataclass(frozen=True)
class Figure:
    """One result of a Measurement, in words with units."""

    what: str
    value: str
    goal: str = ""
    met: bool = True


class NewPerf(Enum):
    """What the newer perf, if there is one, makes of a job's command."""

    AGREES = auto()
    DIFFERS = auto()  # in layout, so it is timed but its output is not compared
    LACKS_IT = auto()  # as Debian builds it


# Given dwell's output and the peer's, raises Failed unless they agree.
Agreement = Callable[[Output, Output], None]


@dataclass(frozen=True)
class Job:
    """A command that is timed beside its peer, once their outputs agree."""

    name: str
    recording: str | Callable[["Bench"], Path] | None  # a name that bench/record knows, or a maker
    dwell: str
    peer: str  # the job is skipped if this program is not installed; `perf` means each perf
    agree: Agreement
    goal: float | None = None  # the least that the peer's wall time over dwell's should be
    memory_goal: float | None = None  # the most that dwell's peak memory over the peer's should be
    has_perf_cache: bool = False  # both find the build-id cache that perf left when it recorded
    most_memory: int | None = None  # of dwell, in bytes
    new_perf: NewPerf = NewPerf.AGREES

    def with_perf_cache(self) -> "Job":
        return replace(self, name=f"{self.name}-perf-cache", has_perf_cache=True)


@dataclass(frozen=True)
class Measurement:
    """Anything else worth a figure. It may raise Failed or Skipped."""

    name: str
    measure: Callable[["Bench"], Iterable[Figure]]


class Bench:
    """Makes recordings and runs commands."""

    def __init__(self, dwell: Path, folder: Path, scratch: Path, runs: int) -> None:
        self.dwell = dwell
        self.folder = folder  # kept between runs
        self.scratch = scratch  # removed after the job
        self.runs = runs
        self.has_perf_cache = False

    def recording(self, name: str, percent: int | None = None) -> Path:
        """Made with perf unless it is there already. `percent` scales its workload."""
        scale = [] if percent is None else [str(percent)]
        path = self.folder / f"{'-'.join([name, *scale])}.data"
        if not path.exists():
            print(f"recording {path.name}", file=sys.stderr)
            if subprocess.call([HERE / "record", name, self.folder, *scale]):
                raise Failed(f"perf could not record {name}; tracepoints need root")
        with path.open("rb") as file:  # warms the file cache
            while file.read(READ_SIZE):
                pass
        return path

    def busy(self) -> Path:
        subprocess.run([HERE / "record", "busy", self.folder], check=True)
        return self.folder / "busy"

    def need(self, command: str) -> None:
        program = shlex.split(command)[0]
        if program != "dwell" and not shutil.which(program):
            raise Skipped(f"{program} is not installed")

    def output(self, command: str, data: Path | None = None) -> Output:
        """Run a command once and keep what it wrote."""
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        self.run(command, data, home, home / "stdout")
        return Output(home / "stdout", home / "stderr", home / "out")

    def time(self, command: str, data: Path | None = None) -> Timing:
        """The median of a few runs, with the output discarded."""
        timings: list[Timing] = []
        while len(timings) < self.runs and sum(t.wall for t in timings) < SECONDS_FOR_REPEATS:
            with tempfile.TemporaryDirectory(dir=self.scratch) as home:
                timings.append(self.run(command, data, Path(home), Path(os.devnull)))
        return sorted(timings, key=lambda timing: timing.wall)[(len(timings) - 1) // 2]

    def words(self, command: str, data: Path | None, home: Path) -> list[str]:
        paths = {"{data}": data, "{out}": home / "out", "{workloads}": HERE / "workloads"}
        if "{busy}" in command:
            paths["{busy}"] = self.busy()
        words = shlex.split(command)
        for mark, path in paths.items():
            words = [word.replace(mark, str(path)) for word in words]
        return [str(self.dwell), *words[1:]] if words[0] == "dwell" else words

    def run(self, command: str, data: Path | None, home: Path, stdout: Path) -> Timing:
        """Every run has a new home folder, so that it finds no cache from an earlier one."""
        self.need(command)
        if self.has_perf_cache:
            (home / ".debug").symlink_to(self.folder / "perf-cache")
        env = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "DEBUGINFOD_URLS": "", "LC_ALL": "C"}
        # A child of this process would start with its peak memory; one of time(1) does not.
        words = ["time", "-f", "%M", "-o", str(home / "memory"), *self.words(command, data, home)]
        with stdout.open("wb") as out, (home / "stderr").open("wb") as err:
            start = time.perf_counter()
            child = subprocess.Popen(
                words,
                cwd=home,
                env=os.environ | env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
            _, child.returncode, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
        if child.returncode:
            raise Failed(f"`{command}` failed: {' '.join(lines(home / 'stderr')[-3:])}")
        kibibytes = int((home / "memory").read_text())
        return Timing(wall, usage.ru_utime + usage.ru_stime, kibibytes * 1024)


def lines(path: Path) -> Sequence[str]:
    return path.read_text("latin-1").splitlines()


def same(view: Callable[[Output], Iterable[object]]) -> Agreement:
    """The outputs agree if `view` yields the same items for both, and at least one."""

    def agree(ours: Output, theirs: Output) -> None:
        count = 0
        for count, (our, their) in enumerate(zip_longest(view(ours), view(theirs)), 1):
            if our != their:
                raise Failed(f"item {count} differs: dwell has {our!r}, the peer {their!r}")
        if not count:
            raise Failed("there is no output to compare")

    return agree


def stdout_lines(output: Output) -> Iterable[bytes]:
    with output.stdout.open("rb") as file:
        yield from file


same_stdout = same(stdout_lines)


def megabytes(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


def memory_figure(bench: Bench, command: str, small: Path, large: Path, title: str) -> Figure:
    """How much more memory dwell takes for the larger recording. `title` has a field, `scale`."""
    before, after = (bench.time(f"dwell {command}", data).memory for data in (small, large))
    growth = after / before - 1
    return Figure(
        title.format(scale=large.stat().st_size / small.stat().st_size),
        f"{megabytes(before)} to {megabytes(after)}, {growth:+.0%}",
        f"under {MOST_GROWTH:+.0%}",
        growth < MOST_GROWTH,
    )
