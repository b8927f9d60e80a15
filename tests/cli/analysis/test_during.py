"""--during and its limits, on made-up recordings, against a count of each moment."""

import ast
import math
import random
import re
from collections import Counter

import pytest
from call_data import Timer
from conversions import document, timeline
from harness import dwell
from page_data import data_in, stacks_in, write_page
from perfdata import Recording
from play_data import FIRST, START, Play, random_play, seconds
from schedule_data import weights
from script_cases import needs_language, plain_python


def add_random_calls(play, chance):
    """Of two functions, nested and recursive. Returns those of `serve`: thread, start and end."""
    timer, calls = Timer(play.recording, "serve", "other"), []
    for tid, life in play.lives.items():
        runs = [each for each in life if each.state == "running"]
        times = [time for each in runs for time in range(each.start + 1, each.end)]
        stack = []
        for time in sorted(chance.sample(times, min(len(times), 40))):
            if len(stack) < 3 and chance.random() < (0.35 if stack else 1):
                stack.append((chance.choice(["serve", "serve", "other"]), time))
                continue
            name, start = stack.pop()
            timer.call(name, start, time, tid, depth=len(stack))
            calls += [(tid, start, time)] * (name == "serve")
    return calls


def random_choice(seed, calls):
    """Options, and the calls that they choose."""
    lengths = sorted(end - start for _, start, end in calls)
    p70, middle = lengths[math.ceil(len(lengths) * 70 / 100) - 1], lengths[len(lengths) // 3]
    options, least, most = [
        ([], 0, math.inf),
        (["--slower-than", "p70"], p70, math.inf),
        (["--faster-than", "p70"], 0, p70),
        (["--slower-than", f"{middle}ns", "--faster-than", "p70"], middle, p70),
    ][seed % 4]
    return ["--during", "serve", *options], [c for c in calls if least < c[2] - c[1] <= most]


@pytest.mark.parametrize("seed", range(6))
def test_each_moment_inside_a_chosen_call_counts_once(tmp_path, seed):
    play = random_play(seed)
    options, chosen = random_choice(seed, add_random_calls(play, random.Random(seed)))
    data, window = play.save(tmp_path), range(START, play.now)
    if seed % 3 == 0:
        window = {*range(START + 300, START + 900), *range(START + 1000, play.now - 200)}
        ends = map(seconds, [START + 300, START + 900, START + 1000, play.now - 200])
        options += ["--time", "{},{} {},{}".format(*ends)]
    inside = {(tid, t) for tid, start, end in chosen for t in range(start, end) if t in window}
    own, chains = Counter(), Counter()
    for first, time in inside:
        last = first
        while (stretch := play.stretch_at(last, time)).waker:
            last = stretch.waker
        own[f"{first}:worker {play.stretch_at(first, time).state == 'running'}"] += 1
        chains[f"{first}:worker {'-' if last == first else f'{last}:worker'} {stretch.state}"] += 1
    assert chains
    assert weights(data, "wait-chain", "tid,waker_thread,state", *options) == chains
    wall = Counter()
    for row, time in weights(data, "wall", "tid,state", *options).items():
        wall[f"{row.split()[0]} {row.endswith(' running')}"] += time
    assert wall == own
    steps = zip(reversed(range(START, play.now)), play.path(FIRST, play.now), strict=True)
    path = Counter(f"{tid}:worker {state}" for t, (tid, state) in steps if (tid, t) in inside)
    assert weights(data, f"critical-path:{FIRST}", "tid,state", *options) == path


@pytest.mark.parametrize("seed", range(4))
def test_call_time_adds_up_to_the_time_in_the_chosen_calls(tmp_path, seed):
    play = random_play(seed)
    options, chosen = random_choice(seed, add_random_calls(play, random.Random(seed)))
    inside = {(tid, time) for tid, start, end in chosen for time in range(start, end)}
    assert weights(play.save(tmp_path), "call-time", "call", *options)["serve"] == len(inside)


def served():
    """Calls of 100 to 1,000 ns. Each has a sample inside, one after, and one of another thread."""
    recording = Recording()
    clock, timer = recording.event(), Timer(recording, "serve")
    for number in range(1, 11):
        start = number * 10000
        timer.call("serve", start, start + number * 100, 7)
        recording.sample(clock, start + 50, 7, period=1000 + number)
        recording.sample(clock, start + 60, 8, period=5000)
        recording.sample(clock, start + 5000, 7, period=7000)
    return recording


@pytest.fixture
def slow(tmp_path):
    return ["-i", served().file(tmp_path / "perf.data"), "--slower-than", "p80"]


def test_the_header_has_the_count_and_the_threshold(slow, tmp_path):
    line = "During: 2 of 10 calls of serve, slower than p80 (0.000800 ms)"
    text = dwell("report", "--stdio", *slow).stdout
    assert f"# Event count (approx.): 2019\n# {line}\n" in text
    page = write_page(tmp_path, "report", *slow)
    assert line in page.read_text()
    assert sum(stacks_in(data_in(page), data_in(page)["profiles"][0]).values()) == 2019
    compared = dwell("diff", slow[1], *slow[1:], "-p", "-s", "comm")
    assert compared.stdout.split().count("2019") == 2
    assert compared.stderr.count(line) == 2


def test_samples_count_if_they_are_inside_on_that_thread(slow):
    periods = dwell("script", *slow, "-F", "period").stdout.split()
    assert periods == ["1", "1009", "1", "1", "1010", "1"]
    assert len(document(slow)["samples"]) == len(periods)
    assert sum(event["ph"] == "i" and "cpu-clock" in str(event) for event in timeline(slow)) == 2


def test_a_pipe_is_read_twice(slow):
    words = ["script", *slow[2:], "-F", "period", "-i"]
    expected = dwell(*words, slow[1]).stdout
    for data in served().pipe(), slow[1].read_bytes():
        assert dwell(*words, "-", input=data).stdout == expected


@needs_language("python")
def test_python(slow):
    code = f"""
import dwell
r = dwell.open({str(slow[1])!r})
choice = dict(during="serve", slower_than="100ns", faster_than="p30")
print([[s.period for s in r.samples(**choice)], r.profile(event="cpu-clock", **choice).total])
"""
    assert ast.literal_eval(plain_python(code).stdout) == [[1, 1002, 1, 1, 1003, 1], 2005]


def test_nothing_inside_a_call_is_idle(tmp_path):
    play = Play(2)
    timer = Timer(play.recording, "serve")
    play.after(10).sleep(FIRST)
    play.after(100).wake(FIRST + 1, FIRST)
    play.after(10).run(FIRST)
    timer.call("serve", START + 5, play.after(10).now - 5, FIRST)
    data = play.save(tmp_path)
    for weight in "wall", "wait-chain":
        assert weights(data, weight, "comm", "--during", "serve", "--hide-idle") == {"worker": 120}


def test_only_time_that_is_surely_a_goroutines_own_is_kept(tmp_path):
    recording = Recording()
    clock, timer = recording.event(), Timer(recording, "serve", is_go=True)
    timer.call("serve", 100, 200, 7, goroutine=1)
    timer.step("serve", "entry", 300, 7, goroutine=1)
    timer.step("serve", "return", 400, 8, goroutine=1, pid=7)
    timer.call("serve", 500, 900, 7, goroutine=1)
    timer.call("serve", 600, 700, 7, goroutine=2)
    for time in range(150, 950, 100):
        recording.sample(clock, time, 7, period=time)
    data = recording.file(tmp_path / "perf.data")
    result = dwell("script", "-i", data, "--during", "serve", "-F", "period")
    assert [word for word in result.stdout.split() if word != "1"] == ["150", "650"]
    assert "2 of the 4 chosen calls of serve changed threads or shared one" in result.stderr
    assert weights(data, "call-time", "call", "--during", "serve") == {"serve": 700}


def test_a_limit_alone_applies_to_each_function(tmp_path):
    recording = Recording()
    timer = Timer(recording, "get", "put")
    for number in range(1, 5):
        timer.call("get", number * 1000, number * 1010, 7)
        timer.call("put", number * 1000, number * 1100, 8)
    data = recording.file(tmp_path / "perf.data")
    assert weights(data, "call-time", "call", "--slower-than", "p75") == {"get": 40, "put": 400}
    assert weights(data, "call-time", "call", "--slower-than", "250ns") == {"put": 700}


def test_a_call_that_never_ends_has_time_but_no_length(tmp_path):
    recording = Recording()
    clock, timer = recording.event(), Timer(recording, "serve")
    timer.call("serve", 100, 200, 7)
    timer.step("serve", "entry", 300, 7)
    recording.sample(clock, 400, 7, period=4242)
    words = ["script", "-i", recording.file(tmp_path / "perf.data"), "-F", "period"]
    assert "4242" in dwell(*words, "--during", "serve").stdout
    assert "4242" not in dwell(*words, "--faster-than", "1s").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["report", "--during", "serv"], "'serv' was not timed; .* has the calls of 'serve'"),
        (["report", "--slower-than", "30"], "--slower-than: '30' is neither a time"),
        (["report", "--faster-than", "p101"], "--faster-than: 'p101' is neither a time"),
        (["report", "--slower-than", "p0"], "--slower-than: 'p0' is neither a time"),
        (["data", "convert", "--to-sqlite", "no/x", "--during", "serve"], "not go with --during"),
    ],
)
def test_refusals(slow, words, message):
    result = dwell(*words, *slow[:2], status=None)
    assert result.returncode and re.search(message, result.stderr)


def test_a_recording_with_no_calls_and_a_limit_that_leaves_none(slow, tmp_path):
    (tmp_path / "plain").mkdir()
    data = Play(1).save(tmp_path / "plain")
    result = dwell("report", "-i", data, "--slower-than", "1ms", status=None)
    assert result.returncode and re.search("--slower-than: .*--calls", result.stderr, re.S)
    result = dwell("script", *slow[:2], "--slower-than", "1ms")
    assert not result.stdout and "none of the 10 calls of serve is chosen" in result.stderr
