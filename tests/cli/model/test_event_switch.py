"""--switch-on and --switch-off, against a plain model of them."""

import random

import pytest
from harness import dwell
from perfdata import Recording
from report_data import Stacks
from syscall_data import Calls, calls_in


def kept(names, on, off, shows_own):
    is_open = not on
    for index, name in enumerate(names):
        flips = name == (off if is_open else on)
        is_open ^= flips
        if shows_own if flips else is_open:
            yield index


@pytest.mark.parametrize("shows_own", [False, True])
@pytest.mark.parametrize(("on", "off"), [("a", "b"), ("a", None), (None, "b"), ("a", "a")])
def test_script_keeps_what_lies_between(tmp_path, on, off, shows_own):
    data, dice = Recording(), random.Random(7)
    events = {name: data.event(name) for name in "abc"}
    names = ["c", *dice.choices("abccc", k=3000)]
    for index, name in enumerate(names):
        data.sample(events[name], 1000 + index, period=index + 1, cpu=index % 2)
    words = ["-F", "period", *["--switch-on", on] * bool(on), *["--switch-off", off] * bool(off)]
    words += ["--show-on-off-events"] * shows_own
    expected = [index + 1 for index in kept(names, on, off, shows_own)]

    def periods(*more, **options):
        return [int(word) for word in dwell("script", *words, *more, **options).stdout.split()]

    assert periods("-i", data.file(tmp_path / "perf.data")) == expected
    early = periods("-i", "-", "--time", ",0.000002", input=data.pipe())
    assert early == [period for period in expected if period <= 1001]


def test_a_report_has_only_what_lies_between(tmp_path):
    data = Stacks(tmp_path, ("cpu-clock", "on", "off"))
    for path, event in [("early", 0), ("mark", 1), ("inside", 0), ("mark", 2), ("late", 0)]:
        data.add(path, event=event)
    text = data.report("--stdio", "--switch-on", "on", "--switch-off", "off").stdout
    assert "inside" in text and not any(name in text for name in ("early", "late", "mark"))


def test_an_event_that_never_comes_is_told(tmp_path):
    data = Stacks(tmp_path, ("cpu-clock", "on"))
    data.add("early")
    done = dwell("script", "-i", data.save(), "--switch-on", "on")
    assert not done.stdout and "--switch-on: nothing lies in" in done.stderr


def test_trace_follows_the_switch(tmp_path):
    data = Calls()
    mark = data.tracepoint("demo:mark", [], '""')
    for fd in range(3, 7):
        data.call("close", fd)
        data.emit(mark, b"", {})
        data.now += 1
    text = data.trace(tmp_path, "--switch-on", "demo:mark", "--switch-off", "demo:mark")
    assert [call.arguments for call in calls_in(text)] == ["fd: 4", "fd: 6"]
