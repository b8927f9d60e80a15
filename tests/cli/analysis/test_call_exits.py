"""`record --calls` on a program that leaves its functions in every way, against its own clock."""

import os
from collections import Counter

import pytest
from call_paths import build
from harness import dwell
from sql_data import ask

FUNCTIONS = "recurses,throws,jumps,hands_over,dispatches,yields,signals,forks,exits"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The options that read the recording, and the program's own bounds of each duration."""
    if os.geteuid() or not os.path.exists("/sys/bus/event_source/devices/uprobe"):
        pytest.skip("timing calls needs root and uprobes")
    folder = tmp_path_factory.mktemp("exits")
    program = build(folder / "exits", "call_exits.cc", "-foptimize-sibling-calls", compiler="g++")
    done = dwell("record", "--calls", FUNCTIONS, "-o", folder / "data", "--", program)
    lines = (line.split() for line in done.stdout.splitlines())
    return ["-i", folder / "data"], [(name, int(least), int(most)) for name, least, most in lines]


def test_each_way_out_has_its_outcome(recorded):
    options, _ = recorded
    counts = Counter(ask("select function, outcome from calls", *options))
    assert counts == {
        ("recurses", "returned"): 4,
        ("throws", "returned"): 12,
        ("throws", "unwound"): 6,
        ("jumps", "returned"): 3,
        ("jumps", "unwound"): 3,
        ("hands_over", "returned"): 3,
        ("hands_over", "unwound"): 3,
        ("dispatches", "tail-called"): 6,
        ("yields", "returned"): 2,
        ("signals", "returned"): 2,
        ("forks", "returned"): 1,
        ("forks", "no-entry"): 1,
        ("exits", "still-open"): 1,
    }


@pytest.mark.parametrize("name", ["recurses", "jumps", "hands_over", "yields", "signals", "forks"])
def test_durations_agree_with_the_programs_clock(recorded, name):
    options, own = recorded
    query = f"select duration from calls where function = '{name}' and duration order by time"
    bounds = [(least, most) for function, least, most in own if function == name]
    durations = ask(query, *options)
    assert len(durations) == len(bounds) > 0
    for (duration,), (least, most) in zip(durations, bounds, strict=True):
        assert least * 0.99 <= duration <= most * 1.01
