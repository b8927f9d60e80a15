"""DWARF stacks: unwinding, inlined calls and folding."""

import gzip
import json
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmark import (
    HERE,
    Bench,
    Failed,
    Figure,
    Job,
    Measurement,
    NewPerf,
    Output,
    lines,
    megabytes,
    same,
)

SCRIPT = "script -i {data}"
REPORT = "report -i {data} --stdio --no-inline"
FOLDED = "dwell report -i {data} --folded --no-inline"
SAMPLY = "samply import --save-only -o {out}.json.gz {data}"
# It imports nothing that is not built in, so that short runs and a long one do much the same work.
BUSY_PYTHON = """import sys, time
while time.process_time() < float(sys.argv[1]):
    eval(repr(sorted({str(k): [k, k * 1.5] for k in range(100)}.items())))
"""
SHORT_RUNS, SHORT_SECONDS, MOST_COST_OF_RUNS = 500, 0.04, 1.5
MOST_COST_OF_INLINES, MOST_GROWTH = 3, 0.25
# Under 1% of the samples may fall differently, where one tool has a name that the other lacks.
PERCENT_TOLERANCE = 1.0


def samples(output: Output) -> Iterator[list[str]]:
    """The lines of each sample of `script`."""
    for sample in output.stdout.read_text("latin-1").strip("\n").split("\n\n"):
        yield sample.splitlines()


def headings(output: Output) -> Iterator[str]:
    """The frames differ, as perf loses some; the tests check those."""
    return (sample[0] for sample in samples(output))


def same_self_time(ours: Output, theirs: Output) -> None:
    """Of named functions: dwell adds up nameless code by function, and perf by address."""

    def shares(output: Output) -> dict[str, float]:
        pattern = re.compile(r" +[\d.]+% +([\d.]+)% .*\[.\] (?!0x)(\w+) *$")
        rows = map(pattern.match, lines(output.stdout))
        return {row[2]: float(row[1]) for row in rows if row and float(row[1])}

    our, their = shares(ours), shares(theirs)
    apart = sum(abs(share - our[name]) for name, share in their.items() if name in our)
    if max(their, key=their.__getitem__) not in our or apart > PERCENT_TOLERANCE:
        raise Failed("the functions' own shares differ")


def folded_samples(output: Output) -> int:
    return sum(int(line.rsplit(" ", 1)[1]) for line in lines(output.stdout))


def same_sample_count(ours: Output, theirs: Output) -> None:
    profile = json.loads(gzip.decompress(theirs.out.with_suffix(".json.gz").read_bytes()))
    count = sum(thread["samples"]["length"] for thread in profile["threads"])
    if folded_samples(ours) != count:
        raise Failed(f"dwell has {folded_samples(ours)} samples, and samply {count}")


def roots(bench: Bench) -> Iterator[Figure]:
    def rooted(tool: str) -> int:
        output = bench.output(f"{tool} {SCRIPT} --no-inline -F ip,sym", bench.recording("dwarf"))
        root = re.compile(r" (_start|_dl_start_user|(__GI_)?_*clone3?)$")
        return sum(bool(sample and root.search(sample[-1])) for sample in samples(output))

    ours, theirs = rooted("dwell"), rooted("perf")
    yield Figure("stacks that reach their root", str(ours), f"perf's {theirs}", ours >= theirs)


def record(bench: Bench, name: str, hertz: int, *command: str | Path, dump: int = 8192) -> Path:
    data = bench.scratch / f"{name}.data"
    options = f"-q -N -m 64M -e cpu-clock -F {hertz} --call-graph dwarf,{dump}"
    if subprocess.call(["perf", "record", *options.split(), "-o", data, "--", *command]):
        raise Failed(f"perf could not record {name}")
    return data


def sample_count(bench: Bench, data: Path) -> int:
    return folded_samples(bench.output(f"{FOLDED} --weight samples", data))


def many_processes(bench: Bench) -> Iterator[Figure]:
    hertz, find_python = 1000, ["python3", "-c", "import sys; print(sys.executable)"]
    python = subprocess.check_output(find_python, text=True).strip()
    job = [python, "-I", "-S", "-c", BUSY_PYTHON]
    loop = f"for _ in $(seq {SHORT_RUNS}); do {shlex.join(job)} {SHORT_SECONDS}; done"
    many = record(bench, "many", hertz, "sh", "-c", loop)
    count = sample_count(bench, many)
    one = record(bench, "one", hertz, *job, str(count / hertz))
    scale = sample_count(bench, one) / count
    for name, command in (("script", f"dwell {SCRIPT}"), ("report --folded", FOLDED)):
        cost = bench.time(command, many).wall / bench.time(command, one).wall * scale
        yield Figure(
            f"`{name}` on {SHORT_RUNS} runs of CPython against one, {count} samples",
            f"{cost:.2f}x",
            f"at most {MOST_COST_OF_RUNS}x",
            cost <= MOST_COST_OF_RUNS,
        )


def build(bench: Bench, compiler: str, source: str) -> Path:
    bench.need(compiler)
    program, flags = bench.scratch / "program", ["-O2", "-g", "-fno-optimize-sibling-calls"]
    subprocess.run([compiler, *flags, HERE.parent / source, "-o", program], check=True)
    return program


def inline_cost(bench: Bench) -> Iterator[Figure]:
    program = build(bench, "g++", "tests/workloads/inlined.cc")
    data = record(bench, "inlined", 4000, program, "120000")
    plain, full = (bench.time(f"dwell {SCRIPT} {x}", data).wall for x in ("--no-inline", ""))
    yield Figure(
        f"`script` on {sample_count(bench, data)} samples of C++ templates",
        f"{plain:.3f} s without inlined calls, {full:.3f} s with",
        f"at most {MOST_COST_OF_INLINES}x",
        full <= MOST_COST_OF_INLINES * plain,
    )


def folding_memory(bench: Bench) -> Iterator[Figure]:
    program = build(bench, "g++", "bench/workloads/nested.cc")
    small, large = (record(bench, f"nested-{s}", 4000, program, str(s), dump=4096) for s in (4, 16))
    sizes = [large, *(bench.output(c, large).stdout for c in (f"dwell {SCRIPT}", FOLDED))]
    yield Figure(
        "a loop 100 frames deep: the recording, `script`'s text, folded stacks",
        ", ".join(f"{path.stat().st_size / 1e6:.2f} MB" for path in sizes),
    )
    before, after = (bench.time(FOLDED, data).memory for data in (small, large))
    yield Figure(
        "peak memory of `report --folded` on four times as many of those samples",
        f"{megabytes(before)} to {megabytes(after)}",
        f"under {MOST_GROWTH:+.0%}",
        after < before * (1 + MOST_GROWTH),
    )


REPORT_JOB = Job("report-dwarf", "dwarf", f"dwell {REPORT}", f"perf {REPORT}", same_self_time, 20)
JOBS = [
    Job(
        "script-dwarf",
        "dwarf",
        f"dwell {SCRIPT}",
        f"perf {SCRIPT}",
        same(headings),
        goal=35,
        new_perf=NewPerf.DIFFERS,
    ),
    REPORT_JOB,
    REPORT_JOB.with_perf_cache(),
    Job("folded-dwarf", "dwarf", f"{FOLDED} --weight samples", SAMPLY, same_sample_count, goal=1.5),
    Measurement("roots-dwarf", roots),
    Measurement("processes-dwarf", many_processes),
    Measurement("inlines-dwarf", inline_cost),
    Measurement("memory-dwarf", folding_memory),
]
