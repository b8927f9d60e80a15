"""`trace` and `trace record` on processes of our own, against known answers and strace."""

import os
import platform
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import DWELL, SCRATCH, dwell, need, run
from recording import in_private_mounts
from syscall_data import brief, calls_in, files_written, summary_in, weights_in
from syscall_programs import built, calls_program, need_paths, traceable_calls


@pytest.fixture
def calls():
    return traceable_calls()


@pytest.fixture
def paths(calls):
    need_paths()


def trace(*words, **options):
    return dwell("trace", "--no-paths", *words, **options).stderr


def test_files_are_followed(calls, paths, tmp_path):
    text = dwell("trace", "-e", "write", calls, "files", cwd=tmp_path).stderr
    assert files_written(text) == ["A", "B", "C", "D", "E", "D", "D", None]
    assert {call.name for call in calls_in(text)} == {"write"} and "secret" not in text


def test_paths_follow_chdir_and_rename(calls, paths, tmp_path):
    text = dwell("trace", "-e", "write", calls, "moves", cwd=tmp_path).stderr
    assert files_written(text) == ["A", "d/A", "d/B", "e/B", "e/f/A", "e/C", "C"]
    for name, writes in {"A": 1, "e/B": 3, "e/f/A": 1, "e/C": 1, "C": 1}.items():
        assert (tmp_path / name).read_text() == "secret" * writes


def test_no_descriptor_is_named_where_a_thread_goes_unseen(calls, paths, tmp_path):
    text = dwell("trace", "--no-inherit", "-e", "write", calls, "files", cwd=tmp_path).stderr
    assert files_written(text) == [None] * 7  # The fourth is no longer C.


def test_the_tracepoints_of_calls_are_shown_like_any_other(calls):
    def shown(choice):
        text = dwell("trace", "-e", choice, calls, "few").stderr
        return text.count(":sys_enter_getppid("), text.count(":sys_enter(NR"), len(calls_in(text))

    every_call = len(calls_in(trace(calls, "few"))) - 1  # but exec, which began before
    assert shown("syscalls:sys_enter_getppid") == (200, 0, 0)
    assert shown("syscalls:sys_enter_getpp*/call-graph=no/,getppid") == (200, 0, 200)
    assert shown("raw_syscalls:sys_enter") == (0, every_call, 0)
    assert shown("exit_group,raw_syscalls:sys_enter") == (0, every_call, 1)


def test_a_recording_has_paths_and_no_buffers(calls, paths, tmp_path):
    dwell("trace", "record", "-o", "perf.data", calls, "files", cwd=tmp_path)
    assert b"secret" not in (tmp_path / "perf.data").read_bytes()
    text = dwell("trace", "-i", "perf.data", cwd=tmp_path).stderr
    assert files_written(text) == ["A", "B", "C", "D", "E", "D", "D", None]
    assert 'openat(dfd: CWD, filename: "A", flags: WRONLY|CREAT, mode: 0600) = 3' in brief(text)
    assert " write(fd: 3" in run(need("perf"), "trace", "-i", "perf.data", cwd=tmp_path).stderr


def test_the_users_events_follow_the_calls(calls, tmp_path):
    words = ["-e", "{cs,faults}", "-e", "sched:sched_switch", "--filter", "prev_pid == 0"]
    dwell("trace", "record", "-o", tmp_path / "out", *words, "--", calls, "files", cwd=tmp_path)
    names = dwell("evlist", "-i", tmp_path / "out").stdout
    assert "raw_syscalls:sys_exit\ncs\nfaults\nsched:sched_switch\n" in names
    assert calls_in(dwell("trace", "-i", tmp_path / "out").stderr)


def test_tracefs_is_mounted_if_it_is_needed_and_allowed(calls, tmp_path):
    script = f"""umount -al -t tracefs,debugfs
        {DWELL} trace record --help >/dev/null
        test ! -e /sys/kernel/tracing/events
        {need("setpriv")} --bounding-set -sys_admin {DWELL} trace -s -- true || true
        {DWELL} trace -o - -e exit_group -- true"""
    done = in_private_mounts(script, tmp_path)
    assert "tracefs is not mounted, and 'mount -t tracefs" in done.stderr
    assert "exit_group(" in done.stdout


def test_buffers_when_asked(calls, paths, tmp_path):
    text = trace("--buffers", "-e", "write", calls, "files", cwd=tmp_path)
    assert brief(text)[0] == 'write(fd: 3, buf: "secret", count: 6) = 6'


def test_counts_agree_with_strace(calls, tmp_path):
    run(need("strace"), "-cf", "-U", "name,calls,errors", "-o", tmp_path / "out", calls, "mixed")
    rows = re.findall(r"^(\w+) +(\d+) *(\d*)$", (tmp_path / "out").read_text(), re.M)
    theirs = {name: (int(count), int(errors or 0)) for name, count, errors in rows}
    text = trace("-S", "--summary-mode", "total", calls, "mixed")
    ours = {name: row[:2] for name, row in summary_in(text).items()}
    # Tracing starts inside exec, and strace takes a value that sigreturn restores for an error.
    assert ours.pop("rt_sigreturn") == (theirs.pop("rt_sigreturn")[0], 0) == (11, 0)
    del theirs["total"], theirs["execve"]
    for name in ("cachestat", "fchmodat2", "mseal", "syscall_999"):
        assert ours.pop(name) == (1, 1)
        theirs.pop(name, None)
    assert ours == theirs and ours["clone"] == (5, 0)
    assert any(re.fullmatch(r"read\(.*= -1 ERESTARTSYS .*", call) for call in brief(text))


@pytest.mark.parametrize("options", [[], ["-m", "1"]])
def test_every_call_is_counted_or_the_loss_is_stated(calls, options):
    text = trace("-s", "-e", "getppid", *options, calls, "many")
    counted = summary_in(text)["getppid"].calls
    lost = re.search(r"(\d+) of \d+ samples .* lost", text)
    assert counted <= 100000 <= counted + (int(lost[1]) if lost else 0)


def test_a_loss_is_marked_before_the_thread_shows_on_another_cpu(calls, tmp_path):
    if not {0, 1} <= os.sched_getaffinity(0) or int(platform.release().split(".")[0]) < 6:
        pytest.skip("this needs CPUs 0 and 1, and a kernel that counts each event's losses")
    dwell("trace", "record", "-o", "perf.data", "-m", "256K", calls, "flood", cwd=tmp_path)
    words = ["script", "--show-lost-events", "-F", "cpu,event"]
    lines = run(need("perf"), *words, cwd=tmp_path).stdout.splitlines()
    flooded = lines[1000:]  # Only at its start may it have been on CPU 1.
    arrival = next(at for at, line in enumerate(flooded) if "[001]" in line)
    assert "PERF_RECORD_LOST" in flooded[arrival - 1]
    made = calls_in(dwell("trace", "-i", "perf.data", "-e", "sched_*", cwd=tmp_path).stderr)
    assert made[-1].time == "?"


def test_exec_from_a_second_thread(calls):
    made = calls_in(trace("-e", "execve,clock_nanosleep", calls, "thread-exec"))
    leader, (execve,) = made[0].tid, [c for c in made if c.name == "execve" and c.duration]
    nap = next(c for c in made if c.name == "clock_nanosleep" and c.tid != leader)
    assert execve.tid == nap.tid and float(execve.time) >= float(nap.time) + 300


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is x86 code")
def test_a_32_bit_process(calls):
    program = built("calls32.s", "-m32", "-nostdlib", "-static")
    if run("sh", "-c", program, status=None).returncode:
        pytest.skip("this kernel runs no 32-bit processes")
    made = calls_in(trace("-e", "getpid,close,exit", program))
    assert [(call.name, call.arguments) for call in made] == [
        ("getpid", ""),
        ("close", "fd: 77"),
        ("exit", ""),
    ]


@pytest.mark.parametrize("option", ["-p", "-t"])
def test_a_running_process_until_interrupted(calls, tmp_path, option):
    with subprocess.Popen([calls, "server"], cwd=tmp_path) as server:
        try:
            while not (tmp_path / "log").exists():
                time.sleep(0.01)
            words = [DWELL, "trace", "--no-paths", "-S", "-e", "write", option, str(server.pid)]
            with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as tracer:
                first = tracer.stderr.readline()  # A line comes while it still runs.
                tracer.send_signal(signal.SIGINT)
                text = first + tracer.stderr.read()
        finally:
            server.kill()
    assert tracer.returncode == 0 and f"calls/{server.pid} " in first
    assert summary_in(text)["write"].calls == sum(bool(call.duration) for call in calls_in(text))


def test_max_events_ends_the_run(calls, tmp_path):
    text = trace("--max-events", "3", "-e", "write", calls, "server", cwd=tmp_path)
    assert len(calls_in(text)) == 3


def test_the_commands_status_and_the_output_file(calls, tmp_path):
    trace("-o", tmp_path / "out", "-e", "exit_group", "sh", "-c", "exit 7", status=7)
    assert brief((tmp_path / "out").read_text()) == ["exit_group(error_code: 7) = ?"]
    assert "no-such" in trace("-o", tmp_path / "none", "./no-such", status=1)
    assert not (tmp_path / "none").exists()


def test_no_inherit_delay_and_tracepoints(calls):
    assert len(calls_in(trace("-e", "exit_group", calls, "mixed"))) == 6
    assert len(calls_in(trace("-e", "exit_group", "--no-inherit", calls, "mixed"))) == 1
    assert not calls_in(trace("-D", "60000", calls, "nothing"))
    assert trace("-e", "sched:sched_process_fork", calls, "mixed").count("_fork(comm=calls") == 5


@pytest.mark.parametrize("options", [["--call-graph", "dwarf"], ["--max-stack", "9"], ["-g"]])
def test_live_stacks(calls, options):
    text = trace("-e", "clock_nanosleep", "--duration", "299", *options, calls, "sleeps")
    frames = re.findall(r"^ {39}(\S+) \((.*)\)", text, re.M)
    assert "nanosleep" in frames[0][0] and str(calls) in dict(frames).values()
    assert options == ["-g"] or "slow_path" in dict(frames)


@pytest.mark.parametrize(
    "options, is_marked",
    [(["dwarf,64"], True), (["dwarf"], False), (["dwarf,64", "--max-stack", "1"], False)],
)
def test_a_cut_stack_is_marked(calls, options, is_marked):
    text = trace("-q", "-e", "exit_group", "--call-graph", *options, calls, "nothing")
    assert "_exit (" in text and text.endswith(f"{' ' * 39}[cut stack]\n") == is_marked


def test_one_long_sleep_outweighs_many_short_ones(calls, tmp_path):
    dwell(
        "trace", "record", "-o", "perf.data", "--call-graph", "dwarf", calls, "sleeps", cwd=tmp_path
    )
    lines = calls_in(dwell("trace", "-i", "perf.data", "-e", "*sleep", cwd=tmp_path).stderr)
    slow, *fast = (float(call.duration) * 1e6 for call in lines)
    folded = dwell("report", "--weight", "syscall-time", "--folded", cwd=tmp_path).stdout
    assert slow >= 300e6 and len(fast) == 100 and min(fast) >= 1e6
    assert weights_in(folded, "slow_path") == pytest.approx(slow, rel=1e-3)
    assert weights_in(folded, "fast_path") == pytest.approx(sum(fast), rel=1e-3)


out = guest_fixture(
    """
dwell trace -a -S -o all -- syscalls
dwell trace -C 1 -e mkdirat -o one -- sh -c 'taskset 1 syscalls; taskset 2 syscalls'
dwell trace record -a -- syscalls
dwell trace -i perf.data -e mkdirat -o recorded
timeout 20 dwell trace 2>bare || true
dwell trace -C 0 -e sched_setaffinity -o away -- calls away
dwell trace record -a -g -o stacks.data -- calls few
dwell trace -i stacks.data -e getppid -s -o few
""",
    files=lambda: [calls_program()],
)


def test_tracing_the_whole_system(out):
    assert "trace needs a command" in (out / "bare").read_text()
    everything = calls_in((out / "all").read_text())
    assert sum(c.name == "clock_nanosleep" and c.comm == "syscalls" for c in everything) == 13
    # Until its exec, the workload too has dwell's name.
    held = [call.tid for call in everything if call.comm == "dwell"]
    assert len(held) < 20
    assert set(held) <= {call.tid for call in everything if call.comm == "syscalls"}
    for name in ("one", "recorded"):
        (call,) = calls_in((out / name).read_text())
        assert "EEXIST" in call.ending


def test_a_thread_that_leaves_the_chosen_cpus_and_comes_back(out):
    *_, left, came_back = calls_in((out / "away").read_text())
    assert (left.ending, came_back.time) == ("... exit not recorded", "?")


def test_stacks_of_the_whole_system(out):
    assert summary_in((out / "few").read_text())["getppid"].calls == 200


def test_the_labs_sleeper_top_down_and_bottom_up(calls, tmp_path):
    sleeper = built("../../lab/workloads/sleeper.c", "-O2", "-fno-optimize-sibling-calls")
    dwell("trace", "record", "-o", "perf.data", "--call-graph", "dwarf", sleeper, cwd=tmp_path)
    report = ["report", "--weight", "syscall-time"]
    folded = dwell(*report, "--folded", cwd=tmp_path).stdout
    total = sum(int(line.split()[-1]) for line in folded.splitlines())
    for order in ("caller", "callee"):
        options = ["--stdio", "--sort", "comm", "-g", f"graph,0,{order}"]
        tree = dwell(*report, *options, cwd=tmp_path).stdout
        for path, least_ms in (("slow_path", 100), ("fast_path", 10), ("poll_path", 30)):
            assert weights_in(folded, path) >= least_ms * 1e6
            share = re.search(rf"--([\d.]+)%--(?:\S*poll\n[ |]*)?{path}", tree)[1]
            assert float(share) == pytest.approx(100 * weights_in(folded, path) / total, abs=0.01)


def test_sqlites_commits_wait_in_fdatasync_on_its_files(calls, paths, tmp_path):
    database = Path(SCRATCH.name) / "app.db"  # The kernel would cut a longer path.
    commits = "create table t(x);" + "insert into t values (1);" * 9
    words = ["-o", "perf.data", "--call-graph", "dwarf", need("sqlite3"), database, commits]
    dwell("trace", "record", *words, cwd=tmp_path)
    text = dwell("trace", "-i", "perf.data", "-e", "fdatasync", cwd=tmp_path).stderr
    files = [re.search("<(.*)>", call.arguments)[1] for call in calls_in(text)]
    assert files.count(str(database)) == 10 and f"{database}-journal" in files
    assert text.count("sqlite3BtreeCommitPhaseOne") == len(files)
