"""`trace` prints its lines on every worker, and they come out as if one had."""

import random
import subprocess

import pytest
from harness import DWELL, dwell
from syscall_data import Calls, calls_in

CALLS = 3000


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Many batches of calls with strings, files or neither, and tracepoints among them."""
    calls, chance, wanted = Calls(named=["enter_openat"]), random.Random(1), []
    tick = calls.tracepoint("demo:tick", [("int n", 4, 1)], '"n=%d", REC->n')
    calls.comm(0, 1, "app")
    for i in range(CALLS):
        path = f"/{'x' * chance.randrange(40)}{i}"
        if chance.random() < 0.3:
            calls.open(path, 3)
            calls.call("close", 3)
            wanted += [f'filename: "{path}"', f"close(fd: 3<{path}>)"]
        elif chance.random() < 0.3:
            calls.sample(tick, calls.time(), fields=calls.pack("i", i))
            calls.now += 1
            wanted.append(f"demo:tick(n={i})")
        else:
            calls.call("read", 9, 0, i + 1)
            wanted.append(f"read(fd: 9, count: {i + 1})")
    return calls.file(tmp_path_factory.mktemp("trace") / "calls.data"), wanted


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("most", [1500, 10 * CALLS])
def test_lines_keep_their_order_and_their_strings(recording, jobs, most):
    data, wanted = recording
    words = ["-e", "openat,close,read,demo:*", "--max-events", most, "--jobs", jobs]
    lines = dwell("trace", "-i", data, "-o", "-", *words).stdout.splitlines()
    for line, part in zip(lines, wanted[:most], strict=True):
        assert part in line


def test_a_write_that_fails_on_a_worker_is_told_once(recording):
    with open("/dev/full", "wb") as full:
        words = [DWELL, "trace", "-i", recording[0], "-o", "-", "--jobs", "4"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.count("No space left on device") == 1


def test_times_round_as_printf_does(tmp_path):
    calls, chance, starts = Calls(), random.Random(2), []
    for _ in range(2000):
        calls.now += chance.choice([1, 499, 500, 501, 999, 1000, 300_000]) / 1e6
        starts.append(calls.time())
        calls.enter("getpid")
        calls.emit(calls.raw[1], calls.longs(39, 0), {})
    shown = [call.time for call in calls_in(calls.trace(tmp_path))]
    assert shown == [f"{(start - starts[0]) / 1e6:.3f}" for start in starts]
