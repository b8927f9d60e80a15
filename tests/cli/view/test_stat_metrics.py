"""Metrics by name, --metric-only, caches and clusters, and what newer perfs record."""

import json

import pytest
from counterdata import (
    ALL,
    BY_CORE,
    BY_CPU,
    STAT,
    Counters,
    counts,
    rows,
)
from harness import dwell, need, run

RAW, TOOL = 4, 0xFFFFFFFE
USUAL = {"task-clock": 500, "cycles": 1000, "instructions": 1500, "branches": 200}
USUAL["branch-misses"] = 10
SLOTS = {"slots": 1000, "topdown-retiring": 400, "topdown-bad-spec": 100}
SLOTS |= {"topdown-fe-bound": 200, "topdown-be-bound": 300}
OLD_SLOTS = {"topdown-total-slots": 1000, "topdown-slots-retired": 400}
OLD_SLOTS |= {"topdown-slots-issued": 450, "topdown-recovery-bubbles": 50}
OLD_SLOTS |= {"topdown-fetch-bubbles": 200}
TRANSACTIONS = {"cycles": 1000, "cpu/cycles-t/": 500, "cpu/cycles-ct/": 400, "cpu/tx-start/": 10}


def counted(values, cpus=(0,), **more):
    """Each CPU has these values, and None is an event that the machine lacked."""
    data = Counters()
    for number, name in enumerate(values):
        is_raw = name == "slots" or "topdown" in name or "/" in name
        data.counter(name, (RAW, 0x7000 + number) if is_raw else None)
    data.begin(cpus=cpus, **more)
    for event, value in zip(data.events, values.values(), strict=True):
        for cpu in cpus if value is not None else ():
            data.reading(event, value, cpu=cpu)
    data.end_round(1000)
    return data


def report(data, *words, **options):
    return dwell("stat", "report", "-i", "-", *words, input=data.pipe(), **options).stderr


def metrics(data):
    return {row[-1]: float(row[-2]) for row in rows(report(data, "-x,")) if row[-2]}


@pytest.mark.parametrize("values", [SLOTS, OLD_SLOTS, TRANSACTIONS])
def test_labelled_metrics_are_perfs(values, tmp_path):
    counted(values).file(tmp_path / "perf.data")
    words = ["stat", "-x,", "report", "-i", tmp_path / "perf.data"]
    ours, theirs = dwell(*words).stderr, run(need("perf"), *words).stderr
    # perf adds this if the machine that reads the file has no event for recovery.
    theirs = theirs.replace("/bad spec", "")
    assert rows(ours)[1:] == rows(theirs)[1:] and rows(ours)[1][-1]


def test_the_second_level_divides_the_first():
    parts = {"topdown-heavy-ops": 100, "topdown-br-mispredict": 80}
    parts |= {"topdown-fetch-lat": 150, "topdown-mem-bound": 301}
    found = metrics(counted(SLOTS | parts))
    assert list(found.values()) == [40, 10, 20, 30, 10, 30, 8, 2, 15, 5, 30.1, 0]
    assert list(found)[-2:] == ["Memory Bound", "Core Bound"]


def test_slots_are_scaled_cycles():
    data = Counters()
    total = data.counter("topdown-total-slots", (RAW, 0x3C))
    retired = data.counter("topdown-slots-retired", (RAW, 0x2C2))
    data.update(total, 1, data.pack("d16x", 4))
    data.begin()
    data.reading(total, 250)
    data.reading(retired, 400)
    data.end_round(1000)
    assert metrics(data) == {"retiring": 40}


def test_metric_only_is_perfs(tmp_path):
    counted(USUAL, (0, 1), mode=BY_CPU, interval=100).file(tmp_path / "perf.data")
    words = ["stat", "--metric-only", "-x,", "report", "-i", tmp_path / "perf.data"]
    assert dwell(*words).stderr == run(need("perf"), *words).stderr


def test_metric_only_as_json_and_as_a_table():
    data = counted(USUAL, (0, 1), mode=BY_CORE)
    assert json.loads(report(data, "--metric-only", "-j")) == {
        "core": "S0-D0-C0",
        "aggregate-number": 2,
        "GHz": "2.000",
        "insn per cycle": "1.50",
        "branch-misses of all branches": "5.00",
    }
    headings, values = report(data, "--metric-only").splitlines()[3:5]
    assert values.split() == ["S0-D0-C0", "2", "2.000", "1.50", "5.00%"]
    assert len(headings) == len(values)


def test_a_missing_metric_keeps_its_column():
    data = Counters(["cycles", "instructions", "cycles:u", "instructions:u"])
    data.begin(cpus=(0, 1), mode=BY_CPU)
    for event, value in zip(data.events, [10, 20, 10, 30], strict=True):
        data.reading(event, value, running=0 if event.name == "cycles" else None, cpu=0)
        data.reading(event, value, cpu=1)
    data.end_round(1000)
    assert rows(report(data, "--metric-only", "-x,")) == [
        ["cpu", "insn per cycle (instructions)", "insn per cycle (instructions:u)", ""],
        ["CPU0", "", "3.00", ""],
        ["CPU1", "2.00", "3.00", ""],
    ]


def test_without_ratios_the_columns_are_rates():
    data = counted({"task-clock": 500, "faults": 1, "cycles": None})
    assert rows(report(data, "--metric-only", "-x,")) == [
        ["CPUs utilized", "faults /sec", ""],
        ["0.500", "2000000.000", ""],
    ]
    assert "give no metric" in report(counted({"faults": 1}), "--metric-only")


def with_caches(**more):
    data = counted({"faults": 1}, range(8), **more)
    caches = [(2, f"{cpu}-{cpu + 1}") for cpu in (0, 2, 4, 6)] + [(3, "0-3"), (3, "4-7")]
    data.features[20] = data.pack("II", 1, len(caches)) + b"".join(
        data.pack("4I", level, 64, 1, 1) + b"".join(map(data.string, ["Unified", "1K", cpus]))
        for level, cpus in caches
    )
    return data


def test_caches():
    def places(data, *words):
        return [row[:3] for row in rows(report(data, "-x,", *words))]

    last = [["S0-D0-L3-ID0", "4", "4"], ["S1-D0-L3-ID4", "4", "4"]]
    second = [[f"S{cpu // 4}-D0-L2-ID{cpu}", "2", "2"] for cpu in (0, 2, 4, 6)]
    assert places(with_caches(), "--per-cache") == last
    assert places(with_caches(), "--per-cache=l2") == second
    assert places(with_caches(mode=5, terms=[3, 2])) == second
    assert "no such cache" in report(with_caches(), "--per-cache=L4", status=1)
    assert "L1, L2, L3 or L4" in report(with_caches(), "--per-cache=L9", status=1)


def test_clusters():
    data = Counters()
    cpu_map = (
        data.pack("HH4h", 0, 4, 0, 1, 2, 4) + b"DWELLEXT" + data.pack("Q4iI", 1, 8, 8, 9, 8, 0)
    )
    text = report(counted({"faults": 1}, (0, 1, 2, 4), cpu_map=cpu_map), "--per-cluster", "-x,")
    assert [row[:3] for row in rows(text)] == [
        ["S0-D0-CLS8", "2", "2"],
        ["S0-D0-CLS9", "1", "1"],
        ["S1-D0-CLS8", "1", "1"],
    ]
    assert "form a cluster" in report(counted({"faults": 1}), "--per-cluster", status=1)


def test_an_event_that_is_summed_by_core():
    tail = b"DWELLEXT" + Counters().pack("QQ", 1, 0) + b"'x'\0\0" + b"10\0"
    data = counted({"faults": 3, "branches": 5}, (0, 1, 2), mode=BY_CPU, tail=tail)
    assert [row[:2] for row in rows(report(data, "-x,"))] == [
        ["S0-D0-C0", "6"],
        ["S0-D0-C1", "3"],
        *([f"CPU{cpu}", "5"] for cpu in range(3)),
    ]
    each = rows(report(data, "-x,", "--percore-show-thread"))[:3]
    assert [row[:2] for row in each] == [["CPU0", "6"], ["CPU1", "6"], ["CPU2", "3"]]


def test_tool_events_with_no_id():
    data = Counters(["faults"])
    for name, config in (("duration_time", 1), ("user_time", 2), ("system_time", 3)):
        data.counter(name, (TOOL, config))
    data.begin(mode=ALL)
    data.reading(data.events[0], 7)
    for value in (0, 300, 0):
        data.record(STAT, data.pack("QiI3Q", 0, -1, 0, value, 1, 1))
    data.end_round(5000)
    assert counts(report(data, "-x,")) == {
        "faults": 7,
        "duration_time": 5000,
        "user_time": 300,
        "system_time": "<not counted>",
    }


def test_a_pipe_is_headed_so():
    assert "stats for 'pipe':" in report(counted(USUAL))
