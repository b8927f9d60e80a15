"""Threads that are blocked when dwell attaches, and the waits of an ordinary user."""

import contextlib
import functools
import os
import platform
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, WORKLOADS, dwell, need, need_recording, run
from recording import ordinary_user, record, running, wait_for

CALLS = "raw_syscalls:sys_enter"
FRAME_POINTERS = ("-O2", "-fno-omit-frame-pointer")
pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="how far a stack goes depends on the architecture"
)


@functools.cache
def program(*flags):
    path = Path(SCRATCH.name) / "".join(["blocked", *flags])
    run(need("cc"), "-g", "-pthread", *flags, WORKLOADS / "blocked.c", "-o", path)
    return path


def tasks(pid, name):
    return [path.read_text() for path in sorted(Path(f"/proc/{pid}/task").glob(f"*/{name}"))]


@contextlib.contextmanager
def stuck(*flags):
    need_recording()
    with running(program(*flags or ["-O2"]), "stuck", stdin=subprocess.PIPE) as child:
        assert child.stdout.readline() == "ready\n"
        # epoll_wait, pause, and twice futex on a lock that has a waiter.
        last_calls = re.compile(r"(232|34) |202 \w+ 0x80 0x2 ")
        wait_for(lambda: all(map(last_calls.match, tasks(child.pid, "syscall"))))
        yield child


def waits(text):
    """The nanoseconds of each folded stack."""
    return {line.rpartition(" ")[0]: int(line.split()[-1]) for line in text.splitlines()}


def report(data, *words):
    return dwell("report", "-i", data, "--weight", "off-cpu", *words)


def only(stacks, part):
    (stack,) = (stack for stack in stacks if part in stack)
    return stack


@pytest.mark.parametrize(
    ("flags", "mode"),
    [(["-O2"], []), (["-O0"], ["-g"]), (FRAME_POINTERS, ["--call-graph", "dwarf"])],
)
def test_a_deadlock_has_its_stacks(tmp_path, flags, mode):
    with stuck(*flags) as child:
        switches = [re.findall(r"ctxt.*", text) for text in tasks(child.pid, "status")]
        data = record(tmp_path, "--off-cpu", *mode, "-p", child.pid, "sleep", 0.05).data
        assert switches == [re.findall(r"ctxt.*", text) for text in tasks(child.pid, "status")]
        kernel = [text for text in tasks(child.pid, "wchan") if text != "0"]
        assert child.communicate("\n")[0] == "got 1\n"
    done = report(data, "--folded")
    stacks = waits(done.stdout)
    assert len(stacks) == 4 and min(stacks.values()) >= 50e6
    for path in ["left;take_both;", "right;take_both;", "main;await_input;"]:
        assert "[cut stack]" not in only(stacks, f";{path}")
    assert all(name in done.stdout for name in kernel)
    # Its frame is full of return addresses into decoy().
    assert ";[cut stack];grown;" in only(stacks, "grown") and "decoy" not in done.stdout
    assert "needed a register" in done.stderr
    assert re.search(r"100\.00% .*asleep\n", report(data, "--stdio", "-s", "state").stdout)
    assert b"secret-of-%d" % child.pid not in data.read_bytes()
    run(need("perf"), "script", "-i", data)


def test_a_stopped_thread_is_in_no_call():
    need_recording(CALLS)
    with stuck() as child:
        child.send_signal(19)
        wait_for(lambda: all(") T " in text for text in tasks(child.pid, "stat")))
        assert "blocked when" not in dwell("trace", "-p", child.pid, "true").stderr


def test_trace_shows_blocked_calls_at_once_and_times_them():
    need_recording(CALLS)
    with stuck() as child, running(DWELL, "trace", "-p", child.pid) as trace:
        first = [trace.stderr.readline() for _ in range(4)]
        assert all(line.endswith("... blocked when tracing began\n") for line in first)
        names = Counter(re.search(r"/\d+ (\w+)\(", line)[1] for line in first)
        assert names == {"futex": 2, "epoll_wait": 1, "pause": 1}
        assert child.communicate("\n")[0] == "got 1\n"
        rest = trace.stderr.read()
    assert re.search(r" ms\): \S+ epoll_wait\(.*maxevents: 7, timeout: -1\) += 1\n", rest)
    assert "[continued]: epoll_wait" not in rest


def test_a_blocked_call_has_its_path(tmp_path):
    need_recording(CALLS)
    os.mkfifo(tmp_path / "fifo")
    with running("cat", tmp_path / "fifo") as child:
        wait_for(lambda: ") S " in tasks(child.pid, "stat")[0])
        wait_for(lambda: tasks(child.pid, "syscall")[0].startswith("257 "))
        assert f'{tmp_path}/fifo"' in dwell("trace", "-p", child.pid, "true").stderr
        bare = dwell("trace", "--no-paths", "-p", child.pid, "true").stderr
    assert "openat(" in bare and "fifo" not in bare


def test_blocked_calls_have_stacks_in_a_recording(tmp_path):
    need_recording(CALLS)
    data = tmp_path / "perf.data"
    with stuck() as child:
        dwell("trace", "record", "-g", "-o", data, "-p", child.pid, "sleep", 0.25)
    stacks = waits(dwell("report", "-i", data, "--weight", "syscall-time", "--folded").stdout)
    assert stacks[only(stacks, ";left;take_both;")] >= 40e6
    chosen = dwell("trace", "-i", data, "-e", "pause", "-o", "-").stdout
    assert re.findall(r"(\w+)\(.*\.\.\. (\w+)", chosen) == [
        ("pause", "blocked"),
        ("pause", "still"),
    ]


def test_a_call_whose_exit_is_filtered_out_is_not_called_open(tmp_path):
    need_recording(CALLS)
    with stuck() as child:
        events = ["-e", "raw_syscalls:*", "--filter", "id == 0"]
        data = record(tmp_path, *events, "-p", child.pid, "true").data
    assert not dwell("trace", "-i", data, "-o", "-").stdout


def test_an_ordinary_user_gets_the_stacks_of_the_waits_that_were_seen():
    with ordinary_user() as (as_user, folder):
        shutil.copy(program("-O2"), folder / "blocked")
        done = as_user("record", "-o", "perf.data", "--off-cpu", "./blocked", "naps")
        assert re.search("every wait its stack.*root adds", done.stderr)
        words = ["report", "-i", "perf.data", "--weight", "off-cpu", "--folded"]
        stacks = waits(as_user(*words).stdout)
        query = "select count(*) from waits join stacks using (stack) where state = 'asleep'"
        query += " and folded like '%long_nap%'"
        parts = as_user("sql", "-i", "perf.data", query).stdout
    assert sum(time for stack, time in stacks.items() if ";main;long_nap;" in stack) >= 100e6
    # The short ones that follow are not given the stack of the last that was seen.
    assert 1 <= int(parts.split()[-1]) <= 4


@pytest.mark.parametrize("command", ["record", "stat", "trace"])
def test_descendants_are_watched_once(tmp_path, command):
    event = "syscalls:sys_enter_getppid"
    need_recording(event)
    worker = "import os, sys\nfor _ in '12': print(flush=True); input(); os.getppid()"
    script = f'sh -c \'"$0" -Sc "$1"; :\' {need("python3")} "$0"; :'
    with running("sh", "-c", script, worker, stdin=subprocess.PIPE) as server:
        server.stdout.readline()
        fds = server.stdin.fileno(), server.stdout.fileno()
        ask = [need("bash"), "-c", f"echo >&{fds[0]}; read <&{fds[1]}"]
        words = ["-e", "getppid" if command == "trace" else event, "-o", tmp_path / "output"]
        dwell(command, *words, "-p", server.pid, "--descendants", *ask, pass_fds=fds)
    if command == "record":
        assert dwell("script", "-i", tmp_path / "output").stdout.count(event) == 1
    else:
        assert len(re.findall(rf"getppid\(\)| 1 +{event}", (tmp_path / "output").read_text())) == 1


def test_descendants_need_a_process():
    assert "needs -p" in dwell("stat", "--descendants", "true", status=1).stderr
