"""-S, -d and -c match what a table shows, and a filter that matches nothing says so."""

import re

import pytest
from conversions import convert
from harness import Lab, dwell
from page_data import DEMO, data_in, stacks_in, write_page
from report_data import CODE, Stacks
from report_text import folded_weights
from syscall_data import Calls


def rows(*words):
    done = dwell("report", "--stdio", "-q", "-g", "none", "-t", "|", "--show-total-period", *words)
    return [[cell.strip() for cell in line.split("|")] for line in done.stdout.splitlines() if line]


def misses(done):
    return re.findall(r"(--\w+): nothing.* matches ('.*')", done.stderr)


@pytest.mark.parametrize(
    "recording, weight, key",
    [
        ("sched-stat", "off-cpu", "user_sym"),
        ("sched-stat", "wall", "user_sym"),
        ("sched-stat", "samples", "user_sym"),
        ("trace", "syscall-time", "syscall"),
        ("kmem-slab", "alloc-bytes", "call_site"),
        ("kmem-slab", "live-bytes", "call_site"),
    ],
)
def test_a_name_from_the_table_keeps_its_row(recording, weight, key):
    words = [*Lab(f"amd64/{recording}").options, "--weight", weight, "--sort", key, "--no-children"]
    heaviest = rows(*words)[:3]
    assert heaviest
    for row in heaviest:
        assert row in rows(*words, "-S", row[-1])


@pytest.mark.parametrize("words", [["-S", "sleep_ms"], ["-d", "naps"], ["-S", "do_nanosleep"]])
def test_every_view_keeps_the_same_waits(words, tmp_path):
    waits = [*DEMO, "--weight", "off-cpu"]
    whole = folded_weights(dwell("report", "--folded", *waits))
    assert rows(*waits, *words) == rows(*waits) != []
    assert folded_weights(dwell("report", "--folded", *waits, *words)) == whole
    page = data_in(write_page(tmp_path, "report", *waits, *words))
    profile = next(each for each in page["profiles"] if each["weight"] == "off-cpu")
    assert sum(stacks_in(page, profile).values()) == sum(whole.values())
    assert "sleep_ms" in dwell("diff", *DEMO[2:], DEMO[1], DEMO[1], *waits[-2:], *words).stdout


def test_rows_by_function_go_by_that_function():
    words = [*DEMO, "--weight", "off-cpu", "--no-children", "-S", "sleep_ms"]
    assert not rows(*words, "--sort", "sym")
    assert rows(*words, "--sort", "sym,user_sym")[0][-2:] == ["[k] do_nanosleep", "[.] sleep_ms"]


@pytest.fixture
def app(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add(["main", "pair<a, b>"], 1)
    stacks.add(["main", "operator<"], 2)
    stacks.add(["main", "odd\x1bname"], 4)
    stacks.add(["main"], 8, ip=CODE + 0x9999, chain=[])
    stacks.comm(stacks.now + 1, stacks.pid, "tab\tbed")
    stacks.add(["main", "late"], 16)
    return stacks


@pytest.mark.parametrize(
    "words, total",
    [
        (["-S", "pair<a, b>,late"], 17),
        (["-S", "operator<,late"], 18),
        (["-S", r"odd\x1bname"], 4),
        (["-S", f"[.] {CODE + 0x9999:#018x}"], 8),
        (["-c", r"tab\tbed"], 16),
        (["-d", "[JIT]"], 31),
    ],
)
def test_names_match_as_they_are_shown(app, words, total):
    done = app.report("--folded", *words)
    assert sum(folded_weights(done).values()) == total and not misses(done)


FILTERS = {
    "--time": "90,91",
    "--cpu": "7",
    "--pid": "5",
    "--tid": "5",
    "--comms": "none",
    "--dsos": "none",
    "--symbols": "none",
}


@pytest.mark.parametrize(
    "command",
    ["report", "report --no-children", "report --folded", "report --html p", "script"]
    + ["script --json", "diff perf.data"],
)
def test_a_filter_that_matches_nothing_says_so(app, command):
    source = ["--symfs", app.folder, *["-i"] * ("diff" not in command), app.save()]
    for option, value in FILTERS.items():
        done = dwell(*command.split(), *source, option, value, cwd=app.folder)
        assert set(misses(done)) == {(option, f"'{value}'")}


def test_so_do_the_commands_with_fewer_filters(app):
    calls = Calls()
    calls.call("read", 0)
    assert misses(dwell("trace", "-i", calls.file(app.folder / "calls"), "-p", 5))
    assert misses(Lab("amd64/kmem-slab").dwell("kmem", "stat", "--time", "1,2"))
    assert misses(Lab("amd64/stat-interval").dwell("script", "--time", "90,"))
    for kind in ("ctf", "pprof", "json", "trace-json"):
        assert misses(convert(kind, app.save(), "--time", "90,91")) == [("--time", "'90,91'")]
    assert "no event of this machine matches" in dwell("list", "no-such-event").stderr


def test_only_what_missed_is_named(app):
    assert misses(app.report("-S", "late,typo,main")) == [("--symbols", "'typo'")]
    assert not misses(app.report("-S", "main", "-c", "app", "--time", "1,2"))
    assert not app.report("-q", "-S", "typo").stderr
    both = app.report("-c", "app", "-S", "late").stderr
    assert "--symbols: nothing that the other filters leave matches 'late'" in both
