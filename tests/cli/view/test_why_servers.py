"""`dwell why` on servers of many processes, without wake-ups, and on interpreters."""

import json

import pytest
from harness import dwell
from test_why import FIRST, Story, words_of

SERVER = "database -D /var/lib/database -p 5432"


def two_causes(folder):
    """Two processes hold up two others, first as they run and then as they sleep."""
    story = Story(folder, SERVER, is_command=False)
    story.work(1, {story.start(FIRST, "logger"): "main"})
    holders, waiters = ([story.start(FIRST, SERVER) for _ in range(2)] for _ in range(2))
    for sleeps in (False, True):
        for waiter in waiters:
            story.wait(waiter, "serve lock_row")
        for holder in holders * sleeps:
            story.wait(holder, "serve flush")
        story.work(100, dict.fromkeys(holders * (not sleeps), "serve commit"))
        for holder, waiter in zip(holders, waiters, strict=True):
            if sleeps:
                story.resume(0, holder)
            story.resume(holder, waiter)
        story.work(1, dict.fromkeys(holders + waiters, "serve"))
    return story


def test_forked_processes_go_by_no_argument_that_they_all_share(tmp_path):
    lines, answer = two_causes(tmp_path).why("--show-idle", "--focus", "serve")
    said = [words_of(line) for line in lines]
    assert {finding["name"] for finding in answer["findings"]} == {"database"}
    assert any(line.endswith("processes), which were running") for line in said)
    assert any(line.startswith("In all, threads waited for each other for 400 ms") for line in said)


@pytest.mark.parametrize(("path", "kind"), [("main clock_nanosleep", "work"), ("main ask", "path")])
def test_without_wakeups_a_main_thread_goes_by_the_sleeps_that_have_stacks(tmp_path, path, kind):
    story = Story(tmp_path, "app", has_wakeups=False)
    worker = story.start(FIRST, name="worker")
    for turn in range(20):
        if turn % 10:
            story.switch(story.now, FIRST, 1, 0)
        else:
            story.wait(FIRST, path)
        story.work(5, {worker: "serve render"})
        story.resume(0, FIRST)
    story.exit(story.now, FIRST, worker)
    story.end()
    done = dwell("why", "--json", "-i", story.save(), "--symfs", tmp_path)
    assert json.loads(done.stdout)["kind"] == kind


@pytest.mark.parametrize(
    ("path", "cure"),
    [
        ("_PyEval_EvalFrameDefault", "python -X perf"),
        ("JavaCalls::call_helper JVM_Sleep", "-XX:+DumpPerfMapAtExit"),
        ("py::work:app.py _PyEval_EvalFrameDefault", None),
    ],
)
def test_an_interpreter_that_hides_its_program_has_one_note(tmp_path, path, cure):
    story = Story(tmp_path, "app")
    story.work(20, {FIRST: path})
    story.end()
    notes = story.why()[1]["notes"]
    assert [cure in note for note in notes] == ([True] if cure else [])
