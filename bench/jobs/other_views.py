"""`report`'s other tables, `-D`, `inject`'s conversions and `list --json`, in CPU time."""

import json
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmark import HERE, Agreement, Bench, Failed, Figure, Measurement, Output, lines, same
from peers import perf_name, perfs

LEAST_RATIO = 2
REPORT = "report -i {data} --stdio"
INJECT = "inject -i {data} -o {out}"


def made_up(what: str, count: int, bench: Bench) -> Path:
    """Few machines can record branches or loads."""
    maker = HERE.parent / "tests/cli/crowds.py"
    return bench.output(f"{sys.executable} {maker} {what} {count} {{out}}").out


def compiled_by_node(bench: Bench) -> Path:
    bench.need("node")
    script = "node --perf-prof {workloads}/compiled.js"
    return bench.output(f"perf record -N -k mono -e cpu-clock:u -g -o {{out}} -- {script}").out


def tenth_of(name: str, bench: Bench) -> Path:
    return bench.recording(name, 10)


def shares(output: Output) -> list[str]:
    return sorted(re.findall(r"^ +(\d+\.\d\d)%", output.stdout.read_text("latin-1"), re.M))


def samples_dumped(output: Output) -> list[int]:
    return [output.stdout.read_bytes().count(b"PERF_RECORD_SAMPLE(")]


def tasks(output: Output) -> list[int]:
    return sorted(
        int(row[1]) for x in lines(output.stdout) if (row := re.match(r" +\d+ +(\d+)", x))
    )


def same_samples(bench: Bench, ours: Output, theirs: Output) -> None:
    times = "dwell script -i {data} -F tid,time"
    same(lambda output: lines(bench.output(times, output.out).stdout))(ours, theirs)


def tracepoints(output: Output) -> list[str]:
    names = (entry.get("EventName", "") for entry in json.loads(output.stdout.read_text()))
    return sorted(name for name in names if name.startswith("sched:"))


def cpu_times(
    command: str, make: Callable[[Bench], Path] | None, agree: Agreement | None, bench: Bench
) -> Iterator[Figure]:
    """Without `agree`, both write a recording, and those must have the same samples."""
    data = make(bench) if make else None
    ours, our_time = (
        bench.output(f"dwell {command}", data),
        bench.time(f"dwell {command}", data).cpu,
    )
    for perf in perfs():
        title = f"CPU time of `{re.sub(r' -[io] {.*?}', '', command)}` beside {perf_name(perf)}"
        peer = f"{shlex.quote(perf)} {command}"
        try:
            theirs = bench.output(peer, data)
        except Failed:
            yield Figure(title, f"{our_time:.3f} s; that perf fails or lacks it")
            continue
        (agree or partial(same_samples, bench))(ours, theirs)
        ratio = bench.time(peer, data).cpu / our_time
        value = f"{our_time:.3f} s, {ratio:.1f}x"
        yield Figure(title, value, f"{LEAST_RATIO}x", ratio >= LEAST_RATIO)


SYSCALLS, DWARF = partial(tenth_of, "syscalls"), partial(tenth_of, "dwarf")
CASES = {
    "hierarchy": (f"{REPORT} --hierarchy -s comm,dso", SYSCALLS, same(shares)),
    "fields": (f"{REPORT} -F overhead,sample,period,comm,dso", SYSCALLS, same(shares)),
    "branches": (f"{REPORT} -b", partial(made_up, "branches", 1_000_000), same(shares)),
    "memory": (f"{REPORT} --mem-mode", partial(made_up, "loads", 300_000), same(shares)),
    "dump": (f"{REPORT} -D", SYSCALLS, same(samples_dumped)),
    "tasks": (f"{REPORT} --tasks", partial(made_up, "threads", 20_000), same(tasks)),
    "jit": (f"{INJECT} --jit", compiled_by_node, None),
    "callchains": (f"{INJECT} --convert-callchain", DWARF, None),
    "list": ("list --json", None, same(tracepoints)),
}
JOBS = [Measurement(f"views-{name}", partial(cpu_times, *case)) for name, case in CASES.items()]
