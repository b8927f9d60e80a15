"""The flight recorder writes a file around each slow call, and at no other time."""

import contextlib
import functools
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, dwell, need, need_recording, run
from planted import compile_program
from recording import rows, running
from test_record_calls import DEFINITIONS

FILE_LINE = re.compile(r"(\S+): handle_request (took|had not returned after) .* from ([\d.]+)(.*)")


@functools.cache
def program():
    need("cc")
    need_recording("sched:sched_switch")
    if not os.access(DEFINITIONS, os.W_OK):
        pytest.skip("defining uprobes takes root, and a kernel that has them")
    return compile_program("slow_on_request.c", Path(SCRATCH.name))


class Server:
    """A recorder, and the workload that it runs."""

    def __init__(self, child):
        self.child = child

    def send(self, request):
        print(request, file=self.child.stdin, flush=True)

    def block(self):
        self.send("b 0")
        assert self.child.stdout.readline() == "blocked\n"

    def call(self, request):
        """When it began and ended, by the program's own clock."""
        self.send(request)
        return tuple(map(int, self.child.stdout.readline().split()))

    def next_file(self):
        return next(filter(None, map(FILE_LINE.match, self.child.stderr)))

    def finish(self):
        self.child.stdin.close()
        rest = self.child.stderr.read()
        assert self.child.wait(60) == 0, rest
        return rest


@contextlib.contextmanager
def watched(folder, keep, limit):
    words = ["--keep-last", keep, "--calls", "handle_request", "--slower-than", limit]
    command = [DWELL, "record", "-N", "-F", 500, "-m", "32M", "-o", folder / "perf.data", *words]
    with running(*command, program(), stdin=subprocess.PIPE) as child:
        assert child.stdout.readline() == "ready\n", child.stderr.read()
        yield Server(child)


def steps_in(path, call):
    """The roles of a file's samples of calls, between two times of the program's clock."""
    found = []
    for time, event, *_ in rows(path, "time,event", "-G", "--ns"):
        if "handle_request" in event and call[0] <= int(re.sub(r"\D", "", time)) <= call[1]:
            found.append(event.split(":")[0])
    return found


@pytest.mark.parametrize("request_", ["c 60", "m 60"], ids=["computes", "waits and changes CPU"])
def test_a_slow_call_gets_a_file_that_holds_it_whole(tmp_path, request_):
    with watched(tmp_path, "60s", "50ms") as server:
        call = server.call(request_)
        line = server.next_file()
        advice = server.child.stderr.readline().split()
        rest = server.finish()
    assert list(tmp_path.iterdir()) == [Path(line[1])]
    assert line[2] == "took" and call[0] - 1000 <= float(line[3]) * 1e9 <= call[1]
    assert len(steps_in(line[1], call)) == 2
    assert advice[:2] == ["dwell", "why"] and advice[-2:] == ["--slower-than", "50ms"]
    assert "handle_request: 1 call" in dwell(*advice[1:]).stdout
    assert "Calls that returned: 1. Slower than 50.0 ms: 1." in rest
    assert "sched:sched_switch" in run(need("perf"), "evlist", "-i", line[1]).stdout


def test_no_file_is_written_unless_a_call_is_slow(tmp_path):
    with watched(tmp_path, "1s", "3600s") as server:
        server.call("f 200")
        rest = server.finish()
    assert not list(tmp_path.iterdir())
    assert "Calls that returned: 200." in rest and "no file was written" in rest


def test_a_burst_shares_files_and_loses_no_call(tmp_path):
    """The time kept is far shorter than the rest between two files."""
    with watched(tmp_path, "100ms", "5ms") as server:
        calls = [server.call("s 6")]
        first = server.next_file()[1]
        calls += [server.call("s 20") for _ in range(20)]
        server.finish()
    files = sorted(tmp_path.iterdir())
    assert str(files[0]) == first
    assert len(files) <= 3 + (calls[-1][1] - calls[0][0]) // 10**9
    steps = [len(steps_in(path, (calls[0][0], calls[-1][1]))) for path in files]
    assert sum(steps) >= 2 * len(calls) and steps[0] == 2


@pytest.mark.parametrize(("keep_ms", "limit"), [(500, "20ms"), (50, "400ms")])
def test_a_call_that_outlasts_the_window_is_caught_with_its_start(tmp_path, keep_ms, limit):
    with watched(tmp_path, f"{keep_ms}ms", limit) as server:
        server.block()
        start = server.next_file()
        call = server.call("go")
        end = FILE_LINE.search(server.finish())
    assert (start[2], end[2]) == ("had not returned after", "took") and start[3] == end[3]
    (entry,), steps = steps_in(start[1], call), steps_in(end[1], call)
    assert (entry not in steps) == ("before this file starts" in end[4]) and steps[-1] != entry
    assert entry in steps or call[1] - call[0] > 4e6 * keep_ms


def test_a_call_that_is_under_way_at_the_end_gets_the_last_file(tmp_path):
    with watched(tmp_path, "60s", "1ms") as server:
        server.block()
        server.child.send_signal(signal.SIGUSR2)  # which still writes one
        assert any(" Dump " in line for line in server.child.stderr)
        os.killpg(server.child.pid, signal.SIGINT)
        line = server.next_file()
        server.child.wait(60)
    assert line[2] == "had not returned after" and len(steps_in(line[1], (0, 2**63))) == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--keep-last 1s --calls main --slower-than p99", "a percentile is known only afterwards"),
        ("--keep-last 1s --calls main --slower-than 50", "'50' is neither a time"),
        ("--keep-last 1s --calls main --slower-than 0ms", "every call takes longer"),
        ("--keep-last 1s --slower-than 5ms", "needs --calls"),
        ("--calls main --slower-than 5ms", "needs --keep-last"),
    ],
)
def test_what_cannot_trigger_is_refused(tmp_path, words, cause):
    done = dwell("record", *words.split(), "true", cwd=tmp_path, status=None)
    assert done.returncode and cause in done.stderr and not list(tmp_path.iterdir())
