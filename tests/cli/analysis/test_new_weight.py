"""One more file, linked with the objects of this build, puts a weight in every view."""

import ast
import json
import shlex
import shutil
from types import SimpleNamespace

import pytest
from conversions import Profile
from harness import DWELL, need, run
from page_data import data_in
from report_data import SECOND, Stacks
from script_cases import needs_language, plain_python
from tmux import Tmux

BUILD = DWELL.parent
pytestmark = pytest.mark.skipif(
    not (BUILD / "build.ninja").exists(), reason="this dwell is not in its build folder"
)


def make_like(target, output, *inputs):
    """Runs the command that makes `target`, with more inputs and another output."""
    words = shlex.split(run(need("ninja"), "-t", "commands", "-s", target, cwd=BUILD).stdout)
    words[words.index("-o") + 1] = output
    run(*words, *inputs, "-Wl,--strip-debug", cwd=BUILD)


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weight")
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    (extra,) = (each for each in commands if each["file"].endswith("/gap_weight.c"))
    words = shlex.split(extra["command"])
    unit = folder / "gap_weight.o"
    run(*words[: words.index("-MD")], "-c", extra["file"], "-o", unit, cwd=BUILD)
    make_like("dwell", folder / "dwell", unit)

    # Gaps of 1 s to parse, 3 s to another thread's reply, and 1 s to its next.
    stacks = Stacks(folder)
    stacks.add("main")
    stacks.add("main parse")
    stacks.comm(stacks.now, stacks.pid, "helper", tid=78)
    stacks.now += 2 * SECOND
    stacks.add("main reply", tid=78)
    stacks.add("main reply", tid=78)
    data = stacks.save()
    return SimpleNamespace(
        folder=folder,
        unit=unit,
        data=data,
        options=["-i", data, "--symfs", folder],
        dwell=lambda *words: run(folder / "dwell", *words, "-i", data, "--symfs", folder),
    )


PARSE, REPLY = 0x100108, 0x100208


def rows(done):
    return [line.split() for line in done.stdout.splitlines() if line and line[0] != "#"]


def test_report_sorts_by_its_labels(extended):
    def report(*words):
        return extended.dwell("report", "--weight", "gap-time", "-g", "none", *words)

    done = report()
    assert "Command Size Parity After Counter" in " ".join(done.stdout.split())
    assert sorted(row[-5:] for row in rows(done)) == [
        ["app", "short", "0", "-", hex(PARSE)],
        ["helper", "long", "1", "77:app", hex(REPLY)],
        ["helper", "short", "0", "-", hex(REPLY)],
    ]
    by_parity = rows(report("--sort", "parity"))
    assert [(row[0], row[-1]) for row in by_parity] == [("60.00%", "1"), ("40.00%", "0")]
    chosen = rows(report("--sort", "size", "--time", "1.5,3.5", "--tid", "78"))
    assert [(row[0], row[-1]) for row in chosen] == [("75.00%", "long")]


def test_errors_and_help_name_its_labels(extended):
    done = run(extended.folder / "dwell", "report", *extended.options, "-s", "pc", status=None)
    assert done.returncode and "it goes with --weight gap-time" in done.stderr
    assert "labels: size, parity, after, pc" in extended.dwell("report", "-h").stdout


def test_the_browser_offers_it(extended):
    terminal = Tmux(shlex.join(map(str, [extended.folder / "dwell", "report", *extended.options])))
    try:
        terminal.shows("parse").press("W").shows("gap-time").shows("Parity").shows("77:app")
        terminal.press("q").ends_with(0)
    finally:
        terminal.close()


def test_the_page_has_its_profile_and_a_table_of_its_labels(extended, browser):
    page = extended.folder / "page.html"
    extended.dwell("report", "--html", page)
    assert "gap-time" in [profile["weight"] for profile in data_in(page)["profiles"]]
    browser.open(page)
    browser.weight("gap-time")
    browser.tab("Labels")
    assert browser.texts("#labels th")[3:8] == ["Command", "Size", "Parity", "After", "Counter"]
    assert sorted(row[1:8] for row in browser.table("labels")) == [
        [SECOND, 1, "app", "short", "0", "-", hex(PARSE)],
        [SECOND, 1, "helper", "short", "0", "-", hex(REPLY)],
        [3 * SECOND, 1, "helper", "long", "1", "77:app", hex(REPLY)],
    ]


def test_pprof_has_its_labels(extended):
    target = extended.folder / "profile"
    extended.dwell("data", "convert", "--to-pprof", target, "--weight", "gap-time")
    profile = Profile(target)
    assert profile.stacks() == {"main parse": SECOND, "main reply": 4 * SECOND}
    found = [
        [sample.labels.get(name, "-").split()[0] for name in ["size", "parity", "after", "pc"]]
        for sample in profile.samples
    ]
    assert found[:2] == [["short", "0", "-", hex(PARSE)], ["long", "1", "77", hex(REPLY)]]


def test_the_timeline_has_a_track_for_it(extended):
    target = extended.folder / "timeline"
    extended.dwell("data", "convert", "--to-trace-json", target, "--time", "1,3")
    events = json.loads(target.read_text())["traceEvents"]
    short, long = (event for event in events if event.get("cat") == "gap-time")
    assert (short["name"], short["ts"], short["dur"]) == ("short", 10**6, 10**6)
    assert (long["name"], long["ts"], long["dur"]) == ("long", 2 * 10**6, 10**6)
    labels = {"parity": 1, "after": 77, "pc": hex(REPLY)}
    assert long["args"] == {"cpu": 0, "clipped": "end", "stack": ["reply", "main"]} | labels
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert names[long["tid"]] == "helper (gap-time)"


def test_sql_has_a_table_for_it(extended):
    query = """select weight, duration, size, parity, threads.comm, pc + 0, leaf from gap_time
        join stacks using (stack) left join threads on threads.thread = after order by time"""
    lines = extended.dwell("sql", "--csv", query).stdout.splitlines()
    assert lines[1:] == [
        f"{SECOND},{SECOND},short,0,,{PARSE},parse",
        f"{3 * SECOND},{3 * SECOND},long,1,app,{REPLY},reply",
        f"{SECOND},{SECOND},short,0,,{REPLY},reply",
    ]
    assert "whose sample began it" in extended.dwell("sql", "--schema").stdout


@needs_language("python")
def test_python_has_its_labels(extended):
    package = extended.folder / "python/dwell"
    shutil.copytree(BUILD / "src/python/dwell", package, ignore=shutil.ignore_patterns("*.so*"))
    (module,) = (BUILD / "src/python/dwell").glob("*.so")
    make_like(module.relative_to(BUILD), package / module.name, extended.unit)
    code = """import dwell, sys
print([(e.weight, e.labels) for e in dwell.open(sys.argv[1]).profile("gap-time").entries])"""
    found = ast.literal_eval(plain_python(code, extended.data, path=package.parent).stdout)
    assert found[:2] == [
        (3 * SECOND, {"size": "long", "parity": 1, "after": 77, "pc": REPLY}),
        (SECOND, {"size": "short", "parity": 0, "pc": PARSE}),
    ]
