"""-p on a process that is starting threads, or has children: each call counts exactly once."""

import functools
import re
import subprocess
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, WORKLOADS, dwell, need, need_recording, run
from recording import rows, running

GETPPID = "syscalls:sys_enter_getppid"
RETURNS = "syscalls:sys_exit_getppid"


@functools.cache
def spawner():
    path = Path(SCRATCH.name) / "spawner"
    run(need("cc"), "-O1", "-pthread", WORKLOADS / "spawner.c", "-o", path)
    return path


def watch_spawner(*words, kind=()):
    """Runs dwell until the spawner's calls are made. The result has their number as `calls`."""
    need_recording(GETPPID)
    with running(spawner(), 600, 5, *kind, stdin=subprocess.PIPE) as child:
        assert child.stdout.readline() == "ready\n"
        fds = child.stdin.fileno(), child.stdout.fileno()
        script = f"echo >&{fds[0]}; head -n 1 <&{fds[1]}"
        done = dwell(*words, "-p", child.pid, need("bash"), "-c", script, pass_fds=fds)
    assert "may be missed" not in done.stderr
    done.calls = int(done.stdout)
    return done


def counts(done):
    return [int(n) for n in re.findall(r"^(\d+),,syscalls:", done.stderr, re.MULTILINE)]


def test_record_samples_each_new_thread_once(tmp_path):
    data = tmp_path / "perf.data"
    done = watch_spawner("record", "-o", data, "-e", GETPPID)
    assert rows(data, "comm") == [["spawner"]] * done.calls
    text = run(need("perf"), "script", "-F", "comm", "-i", data).stdout
    assert text.split() == ["spawner"] * done.calls


def test_trace_counts_each_new_thread_once():
    done = watch_spawner("trace", "-s", "-e", "getppid")
    calls = re.findall(r"^ +getppid +(\d+)", done.stderr, re.MULTILINE)
    assert calls == ["5"] * (done.calls // 5)


@pytest.mark.parametrize("form", ["%s", "{%s}"], ids=["apart", "group"])
def test_stat_counts_each_new_thread_once(form):
    done = watch_spawner("stat", "-x,", "-e", form % f"{GETPPID},{RETURNS},cs,faults,{GETPPID}")
    assert counts(done) == [done.calls] * 3


@pytest.mark.parametrize("words", [[], ["--descendants"]])
def test_a_process_that_starts_meanwhile_is_watched_and_named_or_told_of(tmp_path, words):
    data = tmp_path / "perf.data"
    # A child that is told of as unwatched could later start one that nothing tells of.
    kind = ["fork"] if words else ["fork", "flat"]
    done = watch_spawner("record", "-o", data, "-e", GETPPID, *words, kind=kind)
    samples = rows(data, "comm,pid,ip,sym")
    assert {(row[0], row[3]) for row in samples} == {("spawner", "syscall")}
    told = re.search(r"(\d+) child process", done.stderr)
    earlier = int(told[1]) if told else 0
    assert not (words and earlier)
    assert len(samples) == done.calls - 5 * earlier == 5 * len({row[1] for row in samples})


def test_repeated_runs_count_the_threads_that_started_between_them():
    need_recording(GETPPID)
    server = """
import os, sys, threading
def serve():
    for _ in sys.stdin:
        [os.getppid() for _ in range(4)]
        print(flush=True)
print(flush=True)
sys.stdin.readline()
os.getppid()
threading.Thread(target=serve).start()
print(flush=True)
"""
    with running(need("python3"), "-Sc", server, stdin=subprocess.PIPE) as child:
        child.stdout.readline()
        fds = child.stdin.fileno(), child.stdout.fileno()
        ask = [need("bash"), "-c", f"echo >&{fds[0]}; read <&{fds[1]}"]
        done = dwell("stat", "-r3", "-x,", "-e", GETPPID, "-p", child.pid, *ask, pass_fds=fds)
    assert done.stderr.startswith(f"3,,{GETPPID},")  # the mean of 1, 4 and 4


@pytest.mark.parametrize("command", ["record", "stat", "trace"])
def test_children_that_were_running_are_told_of(tmp_path, command):
    need_recording(GETPPID)
    script = "sh -c 'sleep 600 & echo $$ $!; wait' & wait"
    with running("sh", "-c", script) as server:
        family = ",".join([str(server.pid), *server.stdout.readline().split()])
        output = ["-o", tmp_path / "output"]
        told = dwell(command, *output, "-p", server.pid, "true").stderr
        assert "2 child processes were already running, and are not watched" in told
        assert "add --descendants\n" in told
        whole = dwell(command, *output, "-p", server.pid, "--descendants", "true")
        assert "not watched" not in whole.stderr
        assert "not watched" not in dwell(command, *output, "-p", family, "true").stderr


def test_dwell_is_no_child_to_tell_of(tmp_path):
    need_recording()
    script = '"$0" record -o "$1" -p $$ true; :'
    done = run("sh", "-c", script, DWELL, tmp_path / "perf.data")
    assert "Captured and wrote" in done.stderr and "not watched" not in done.stderr
