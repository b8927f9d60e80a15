"""Time and memory with very many distinct stacks, or threads times stacks; each at two sizes."""

import sys
from collections.abc import Iterator
from functools import partial

from benchmark import HERE, Bench, Figure, Measurement, megabytes

MOST_BYTES = 500_000_000
FOLDED = (
    "import sys; sys.path[:0] = sys.argv[1:2]; import dwell; "
    "dwell.open(sys.argv[2], kallsyms=sys.argv[3]).profile().folded()"
)
PLAIN = "report --stdio -i {data}"
# With the most times that each may take what the plain report does.
COMMANDS: dict[str, dict[str, float | None]] = {
    "stacks": {
        "report --html {out} -i {data}": 2,
        "report --folded -i {data}": None,
        "data convert --to-pprof {out} -i {data}": None,
        "diff {data} {data}": None,
    },
    "cpus": {
        "report --html {out} -i {data}": 3,
        "report --stdio --sort tid,sym -i {data}": 3,
        "report --folded -i {data}": None,
        "data convert --to-pprof {out} -i {data}": None,
    },
}


def measure(shape: str, samples: int, bench: Bench) -> Iterator[Figure]:
    maker, folder = HERE.parent / "tests/cli/forests.py", bench.scratch / shape
    bench.output(f"{sys.executable} {maker} {shape} {samples} {folder}")
    data, names = folder / "perf.data", folder / "kallsyms"
    plain = bench.time(f"dwell {PLAIN} --kallsyms {names}", data)
    timings = [(PLAIN, plain, None)] + [
        (words, bench.time(f"dwell {words} --kallsyms {names}", data), most)
        for words, most in COMMANDS[shape].items()
    ]
    package = bench.dwell.parent / "src/python"
    if package.exists():
        python = f"/usr/bin/python3 -c '{FOLDED}' {package} {data} {names}"
        timings.append(("folded()", bench.time(python), None))
    for words, timing, most in timings:
        ratio = timing.cpu / plain.cpu
        yield Figure(
            f"`{words.split(' {')[0].removesuffix(' -i')}`",
            f"{timing.cpu:.2f} s of CPU, {ratio:.1f}x the report's; {megabytes(timing.memory)}",
            (f"{most}x; " if most else "") + f"under {megabytes(MOST_BYTES)}",
            timing.memory < MOST_BYTES and (not most or ratio <= most),
        )


JOBS = [
    Measurement(f"forest-{shape}-{size}", partial(measure, shape, samples))
    for shape, most in [("stacks", 1_000_000), ("cpus", 3_000_000)]
    for size, samples in [("small", most // 10), ("large", most)]
]
