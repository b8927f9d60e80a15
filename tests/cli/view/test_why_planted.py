"""`dwell why` puts a planted cause first, with the time that the program itself measured."""

import json
import os
import signal
import time
from pathlib import Path

import pytest
from harness import DWELL, PATIENCE, dwell, need, need_recording
from planted import (
    PLANTS,
    RUN_QUEUE,
    ask_why,
    compile_program,
    place_of,
    stopwatches_in,
    true_ms,
    try_plant,
)
from recording import running, wait_for

TOLERANCE = 0.05


@pytest.fixture(autouse=True)
def need_wakers_and_accounts():
    need("cc")
    need_recording("sched:sched_waking")
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("this kernel keeps no account of time on run queues")


def ms(item, key="time_ns"):
    return item[key] / 1e6


def check_only_the_run_queue_is_above(answer, place):
    """On a busy machine that can truly outweigh the cause. The order and the sum then show it."""
    times = [finding["time_ns"] for finding in answer["findings"]]
    assert times == sorted(times, reverse=True)
    assert sum(times) + answer["rest_ns"] == answer["total_ns"]
    assert [finding["cause"] for finding in answer["findings"][:place]] in ([], [RUN_QUEUE])


@pytest.mark.parametrize("name", PLANTS)
def test_the_planted_cause_is_the_first_line(tmp_path, name):
    plant = PLANTS[name]
    need({"build": "make", "pool": "c++"}.get(name, "cc"))
    trial = try_plant(DWELL, tmp_path, plant)
    answer, truth = trial.answer, true_ms(plant, trial)
    place = place_of(plant, trial)
    found = answer["findings"][place]

    assert answer["kind"] == "path" and answer["total_ns"] == answer["elapsed_ns"]
    # A program waits for a CPU as it starts and exits too, where it cannot time itself.
    untimed = ms(answer, "elapsed_ns") - trial.stopwatches[plant.stopwatch].elapsed
    excess = max(truth * TOLERANCE, untimed if plant.cause == RUN_QUEUE else 0)
    assert truth * (1 - TOLERANCE) <= ms(found) <= truth + excess
    assert (plant.function or plant.stopwatch) in found["functions"]
    check_only_the_run_queue_is_above(answer, place)
    if name == "build":
        assert "parser.c" in found["name"]
        assert "parser.c" in max(answer["steps"], key=ms)["name"]


def test_slow_requests_lead_to_the_compactor(tmp_path):
    program = compile_program("planted_service.c", tmp_path)
    trial = ask_why(DWELL, tmp_path, program, "1")
    answer, watches = trial.answer, trial.stopwatches
    flushes, requests = watches["flush_segment"], watches["await_record"]
    truth = flushes.elapsed + watches["load_record"].elapsed + requests.elapsed
    running_share = flushes.cpu / flushes.elapsed
    disk_share = 1 - running_share - flushes.queued / flushes.elapsed
    if truth * disk_share < 1.5 * (watches["process"].cpu + truth * running_share):
        pytest.skip("the disk is too quick here to be what holds requests up")
    place = next(i for i, f in enumerate(answer["findings"]) if f["syscall"] == "fdatasync")
    found = answer["findings"][place]

    assert answer["kind"] == "work" and answer["idle_ns"] > answer["total_ns"] / 10
    check_only_the_run_queue_is_above(answer, place)
    assert (found["cause"], found["tids"]) == ("disk", [flushes.tid])
    assert found["functions"][0] == "flush_segment" and "segment-" in found["waited_on"]
    hops = [(hop["functions"][0], hop["waited_on"]) for hop in found["chains"][0]["hops"]]
    assert hops == [("await_record", "loaded"), ("load_record", "store_lock")]

    # The program cannot tell the parts of an fdatasync apart, so the whole call is compared.
    words = ["why", "-i", "perf.data", "--json", "--focus", "^flush_segment$"]
    focused = json.loads(dwell(*words, cwd=tmp_path).stdout)
    assert ms(focused, "total_ns") <= truth * (1 + TOLERANCE)
    assert ms(focused, "total_ns") >= (truth - requests.queued) * (1 - TOLERANCE)


def is_asleep(tid):
    return Path(f"/proc/{tid:.0f}/stat").read_text().split()[2] == "S"


def test_the_planted_deadlock_is_a_cycle(tmp_path):
    program = compile_program("planted_deadlock.c", tmp_path)
    with running(DWELL, "why", "--json", program, cwd=tmp_path) as why:
        watches = stopwatches_in("".join(why.stdout.readline() for _ in range(3)))
        wait_for(lambda: all(is_asleep(watch.tid) for watch in watches.values()))
        seen_stuck = time.monotonic()
        time.sleep(0.5)
        interrupted = time.monotonic()
        os.killpg(why.pid, signal.SIGINT)
        signalled = time.monotonic()
        answer = json.loads(why.communicate(timeout=PATIENCE)[1].splitlines()[-1])
    hang = answer["hang"]
    threads = {thread["tid"]: thread for thread in hang["threads"]}
    payer, auditor, reader = (
        threads[watches[name].tid] for name in ("post_payment", "audit_books", "show_balance")
    )

    assert (answer["kind"], hang["verdict"]) == ("hang", "deadlock")
    assert [set(cycle) for cycle in hang["deadlocks"]] == [{payer["tid"], auditor["tid"]}]
    assert (payer["waited_on"], payer["holder"]) == ("ledger_lock", auditor["tid"])
    assert (auditor["waited_on"], auditor["holder"]) == ("accounts_lock", payer["tid"])
    assert reader["behind_deadlock"] and reader["holder"] == payer["tid"]
    for name, watch in watches.items():
        assert name in [frame["function"] for frame in threads[watch.tid]["stack"]]
    began = max(watches[name].began for name in ("post_payment", "audit_books"))
    assert ms(hang) >= 1000 * (interrupted - seen_stuck) * (1 - TOLERANCE)
    assert ms(hang) <= (1000 * signalled - began) * (1 + TOLERANCE)
