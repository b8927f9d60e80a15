"""`stat report` and `script` on counter data: from the lab, and made by hand."""

import json
import random

import pytest
from counterdata import (
    ALL,
    BY_CORE,
    BY_CPU,
    BY_DIE,
    BY_NODE,
    BY_SOCKET,
    BY_THREAD,
    KNOWN_EVENTS,
    STAT,
    Counters,
    counts,
    readings,
    rows,
)
from harness import Lab, dwell, need, run
from perfdata import READ, USUAL, Recording

FORMATS = {"table": [], "csv": ["-x,"], "json": ["-j"]}
MODES = {
    "all": ALL,
    "cpu": BY_CPU,
    "core": BY_CORE,
    "die": BY_DIE,
    "socket": BY_SOCKET,
    "node": BY_NODE,
}


def report(data, *words, **options):
    return dwell("stat", "report", "-i", "-", *words, input=data.pipe(), **options).stderr


def script(data, *words, **options):
    return dwell("script", "-i", "-", *words, input=data.pipe(), **options)


@pytest.mark.parametrize(
    "name",
    [
        "amd64/stat-cpu0",
        "amd64/stat-interval",
        "arm64/stat-cpi",
        "arm64/stat-cpi-all",
        "s390x/stat-interval",
    ],
)
def test_report_of_intervals_is_what_perf_printed_while_recording(name):
    lab = Lab(name)
    printed = (lab.folder / "command.log").read_text()
    assert dwell("stat", "report", "-i", lab.data).stderr == printed
    assert dwell("script", "-i", lab.data).stdout == lab.expected("script.stdout")


@pytest.mark.parametrize("name", ["amd64/stat", "arm64/stat"])
def test_report_of_a_whole_run_is_perfs(name):
    lab = Lab(name)
    assert dwell("stat", "report", "-i", lab.data).stderr == lab.expected("stat-report.stderr")


def random_round(data, seed, cpus, threads=1):
    """Some counters are multiplexed, and the last is not supported."""
    rng = random.Random(seed)
    for event in data.events[:-1]:
        for cpu in cpus:
            for thread in range(threads):
                enabled = rng.randrange(10**8, 10**9)
                running = rng.choice([enabled, rng.randrange(enabled // 9, enabled)])
                data.reading(event, rng.randrange(1, 10**8), enabled, running, cpu, thread)
    data.end_round(1_234_567_890)


@pytest.mark.parametrize("interval", [0, 100])
@pytest.mark.parametrize("style", FORMATS)
@pytest.mark.parametrize("mode", MODES)
def test_every_metric_and_layout_is_perfs(tmp_path, mode, style, interval):
    # perf's report loses the clock's metric in intervals, and labels only CPUs that its host has.
    names = [name for name in KNOWN_EVENTS if not interval or name != "task-clock"]
    cpus = [0] if mode == "cpu" else [0, 1, 3, 4, 6]
    data = Counters([*names, "instructions:u", "cycles:u"])
    data.begin(cpus, mode=MODES[mode], interval=interval)
    random_round(data, mode + style, cpus)
    words = ["stat", *FORMATS[style], "report", "-i", data.file(tmp_path / "perf.data")]
    assert dwell(*words).stderr == run(need("perf"), *words).stderr
    words = ["script", "-i", tmp_path / "perf.data"]
    assert dwell(*words).stdout == run("perf", *words).stdout


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("seed", range(4))
def test_any_aggregation_sums_to_the_last_totals(seed, order):
    rng = random.Random(seed)
    cpus = sorted(rng.sample(range(8), rng.randint(1, 8)))
    data = Counters(["faults"], order=order).begin(cpus, {5: "a", 9: "b"}, interval=10)
    totals = {(cpu, thread): 0 for cpu in cpus for thread in (0, 1)}
    for number in range(1, 30):
        for cpu, thread in totals:
            totals[cpu, thread] += rng.randrange(10**12)
            data.reading(data.events[0], totals[cpu, thread], number, cpu=cpu, thread=thread)
        data.end_round(number * 10**7)
    labels = {
        "-A": lambda cpu, thread: f"CPU{cpu}",
        "--per-core": lambda cpu, thread: f"S{cpu // 4}-D0-C{cpu // 2 % 2}",
        "--per-die": lambda cpu, thread: f"S{cpu // 4}-D0",
        "--per-socket": lambda cpu, thread: f"S{cpu // 4}",
        "--per-node": lambda cpu, thread: f"N{cpu // 4}",
        "--per-thread": lambda cpu, thread: ["a-5", "b-9"][thread],
    }
    for option, label in labels.items():
        wanted, summed, summary = {}, {}, {}
        for cell, total in totals.items():
            wanted[label(*cell)] = wanted.get(label(*cell), 0) + total
        for row in rows(report(data, option, "-x,", "--summary")):
            into = summary if row[0] == "summary" else summed
            into[row[1]] = into.get(row[1], 0) + int(row[-7])
        assert summed == summary == wanted
    assert sum(row[2] for row in readings(script(data, "--deltas").stdout)) == sum(totals.values())
    assert report(data).count("counts unit events") == 2


def test_multiplexed_counts_are_scaled_unless_recorded_without():
    for scales, wanted in (True, 400), (False, 100):
        data = Counters(["cycles", "instructions", "faults"]).begin(scales=scales)
        data.reading(data.events[0], 100, enabled=1000, running=250)
        data.reading(data.events[1], 0, enabled=1000, running=0)
        data.end_round(1000)
        assert counts(report(data, "-x,")) == {
            "cycles": wanted,
            "instructions": "<not counted>",
            "faults": "<not supported>",
        }
        assert "(25.00%)" in report(data)


def test_no_metric_is_made_from_what_was_not_counted():
    data = Counters(["branches", "branch-misses", "stalled-cycles-backend"]).begin()
    data.reading(data.events[0], 0, running=0)
    data.reading(data.events[1], 5)
    data.reading(data.events[2], 5)
    data.end_round(1000)
    assert "#" not in report(data)


def test_a_metric_uses_the_count_from_its_own_group():
    data = Counters(["cycles", "cycles", "instructions"]).begin()
    data.features[17] = data.pack("I", 1) + data.string("{anon_group}") + data.pack("II", 1, 2)
    for event, value in zip(data.events, [1000, 400, 100], strict=True):
        data.reading(event, value)
    data.end_round(1000)
    assert rows(report(data, "-x,"))[2][5:] == ["0.25", "insn per cycle"]


def test_an_event_of_several_pmus_is_summed_on_the_cpus_that_count_it():
    data = Counters()
    events = [data.counter("reads", (kind, 1)) for kind in (20, 21)]
    for event in events:
        data.update(event, 3, data.cpu_list([0, 4]))
    data.begin(range(8))
    for event in events:
        data.reading(event, 1, cpu=0)
        data.reading(event, 10, cpu=4)
    data.end_round(1000)
    assert counts(report(data, "-x,")) == {"reads": 22}
    assert [row[:2] for row in rows(report(data, "-x,", "-A"))] == [["CPU0", "2"], ["CPU4", "20"]]
    assert [row[0] for row in readings(script(data).stdout)] == [0, 4, 0, 4]


@pytest.mark.parametrize(
    "layout, values, numbers",
    [
        ("HHHI6x", (1, 1, 4, 0b1100), [2, 3]),
        ("HHH4xQ6x", (1, 1, 8, 0b1100), [2, 3]),
        ("HBxHH", (2, 0, 2, 3), [2, 3]),
        ("4H", (0, 2, 2, 3), [0, 1]),  # an older perf's indexes
    ],
)
@pytest.mark.parametrize("order", "<>")
def test_each_kind_of_cpu_map(layout, values, numbers, order):
    data = Counters(["faults"], order=order)
    data.begin([2, 3], cpu_map=data.pack(layout, *values))
    for number, value in zip(numbers, [20, 30], strict=True):
        data.reading(data.events[0], value, cpu=number)
    data.end_round(1000)
    assert [(row[0], row[2]) for row in readings(script(data).stdout)] == [(2, 20), (3, 30)]


@pytest.mark.parametrize(
    "version, mode, terms", [("4.19.0", 3, []), ("6.6.1", 5, [3, 0]), ("6.12.3", 6, [3, 0])]
)
def test_other_versions_number_aggregation_differently(version, mode, terms):
    data = Counters(["faults"]).begin([2], mode=mode, terms=terms)
    data.features[5] = data.string(version)
    data.reading(data.events[0], 1, cpu=2)
    data.end_round(1000)
    assert rows(report(data, "-x,"))[0][0] == "S0-D0-C1"


def two_intervals(mode):
    data = Counters(["faults"]).begin([0, 1], mode=mode, interval=1000)
    for number in (1, 2):
        for cpu in (0, 1):
            data.reading(data.events[0], number * (cpu + 1), number * 10, cpu=cpu)
        data.end_round(number * 10**9)
    return data


@pytest.mark.parametrize(
    "mode, words, values",
    [
        (ALL, [], [1, 2, 2, 4]),
        (ALL, ["--deltas"], [1, 2, 1, 2]),
        (BY_CPU, [], [1, 2, 1, 2]),
        (BY_CPU, ["--totals"], [1, 2, 2, 4]),
        (ALL, ["-C", "1"], [2, 4]),
        (ALL, ["--time", "1.5,"], [2, 4]),
        (ALL, ["--tid", "3"], []),
    ],
)
def test_script_options(mode, words, values):
    assert [row[2] for row in readings(script(two_intervals(mode), *words).stdout)] == values


def test_report_options(tmp_path):
    data = two_intervals(BY_CPU)
    assert [row[1] for row in rows(report(data, "--aggr", "-x,"))] == ["3", "3"]
    assert report(data, "--interval-clear").count("\033[2J#") == 2
    assert report(data, "-x", "\\t").split("\t")[1] == "CPU0"
    assert rows(report(data, "-x,", "--summary", "--no-csv-summary"))[-1][:2] == ["CPU1", "4"]
    assert report(data, "-o", tmp_path / "text") == ""
    assert (tmp_path / "text").read_text() == report(data)


def test_names_stay_text():
    data = Counters()
    event = data.counter('a"\\\n\033', (1, 2))
    data.begin(threads={3: "x\n\033[2J"}, mode=BY_THREAD).reading(event, 1)
    data.end_round(1000)
    assert json.loads(report(data, "-j"))["event"] == 'a"\\\\n\\x1b'
    for text in report(data), report(data, "-x,"), script(data).stdout:
        assert "\033" not in text and 'a"\\\\n' in text


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda data: data.record(STAT, bytes(8)), "STAT record: it is too short"),
        (lambda data: data.reading(data.events[0], 1, thread=1), "not in the maps"),
        (lambda data: data.reading(data.events[0], 1, cpu=77), "not in the maps"),
        (lambda data: data.record(STAT, bytes(40)), "no event has its id"),
        (lambda data: data.begin(), "after the counts have begun"),
    ],
)
def test_damage_is_named_after_the_whole_rounds(damage, message):
    data = two_intervals(ALL)
    damage(data)
    done = script(data, status=1)
    assert message in done.stderr and len(readings(done.stdout)) == 4


def test_refusals():
    per_task = Counters(["faults"]).begin()
    assert "ends before its first counts" in report(per_task, status=1)
    per_task.end_round(1)
    assert "record with -a or -C" in report(per_task, "-A", status=1)
    data = two_intervals(ALL)
    assert "record with --per-thread" in report(data, "--per-thread", status=1)
    del data.features[13]
    assert "does not say where CPU 0 lies" in report(data, "--per-core", status=1)
    assert "are for samples" in script(data, "-F", "cpu", status=1).stderr
    assert "no option -e" in dwell("stat", "-e", "cs", "report", status=1).stderr

    huge = Counters(["faults"])
    huge.begin(threads=dict.fromkeys(range(2000), ""), cpu_map=huge.pack("HBxHH", 2, 0, 0, 60000))
    huge.end_round(1)
    assert "more than the limit" in report(huge, status=1)

    samples = Recording()
    samples.sample(samples.event(), 1)
    assert "holds samples" in report(samples, status=1)
    assert "are for counts" in script(samples, "--deltas", status=1).stderr
    assert "needs the counts of a group" in script(samples, "-F", "+metric", status=1).stderr


@pytest.mark.parametrize("jobs", [1, 3])
def test_script_prints_a_groups_metrics_after_its_last_member(jobs):
    data = Recording()
    names = ["cycles", "instructions", "branches", "branch-misses"]
    for name in names:
        data.event(name, USUAL | READ, type=0, config=KNOWN_EVENTS[name][1], read_format=12)
    data.features[17] = data.pack("I", 1) + data.string("{anon_group}") + data.pack("II", 0, 4)
    totals, wanted = [0, 0, 0, 0], []
    for number in range(1, 1500):
        steps = [400, number, 50, number % 2]
        totals = [total + step for total, step in zip(totals, steps, strict=True)]
        pairs = [x for pair in zip(totals, range(100, 104), strict=True) for x in pair]
        data.sample(data.events[0], number, read=data.pack("9Q", 4, *pairs))
        wanted += [f"{step} {name}:" for step, name in zip(steps, names, strict=True) if step]
        wanted.append(f"metric: {number / 400:.2f} insn per cycle")
        wanted.append(f"metric: {number % 2 * 2:.2f}% of all branches")
    text = script(data, "-F", "period,event,metric", "--jobs", jobs).stdout
    assert [" ".join(line.split()) for line in text.splitlines()] == wanted
    assert "\tmetric:    0.25  insn per cycle\n" in text
