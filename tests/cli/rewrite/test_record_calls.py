"""`record --calls`: what it records, what it leaves alone, and what it leaves behind."""

import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, WORKLOADS, dwell, need, need_recording, run
from recording import attrs, ordinary_user, preloading, record, rows, running, wait_for

DEFINITIONS = Path("/sys/kernel/tracing/uprobe_events")


@pytest.fixture(autouse=True)
def need_uprobes():
    need_recording("sched:sched_switch")
    if not os.access(DEFINITIONS, os.W_OK):
        pytest.skip("defining uprobes takes root, and a kernel that has them")


@functools.cache
def program():
    path = Path(SCRATCH.name) / "probed_calls"
    run(need("c++"), "-O2", "-pthread", WORKLOADS / "probed_calls.cc", "-o", path)
    return path


def hits(data):
    names = Counter(row[0].removesuffix(":") for row in rows(data, "event", "-G"))
    return {name: n for name, n in names.items() if re.match("(entry|return|begin|end):", name)}


def each_way(count, name="timed"):
    return {f"entry:{name}": count, f"return:{name}": count}


def calls_made(done):
    return int(re.search(r"^calls (\d+)", done.stdout, re.M)[1])


def definitions_of(pid):
    return [line for line in DEFINITIONS.read_text().splitlines() if f"dwell_calls_{pid}_" in line]


@contextlib.contextmanager
def server():
    with running(program(), "serve", stdin=subprocess.PIPE) as child:
        assert child.stdout.readline() == "ready\n"
        yield child


def is_trapped(child):
    """Makes ten calls."""
    child.stdin.write("\n")
    child.stdin.flush()
    return child.stdout.readline() == "trapped 1\n"


@contextlib.contextmanager
def attached(folder, child):
    data = folder / "perf.data"
    with running(DWELL, "record", "-o", data, "--calls", "timed", "-p", child.pid) as recorder:
        wait_for(data.exists)
        yield recorder


@pytest.mark.parametrize("mode", ["threads", "forks"])
def test_counts_are_exact(tmp_path, mode):
    if mode == "forks" and tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 12):
        pytest.skip(
            "before Linux 6.12, a grandchild's probes are kept from a moment after its fork"
        )
    done = record(tmp_path, "--calls", "timed", program(), mode)
    assert hits(done.data) == each_way(calls_made(done))
    assert "warning" not in done.stderr


def test_an_older_kernel_counts_exactly(tmp_path):
    env = preloading("old_kernel.c", tmp_path)
    done = record(tmp_path, "--calls", "timed", program(), "threads", env=env)
    assert hits(done.data) == each_way(200)


def test_durations_lie_between_the_programs_own_and_stacks_are_whole(tmp_path):
    words = ("--off-cpu", "--calls", "timed", "--calls", "call_slowly")
    done = record(tmp_path, *words, program(), "clock")
    lines = rows(done.data, "time,event", "-G", "--ns")
    starts, ends = (
        [int(re.sub(r"\D", "", time)) for time, event in lines if event == f"{role}:timed:"]
        for role in ("entry", "return")
    )
    own = re.findall(r"call (\d+) (\d+)", done.stdout)
    for start, end, (inside, outside) in zip(starts, ends, own, strict=True):
        assert int(inside) <= end - start <= int(outside)
    assert hits(done.data) == each_way(20) | each_way(1, "call_slowly")

    text = dwell("script", "-i", done.data, "-F", "event,ip,sym").stdout
    stacks = [" ".join(sample.split()[2::2]) for sample in text.split("\n\n") if " inner" in sample]
    assert len(stacks) >= 20
    assert all("inner timed call_slowly main" in stack for stack in stacks)
    assert len(re.findall(r"entry:timed: *\n.* timed\n.* call_slowly\n", text)) == 20

    as_perf_reads = attrs(done.data)
    assert "CALLCHAIN" in as_perf_reads["entry:timed"]
    assert "CALLCHAIN" not in as_perf_reads["return:timed"]
    assert any(re.match("cycles|cpu-clock", name) for name in as_perf_reads)
    assert run("perf", "script", "-i", done.data).stdout.count("return:timed:") == 20


def test_exceptions_pass_through_a_program_with_an_odd_path(tmp_path):
    copy = shutil.copy(program(), tmp_path / "a b#c")
    done = record(tmp_path, "--calls", "timed", copy, "throw")
    assert done.stdout == "caught 10\ncalls 20\n"
    assert hits(done.data) == {"entry:timed": 20, "return:timed": 10}


def test_go_runs_as_it_would_have(tmp_path):
    binary = tmp_path / "goroutines"
    env = {"GOCACHE": str(Path(SCRATCH.name) / "go")}
    run(need("go"), "build", "-o", binary, WORKLOADS / "probed_calls.go", env=env)
    done = record(tmp_path, "--calls", "main.timed", binary)
    assert done.stdout == run(binary).stdout
    text = dwell("script", "-i", done.data).stdout
    found = re.findall(r"(entry|return):main.timed:.* sp=(\w+) .* g=(\w+) top=(\w+)", text)
    entries, returns = (
        Counter((g, int(top, 16) - int(sp, 16)) for role, sp, g, top in found if role == wanted)
        for wanted in ("entry", "return")
    )
    assert entries == returns and entries.total() == 40
    assert len({top for *_, top in found}) > 8, "the stacks moved"


def test_a_library_that_is_loaded_later(tmp_path):
    library = tmp_path / "liblate.so"
    source = b"int count; void timed_in_library(void) { count++; }"
    run(need("cc"), "-shared", "-fPIC", "-xc", "-", "-o", library, input=source)
    done = record(tmp_path, "--calls", f"{library}:timed_in_library", program(), "library", library)
    assert list(hits(done.data).values()) == [20, 20]


def test_markers_that_wait_for_their_semaphore(tmp_path):
    done = record(tmp_path, "-g", "--calls", "turn__start..turn__done", program(), "markers")
    assert done.stdout == "calls 7\n" and run(program(), "markers").stdout == "calls 0\n"
    assert hits(done.data) == {f"{end}:turn__start..turn__done": 7 for end in ("begin", "end")}


def test_a_pair_of_tracepoints(tmp_path):
    pair = "syscalls:sys_enter_clock_nanosleep..syscalls:sys_exit_clock_nanosleep"
    done = record(tmp_path, "-g", "--calls", pair, program(), "clock")
    assert hits(done.data) == {f"begin:{pair}": 20, f"end:{pair}": 20}


def test_only_the_watched_process_is_trapped(tmp_path):
    with server() as watched, server() as bystander:
        with attached(tmp_path, watched) as recorder:
            assert is_trapped(watched) and not is_trapped(bystander)
            assert definitions_of(recorder.pid)
            recorder.send_signal(signal.SIGINT)
            recorder.wait()
            assert not definitions_of(recorder.pid)
        assert not is_trapped(watched)
    assert hits(tmp_path / "perf.data") == each_way(10)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGKILL])
def test_probes_go_when_dwell_is_killed(tmp_path, number):
    with server() as watched, attached(tmp_path, watched) as recorder:
        os.killpg(recorder.pid, number)
        wait_for(lambda: not definitions_of(recorder.pid))
        assert not is_trapped(watched)


def test_the_next_run_removes_only_the_probes_of_the_dead(tmp_path):
    def write(line):
        descriptor = os.open(DEFINITIONS, os.O_WRONLY | os.O_APPEND)
        with contextlib.suppress(FileNotFoundError):
            os.write(descriptor, line.encode())
        os.close(descriptor)

    pid = os.getpid()
    start = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    living, dead = (f"dwell_calls_{pid}_{time}" for time in (start, start - 1))
    groups = [living, dead, f"dwell_calls_{pid}_other"]
    try:
        for group in groups:
            write(f"p:{group}/sites0 {program()}:0x1000")
        record(tmp_path, "--calls", "timed", program(), "loop", 1)
        assert [re.split("[:/]", line)[1] for line in definitions_of(pid)] == groups[::2]
    finally:
        for group in groups:
            write(f"-:{group}/sites0")


def test_a_function_that_is_called_too_often_is_reported(tmp_path):
    words = ("--call-graph", "unwind,2048", "--calls", "timed")
    done = record(tmp_path, *words, program(), "loop", 10_000)
    # Most samples fall in a trap, or in the kernel's copy of a probed instruction.
    text = dwell("script", "-i", done.data, "-F", "event,ip,sym,dso").stdout
    stacks = [sample for sample in text.split("\n\n") if re.search("(clock|cycles).*: *\n", sample)]
    probed = [stack for stack in stacks if re.search(r" timed |\[uprobes", stack)]
    # A site is known only once it has been hit.
    assert len(probed) > 10 and sum(" call_often " not in stack for stack in probed) <= 2
    assert re.search(
        r"timed was called \d+ times a second.* [\d.]+ us a call, or \d+%", done.stderr
    )


def test_an_ordinary_user_is_told_what_it_takes():
    with ordinary_user() as (as_user, _):
        done = as_user("record", "-o", "x", "--calls", "main", "./recorded", status=1)
    assert "may not define uprobes: that takes root" in done.stderr
