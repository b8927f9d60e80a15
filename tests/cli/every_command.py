"""Each way to read a recording, with the recordings that suit it."""

import contextlib
import fcntl
import functools
import os
import pty
import shlex
import shutil
import tempfile
import termios
import tty
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import annotate_case
import branch_case
import crowds
import pytest
import server_data
from harness import FIXTURES, ROOT, SCRATCH, WORKLOADS, Lab, dwell
from symbol_cases import BASE, PID, Jitdump, build, jit_samples

PROFILES = ["amd64/family-fp", "amd64/compressed", "amd64/pipe", "amd64/group", "s390x/fp"]
UNWOUND = ["amd64/dwarf", "arm64/cycles-dwarf", "s390x/dwarf"]
CALLS = ["amd64/trace-family", "arm64/trace", "amd64/pipe-tracepoints", "amd64/sched-syscalls"]
WAITS = ["amd64/sched-stat", "amd64/switch-events", "amd64/sched-stat-task"]
ALLOCATIONS = ["amd64/kmem-slab", "amd64/kmem-page"]
COUNTERS = ["amd64/stat-interval", "arm64/stat-cpi-pipe", "s390x/stat-interval"]
SCHEDULER_COUNTS = ["schedstat-17", "schedstat-15"]
# These two have dwell's own records.
OWN = ["shop", "server"]
SCHEDULES = [*WAITS, CALLS[3], *OWN]
SAMPLES = [CALLS[0], *OWN, *PROFILES, *UNWOUND, *WAITS, *ALLOCATIONS, *CALLS[1:]]
ANY = SAMPLES + COUNTERS
# A longer search than CI has time for: DWELL_EFFORT=50 ./dev test --sanitize stress
EFFORT = int(os.environ.get("DWELL_EFFORT", "1"))
STORED = {
    "shop": ROOT / "demo/shop.data",
    "schedstat-15": FIXTURES / "sched-stats/v15.data",
    "schedstat-17": FIXTURES / "sched-stats/v17.data",
}
MADE_UP = {
    "server": server_data.server,
    "branches": lambda: crowds.branches(320),
    "loads": lambda: crowds.loads(50),
}


def with_source(folder):
    return annotate_case.filled(annotate_case.Case(folder)).samples


def with_blocks(folder):
    return branch_case.with_calls(build(folder / "app", source=branch_case.SOURCE), folder)


def with_jitdump(folder):
    """Code with lines and an unwind table, which is replaced and then moved."""
    dump, far = Jitdump(), BASE + 0x1000
    dump.lines(BASE, [(BASE, 7, b"/a.js"), (BASE + 8, 2, b"/b.js")])
    dump.unwind_table()
    dump.load(5, BASE, 0x10, "first")
    dump.move(40, dump.load(20, BASE, 0x10, "second"), BASE, far, 0x10)
    samples = jit_samples(str(dump.write(folder / f"jit-{PID}.dump")), monotonic=True)
    return samples.at(BASE + 1, time=10).at(BASE + 9, time=25).at(far + 1, time=60)


# These name files that lie in their own folder.
WITH_FILES = {"source": with_source, "blocks": with_blocks, "jitdump": with_jitdump}


class Other:
    """Stands for a Lab, with a recording from elsewhere."""

    symfs, kallsyms = ROOT / "demo/symfs", ROOT / "demo/kallsyms"

    def __init__(self, name):
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        if name in WITH_FILES:
            self.symfs = "/"
            self.data = WITH_FILES[name](self.folder).file(self.folder / "perf.data")
        else:
            self.data = STORED.get(name) or MADE_UP[name]().file(self.folder / "perf.data")


@functools.cache
def find_recording(name):
    if name in STORED | MADE_UP | WITH_FILES:
        return Other(name)
    return Lab(name) if Lab.find(name) else None


@dataclass(frozen=True)
class Command:
    """It reads perf.data in its folder, and writes to `out` there if it writes a file."""

    words: str
    recordings: list
    takes_symbols: bool = True

    def labs(self):
        return list(filter(None, map(find_recording, self.recordings)))

    def run(self, lab, folder, *more, **options):
        symbols = ["--symfs", lab.symfs, "--kallsyms", lab.kallsyms] * self.takes_symbols
        folders = {"WORKLOADS": WORKLOADS, "FIXTURES": FIXTURES}
        words = [word.format(**folders) for word in shlex.split(self.words)]
        return dwell(*words, *symbols, *more, cwd=folder, **options)


@dataclass(frozen=True)
class Browsing(Command):
    """It runs on a terminal, where the keys are already typed. Its output is what it drew."""

    keys: str = ""

    def run(self, lab, folder, *more, env=None, **options):
        terminal, its_end = pty.openpty()
        tty.setraw(its_end)
        # However deep the keys lead in a damaged recording, these lead out.
        os.write(terminal, (self.keys + "q" * len(self.keys)).encode())

        def drawn():
            text = b""
            with contextlib.suppress(OSError):
                while part := os.read(terminal, 1 << 16):
                    text += part
            return text

        options["env"] = {**(env or {}), "TERM": "vt100", "LINES": "24", "COLUMNS": "80"}
        # Without memory, ncurses leaves out escape sequences or draws for ever, and tells no one.
        options["env"]["SPARE_CURSES"] = "1"
        options["preexec_fn"] = lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0)
        with ThreadPoolExecutor(1) as pool:
            screen = pool.submit(drawn)
            try:
                done = super().run(
                    lab, folder, *more, stdout=its_end, start_new_session=True, **options
                )
            finally:
                os.close(its_end)
        os.close(terminal)
        done.stdout = screen.result().decode(errors="replace")
        return done


FOLLOWING = ">\n\n\nT\t+ \t\nTI-Q"
BROWSINGS = [
    Browsing("report --tui", [*OWN, *CALLS, *WAITS], keys=f"{FOLLOWING}w" * 4 + "IEfEn"),
    Browsing("report --tui --weight call-time", ["server"], keys=FOLLOWING),
    Browsing("report --tui --children", PROFILES + UNWOUND, keys="EfE xTQg \nwC"),
    Browsing("report --tui", ["branches", "loads"], keys="wEfE" * 6),
]

COMMANDS = [
    Command("script", ANY),
    Command("script --header -I --show-task-events --show-mmap-events --show-lost-events", ANY),
    Command("script --json", ANY),
    Command("script -D", ["server", *PROFILES, "branches", "loads", *COUNTERS]),
    Command("script -s {WORKLOADS}/everything.py", ANY),
    Command("script -s {WORKLOADS}/everything.pl", ANY),
    Command("evlist -v", ANY),
    Command("buildid-list -H", PROFILES),
    Command("buildid-cache -M perf.data", PROFILES, takes_symbols=False),
    Command("archive -o out", PROFILES + UNWOUND),
    Command("report --stdio", SAMPLES),
    Command("report --stdio --sort srcline,cpu -g fractal,callee", PROFILES + UNWOUND),
    Command("annotate --stdio2 -l --skip-missing --percent-limit 5", PROFILES + UNWOUND),
    Command("report --folded", SAMPLES),
    Command("report --stats", ANY),
    Command("report --stdio --weight syscall-time", CALLS),
    Command("report --stdio --weight wall --sort state,waker", WAITS),
    Command("report --stdio --weight live-bytes", ALLOCATIONS),
    Command("report --stdio --weight wait-chain --sort sym,labels", SCHEDULES[::-1]),
    Command("report --folded --weight critical-path", SCHEDULES),
    Command("report --stdio --weight call-time --during serve --slower-than p50", ["server"]),
    Command("report --stdio --weight lock-time --hierarchy --sort labels", ["server"]),
    Command("report --stdio --branch-stack", ["branches"]),
    Command("report --stdio --branch-history", ["blocks", "branches"]),
    Command("report --stdio --total-cycles", ["blocks"]),
    Command("report --stdio --mem-mode", ["loads"]),
    Command("report --mmaps", PROFILES + OWN),
    Command("report --html out", SAMPLES),
    Command("report --html out --source", ["source", "jitdump"]),
    Command("why", SAMPLES),
    Command("why --html out", OWN + SAMPLES[:1]),
    Command("why --json --no-calls", ["server"]),
    Command("why --calls serve", ["server"]),
    Command("lock contention -v", ["server"]),
    Command("diff perf.data perf.data", SAMPLES),
    Command("trace -i perf.data -S -o out", CALLS + OWN),
    Command("inject -s -o out", WAITS[:1]),
    Command("inject --syscall-time -o out", CALLS),
    Command("inject -b -o out", SAMPLES),
    Command("inject -B --jit --convert-callchain -o out", PROFILES + UNWOUND + OWN),
    Command("inject --jit -o out", ["jitdump"]),
    Command("inject --aslr -o out", PROFILES),
    Command("kmem stat --caller --alloc", ALLOCATIONS),
    Command("sched latency", SCHEDULES),
    Command("sched timehist -SwMnV", SCHEDULES),
    Command("sched map", [CALLS[3], *OWN]),
    Command("sched stats report", SCHEDULER_COUNTS, takes_symbols=False),
    Command(
        "sched stats diff {FIXTURES}/sched-stats/v17.data perf.data",
        SCHEDULER_COUNTS,
        takes_symbols=False,
    ),
    Command("report --stdio --weight runnable-time", SCHEDULES),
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
