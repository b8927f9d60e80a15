"""--focus, --ignore, excluded threads and --longer-than, under every weight and in every view."""

import ast
import random
import re
from collections import Counter

import pytest
from conversions import Profile, convert, ctf_events, document, of_category, timeline
from harness import Lab, dwell
from page_data import DEMO, data_in, folded, stacks_in, write_page
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL
from report_data import Stacks
from schedule_data import ASLEEP, Schedule, weights
from script_cases import needs_language, plain_python
from syscall_data import Calls, calls_in

NAMES = ["parse", "lex", "reply", "log_line", "flush"]
CHOICE = ["--focus", "^parse$", "--focus", "^rep", "--ignore", "^log_"]


def kept(stacks, focus, ignore):
    def has(stack, expression):
        return any(re.search(expression, frame) for frame in stack.split(";")[1:])

    return Counter({s: n for s, n in stacks.items() if has(s, focus) and not has(s, ignore)})


class Forest:
    """Random stacks, each with a period of its own, and those that CHOICE leaves."""

    def __init__(self, folder):
        stacks, chance, self.periods = Stacks(folder), random.Random(1), []
        self.stacks = Counter()
        for period in range(1, 61):
            path = ["main", *chance.sample(NAMES, chance.randint(1, 3))]
            stacks.add(path, period)
            if {"parse", "reply"} & {*path} and "log_line" not in path:
                self.periods.append(period)
                self.stacks[";".join(["app", *path])] += period
        self.path, self.folder = stacks.save(), folder
        self.input = ["-i", self.path, "--symfs", folder]
        self.chosen = [*self.input, *CHOICE]


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    return Forest(tmp_path_factory.mktemp("forest"))


@pytest.mark.parametrize("jobs", [1, 4])
def test_folded_stacks_and_flat_tables(forest, jobs):
    assert folded(*forest.chosen, "--jobs", jobs) == forest.stacks != {}
    words = ["--stdio", "--no-children", "-g", "none", "--sort", "comm", "--show-total-period"]
    text = dwell("report", *forest.chosen, *words, "--jobs", jobs).stdout
    total = sum(forest.periods)
    assert re.search(rf"{100 * total / 1830:.2f}% +{total} +app", text)


def test_script_diff_and_the_page(forest, tmp_path):
    periods = dwell("script", *forest.chosen, "-F", "period").stdout.split()
    assert list(map(int, periods)) == forest.periods
    table = dwell("diff", forest.path, forest.path, *forest.chosen[2:], "-p", "-s", "comm").stdout
    assert table.split().count(str(sum(forest.periods))) == 2
    page = data_in(write_page(tmp_path, "report", *forest.chosen))
    assert stacks_in(page, page["profiles"][0]) == forest.stacks


def test_exports(forest):
    count = len(forest.periods)
    assert len(document(forest.chosen)["samples"]) == count
    assert sum(event["ph"] == "i" for event in timeline(forest.chosen)) == count
    assert len(ctf_events(convert("ctf", forest.chosen).target)) == count


def test_pprof_chooses_the_same_by_function_file_and_binary():
    lab = Lab("amd64/dwarf").options
    whole = convert("pprof", lab).target
    for option, expression in [("focus", "^heavy$"), ("ignore", "light"), ("focus", r"burn\.c$")]:
        ours = Profile(convert("pprof", lab, f"--{option}", expression).target).totals()
        theirs = Profile(whole, f"-{option}={expression}").totals()
        assert ours == theirs and ours[0] > 0


@needs_language("python")
def test_python(forest):
    code = f"""
import dwell
r = dwell.open({str(forest.path)!r}, symfs={str(forest.folder)!r})
choice = dict(focus=["^parse$", "^rep"], ignore="^log_")
try:
    r.profile(longer_than="1ms")
except dwell.Error as error:
    refusal = str(error)
print([[s.period for s in r.samples(stacks=False, **choice)],
       sum(entry.weight for entry in r.profile(**choice).entries),
       list(r.samples(exclude_pids=[77])), refusal])
"""
    periods, total, others, refusal = ast.literal_eval(plain_python(code).stdout)
    assert (periods, total, others) == (forest.periods, sum(forest.periods), [])
    assert "--longer-than" in refusal


@pytest.mark.parametrize(
    "recording, weight",
    [
        *[(None, weight) for weight in ["samples", "off-cpu", "wall", "critical-path"]],
        (None, "wait-chain"),
        ("kmem-slab", "alloc-bytes"),
        ("kmem-slab", "live-bytes"),
        ("trace-dwarf", "syscall-time"),
    ],
)
def test_every_weight_is_parted_by_a_frame(recording, weight):
    words = [*(Lab(f"amd64/{recording}").options if recording else DEMO), "--weight", weight]
    whole = folded(*words)
    frames = Counter(frame for stack in whole for frame in {*stack.split(";")[1:]})
    name = next(f for f, n in frames.most_common() if n < len(whole) and f.isidentifier())
    focused = folded(*words, "--focus", f"^{name}$")
    assert focused == kept(whole, f"^{name}$", "^$") != {}
    assert folded(*words, "--ignore", f"^{name}$") == whole - focused != {}


@pytest.fixture(scope="module")
def relay(tmp_path_factory):
    """The client waits 2 us and then 20 us for a server that runs throughout, and is sampled."""
    recording, client, server = Schedule(), 10, 11
    clock = recording.event("cpu-clock", USUAL | CALLCHAIN)
    for tid, name in [(client, "client"), (server, "server")]:
        recording.comm(0, tid, name)
    steps = [(1000, recording.switch, 0, 0, client), (1000, recording.switch, 0, 0, server)]
    steps += [(1000, recording.wake, client, 1), (1000, recording.wake, server, 1)]
    for start, end in [(2000, 4000), (5000, 25000)]:
        steps += [(start, recording.switch, client, ASLEEP, 0)]
        steps += [
            (end - 500, recording.wake, server, client),
            (end, recording.switch, 0, 0, client),
        ]
    steps += [(26000, recording.wake, 0, 1)]

    def tick(time):
        recording.sample(clock, time, server, period=1000, ip=time, chain=[CONTEXT_USER, time])

    steps += [(time, tick) for time in range(1100, 26000, 1000)]
    for time, step, *arguments in sorted(steps, key=lambda step: step[0]):
        step(time, *arguments)
    return recording.file(tmp_path_factory.mktemp("relay") / "perf.data")


@pytest.mark.parametrize("weight", ["wall", "wait-chain"])
def test_waits_and_runs_count_whole(relay, weight):
    def longer(length, *more):
        return weights(relay, weight, "comm", "--show-idle", "--longer-than", length, *more)

    assert longer("2us") == {"client": 22000, "server": 25000}
    assert longer("2001ns") == longer("0.02ms") == {"client": 20000, "server": 25000}
    assert longer("21us") == {"server": 25000}
    assert longer("20us", "--time", "0.000006,0.000007") == {"client": 1000, "server": 1000}


def test_the_path_has_runs_whole_and_waits_by_their_parts(relay):
    assert weights(relay, "critical-path:client", "comm", "--longer-than", "2us") == {
        "server": 23500
    }


def test_the_timeline_keeps_long_waits(relay):
    slices = of_category(timeline(relay, "--longer-than", "10us", "--exclude-tids", 11), "state")
    assert [each["dur"] for each in slices] == [19500, 500]


@pytest.mark.parametrize("words", [["--exclude-comms", "server"], ["--exclude-tids", 11]])
def test_an_excluded_thread_is_still_followed_and_still_in_the_total(relay, words):
    chains = weights(relay, "wait-chain", "comm,waker", "--show-idle", *words)
    assert chains == {"client server": 21000, "client -": 4000}
    text = dwell("report", "--stdio", "-i", relay, "--weight", "wall", *words).stdout
    assert "Total wall: 50.000 us" in text


def test_focus_sees_the_whole_chain(relay):
    words = ["--show-idle", "--focus", "woken by server"]
    assert weights(relay, "wait-chain", "comm", *words) == {"client": 21000}


def test_trace(tmp_path):
    calls = Calls()
    calls.call("read", takes=1)
    calls.call("write", takes=10)
    calls.call("poll", takes=20, pid=5)

    def names(*words):
        return [call.name for call in calls_in(calls.trace(tmp_path, *words))]

    assert names("--longer-than", "10ms") == ["write", "poll"]
    assert names("--exclude-pids", 5) == ["read", "write"]
    refused = dwell("trace", "-i", tmp_path / "calls.data", "--focus", "main", status=1)
    assert "no stacks for --focus" in refused.stderr


def test_trace_by_stacks_that_it_does_not_show():
    words = ["trace", *Lab("amd64/trace-dwarf").options, "-o", "-", "--call-graph", "no"]
    text = dwell(*words, "--focus", "^slow_path$").stdout
    focused, others = calls_in(text), calls_in(dwell(*words, "--ignore", "^slow_path$").stdout)
    assert focused and len(focused) == len(text.splitlines())
    assert Counter(focused + others) == Counter(calls_in(dwell(*words).stdout))


def test_kmem_stat_agrees_with_the_report():
    lab = Lab("amd64/kmem-slab").options
    for words in [["--focus", "^alloc_inode$"], ["--ignore", "^alloc_inode$"]]:
        summary = dwell("kmem", "stat", "--slab", *lab, *words).stdout
        total = sum(folded(*lab, "--weight", "alloc-bytes", *words).values())
        assert int(re.search(r"Total bytes allocated: ([\d,]+)", summary)[1]) == total > 0


@pytest.mark.parametrize(
    "words, message",
    [
        (["report", "--focus", "a("], "--focus: 'a(' is not a regular expression"),
        (["report", "--ignore", ""], "--ignore: the expression is empty"),
        (["report", "--focus", r"\d"], "write [0-9]"),
        (["report", "--exclude-tids", "main"], "--exclude-tids"),
        *[(["report", "--longer-than", bad], "such as 10ms") for bad in ["5", "ms", "-1s", "1e3s"]],
        (["report", "--longer-than", "1s"], "--longer-than does not go with the samples"),
        (["report", "--stats", "--focus", "a"], "does not go with a filter"),
        (["script", "--longer-than", "1s"], "--longer-than does not go with script"),
        (["data", "convert", "--to-pprof", "p", "--longer-than", "1s"], "--longer-than"),
        (["data", "convert", "--to-ctf", "p", "--longer-than", "1s"], "--longer-than"),
        (["data", "convert", "--to-sqlite", "p", "--focus", "a"], "does not go with --focus"),
        (["data", "convert", "--to-parquet", "p", "--exclude-pids", 1], "with --exclude-pids"),
    ],
)
def test_what_cannot_be_honoured_is_refused(forest, tmp_path, words, message):
    assert message in dwell(*words, *forest.input, status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("option", ["--focus", "--ignore", "--exclude-comms"])
def test_what_matches_nothing_is_told(forest, option):
    done = dwell("report", "--folded", *forest.input, option, "nowhere")
    assert f"{option}: nothing matches 'nowhere'" in done.stderr
    assert bool(done.stdout) == (option != "--focus")
