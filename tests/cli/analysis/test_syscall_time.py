"""`report --weight syscall-time`."""

import re

import pytest
from harness import Lab, dwell
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, KERNEL
from syscall_data import CWD, MS, Calls, calls_in, weights_in

WEIGHT = ["report", "--weight", "syscall-time"]


def rows(calls, folder, keys, *options):
    """Each row's share, by its keys."""
    data = calls.file(folder / "calls.data")
    text = dwell(*WEIGHT, "-i", data, "--stdio", "--sort", keys, *options).stdout
    found = re.findall(r"^ +([\d.]+)% +[\d.]+ \w*s +(.*?) *$", text, re.M)
    return {" ".join(name.split()): float(share) for share, name in found}


def test_sort_keys(tmp_path):
    calls = Calls(["enter_openat", "enter_newfstatat"])
    calls.open("/db", 3, takes=5)
    calls.call("write", 3, takes=40)
    calls.call("newfstatat", 3, b"", 0, 0x1000, takes=15)
    calls.call("newfstatat", CWD, b"/none", result=-2, takes=10)
    calls.call("write", 1, takes=20)
    calls.call("mmap", 0, 4096, 3, 0x22, 3, takes=10)
    assert rows(calls, tmp_path, "syscall") == dict(write=60, newfstatat=25, mmap=10, openat=5)
    assert rows(calls, tmp_path, "errno") == {"-": 90, "ENOENT": 10}
    assert rows(calls, tmp_path, "file") == {"/db": 60, "[fd 1]": 20, "/none": 10, "-": 10}
    assert rows(calls, tmp_path, "sym")["[.] [write]"] == 60


def test_an_open_call_counts_to_the_end_and_a_stray_exit_is_told(tmp_path):
    calls = Calls()
    calls.leave("poll", tid=3)
    calls.enter("read", tid=2)
    calls.now += 50
    calls.call("write", takes=25)
    assert rows(calls, tmp_path, "syscall") == {"read": 75, "write": 25}
    assert "only one end" in dwell(*WEIGHT, "-i", tmp_path / "calls.data").stderr


def test_stacks_end_at_the_users_frames(tmp_path):
    calls = Calls(stacks=True)
    calls.comm(0, 1, "app")
    chain = [CONTEXT_KERNEL, 2**64 - 0x1000, CONTEXT_USER, 0x10, 0x20, 0x30]
    calls.call("read", takes=3, chain=chain, misc=KERNEL)
    calls.call("read", takes=4, chain=chain[:2], misc=KERNEL)
    data = calls.file(tmp_path / "calls.data")
    for options, depth in (([], 3), (["--max-stack", "2"], 2)):
        folded = dwell(*WEIGHT, "-i", data, "--folded", *options).stdout.splitlines()
        stacks = {int(line.split()[-1]): line for line in folded}
        assert len(re.findall(r"0x|unknown", stacks[3 * MS])) == depth
        assert stacks[4 * MS].startswith("app;[read] ")


def test_a_recording_that_cannot_give_it_says_what_to_record(tmp_path):
    assert "dwell trace record" in Lab("amd64/fp").dwell(*WEIGHT, status=1).stderr
    entries = Calls(["enter_openat"], raw=False).file(tmp_path / "entries.data")
    assert "only one end" in dwell(*WEIGHT, "-i", entries, status=1).stderr


def test_the_lab_workload_top_down_and_bottom_up():
    lab = Lab("amd64/trace-dwarf")
    sleeps = [float(c.duration) for c in calls_in(lab.dwell("trace", "-e", "*sleep").stderr)]
    known = {"interrupted": sum(sleeps[:2]), "slow_path": sleeps[2], "fast_path": sum(sleeps[3:])}
    assert [round(known[name], -1) for name in known] == [60, 100, 10]
    folded = lab.dwell(*WEIGHT, "--folded").stdout
    total = sum(int(line.split()[-1]) for line in folded.splitlines())
    for order in ("caller", "callee"):
        tree = lab.dwell(*WEIGHT, "--stdio", "--sort", "syscall", "-g", f"graph,0,{order}").stdout
        for name in ("slow_path", "fast_path"):
            assert weights_in(folded, name) == pytest.approx(known[name] * MS, rel=1e-3)
            share = float(re.search(rf"--([\d.]+)%--{name}", tree)[1])
            assert share == pytest.approx(100 * known[name] * MS / total, abs=0.02)
