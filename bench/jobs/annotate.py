"""`annotate` of CPython's interpreter loop, which is some 10,000 instructions."""

import re
import subprocess
from pathlib import Path

from benchmark import HERE, Bench, Failed, Job, NewPerf, Output, lines, same

LOOP = "annotate -i {data} --stdio -n _PyEval_EvalFrameDefault"


def interpreter(bench: Bench) -> Path:
    """Without stacks, which perf would unwind and not use. python3 should have debug info."""
    path = bench.folder / "interpreter.data"
    perf = ["perf", "--buildid-dir", str(bench.folder / "perf-cache")]
    record = [*perf, "record", "-q", "-e", "cpu-clock", "-F", "4000", "-o", str(path)]
    workload = ["python3", str(HERE / "workloads/job.py"), "5"]
    if not path.exists() and subprocess.call([*record, "--", *workload], stdout=subprocess.DEVNULL):
        raise Failed("perf could not record Python")
    return path


def sampled_instructions(output: Output) -> list[tuple[str, ...]]:
    row = re.compile(r" +([1-9]\d*) : +([0-9a-f]+):")
    return [match.groups() for match in map(row.match, lines(output.stdout)) if match]


JOBS = [
    Job(
        "annotate",
        interpreter,
        f"dwell {LOOP}",
        f"perf {LOOP}",
        same(sampled_instructions),
        goal=4,
        new_perf=NewPerf.LACKS_IT,  # it has no disassembler, and fails to start objdump
    )
]
