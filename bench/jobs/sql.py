"""`sql`, and the conversion to Parquet."""

import re
from collections import Counter
from collections.abc import Iterator

from benchmark import Bench, Failed, Figure, Job, Measurement, Output, lines, megabytes

QUERY = (
    "select name, count(*), sum(duration)/1e6 ms from syscalls group by 1 order by ms desc limit 5"
)
PARQUET = "dwell data convert -i {data} --to-parquet {out}"
REPORT = "perf report -i {data} --stdio --sort comm,dso,sym"
# perf pairs calls across lost events, and counts an exit with no entry as a call.
MOST_DIFFERENCE = 0.001
MOST_SIZE = 0.1


def same_counts(ours: Output, theirs: Output) -> None:
    counts: Counter[str] = Counter()
    for line in lines(theirs.stderr):
        if row := re.match(r" +(\w+) +(\d+) +\d+ +[\d.]+ ", line):
            counts[row[1]] += int(row[2])
    rows = [line.split() for line in lines(ours.stdout)[2:]]
    if len(rows) != 5:
        raise Failed(f"the query gave {len(rows)} rows")
    for name, count, _ in rows:
        if abs(int(count) - counts[name]) > max(10, MOST_DIFFERENCE * counts[name]):
            raise Failed(f"dwell has {count} calls of {name}, and the peer {counts[name]}")


def same_samples(ours: Output, theirs: Output) -> None:
    """The first two events are the ends of calls: nearly all the samples, each of period 1."""
    converted = re.findall(r"\((\d+) samples\)", ours.stderr.read_text())
    counts = re.findall(r"Event count \(approx\.\): (\d+)", theirs.stdout.read_text("latin-1"))
    if not converted or not counts or not any(ours.out.glob("samples/*.parquet")):
        raise Failed("a command did not say how many samples it read")
    calls = sum(map(int, counts[:2]))
    if not 0.9 * int(converted[0]) < calls <= int(converted[0]):
        raise Failed(f"dwell converted {converted[0]} samples; the peer has {calls} of calls alone")


def parquet_size(bench: Bench) -> Iterator[Figure]:
    data = bench.recording("syscalls")
    size = sum(path.stat().st_size for path in bench.output(PARQUET, data).out.glob("*/*"))
    share = size / data.stat().st_size
    yield Figure(
        "size of the Parquet tables of syscalls",
        f"{megabytes(size)}, {share:.1%} of the input",
        f"under {MOST_SIZE:.0%}",
        share < MOST_SIZE,
    )


JOBS = [
    Job(
        "sql-syscalls",
        "syscalls",
        f'dwell sql -i {{data}} "{QUERY}"',
        "perf trace -i {data} -s",
        same_counts,
        goal=1,
    ),
    Job("parquet-syscalls", "syscalls", PARQUET, REPORT, same_samples, goal=1),
    Measurement("parquet-size", parquet_size),
]
