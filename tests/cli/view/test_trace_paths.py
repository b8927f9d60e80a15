"""Which events `trace` opens for paths, and what those that it cannot open leave unknown."""

import contextlib
import os
import re
import resource
import subprocess
import sys

import pytest
from harness import DWELL, dwell, need, need_recording, run
from syscall_data import Calls, files_written
from syscall_programs import need_paths

RENAME = 82
THREADS = 60
IDS_IN_A_RECORD = 8174
CROWD = """
import sys, threading, time
for _ in range(int(sys.argv[1]) - 1):
    threading.Thread(target=time.sleep, args=[600]).start()
print(flush=True)
while True:
    open("/dev/null").close()
    time.sleep(0.01)
"""


@pytest.fixture
def paths():
    need_recording("raw_syscalls:sys_enter")
    need_paths()


@contextlib.contextmanager
def crowd_of(threads):
    words = [sys.executable, "-Sc", CROWD, str(threads)]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as crowd:
        try:
            crowd.stdout.readline()
            yield crowd
        finally:
            crowd.kill()


def need_descriptors(count):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < count:
        pytest.skip(f"it takes 'ulimit -n {count}'")


def events_held(*options):
    """The perf events that dwell has open on each CPU while its command runs."""
    script = "ls -l /proc/$PPID/fd || true"  # Its other files come and go.
    text = dwell("trace", "-o", "/dev/null", *options, "sh", "-c", script).stdout
    return text.count("[perf_event]") // os.cpu_count()


def test_no_event_is_opened_for_paths_that_are_not_shown(paths):
    least = events_held("--no-paths")
    assert events_held("-s") == events_held("-e", "futex") == least
    assert events_held("-e", "execve") == least + 1
    assert events_held("-S") > events_held("-e", "write") > least + 1


def test_trace_record_without_paths(paths, tmp_path):
    data = tmp_path / "perf.data"
    dwell("trace", "record", "--no-paths", "-o", data, "true")
    listed = run(need("perf"), "evlist", "-i", data).stdout
    assert re.findall(r"^\w+:\w+", listed, re.M) == [
        "raw_syscalls:sys_enter",
        "raw_syscalls:sys_exit",
    ]


def test_the_paths_that_fit_the_limit_on_descriptors_are_kept(paths):
    def attach(limit):
        words = [DWELL, "trace", "-p", crowd.pid, "--max-events", THREADS + 40]
        return run(need("prlimit"), f"--nofile={limit}", *words).stderr

    with crowd_of(THREADS) as crowd:
        few = attach(5 * THREADS * os.cpu_count())
        assert "no paths are captured but those of openat:" in few and '"/dev/null"' in few
        enough = int(re.search(r"'ulimit -n (\d+)'", few)[1])
        need_descriptors(enough)
        assert "no paths" not in attach(enough)


def test_attaching_with_more_ids_than_a_record_holds():
    need_recording("raw_syscalls:sys_enter")
    need_descriptors(2 * IDS_IN_A_RECORD)
    # The first event has its own ids and those of the one for maps and forks.
    with crowd_of(IDS_IN_A_RECORD // (2 * os.cpu_count()) + 1) as crowd:
        options = ["--no-paths", "-e", "close", "--max-events", 3]
        text = dwell("trace", *options, "-p", crowd.pid).stderr
    assert text.count(f"/{crowd.pid} close(") == 3


def test_a_rename_with_no_paths_leaves_no_stale_name(tmp_path):
    calls = Calls(["enter_openat", "enter_chdir"])
    calls.call("chdir", b"d")
    calls.open("A", 3)
    calls.call("socket", result=4)
    calls.call(RENAME, 0x5000, 0x6000, result=-2)
    calls.call("write", 3)
    calls.call(RENAME, 0x5000, 0x6000)
    calls.open("B", 5)
    for fd in (3, 4, 5):
        calls.call("write", fd)
    assert files_written(calls.trace(tmp_path)) == ["d/A", None, "[socket]", "[cwd]/B"]


def test_an_unknown_way_to_take_paths_is_refused(paths):
    done = dwell("trace", "true", status=1, env={"DWELL_PATH_EVENTS": "both"})
    assert "'both', which is neither tasks nor cpus" in done.stderr
