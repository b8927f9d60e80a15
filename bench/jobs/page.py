"""`report --html`: how large the page is, and how soon Chromium has painted it."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmark import HERE, Bench, Failed, Figure, Measurement, megabytes

COMMAND = "dwell report -i {data} --html {out}"
MOST_BYTES = 2_000_000
MOST_SECONDS = 0.3


def measure(recording: str, bench: Bench) -> Iterator[Figure]:
    bench.need("chromedriver")
    data = bench.recording(recording)
    page = bench.output(COMMAND, data).out
    page = page.rename(page.with_suffix(".html"))
    size = page.stat().st_size
    yield Figure(
        "size", f"{size / 1e6:.2f} MB", f"under {megabytes(MOST_BYTES)}", size < MOST_BYTES
    )

    words = [sys.executable, str(HERE.parent / "tests/cli/page_browser.py"), str(page)]
    opened = subprocess.run(words, capture_output=True, text=True, check=False)
    if opened.returncode:
        raise Failed(f"Chromium could not show the page: {opened.stderr.strip()[-300:]}")
    seconds = float(opened.stdout)
    goal = f"under {MOST_SECONDS} s"
    yield Figure("from loading to first paint", f"{seconds:.2f} s", goal, seconds < MOST_SECONDS)

    timing = bench.time(COMMAND, data)
    yield Figure("writing it", f"{timing.wall:.2f} s, {megabytes(timing.memory)}")


JOBS = [Measurement(f"page-{name}", partial(measure, name)) for name in ("syscalls", "dwarf")]
