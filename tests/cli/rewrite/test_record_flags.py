"""What `dwell record` adds to a recording on request, as perf reads it."""

import os
import platform
import re
import struct
import subprocess
import uuid
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest
from harness import DWELL, dwell, need, need_recording, run
from other_machines import HYBRID, Machine
from recording import attrs, ordinary_user, record, rows, running, samples_told, workload

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86's registers")
FAULTS = "-N", "-e", "faults:u", "-c", 10
SPIN = "-N", "-e", "cpu-clock:u"
READ = 8
TRANSACTION = 1 << 17


def perf_script(data, *words):
    return run(need("perf"), "script", "-i", data, *words).stdout


def sample_type(data):
    (attr,) = attrs(data).values()
    return set(re.search(r"sample_type: (\S+),", attr)[1].split("|"))


def thread_counts(data):
    """What the kernel's kind of READ record gives each thread."""
    contents = data.read_bytes()
    at, size = struct.unpack_from("QQ", contents, 40)
    end, counts = at + size, Counter()
    while at < end:
        kind, misc, size = struct.unpack_from("IHH", contents, at)
        if (kind, misc) == (READ, 0):
            tid, value = struct.unpack_from("=IQ", contents, at + 12)
            counts[tid] += value
        at += size
    return counts


def test_fields(tmp_path):
    flags = "--sample-mem-info", "--data-page-size", "--code-page-size", "--transaction"
    done = record(tmp_path, *FAULTS, *flags, "--sample-identifier", workload(), "faults", 100)
    added = {"DATA_SRC", "DATA_PAGE_SIZE", "CODE_PAGE_SIZE", "IDENTIFIER"}
    assert sample_type(done.data) == {"IP", "TID", "TIME"} | added
    contents = done.data.read_bytes()  # perf 6.1 has no name for this bit.
    (first_attr,) = struct.unpack_from("Q", contents, 24)
    assert struct.unpack_from("Q", contents, first_attr + 24)[0] & TRANSACTION
    fields = "tid,ip,code_page_size"
    assert rows(done.data, fields) == [
        line.split() for line in perf_script(done.data, "-F", fields).splitlines()
    ]


def test_a_period_is_recorded_unless_it_would_undo_the_count(tmp_path):
    assert "PERIOD" in sample_type(record(tmp_path, *SPIN, "-c", 100_000, "-P", "true").data)
    done = record(tmp_path, *FAULTS, "-P", workload(), "faults", 1000)
    assert samples_told(done) < 500 and {row[0] for row in rows(done.data, "period")} == {"10"}


@on_x86
@pytest.mark.parametrize("stacks", [[], ["-g"], ["--call-graph", "dwarf,512"]])
def test_registers(tmp_path, stacks):
    words = *FAULTS, *stacks, "-Iip,R8", "--user-regs=sp,IP", workload(), "faults", 50
    data = record(tmp_path, *words).data
    interrupted = perf_script(data, "-G", "-F", "iregs")
    assert dwell("script", "-i", data, "-G", "-F", "iregs").stdout == interrupted
    assert set(re.findall(r"(\w+):0x", interrupted)) == {"IP", "R8"}
    ours = re.findall(r"\bIP:(\w+)", perf_script(data, "-G", "-F", "uregs"))
    assert ours and ours == re.findall(r"\bIP:(\w+)", interrupted)


@on_x86
def test_registers_stay_beside_a_stack_that_is_unwound(tmp_path):
    words = *FAULTS, "--call-graph", "unwind", "--intr-regs", workload(), "faults", 100
    lines = rows(record(tmp_path, *words).data, "ip,iregs", "-G")
    assert lines and all(f"IP:0x{row[0]}" in row for row in lines)


@on_x86
def test_a_question_mark_names_the_registers(tmp_path):
    done = record(tmp_path, "--intr-regs=?", "true", status=1)
    assert "available registers: AX BX CX DX SI DI BP SP IP FLAGS CS SS R8 R9" in done.stderr


def test_each_threads_count(tmp_path):
    """The shell is the first thread, for which the kernel writes none."""
    touch = f"{workload()} faults"
    script = f"echo $$; {touch} 3000 >&2; {touch} 6000 >&2; :"
    done = record(tmp_path, *FAULTS, "-s", "sh", "-c", script)
    counts = thread_counts(done.data)
    assert 0 < counts[int(done.stdout)] < 1000
    assert sorted(count // 1000 for count in counts.values()) == [0, 3, 6]
    table = run(need("perf"), "report", "--stdio", "-T", "-i", done.data).stdout
    assert all(re.search(rf"{tid} +{count}\b", table) for tid, count in counts.items())


def test_a_child_that_lives_on_is_not_counted_as_its_parent(tmp_path):
    os.mkfifo(tmp_path / "go")
    script = f"exec 3<>{tmp_path}/go; read _ <&3 >/dev/null 2>&1 &"
    release = os.open(tmp_path / "go", os.O_RDWR)
    try:
        done = record(tmp_path, *FAULTS, "-s", "sh", "-c", f"exec >&- 2>&-; {script}")
    finally:
        os.write(release, b"\n")
        os.close(release)
    assert not thread_counts(done.data) and "-s has counts only for threads" in done.stderr


def test_running_times(tmp_path):
    words = "-N", "-e", "{faults,minor-faults}:Su", "-c", 10, "--running-time"
    done = record(tmp_path, *words, workload(), "faults", 100)
    assert all(
        "TOTAL_TIME_ENABLED|TOTAL_TIME_RUNNING" in attr for attr in attrs(done.data).values()
    )
    assert "lost" not in done.stderr and len(rows(done.data, "event")) == 2 * samples_told(done)


def test_namespaces(tmp_path):
    data = record(tmp_path, *SPIN, "--namespaces", "sh", "-c", "/bin/true; :").data
    text = perf_script(data, "--show-namespace-events")
    inodes = re.findall(r"mnt: \d+/(0x\w+)", text)
    assert len(inodes) >= 2 and set(inodes) == {hex(os.stat("/proc/self/ns/mnt").st_ino)}


def test_each_samples_cgroup(tmp_path):
    own = re.search(r"^\d+:(perf_event)?:(.*)", Path("/proc/self/cgroup").read_text(), re.M)
    done = record(tmp_path, *FAULTS, "--all-cgroups", "true", status=None)
    if not own or "is mounted" in done.stderr:
        pytest.skip("no cgroups with perf_event are mounted")
    text = run(need("perf"), "report", "-q", "--stdio", "-s", "cgroup", "-i", done.data).stdout
    share, name = text.split()
    # A container may have mounted its own cgroup as the root.
    assert share == "100.00%" and name.startswith("/") and own[2].endswith(name.rstrip("/"))


@pytest.mark.parametrize(
    "flags, has_data", [([], False), (["--data-mmap"], True), (["-d", "--no-data-mmap"], False)]
)
def test_maps_of_data(tmp_path, flags, has_data):
    data = record(tmp_path, *FAULTS, *flags, "true").data
    assert ("rw-p" in perf_script(data, "--show-mmap-events")) == has_data


def test_binaries_with_no_samples_are_kept_on_request(tmp_path):
    for flags, is_kept in ([], False), (["--buildid-all"], True):
        cache = {"PERF_BUILDID_DIR": str(tmp_path / "cache")}
        done = record(tmp_path, "-e", "faults:u", "-n", *flags, workload(), "naps", 1, env=cache)
        assert samples_told(done) == 0
        assert any((tmp_path / "cache").rglob(workload().name)) == is_kept


def test_per_thread_leaves_children_out_and_latency_has_switches(tmp_path):
    words = *FAULTS, "--per-thread", "--latency", "--no-buffering", "sh", "-c"
    data = record(tmp_path, *words, f"{workload()} naps 1; :").data
    assert {row[0] for row in rows(data, "comm")} == {"sh"}
    assert "context_switch: 1" in attrs(data)["faults:u"]


def test_ranges_of_time(tmp_path):
    """The command does its work once the last range has closed."""
    need_recording()
    data, command = tmp_path / "data", ["sh", "-c", f"read _; exec {workload()} spin 5"]
    words = "record", "-o", data, *SPIN, "-D", "5-15,30-40", *command
    with running(DWELL, *words, stdin=subprocess.PIPE) as recorder:
        told = (line.split()[1] for line in recorder.stderr if line.startswith("Events "))
        assert list(islice(told, 5)) == ["disabled", "enabled"] * 2 + ["disabled"]
        recorder.communicate("\n", timeout=60)
        assert recorder.returncode == 0
    assert [workload().name] not in rows(data, "comm")


def test_only_the_recorder_runs_in_real_time(tmp_path):
    if run(need("chrt"), "-f", 7, "true", status=None).returncode:
        pytest.skip("real-time priorities are not allowed here")
    text = record(tmp_path, *SPIN, "-r", 7, "sh", "-c", "chrt -p $PPID; chrt -p $$").stdout
    assert re.findall(r": (\w+)", text) == ["SCHED_FIFO", "7", "SCHED_OTHER", "0"]
    with ordinary_user() as (as_user, _):
        assert "CAP_SYS_NICE" in as_user("record", "-r", 7, "true", status=1).stderr


def test_a_dry_run_does_nothing(tmp_path):
    done = record(tmp_path, "--dry-run", "--switch-output=120s,signal", "touch", tmp_path / "ran")
    assert not done.stderr and not any(tmp_path.iterdir())


def test_libpfms_names_and_modifiers(tmp_path):
    name = "perf::PERF_COUNT_SW_PAGE_FAULTS:u"
    done = record(tmp_path, "-N", "--pfm-events", name, "-c", 1, "true")
    assert samples_told(done) and re.search("config: 0x2,.*exclude_kernel", attrs(done.data)[name])


def test_a_group_of_cycles_records_on_any_machine(tmp_path):
    data = record(tmp_path, "-N", "-e", "{cycles,cycles}:Su", "true").data
    assert re.match(r"\{\S+,\S+\}", dwell("evlist", "-g", "-i", data).stdout)


def test_what_was_asked_of_the_kernel_is_shown_on_request(tmp_path):
    assert "sample_freq }: 10," in record(tmp_path, "-vv", *FAULTS, "true").stderr


def test_lbr_where_the_pmu_has_none(tmp_path):
    machine = Machine(tmp_path, HYBRID)
    words = "record", "-N", "-o", tmp_path / "data", "--call-graph", "lbr", "true"
    done = machine.dwell(*words, status=None)
    assert "keeps no branch stacks" in done.stderr


def test_a_probe_may_be_named_like_a_modifier(tmp_path):
    if not os.access("/sys/kernel/tracing/uprobe_events", os.W_OK):
        pytest.skip("defining uprobes takes root and a kernel that has them")
    group = f"test_{uuid.uuid4().hex[:8]}"
    dwell("probe", "-x", workload(), "-a", f"{group}:e=nap")
    try:
        done = record(tmp_path, "-N", "-e", f"{group}:e", workload(), "naps", 2)
    finally:
        dwell("probe", "-d", f"{group}:*")
    assert rows(done.data, "event") == [[f"{group}:e:"]] * 2


@pytest.mark.parametrize(
    "words, message",
    [
        (["-F", 10**9, "--strict-freq"], "is over kernel.perf_event_max_sample_rate"),
        (["-D", "20-10"], "ranges go forwards"),
        (["-D", "1-2,3"], "'3' is not a range"),
        (["-r", 1000], "-r takes a priority from 1 to 99"),
        (["-Inone"], "there is no register 'none'"),
        (["--user-regs", "--call-graph", "unwind"], "keep no registers"),
        (["-e", "faults:u", "--call-graph", "lbr"], "lbr needs a hardware event"),
        (["-e", "cycles:k", "--call-graph", "lbr"], "lbr is for the user's stack"),
        (["-j", "any,save_type", "--call-graph", "lbr"], "registers that -b and -j need"),
        (["-e", "faults", "--exclude-perf"], "only tracepoints"),
        (["--pfm-events", "NONE"], "libpfm4 cannot encode 'NONE'"),
    ],
)
def test_mistakes(tmp_path, words, message):
    done = record(tmp_path, *words, "true", status=1)
    assert message in done.stderr and not done.data.exists()
