"""The recorder goes on emptying its rings while the disk is slow."""

import re
import sys

from harness import DWELL, dwell, need, need_recording, run
from recording import preloading, record, rows, samples_told

RING_SAMPLES = 32  # of 32 KB each
SLEEPS = 20 * RING_SAMPLES
OPTIONS = ["-e", "context-switches", "-c", 1, "--call-graph", "unwind", "-m", "1M"]
SLEEPER = f"""
import os, sys, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
open(sys.argv[1], "w").close()
for _ in range({SLEEPS}):
    time.sleep(0.001)
if sys.argv[1] == "stalled":
    os.remove("stalled")
"""


def record_on_bad_disk(folder, fault, **options):
    need_recording("context-switches:k")
    command = [sys.executable, "-c", SLEEPER, fault]
    env = preloading("bad_disk.c", folder)
    return record(folder, *OPTIONS, "--", *command, cwd=folder, env=env, **options)


def test_samples_are_taken_while_a_write_hangs(tmp_path):
    done = record_on_bad_disk(tmp_path, "stalled")
    assert len(rows(done.data, "tid", "-G")) == samples_told(done) > 8 * RING_SAMPLES


def test_a_write_that_fails_late_is_told_and_leaves_whole_records(tmp_path):
    done = record_on_bad_disk(tmp_path, "broken", status=1)
    assert re.search("cannot write .*perf.data: Input/output error", done.stderr)
    assert "context-switches" in run(need("perf"), "evlist", "-i", done.data).stdout
    assert not dwell("script", "-i", done.data).stderr


def test_the_previous_recording_is_not_renamed_over_another(tmp_path):
    """ext4 would write all of it to the disk, as the rings fill."""
    for _ in range(2):
        data = record(tmp_path, "true").data
    previous = data.read_bytes()
    strace = [need("strace"), "-e", "trace=/^(unlink|rename)"]
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    calls = run(*strace, DWELL, "record", "-o", data, "true", env=env).stderr
    assert re.findall(r'(unlink|rename).*\.old".* = 0', calls) == ["unlink", "rename"]
    assert data.with_suffix(".data.old").read_bytes() == previous
