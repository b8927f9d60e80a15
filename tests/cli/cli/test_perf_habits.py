"""Command lines that people and tools bring from perf."""

import json
import re

import pytest
from counterdata import counts
from counterdata import rows as csv_rows
from harness import DWELL, dwell, is_sanitized, need, need_recording, run
from perfdata import Recording
from recording import attrs, record, rows, workload

KERNEL_START = 1 << 63


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def levels(data, *words):
    """For the addresses that were recorded, whether they are the kernel's."""
    return {int(ip, 16) >= KERNEL_START for (ip,) in rows(data, "ip", *words)}


def faults(folder, *options):
    """Loading a program faults both in the kernel and in user code."""
    need_recording("page-faults:k")
    return record(folder, "-e", "page-faults", "-c", 1, *options, workload(), "faults", 5).data


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {False, True}),
        (["--all-user"], {False}),
        (["--all-kernel"], {True}),
        (["-g", "--user-callchains"], {False}),
        (["-g", "--kernel-callchains"], {True}),
    ],
)
def test_one_level(tmp_path, options, expected):
    assert levels(faults(tmp_path, *options)) == expected


def test_more_in_each_sample(tmp_path):
    data = faults(tmp_path, "-T", "-W", "-d", "--phys-data", "--buildid-mmap")
    (attr,) = attrs(data).values()
    assert {"TIME", "WEIGHT", "PHYS_ADDR"} <= set(re.split(r"[|, ]", attr))
    maps = run(need("perf"), "script", "--show-mmap-events", "-i", data).stdout
    assert re.search(r"<[0-9a-f]{40}>\]: r-xp \S+/libc\.so", maps)
    words = ["script", "-i", data, "-F", "tid,time,addr,weight,phys_addr"]
    assert dwell(*words).stdout == run(need("perf"), *words).stdout != ""


@pytest.mark.parametrize(
    ("options", "bits"),
    [(["-b"], {"ANY"}), (["-j", "u"], {"USER", "ANY"}), (["-j", "cond,call"], {"COND", "CALL"})],
)
def test_what_branch_options_ask_of_the_kernel(options, bits):
    need_recording()
    if is_sanitized():
        pytest.skip("the leak checker does not run under strace")
    strace = [need("strace"), "-v", "-o", "calls", "-e", "trace=perf_event_open"]
    done = run(*strace, DWELL, "record", "-o", "x", *options, "true", status=None)
    with open("calls") as calls:
        call = next(line for line in calls if "PERF_SAMPLE_BRANCH_STACK" in line)
    asked = re.search(r"branch_sample_type=([\w|]+)", call)[1]
    assert set(asked.replace("PERF_SAMPLE_BRANCH_", "").split("|")) == bits
    assert not done.returncode or "cannot open" in done.stderr


def test_cycles_give_a_profile_on_any_machine(tmp_path):
    done = record(tmp_path, "-e", "cycles:u", workload(), "spin", 60)
    names = dwell("evlist", "-i", done.data).stdout
    assert ("so dwell samples cpu-clock" in done.stderr) == (names == "cpu-clock:u\n")
    assert False in levels(done.data)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("record --all-user --all-kernel", "exclude each other"),
        ("record -g --user-callchains --kernel-callchains", "exclude each other"),
        ("record --user-callchains", "need -g"),
        ("record --call-graph dwarf --kernel-callchains", "use -g"),
        ("record -b -e cpu-clock", "need a hardware event"),
        ("record -j sideways", "there is no filter 'sideways'"),
        ("record --no-timestamp", "no option --no-timestamp"),
        ("record -e duration_time", "'dwell stat' counts it"),
        ("stat -e user_time -I 10", "those of a whole command"),
    ],
)
def test_refusals(words, message):
    need_recording()
    assert message in dwell(*words.split(), "true", status=1).stderr


def stat(*words):
    need_recording()
    return dwell("stat", *words).stderr


def test_the_tool_events_are_the_times_below_the_table():
    events = ["-e", "duration_time,user_time,system_time"]
    table = stat("record", "-o", "x", *events, workload(), "spin", 30)
    times = [round(float(time) * 1e9) for time in re.findall(r"([\d.]+) seconds", table)]
    stored = counts(stat("report", "-i", "x", "-x,"))
    assert list(stored.values()) == times and times[0] > 0
    assert len(dwell("list", "tool").stdout.splitlines()) == 3


def test_duration_time_by_interval_and_over_runs():
    lines = csv_rows(stat("-e", "duration_time", "-x,", "-I", 20, "sleep", 0.07))
    assert sum(int(line[1]) for line in lines) == round(float(lines[-1][0]) * 1e9)
    table = stat("-e", "duration_time", "-r", 3, "sleep", 0.02)
    mean, error = map(float, re.search(r"([\d.]+) \+- ([\d.]+) seconds", table).groups())
    assert int(re.search(r"(\d+) ns", table)[1]) / 1e9 == pytest.approx(mean, abs=error + 1e-6)


def test_stat_json():
    assert json.loads(stat("--json", "-e", "duration_time", "true"))["unit"] == "ns"


def test_script_k_is_vmlinux(tmp_path):
    recording = Recording()
    recording.sample(recording.event(), 1)
    words = ["script", "-i", recording.file(tmp_path / "x")]
    short, long = (dwell(*words, flag, "absent", status=None) for flag in ("-k", "--vmlinux"))
    assert short.stderr == long.stderr and "absent" in short.stderr
