"""Python, JavaScript and Java functions lead the view, and their interpreter folds away."""

import json
import random

import pytest
from harness import dwell
from report_data import Stacks
from test_why import FIRST, MS, Story

EVAL = "_PyEval_EvalFrameDefault"
PYTHON = ["_start", "py::<module>:/srv/app.py", EVAL, "py::main:/srv/app.py", EVAL]
NODE = ["node::Start", "JS:~ node:internal/main:1:1", "JS:~main /srv/my app.js:9:14"]
JAVA = ["JavaMain", "StubRoutines (1)", "void shop.App.main(java.lang.String[])"]


class Path(list):
    """For a story, whose names have spaces."""

    def split(self):
        return self


def own_rows(stacks, *more):
    text = stacks.report("--stdio", "-q", "-g", "none", "-n", "--sort", "own_sym", *more).stdout
    rows = [row.split("[.] ") for row in text.strip().splitlines()]
    return {name.strip(): int(figures.split()[-1]) for figures, name in rows}


def test_the_programs_function_leads(tmp_path):
    stacks = Stacks(tmp_path)
    for path in [
        [*PYTHON, "py::dumps:/usr/lib/python3.12/json/__init__.py", EVAL, "encode", "malloc"],
        [*PYTHON, "py::main.<locals>.<genexpr>:/srv/app.py", EVAL],
        [*PYTHON, "py::main:/usr/lib/python3.12/site-packages/tool.py", EVAL],
        ["py::_load:<frozen importlib._bootstrap>", EVAL],
        [*NODE, "JS:~get size /srv/my app.js:3:7", "Builtins_MathSqrt"],
        [*NODE, "JS:^get size /srv/my app.js:3:7", "JS:*join node:path:5:1"],
        [*NODE, "JS:*'get size /srv/my app.js:3:7"],
        [*NODE, "LazyCompile:* file:///srv/b.mjs:4"],
        [*NODE, "JS:+ /srv/my app.js:20:3", "RegExp:a b:1"],
        [*JAVA, "int java.util.HashMap.size()", "JVM_IHashCode"],
        [*JAVA, "void shop.App$$Lambda$1/0x01.run()"],
        ["thread_native_entry", "G1::collect"],
    ]:
        stacks.add(path)
    assert own_rows(stacks) == {
        "main (/srv/app.py)": 2,
        "main (/usr/lib/python3.12/site-packages/tool.py)": 1,
        "_load (<frozen importlib._bootstrap>)": 1,
        "get size (/srv/my app.js:3:7)": 3,
        "<anonymous> (file:///srv/b.mjs:4)": 1,
        "<anonymous> (/srv/my app.js:20:3)": 1,
        "void shop.App.main(java.lang.String[])": 2,
        "G1::collect": 1,
    }
    assert own_rows(stacks, "-S", "main (/srv/app.py)") == {"main (/srv/app.py)": 2}


def test_the_interpreter_folds_away(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add([*PYTHON, "_PyObject_Malloc"], 1)
    stacks.add(PYTHON, 2)
    stacks.add([*JAVA, "Interpreter", "I2C/C2I adapters"], 4)
    stacks.add(["thread_native_entry", "G1::collect"], 8)
    assert set(stacks.report("--folded", "--fold-interpreter").stdout.splitlines()) == {
        "app;<module> (/srv/app.py);main (/srv/app.py) 3",
        "app;void shop.App.main(java.lang.String[]);Interpreter 4",  # a method with no name
        "app;thread_native_entry;G1::collect 8",
    }
    words = ["--stdio", "-q", "-g", "none", "--no-children", "--sort", "sym", "--fold-interpreter"]
    assert "20.00%  [.] main (/srv/app.py)" in stacks.report(*words).stdout


def test_no_name_loses_time(tmp_path):
    pieces = ["py::", "JS:", ":", " ", "1", "(", ")", ".", "/", "~", "a", "node:", "%s"]
    chance, stacks = random.Random(1), Stacks(tmp_path)
    for _ in range(2000):
        stacks.add([chance.choice(pieces[:2] + ["a"]) + "".join(chance.choices(pieces, k=6))])
    lines = stacks.report("--folded", "--fold-interpreter").stdout.splitlines()
    assert sum(int(line.split()[-1]) for line in lines) == 2000


@pytest.mark.parametrize(
    "root, crunches, pause, names, place",
    [
        (
            PYTHON,
            ["py::crunch:/srv/app.py"],
            ["py::pause:/srv/app.py", "py::Event.wait:/usr/lib/python3.13/threading.py", EVAL],
            ["crunch", "pause", "main"],
            "under pause (app.py) < main",
        ),
        (
            NODE,
            [f"JS:{tier}crunch /srv/app.js:1:16" for tier in "~^*"],
            ["JS:~pause /srv/app.js:3:15", "v8::base::ConditionVariable::WaitFor"],
            ["crunch", "pause", "main"],
            "under pause (app.js:3) < main",
        ),
        (
            JAVA,
            ["long shop.App.crunch(int)"],
            ["void shop.App.pause()", "void java.lang.Thread.sleep(long)", "JVM_Sleep"],
            ["App.crunch", "App.pause", "App.main"],
            "under App.pause < App.main",
        ),
    ],
    ids=["python", "javascript", "java"],
)
def test_why_names_what_computes_and_what_waits(tmp_path, root, crunches, pause, names, place):
    story = Story(tmp_path, "app")
    story.work(70, {FIRST: "main initialize"})
    for crunch in crunches:
        story.work(60 // len(crunches), {FIRST: Path([*root, crunch, "native_helper"])})
    story.wait(FIRST, Path([*root, *pause]))
    story.now += 40 * MS
    story.resume(None, FIRST)
    story.end()
    words = ["why", "-i", story.save(), "--symfs", tmp_path]
    answer = json.loads(dwell(*words, "--json").stdout)
    found = [(round(each["time_ns"] / MS), each["functions"][:2]) for each in answer["findings"]]
    assert found == [(70, ["initialize", "main"]), (60, names[::2]), (40, names[1:])]
    assert place in dwell(*words).stdout
