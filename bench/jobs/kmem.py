"""`kmem stat` on the slab allocator's events."""

import re
from collections.abc import Iterator

from benchmark import Bench, Figure, Job, Measurement, Output, lines, memory_figure, same

CALLERS = "kmem -i {data} --caller stat"


def sites(output: Output) -> list[tuple[str, ...]]:
    """Each site's bytes and hits. The two sort differently, and may pick different aliases."""
    row = re.compile(r" \S+ +\| +(\d+)/\d+ +\| +(\d+)/\d+ +\| +(\d+) ")
    return sorted(match.groups() for match in map(row.match, lines(output.stdout)) if match)


def memory_growth(bench: Bench) -> Iterator[Figure]:
    """The workload frees what it allocates, so a longer run has no more that is live."""
    small, large = bench.recording("kmem"), bench.recording("kmem", percent=400)
    title = "peak memory of `kmem stat` on {scale:.1f} times the allocations"
    yield memory_figure(bench, CALLERS, small, large, title)


JOBS = [
    Job("kmem-caller", "kmem", f"dwell {CALLERS}", f"perf {CALLERS}", same(sites), goal=2),
    Measurement("memory-kmem", memory_growth),
]
