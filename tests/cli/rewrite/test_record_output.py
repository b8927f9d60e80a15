"""A recording whose reader goes away, or whose file is taken, while its command runs."""

import os
import re
import signal
import subprocess

import pytest
from harness import DWELL, dwell, need_recording
from perfdata import Recording
from recording import running, wait_for

RECORDERS = {
    "record": ("cpu-clock", ["record"]),
    "stat record": ("cpu-clock", ["stat", "record", "-I", 10]),
    "trace record": ("raw_syscalls:sys_enter", ["trace", "record"]),
    "kmem record": ("kmem:kmalloc", ["kmem", "record", "--per-process"]),
}


def leave_early(recorder):
    """Closes the recorder's output while its command runs, and waits until that is noticed."""
    assert "started\n" in iter(recorder.stderr.readline, "")
    recorder.stdout.close()
    assert any("runs on unwatched" in line for line in recorder.stderr)


@pytest.mark.parametrize("name", RECORDERS)
def test_a_reader_that_leaves_is_an_error_and_the_command_runs_on(name):
    event, words = RECORDERS[name]
    need_recording(event)
    command = ["sh", "-c", "echo started; read line; echo finished"]
    with running(DWELL, *words, "-o", "-", *command, stdin=subprocess.PIPE) as recorder:
        leave_early(recorder)
        recorder.stdin.close()
        rest = recorder.stderr.read()
        assert recorder.wait() == 1
    assert rest.startswith("finished\n") and "reader went away" in rest and "wrote" not in rest


def test_a_signal_still_ends_a_command_that_runs_on():
    need_recording()
    command = ["sh", "-c", "echo started; exec sleep 600"]
    with running(DWELL, "record", "-o", "-", *command) as recorder:
        leave_early(recorder)
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 1


def test_inject_fails_if_its_reader_leaves():
    recording = Recording()
    recording.sample(recording.event(), 1)
    reading, writing = os.pipe()
    os.close(reading)
    done = dwell("inject", input=recording.pipe(), stdout=writing, status=1)
    os.close(writing)
    assert "reader went away" in done.stderr


@pytest.mark.parametrize("words", [["record"], ["stat", "record"]], ids=" ".join)
@pytest.mark.parametrize("others", [1, 2])
def test_a_displaced_recording_is_kept_under_the_name_that_is_told(tmp_path, words, others):
    need_recording()
    data = tmp_path / "perf.data"
    command = ["sh", "-c", "read line", "first"]
    with running(DWELL, *words, "-o", data, *command, stdin=subprocess.PIPE) as first:
        wait_for(data.exists)
        for _ in range(others):
            dwell(*words, "-o", data, "true", "later")
        told = first.communicate("\n")[1]
    own = re.search(r"this recording is whole in (\S+)", told)[1]
    assert first.returncode == 1 and f"MB {data} " not in told
    kept = dwell("report", "--header-only", "-i", own)
    assert "line first" in kept.stdout and not kept.stderr
    assert os.stat(own).st_mode & 0o777 == 0o600
    assert "true later" in dwell("report", "--header-only", "-i", data).stdout
