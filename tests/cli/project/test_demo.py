"""The demo runs without a warning, shows the known answers of its programs, and is the README's."""

import re
import textwrap

import pytest
from harness import DWELL, ROOT, run


@pytest.fixture(scope="module")
def outputs():
    done = run(ROOT / "demo/run", env={"DWELL": str(DWELL)})
    assert not done.stderr
    return [part.split("\n", 1)[1] for part in done.stdout.split("\n$ ")[1:]]


def test_why_follows_the_requests_to_the_compactor(outputs):
    answer = outputs[0].split("\n\n")[0]
    lines = answer.splitlines()
    assert re.search(r"running +compactor +under verify_pages \(shop.c:\d+\)", lines[1])
    assert "worker (6 threads) waited on cache_filled in get_price" in lines[2]
    assert "loader, which waited on store_lock in read_store" in lines[3]
    for page in "README.md", "docs/why.md":
        assert textwrap.indent(answer, "    ") in (ROOT / page).read_text()


def test_count_and_time_blame_different_paths(outputs):
    _, by_count, by_time = outputs
    assert "98.04%--poll_queue" in by_count  # 100 calls of 102
    # Each of the hundred sleeps overran a little.
    assert 65 < float(re.search(r"([\d.]+)%--wait_for_database", by_time)[1]) < 75
