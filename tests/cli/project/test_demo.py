"""The demo runs without a warning, and shows the known answer of demo/naps.c."""

import re

from harness import DWELL, ROOT, run


def test_count_and_time_blame_different_paths():
    done = run(ROOT / "demo/run", env={"DWELL": str(DWELL)})
    _, script, by_count, by_time = done.stdout.split("\n$ ")
    assert "sys_enter: NR 35" in script
    assert "98.04%--poll_queue" in by_count  # 100 calls of 102
    # Each of the hundred sleeps overran a little.
    assert 65 < float(re.search(r"([\d.]+)%--wait_for_database", by_time)[1]) < 75
    assert not done.stderr
