"""`dwell list`, and the events of PMUs that this machine need not have."""

import json
from pathlib import Path

from harness import dwell, need, need_recording, run


def listed(*words, **options):
    return dwell("list", *words, **options).stdout.splitlines()


def test_software_events_are_perfs():
    need_recording()
    theirs = run(need("perf"), "list", "sw").stdout.splitlines()
    assert listed("sw") == [line for line in theirs if "[Software event]" in line]


def test_tracepoints_are_perfs():
    need_recording("sched:sched_switch")
    theirs = run(need("perf"), "list", "--raw-dump", "tracepoint").stdout.split()
    assert sorted(listed("--raw-dump", "tracepoint")[0].split()) == sorted(theirs)


def test_words_and_globs():
    assert [line.split()[0] for line in listed("*-clock")] == ["cpu-clock", "task-clock"]
    assert any("page-faults OR faults" in line for line in listed("FAULT"))
    assert not listed("no-such-event")
    assert any("[Hardware breakpoint]" in line for line in listed())


def test_hardware_events_are_listed_only_if_they_open(tmp_path):
    need_recording()
    can_count = run(need("perf"), "stat", "-e", "instructions", "true").stderr
    assert any("instructions" in line for line in listed("hw")) == ("<not" not in can_count)


def test_pmu_events(tmp_path):
    events = tmp_path / "bus/event_source/devices/power/events"
    events.mkdir(parents=True)
    for name in ("energy-pkg", "energy-pkg.unit", "energy-pkg.scale"):
        (events / name).touch()
    lines = listed("pmu", env={"SYSFS_PATH": str(tmp_path)})
    assert [line.split(maxsplit=1) for line in lines] == [
        ["power/energy-pkg/", "[Kernel PMU event]"]
    ]


def test_vendor_events():
    lines = listed("vendor", env={"LIBPFM_FORCE_PMU": "amd64_fam17h_zen2"})
    assert any(line.split()[0] == "RETIRED_INSTRUCTIONS" for line in lines)


def test_descriptions():
    env = {"LIBPFM_FORCE_PMU": "amd64_fam17h_zen2"}
    name = "RETIRED_SSE_AVX_FLOPS.ANY"
    row, short = listed("--desc", name, env=env)
    assert listed("--no-desc", name, env=env) == [row]
    long = listed("--long-desc", name, env=env)[1]
    assert long.endswith(short.strip(" [")) and len(long) > len(short)


def test_json_and_output():
    assert not listed("--json", "-o", "list.json", "sw", "metric")
    entries = json.loads(Path("list.json").read_text())
    events = {entry["EventName"]: entry for entry in entries if "EventName" in entry}
    assert list(events) == listed("--raw", "sw")[0].split()
    assert events["page-faults"] == {
        "Unit": "software",
        "EventName": "page-faults",
        "EventAlias": "faults",
        "EventType": "Software event",
        "Encoding": "software/config=0x2/",
    }
    assert any(entry.get("MetricName") == "CPUs_utilized" for entry in entries)
    assert json.loads(dwell("list", "-j", "no-such-event").stdout) == []


def test_unit_and_details():
    assert listed("--unit", "tool", "_time", "clock") == listed("tool")
    assert listed("--details", "task-clock")[1].strip() == "software/config=0x1/"
    assert listed("--details", "cs_per_second")[2].endswith(r"context\-switches / task\-clock")
