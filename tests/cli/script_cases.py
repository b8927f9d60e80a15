"""Recordings to run scripts on, and ways to run them."""

import re
import struct
import sys
import textwrap
from pathlib import Path

import pytest
from harness import DWELL, FIXTURES, dwell, run, unpacked
from perfdata import CALLCHAIN, CONTEXT_USER, RAW, USUAL, Recording

PERFS_SCRIPTS = Path("/usr/lib/perf-core/scripts")
COMMON = "name, context, cpu, secs, nsecs, pid, comm, callchain"
PERL_COMMON = "$" + COMMON.replace(" ", " $")
TICK_FIELDS = [("char label[8]", 8, 0), ("long count", 8, 1), ("unsigned int mode", 4, 0)]
TICK_FORMAT = (
    '"%s %s", __print_flags(REC->mode, "|", {1, "READ"}, {2, "WRITE"}, {4, "EXEC"}), '
    '__print_symbolic(REC->count, {0, "ZERO"}, {-1, "MINUS_ONE"})'
)


def needs_language(name):
    built = (DWELL.parent / f"src/scripting/{name}.so").exists()
    return pytest.mark.skipif(not built, reason=f"this build has no {name}")


def fixture(name):
    return unpacked(FIXTURES / "scripts" / f"{name}.data")


def perfs(name):
    """One of the scripts that perf installs, or skip the test."""
    path = PERFS_SCRIPTS / ("perl" if name.endswith(".pl") else "python") / name
    return path if path.exists() else pytest.skip(f"perf's {name} is not installed")


class Ticks(Recording):
    """demo:tick, with stacks, in thread 11 of process 10, which is called "worker"."""

    def __init__(self, count=0, **options):
        super().__init__(**options)
        self.tick_event = self.tracepoint(
            "demo:tick", TICK_FIELDS, TICK_FORMAT, USUAL | RAW | CALLCHAIN
        )
        self.now = 5 * 10**9
        self.comm(1, 10, "worker", tid=11)
        for number in range(count):
            self.tick(number, period=100 + number)

    def tick(self, count, label=b"tock", mode=3, chain=(0x1000, 0x2000), **more):
        self.now += 1
        fields = struct.pack(self.order + "8sqI", label, count, mode)
        where = {"pid": 10, "tid": 11, "cpu": 2, "chain": [CONTEXT_USER, *chain]} | more
        self.sample(self.tick_event, self.now, fields=fields, **where)


def futex_waits():
    """Waits of 2 and 6 ms for 0xa0 and of 1 ms for 0xb0, and a wake-up that takes 9 ms."""
    data = Recording()
    names = ["__syscall_nr", "uaddr", "op", "val", "utime", "uaddr2", "val3"]
    fields = [(f"long {name}", 8, 1) for name in names]
    entry = data.tracepoint("syscalls:sys_enter_futex", fields, '""')
    leave = data.tracepoint("syscalls:sys_exit_futex", [fields[0], ("long ret", 8, 1)], '""')
    data.comm(1, 1, "locker")
    calls = [(0xA0, 128, 2), (0xB0, 0, 1), (0xA0, 129, 9), (0xA0, 128, 6)]
    for second, (address, operation, takes) in enumerate(calls, 1):
        start = second * 10**9
        data.sample(entry, start, fields=struct.pack("3q32x", 202, address, operation))
        data.sample(leave, start + takes * 10**6, fields=struct.pack("2q", 202, 0))
    return data


def write(folder, text, extension):
    path = folder / f"script.{extension}"
    path.write_text(textwrap.dedent(text))
    return path


def run_script(folder, text, extension, data=None, *words, **options):
    """`data` is a path or a Recording; without it there are three ticks."""
    data = data or Ticks(3)
    if isinstance(data, Recording):
        data = data.file(folder / "made.data")
    return dwell("script", "-i", data, "-s", write(folder, text, extension), *words, **options)


def python(folder, text, *words, **options):
    return run_script(folder, text, "py", *words, **options)


def perl(folder, text, *words, **options):
    return run_script(folder, text, "pl", *words, **options)


def plain_python(code, *words, path=DWELL.parent / "src/python", **options):
    """Run an ordinary Python that can import dwell from `path`."""
    env = {"PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1"}
    if sanitizer := re.search(r"libasan\S* => (\S+)", run("ldd", DWELL).stdout):
        env |= {"LD_PRELOAD": sanitizer[1], "ASAN_OPTIONS": "detect_leaks=0"}
    return run(sys.executable, "-c", textwrap.dedent(code), *words, env=env, **options)
