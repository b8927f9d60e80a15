"""`kmem stat` on the slab allocator's events."""

import re
from collections.abc import Iterator

from benchmark import Bench, Figure, Job, Measurement, Output, lines, megabytes, same

CALLERS = "kmem -i {data} --caller stat"
MOST_GROWTH = 0.25


def sites(output: Output) -> list[tuple[str, ...]]:
    """Each site's bytes and hits. The two sort differently, and may pick different aliases."""
    row = re.compile(r" \S+ +\| +(\d+)/\d+ +\| +(\d+)/\d+ +\| +(\d+) ")
    return sorted(match.groups() for match in map(row.match, lines(output.stdout)) if match)


def memory_growth(bench: Bench) -> Iterator[Figure]:
    """The workload frees what it allocates, so a longer run has no more that is live."""
    small, large = bench.recording("kmem"), bench.recording("kmem", percent=400)
    before, after = (bench.time(f"dwell {CALLERS}", data).memory for data in (small, large))
    growth = after / before - 1
    scale = large.stat().st_size / small.stat().st_size
    yield Figure(
        f"peak memory of `kmem stat` on {scale:.1f} times the allocations",
        f"{megabytes(before)} to {megabytes(after)}, {growth:+.0%}",
        f"under {MOST_GROWTH:+.0%}",
        growth < MOST_GROWTH,
    )


JOBS = [
    Job("kmem-caller", "kmem", f"dwell {CALLERS}", f"perf {CALLERS}", same(sites), goal=2),
    Measurement("memory-kmem", memory_growth),
]
