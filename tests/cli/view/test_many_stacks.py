"""Folded stacks and call trees, where there are many stacks."""

import random
import re
from collections import Counter

from forests import forest
from harness import dwell
from report_data import Stacks


def test_folded_lines_are_in_the_order_of_their_text(tmp_path):
    """Names that start other names, with characters on both sides of the semicolon."""
    pick, recording, sums = random.Random(1), Stacks(tmp_path), Counter()
    for period in range(1, 500):
        path = pick.choices(["f", "f2", "f:", "f<", "ff", "é"], k=pick.randint(1, 4))
        recording.add(path, period)
        sums[";".join(["app", *path])] += period
    lines = recording.report("--folded").stdout.splitlines()
    assert lines == [f"{path} {sums[path]}" for path in sorted(sums, key=str.encode)]


def test_every_row_has_its_tree_though_not_all_trails_are_held_at_once(tmp_path):
    """Each stack counts for nearly 30 rows, which makes over four million trails."""
    data = forest(tmp_path, 160_000, 160_000, functions=200)
    words = "--sort", "comm,sym", "-g", "graph,5", "--kallsyms", tmp_path / "kallsyms"
    text = dwell("report", "--stdio", "-i", data, *words).stdout
    rows = re.findall(r"([\d.]+)% +([\d.]+)% .*\[k\] (\w+)\s+\|\s+--([\d.]+)%--(\w+)", text)
    assert len(rows) == 200
    for total, own, name, branch, first_call in rows:
        assert first_call == name and abs(float(total) - float(own) - float(branch)) < 0.05
