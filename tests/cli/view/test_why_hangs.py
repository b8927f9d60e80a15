"""`dwell why` on programs that never end, each of which says what its threads are."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import DWELL, WORKLOADS, dwell, need, need_recording, run
from recording import NOBODY, ordinary_user, running, wait_for
from syscall_programs import built

CYCLE = {"left_first": "right_first", "right_first": "left_first"}


def program():
    need_recording()
    return built("hangs.c", "-O2", "-pthread")


def parts_of(child):
    parts = {}
    while (line := child.stdout.readline()) != "ready\n":
        name, tid = line.split()
        parts[name] = int(tid)
    return parts


def hang_in(data):
    done = dwell("why", "--json", "-i", data, status=None)
    return json.loads(done.stdout)["hang"] if not done.returncode else None


def attach(folder, *words):
    """Returns the text, the JSON's `hang`, and each part's tid."""
    with running(*words) as child:
        parts = parts_of(child)
        done = dwell("why", "-o", folder / "data", "-p", child.pid, "--", "sleep", "0.25")
    return done.stderr, hang_in(folder / "data"), parts


def function_of(thread):
    return next(frame["function"] for frame in thread["stack"] if frame["own"])


def holders(hang):
    """Who waits for whom, by the functions that the threads are in."""
    names = {thread["tid"]: function_of(thread) for thread in hang["threads"]}
    return {
        function_of(thread): names.get(thread["holder"], thread["holder"])
        for thread in hang["threads"]
        if thread["holder"]
    }


def check_cycle(hang, parts, cycle=CYCLE):
    assert hang["verdict"] == "deadlock"
    assert [sorted(tids) for tids in hang["deadlocks"]] == [sorted(parts[name] for name in cycle)]
    assert holders(hang) == cycle


@pytest.mark.parametrize("kind", ["plain", "recursive", "robust", "inheriting", "processes"])
def test_a_cycle_that_began_before_attaching_is_named(tmp_path, kind):
    text, hang, parts = attach(tmp_path, program(), kind)
    check_cycle(hang, parts)
    assert text.startswith("Deadlock: 2 threads") and "at least" in text.splitlines()[0]
    source = (WORKLOADS / "hangs.c").read_text().splitlines()
    line = source.index("\tpthread_mutex_lock(&shared->right);") + 1
    assert f"in left_first (hangs.c:{line})" in text
    assert f"held by {parts['left_first']}" in text


@pytest.mark.parametrize(
    ("kind", "cycle", "words"),
    [
        ("ticking", CYCLE, "1 other thread went on"),
        ("self", {"relocks": "relocks"}, "mutex lonely_lock, which it holds itself"),
        ("join", {"joins": "wants", "wants": "joins"}, "to end"),
    ],
)
def test_other_cycles(tmp_path, kind, cycle, words):
    text, hang, parts = attach(tmp_path, program(), kind)
    check_cycle(hang, parts, cycle)
    assert words in text


@pytest.mark.parametrize(("kind", "words"), [("exited", "has exited"), ("forked", "at a fork")])
def test_a_holder_that_is_gone(tmp_path, kind, words):
    text, hang, parts = attach(tmp_path, program(), kind)
    assert hang["deadlocks"] == [[parts["wants"]]]
    assert holders(hang)["wants"] in (parts["leaves"], "main")
    assert words in text


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("idle", {}), ("mimic", {}), ("timed", CYCLE), ("held", {"wants": "holds"})],
)
def test_what_may_yet_go_on_is_no_deadlock(tmp_path, kind, expected):
    text, hang, parts = attach(tmp_path, program(), kind)
    assert (hang["verdict"], hang["deadlocks"], holders(hang)) == ("still", [], expected)
    assert set(parts) <= {function_of(thread) for thread in hang["threads"]}
    assert text.startswith("Hung or idle")
    if kind == "held":
        assert "and 2 more wait for mutex lonely_lock" in text
        assert text.index("in holds") < text.index("in wants")


def test_a_mutex_that_a_working_thread_never_gives_up(tmp_path):
    text, hang, _ = attach(tmp_path, program(), "busy")
    assert hang["verdict"] == "held" and text.startswith("Held up")
    assert [function_of(thread) for thread in hang["threads"]] == ["wants"] * 5
    assert "the holder was last in holds (hangs.c:" in text
    assert "holds" in [frame["function"] for frame in hang["threads"][0]["holder_stack"]]


@pytest.mark.parametrize("seed", range(2))
def test_every_cycle_of_a_random_graph_and_no_other(tmp_path, seed):
    chance = random.Random(seed)
    edges = [chance.choice([-1, *range(at // 8 * 8, at // 8 * 8 + 8)]) for at in range(48)]
    text, hang, parts = attach(tmp_path, program(), "graph", *edges)

    def reached_from(node):
        seen = set()
        while (node := edges[node]) >= 0 and node not in seen:
            seen.add(node)
        return frozenset(seen), node >= 0

    nodes = {tid: int(name) for name, tid in parts.items()}
    cycles = {reached_from(node)[0] for node in nodes.values() if node in reached_from(node)[0]}
    assert {frozenset(nodes[tid] for tid in tids) for tids in hang["deadlocks"]} == cycles
    assert len(hang["deadlocks"]) == len(cycles) > 1
    threads = {nodes[each["tid"]]: each for each in hang["threads"] if each["tid"] in nodes}
    for node, edge in enumerate(edges):
        seen, never_ends = reached_from(node)
        assert nodes.get(threads[node]["holder"], -1) == edge
        assert threads[node]["behind_deadlock"] == (never_ends and node not in seen)
    assert text.partition("Note")[0].count("\n") <= 30


def test_holders_in_a_container_go_by_our_ids(tmp_path):
    words = [need("unshare"), "--pid", "--fork", "--mount-proc"]
    if run(*words, "true", status=None).returncode:
        pytest.skip("pid namespaces are not allowed here")
    for kind, cycle in [("processes", CYCLE), ("join", {"joins": "wants", "wants": "joins"})]:
        _, hang, _ = attach(tmp_path, *words, program(), kind)
        assert hang["verdict"] == "deadlock" and holders(hang) == cycle


@contextlib.contextmanager
def deadlocked(data, *words, **options):
    """`dwell why` on a command, once its file shows the deadlock."""
    with running(*words, **options) as child:
        parts = parts_of(child)
        wait_for(lambda: (hang_in(data) or {}).get("deadlocks"))
        yield child, parts


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_recording_ends_before_the_signal_reaches_the_command(tmp_path, number):
    data = tmp_path / "data"
    with deadlocked(data, DWELL, "why", "-o", data, program(), "plain") as (child, parts):
        os.killpg(child.pid, number)
        text = child.communicate()[1]
    assert text.startswith("Deadlock: 2 threads")
    check_cycle(hang_in(data), parts)
    records = run(need("perf"), "script", "-i", data, "--show-task-events", "-F", "tid", "-G")
    assert "PERF_RECORD_FORK" in records.stdout and "PERF_RECORD_EXIT" not in records.stdout
    words = ["--weight", "wait-chain", "--folded", "--tid", parts["left_first"]]
    chains = dwell("report", "-i", data, *words).stdout.splitlines()
    assert any("left_first" in chain and "[not woken]" in chain for chain in chains)


def test_a_deadlock_is_found_though_the_command_was_killed(tmp_path):
    data = tmp_path / "data"
    with deadlocked(data, DWELL, "why", "-o", data, program(), "plain") as (child, parts):
        os.kill(parts["left_first"], signal.SIGKILL)
        assert child.wait() == 128 + signal.SIGKILL
    check_cycle(hang_in(data), parts)


def test_a_command_that_ignores_signals_is_answered_for_and_left(tmp_path):
    data = tmp_path / "data"
    words = [DWELL, "why", "-o", data, program(), "stubborn"]
    with deadlocked(data, *words, stderr=(tmp_path / "text").open("w")) as (child, parts):
        os.killpg(child.pid, signal.SIGTERM)
        child.wait()
        assert Path(f"/proc/{parts['left_first']}").exists()
    text = (tmp_path / "text").read_text()
    assert text.startswith("Deadlock") and "kill -KILL" in text


def test_an_ordinary_user_gets_the_cycle_and_is_told_what_is_missing():
    with ordinary_user() as (as_user, folder):
        shutil.copy(program(), folder)
        identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        with running(folder / "hangs", "join", **identity) as child:
            parts = parts_of(child)
            text = as_user("why", "-p", child.pid, "--", "sleep", "0.25").stderr
        hang = json.loads(as_user("why", "--json", "-i", "perf.data").stdout)["hang"]
    check_cycle(hang, parts, {"joins": "wants", "wants": "joins"})
    assert "mutex lonely_lock" in text and "wakers, calls and files" in text


def test_a_command_that_ends_is_no_hang(tmp_path):
    need_recording()
    done = dwell(
        "why", "--json", "-o", tmp_path / "data", "sleep", "0.2", stdout=subprocess.DEVNULL
    )
    assert json.loads(done.stderr)["hang"] is None
