"""The benchmark harness refuses to time what is wrong, and says what it skipped."""

import os
import re
import shutil
import sys

import pytest
from harness import ROOT, need, run

JOBS = """
from benchmark import Figure, Job, Measurement, same_stdout

FRESH = "sh -c 'test ! -e ~/cache && touch ~/cache {out} && echo a'"
JOBS = [
    Job("agrees", None, FRESH, "echo a", same_stdout),
    Job("differs", None, "echo a", "echo b", same_stdout),
    Job("stops-short", None, "echo a", "printf 'a\\\\nb\\\\n'", same_stdout),
    Job("silent", None, "true", "true", same_stdout),
    Job("fails", None, "sh -c 'echo a; echo broken >&2; exit 1'", "echo a", same_stdout),
    Job("no-peer", None, "echo a", "no-such-program", same_stdout),
    Measurement("misses", lambda bench: [Figure("size", "3 MB", "under 2 MB", False)]),
]
"""


@pytest.mark.parametrize(
    "job, status, words",
    [
        ("agrees", 0, "| agrees | "),
        ("differs", 1, "differs **failed**: item 1 differs"),
        ("stops-short", 1, "item 2 differs"),
        ("silent", 1, "no output to compare"),
        ("fails", 1, "failed: broken"),
        ("no-peer", 0, "no-peer was skipped: no-such-program is not installed"),
        ("misses", 1, "| misses | size | 3 MB | under 2 MB: **missed** |"),
    ],
)
def test_verdicts(tmp_path, job, status, words):
    need("time")
    need("perf")
    bench = shutil.copytree(ROOT / "bench", tmp_path / "b", ignore=shutil.ignore_patterns("jobs"))
    (bench / "jobs").mkdir()
    (bench / "jobs/made_up.py").write_text(JOBS)
    env = {"DWELL_BENCH_DIR": str(tmp_path)}
    assert words in run(sys.executable, bench / "main.py", job, status=status, env=env).stdout


def test_every_job_loads_and_has_a_name_of_its_own():
    listing = run(sys.executable, ROOT / "bench/main.py", "--list").stdout
    names = [line.split()[0] for line in listing.splitlines()]
    assert "script-syscalls" in names
    assert len(names) == len(set(names))


PERF_JOBS = """
from benchmark import Job, NewPerf, same_stdout

JOBS = [
    Job("compared", None, "echo a", "perf a", same_stdout),
    Job("timed", None, "echo a", "perf a", same_stdout, new_perf=NewPerf.DIFFERS),
]
"""


def test_each_perf_is_checked_and_timed_and_a_cached_one_is_not_run(tmp_path):
    need("time")
    bench = shutil.copytree(ROOT / "bench", tmp_path / "b", ignore=shutil.ignore_patterns("jobs"))
    (bench / "jobs").mkdir()
    (bench / "jobs/made_up.py").write_text(PERF_JOBS)
    for name, version, says in (("perf", 1, "a"), ("newer", 2, "b")):
        (tmp_path / name).write_text(
            f'#!/bin/sh\n[ "$1" = a ] || exec echo perf version {version}\n'
            f"echo {name} >>{tmp_path}/runs; echo {says}\n"
        )
        (tmp_path / name).chmod(0o755)
    env = {"DWELL_BENCH_DIR": str(tmp_path), "DWELL_NEW_PERF": str(tmp_path / "newer")}
    env["PATH"] = f"{tmp_path}:{os.environ['PATH']}"

    def measure(*words, status=0):
        return run(sys.executable, bench / "main.py", "--runs=1", *words, status=status, env=env)

    first, second = (measure("--cache-peers", "timed").stdout for _ in range(2))
    assert (tmp_path / "runs").read_text().split() == ["perf", "perf", "newer"]
    peers = re.search(r"\| perf \d \(perf \d: .*? MB", first)
    assert peers and peers[0] in second
    assert "item 1 differs" in measure("compared", status=1).stdout
