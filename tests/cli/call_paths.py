"""Building workloads, recording their stacks with perf, and reading dwell's folded stacks."""

import os
import re
from collections import Counter

from harness import NO_LAST_SECOND, WORKLOADS, dwell, need, need_recording, run
from report_text import folded_weights

FLAGS = ["-O2", "-g", "-pthread", "-fno-optimize-sibling-calls", "-fno-builtin", "-Wl,--build-id"]
CUT = "[cut stack]"
# Without privilege, new kernels refuse perf the kernel's part of a stack, and large buffers.
WITHIN_PRIVILEGE = ["--user-callchains", "-m", "2M"] if os.geteuid() else ["-m", "16M"]


def build(program, source, *flags, compiler="gcc"):
    run(need(compiler), *FLAGS, *flags, WORKLOADS / source, "-o", program)
    return program


def record(data, *command, dump=8192, event="cpu-clock:u", rate="-F4000"):
    need_recording()
    options = ["-q", "-N", NO_LAST_SECOND, "-e", event, rate, "--call-graph", f"dwarf,{dump}"]
    run("perf", "record", *options, *WITHIN_PRIVILEGE, "-o", data, "--", *command)
    return data


def folded(*options, inline=False):
    """Samples by stack: a tuple of names, root first, without the thread's."""
    words = ["--folded", "--weight", "samples", "--inline" if inline else "--no-inline"]
    stacks = Counter()
    for stack, count in folded_weights(dwell("report", *words, *options)).items():
        stacks[tuple(stack.split(";")[1:])] += count
    return stacks


def functions_in(source):
    text = source.read_text()
    return {"main", *re.findall(r"^FRAME .*?(\w+)\(", text, re.M)}


def own_path(stack, functions):
    """The workload's part of a stack, as "main a b"."""
    return " ".join(name for name in stack if name in functions)


def section(program, name):
    """Its offset in the file, and its size."""
    header = run("readelf", "-SW", program).stdout
    start, size = re.search(rf" {name} +\w+ +\w+ (\w+) (\w+)", header).groups()
    return int(start, 16), int(size, 16)
