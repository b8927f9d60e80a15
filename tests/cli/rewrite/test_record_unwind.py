"""`--call-graph unwind`: stacks that are unwound while recording."""

import functools
import re
import shutil
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import DWELL, SCRATCH, WORKLOADS, dwell, need, need_recording, run
from recording import (
    ONLY_OURS,
    WRITES,
    attrs,
    lost_in,
    preloading,
    record,
    running,
    samples_told,
    wait_for,
)

MARKS = ("-N", "-e", WRITES, *ONLY_OURS)
UNWIND = ("--call-graph", "unwind")
SECRET = b"S" * 64
LATE = r"(\d+) with stack bytes"


@functools.cache
def built(name, *flags):
    path = Path(SCRATCH.name) / name
    options = ("-O2", "-g", "-fomit-frame-pointer", "-pthread", "-Wl,--build-id", *flags)
    run(need("cc"), *options, WORKLOADS / "unwound.c", "-o", path, "-ldl")
    return path


def program():
    return built("unwound")


def plugin(name, room):
    return built(f"{name}.so", "-shared", "-fPIC", f"-DPLUGIN={name}", f"-DROOM={room}")


def record_marks(folder, *words, **options):
    need_recording(WRITES)
    return record(folder, *MARKS, *words, **options)


def stacks(data, *words, tool=DWELL):
    """Of each sample, the functions from mark() up to main()."""
    text = run(tool, "script", "-i", data, "-F", "ip,sym", *words).stdout
    names = [re.findall(r"^\s+\w+ (\w+)", sample, re.M) for sample in text.strip().split("\n\n")]
    return [found[found.index("mark") : found.index("main") + 1] for found in names]


def test_it_reads_as_dwarf_does_and_holds_no_stack_memory(tmp_path):
    def read_back(mode):
        data = record_marks(tmp_path, "--call-graph", mode, program(), "hold", 4000, 20).data
        return dwell("script", "-i", data, "-F", "ip,sym,dso,srcline").stdout, data.read_bytes()

    (theirs, dumps), (ours, chains) = read_back("dwarf"), read_back("unwind")
    assert ours == theirs
    assert ours.count("(inlined)") >= 20 and ours.count("unwound.c:") >= 80
    assert SECRET in dumps and SECRET not in chains


def test_perf_reads_the_chains(tmp_path):
    data = record_marks(tmp_path, *UNWIND, program(), "hold", 4000, 3).data
    assert stacks(data, "--no-inline", tool=need("perf")) == [["mark", "holder", "main"]] * 3


def test_the_default_reaches_through_large_frames(tmp_path):
    data = record_marks(tmp_path, *UNWIND, program(), "hold", 24_000, 1).data
    assert stacks(data) == [["mark", "inlined", "holder", "main"]]


def test_a_cut_stack_keeps_its_cause_and_its_cure(tmp_path):
    data = record_marks(tmp_path, "--call-graph", "unwind,512", program(), "hold", 33_000, 1).data
    done = dwell("report", "-i", data, "--folded")
    assert ";[cut stack];holder;" in done.stdout
    assert "outgrew the 512 bytes" in done.stderr
    cure = re.search(r"--call-graph (unwind,\d+)", done.stderr)[1]
    data = record_marks(tmp_path, "--call-graph", cure, program(), "hold", 33_000, 1).data
    assert stacks(data) == [["mark", "inlined", "holder", "main"]]


def test_a_thread_with_no_stack_left_is_not_said_to_outgrow_it(tmp_path):
    event = "task:task_rename"  # in an exec, once the old memory has gone
    need_recording(event)
    data = record(tmp_path, "-e", event, *UNWIND, "env", "true").data
    done = dwell("report", "-i", data, "--folded")
    assert "env;[cut stack];execve;" in done.stdout and "cut short" not in done.stderr


def test_libraries_that_take_turns_at_one_address(tmp_path):
    turns = [plugin("first", 100), plugin("second", 3000)] * 20
    done = record_marks(tmp_path, *UNWIND, program(), "plugins", *turns)
    assert [stack[1:] for stack in stacks(done.data)] == [
        [path.stem, "enter", "use_plugin", "main"] for path in turns
    ]
    assert not re.search(LATE, done.stderr)


def test_maps_outlive_the_sweeps_of_a_long_recording(tmp_path):
    turns = [plugin("first", 100).name, plugin("second", 3000).name] * 1200
    words = ("-m", "16M", "--call-graph", "unwind,4096", program(), "plugins", *turns)
    done = record_marks(tmp_path, *words, env={"LD_LIBRARY_PATH": SCRATCH.name})
    assert [f"{stack[1]}.so" for stack in stacks(done.data)] == turns


def test_a_child_has_its_parents_maps_until_it_execs(tmp_path):
    other = built("unwound-fixed", "-no-pie", "-O1")
    words = (program(), "spawn", other, "spawn", program(), "hold", 100, 1)
    assert stacks(record_marks(tmp_path, *UNWIND, *words).data, "--no-inline") == [
        ["mark", "in_child", "main"],
        ["mark", "in_child", "main"],
        ["mark", "holder", "main"],
    ]


def test_when_unwinding_stalls_samples_keep_their_bytes_and_none_is_lost(tmp_path):
    need_recording(WRITES)
    calls, data, gate = 2600, tmp_path / "perf.data", tmp_path / "gate"
    shim = preloading("slow_unwinder.c", tmp_path) | {"GATE": gate}
    words = ("record", "-o", data, "-m", "16M", *MARKS, "--call-graph", "unwind,60000")
    settings = [f"{name}={value}" for name, value in shim.items()]
    with running("env", *settings, DWELL, *words, program(), "hold", 56_000, calls) as recorder:
        wait_for(lambda: data.exists() and data.stat().st_size > 4 << 20)
        gate.touch()
        told = recorder.communicate(timeout=60)[1]
    late = int(re.search(LATE, told)[1])
    assert f"({calls} samples)" in told and not lost_in(data)
    assert 0 < late < calls / 2
    assert late * 56_000 < data.stat().st_size < (late + 10) * 62_000 + calls * 400
    assert stacks(data, "--no-inline") == [["mark", "holder", "main"]] * calls


def test_a_binary_that_has_gone_is_still_unwound(tmp_path):
    """The unwinder comes to it only after the shell has removed it."""
    copy, gate = shutil.copy(program(), tmp_path), tmp_path / "gate"
    data = tmp_path / "perf.data"
    script = f"""{program()} hold 100 1
        {copy} hold 100 100; rm {copy}; touch {gate}"""
    shim = preloading("slow_unwinder.c", tmp_path) | {"GATE": str(gate)}
    record_marks(tmp_path, *UNWIND, "sh", "-c", script, env=shim)
    assert stacks(data, "--no-inline") == [["mark", "holder", "main"]] * 101


def test_off_cpu_unwinds_waiters_and_wakers(tmp_path):
    need_recording("sched:sched_switch")
    data = record(tmp_path, "-N", "--off-cpu", program(), "wait").data
    for event, stack in [("switch", r";main;waiter;\w*read\b"), ("waking", r";waker;\w*write\b")]:
        words = ("--folded", "--no-inline", "--event", f"sched:sched_{event}")
        assert re.search(stack, dwell("report", "-i", data, *words).stdout)


def test_off_cpu_with_g_keeps_frame_pointers(tmp_path):
    need_recording("sched:sched_switch")
    data = record(tmp_path, "-N", "--off-cpu", "-g", "true").data
    assert all("CALLCHAIN" in attr and "STACK_USER" not in attr for attr in attrs(data).values())


@pytest.mark.parametrize("is_live", [True, False])
def test_trace(tmp_path, is_live):
    need_recording(WRITES)
    words, data = (*UNWIND, "--", program(), "hold", 4000, 1), tmp_path / "perf.data"
    if not is_live:
        dwell("trace", "record", "-o", data, *words)
        assert SECRET not in data.read_bytes()
    text = dwell("trace", "-e", "write", *(words if is_live else ("-i", data))).stderr
    assert re.search(r"write\(fd: 9.*\bmark .*\binlined .*\bholder .*\bmain ", text, re.S)


def test_max_size_holds_and_the_count_is_of_what_was_written(tmp_path):
    done = record_marks(tmp_path, *UNWIND, "--max-size", "100K", program(), "hold", 100, 2000)
    assert "stopped at --max-size" in done.stderr
    assert done.data.stat().st_size <= 104 << 10
    assert samples_told(done) == len(stacks(done.data)) > 0


whole_system = guest_fixture("""
dwell kmem record -N --call-graph unwind,8192 -m 16M -o kmem.data syscalls
dwell report --folded --no-inline --weight samples --event kmem:kmem_cache_alloc -i kmem.data >kmem
""")


def test_kmem_record_joins_the_users_stack_to_the_kernels(whole_system):
    stack = r"^syscalls;_start;.*;main;.*;kmem_cache_alloc\w* \d+$"
    assert re.search(stack, (whole_system / "kmem").read_text(), re.M)
