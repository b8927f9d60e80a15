"""Each way to read a recording, with the lab's recordings that suit it."""

import os
import shlex
import shutil
from dataclasses import dataclass

import pytest
from harness import WORKLOADS, Lab, dwell

PROFILES = ["amd64/family-fp", "amd64/compressed", "amd64/pipe", "amd64/group", "s390x/fp"]
UNWOUND = ["amd64/dwarf", "arm64/cycles-dwarf", "s390x/dwarf"]
CALLS = ["amd64/trace-family", "arm64/trace", "amd64/pipe-tracepoints", "amd64/sched-syscalls"]
WAITS = ["amd64/sched-stat", "amd64/switch-events", "amd64/sched-stat-task"]
ALLOCATIONS = ["amd64/kmem-slab", "amd64/kmem-page"]
COUNTERS = ["amd64/stat-interval", "arm64/stat-cpi-pipe", "s390x/stat-interval"]
SAMPLES = [CALLS[0], *PROFILES, *UNWOUND, *WAITS, *ALLOCATIONS, *CALLS[1:]]
ANY = SAMPLES + COUNTERS
# A longer search than CI has time for: DWELL_EFFORT=50 ./dev test --sanitize stress
EFFORT = int(os.environ.get("DWELL_EFFORT", "1"))


@dataclass(frozen=True)
class Command:
    """It reads perf.data in its folder, and writes to `out` there if it writes a file."""

    words: str
    recordings: list
    takes_symbols: bool = True

    def labs(self):
        return [Lab(name) for name in self.recordings if Lab.find(name)]

    def run(self, lab, folder, *more, **options):
        symbols = ["--symfs", lab.symfs, "--kallsyms", lab.kallsyms] * self.takes_symbols
        words = [word.format(WORKLOADS=WORKLOADS) for word in shlex.split(self.words)]
        return dwell(*words, *symbols, *more, cwd=folder, **options)


COMMANDS = [
    Command("script", ANY),
    Command("script --header -I --show-task-events --show-mmap-events --show-lost-events", ANY),
    Command("script --json", ANY),
    Command("script -s {WORKLOADS}/everything.py", ANY),
    Command("script -s {WORKLOADS}/everything.pl", ANY),
    Command("evlist -v", ANY),
    Command("buildid-list -H", PROFILES),
    Command("archive -o out", PROFILES + UNWOUND),
    Command("report --stdio", SAMPLES),
    Command("report --stdio --sort srcline,cpu -g fractal,callee", PROFILES + UNWOUND),
    Command("annotate --stdio2 -l --skip-missing --percent-limit 5", PROFILES + UNWOUND),
    Command("report --folded", SAMPLES),
    Command("report --stats", ANY),
    Command("report --stdio --weight syscall-time", CALLS),
    Command("report --stdio --weight wall --sort state,waker", WAITS),
    Command("report --stdio --weight live-bytes", ALLOCATIONS),
    Command("report --html out", SAMPLES),
    Command("why", SAMPLES),
    Command("diff perf.data perf.data", SAMPLES),
    Command("trace -i perf.data -S -o out", CALLS),
    Command("inject -s -o out", WAITS[:1]),
    Command("inject --syscall-time -o out", CALLS),
    Command("inject -b -o out", SAMPLES),
    Command("kmem stat --caller --alloc", ALLOCATIONS),
    Command("sched latency", [*WAITS, CALLS[3]]),
    Command("sched timehist -SwMnV", [*WAITS, CALLS[3]]),
    Command("report --stdio --weight runnable-time", [*WAITS, CALLS[3]]),
    Command("stat report -o out", COUNTERS, takes_symbols=False),
    Command("stat report --html out", COUNTERS, takes_symbols=False),
    Command("data convert --all --symbols --to-ctf out", ANY),
    Command("data convert --to-pprof out", SAMPLES),
    Command("data convert --to-json out", SAMPLES),
    Command("data convert --to-trace-json out", ANY),
    Command("data convert --to-sqlite out", ANY),
    Command("data convert --to-parquet out", ANY),
    Command("sql 'select * from samples join stacks using (stack)'", SAMPLES),
    Command("sql 'select * from syscalls'", CALLS),
]


def each(commands):
    return pytest.mark.parametrize("command", commands, ids=lambda command: command.words)


def place(parent, data):
    """An empty folder with these bytes as its perf.data, in place of the last."""
    folder = parent / "work"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "perf.data").write_bytes(data)
    os.utime(folder / "perf.data", (2**32, 2**32))
    return folder


def written(folder):
    """The files that a command left in its folder, and their bytes."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "perf.data")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
