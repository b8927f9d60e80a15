"""Whether plain `dwell why` finds 600 ms of work and 400 ms of sleep in each runtime, by name."""

import json
from collections.abc import Iterator

from benchmark import Bench, Figure, Measurement

PLANTED = {"crunch": 600, "doze": 400}
TOLERANCE = 0.05


def planted(bench: Bench, command: str) -> Iterator[Figure]:
    output = bench.output(f"dwell why --json -o {{out}} -- {command} 600 400")
    findings = json.loads(output.stderr.read_text().splitlines()[-1])["findings"]
    for function, ms in PLANTED.items():
        named = [one for one in findings if function in "".join(one["functions"][:1])]
        found = sum(one["function_ns"] for one in named) / 1e6
        yield Figure(
            f"{function} in {command.split()[0]}",
            f"{found:.0f} ms",
            f"within 5% of {ms} ms",
            abs(found - ms) <= ms * TOLERANCE,
        )


def python(bench: Bench) -> Iterator[Figure]:
    bench.need("python3.12")
    return planted(bench, "python3.12 {workloads}/runtimes/planted.py")


def node(bench: Bench) -> Iterator[Figure]:
    bench.need("node")
    return planted(bench, "node {workloads}/runtimes/planted.js")


def java(bench: Bench) -> Iterator[Figure]:
    bench.need("javac")
    bench.output(f"javac -d {bench.scratch} {{workloads}}/runtimes/Planted.java")
    return planted(bench, f"java -cp {bench.scratch} Planted")


JOBS = [Measurement(f"runtime-{job.__name__}", job) for job in (python, node, java)]
