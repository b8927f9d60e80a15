"""`dwell why --calls` puts first what slows one call in a hundred, with the program's own time."""

import functools
import json
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest
from harness import DWELL, PATIENCE, dwell, need, need_recording
from planted import CALLS, RUN_QUEUE, SLOW_CALLS, ask_why, compile_program, try_slow_calls
from recording import running, wait_for

TOLERANCE = 0.05


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """Runs the program with a cause, once for all tests."""
    need("cc")
    need_recording("sched:sched_waking")
    if not os.access("/sys/kernel/tracing/uprobe_events", os.W_OK):
        pytest.skip("uprobes cannot be defined here")
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("this kernel keeps no account of time on run queues")
    program = compile_program("planted_slow_calls.c", tmp_path_factory.mktemp("program"))

    @functools.cache
    def run(cause):
        trial = try_slow_calls(DWELL, tmp_path_factory.mktemp(cause), program, cause)
        if not trial.are_slowest:
            pytest.skip("other calls were held up for longer than the planted ones")
        return trial

    return run


def ask(trial, *words):
    return dwell("why", "-i", "perf.data", *words, cwd=trial.folder).stdout


def first_finding(trial, cause):
    """On a busy machine the want of a CPU can truly outweigh the cause."""
    answer = trial.answer
    assert (answer["kind"], answer["count"], answer["unfinished"]) == ("calls", CALLS, 0)
    assert (answer["verdict"], answer["slow_count"]) == ("tail", SLOW_CALLS)
    times = [finding["time_ns"] for finding in answer["findings"]]
    assert times == sorted(times, reverse=True)
    assert sum(times) + answer["rest_ns"] == answer["total_ns"]
    found = next(f for f in answer["findings"] if cause == RUN_QUEUE or f["cause"] != RUN_QUEUE)
    assert found["cause"] == cause
    return found


def close_to(ms):
    return pytest.approx(ms * 1e6, rel=TOLERANCE)


def test_a_longer_computation_goes_by_the_function_that_grew(plant):
    trial = plant("compute")
    found = first_finding(trial, "CPU")
    assert found["time_ns"] == close_to(trial.true_ms)
    assert "recompute_totals" in found["functions"][:2] and found["typical_ns"] > 0
    assert found["function_ns"] == close_to(trial.true_ms)


def test_a_lock_leads_to_its_holder(plant):
    trial = plant("lock")
    found = first_finding(trial, "CPU")
    pairs = zip(trial.causes, trial.holders, strict=True)
    head_start = mean(max(wait.began - holder.began, 0) for wait, holder in pairs)
    truth = trial.true_ms
    assert (truth - head_start) * (1 - TOLERANCE) <= found["time_ns"] / 1e6
    assert found["time_ns"] / 1e6 <= truth * (1 + TOLERANCE)
    assert "rebuild_index" in found["functions"] and found["tids"] == [trial.holders[0].tid]
    assert found["via"]
    (hop,) = found["chains"][0]["hops"]
    assert (hop["functions"][0], hop["waited_on"]) == ("lookup_index", "index_lock")


def test_a_disk(plant):
    trial = plant("disk")
    truth = trial.true_ms
    if truth < max(2 * mean(watch.cpu for watch in trial.causes), 5):
        pytest.skip("the disk is too quick here to be what holds calls up")
    found = first_finding(trial, "disk")
    assert found["time_ns"] == close_to(truth)
    assert (found["syscall"], found["functions"][0]) == ("fdatasync", "flush_journal")


def test_a_starved_cpu(plant):
    trial = plant("starved")
    found = first_finding(trial, RUN_QUEUE)
    assert found["time_ns"] + found["typical_ns"] == close_to(trial.true_ms)
    assert "no free CPU" in ask(trial)


def test_page_faults_that_do_not_sleep(plant):
    trial = plant("faults")
    found = first_finding(trial, "page fault")
    assert found["in_kernel"] and found["functions"][0] == "fill_buffer"
    assert found["time_ns"] == close_to(trial.true_ms)


def test_a_file_is_answered_so_by_itself_on_one_screen(plant):
    trial = plant("lock")
    assert json.loads(ask(trial, "--json"))["findings"] == trial.answer["findings"]
    lines = ask(trial).splitlines()
    assert lines[0].startswith(f"handle_request: {CALLS} calls") and len(lines) <= 23
    assert sum(int(line.split()[5]) for line in lines if line.split()[2:3] == ["to"]) == CALLS
    assert json.loads(ask(trial, "--json", "--no-calls"))["kind"] in ("path", "work")


def total_of(trial, command, *more):
    words = [*shlex.split(command)[1:], "--folded", *more]
    lines = dwell(*words, cwd=trial.folder).stdout.splitlines()
    return sum(int(line.split()[-1]) for line in lines)


def test_the_printed_commands_have_the_figures(plant):
    trial = plant("lock")
    answer = trial.answer
    assert total_of(trial, answer["browse"]) // SLOW_CALLS == answer["slow_mean_ns"]
    others = total_of(trial, answer["browse_typical"]) // (CALLS - SLOW_CALLS)
    assert others == answer["typical_mean_ns"]
    held = total_of(trial, answer["browse"], "--focus", "^rebuild_index$") / SLOW_CALLS
    assert held >= first_finding(trial, "CPU")["function_ns"] * 0.99
    worst = answer["worst"][0]
    assert worst["time_ns"] == answer["max_ns"]
    assert worst["findings"][0]["tids"] == [trial.holders[0].tid]
    assert total_of(trial, worst["browse"]) == pytest.approx(worst["time_ns"], abs=1)


def test_the_choice_of_slow_calls(plant):
    trial = plant("compute")
    assert json.loads(ask(trial, "--json", "--slower-than", "p90"))["slow_count"] == CALLS // 10
    assert "No call that returned was slower than 1000 s" in ask(trial, "--slower-than", "1000s")
    assert "With no others to compare" in ask(trial, "--slower-than", "1ns")
    start = trial.answer["worst"][0]["start_ns"] / 1e9
    assert "Too few calls" in ask(
        trial, "--time", f"{start - 0.01:.6f},{start + 1e-5 + trial.answer['max_ns'] / 1e9:.6f}"
    )
    assert "leave no call" in ask(trial, "--comms", "nobody")


def test_a_file_keeps_the_limit_that_it_was_recorded_with(plant, tmp_path):
    words = ["--calls", "handle_request", "--slower-than", "1us", plant("compute").program]
    assert ask_why(DWELL, tmp_path, *words, "none", "5").answer["slow_count"] == 5
    answer = json.loads(ask(SimpleNamespace(folder=tmp_path), "--json"))
    assert (answer["slower_than_ns"], answer["slow_count"]) == (1000, 5)


def is_child_in_nanosleep(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return any("nanosleep" in Path(f"/proc/{child}/wchan").read_text() for child in children)


def test_a_call_that_never_returns_is_the_worst(plant, tmp_path):
    program = plant("compute").program
    with running(
        DWELL,
        "why",
        "--json",
        "--calls",
        "back_off",
        program,
        "sleep",
        "1",
        "9000",
        "1",
        cwd=tmp_path,
    ) as why:
        wait_for(lambda: is_child_in_nanosleep(why.pid))
        time.sleep(0.2)
        os.killpg(why.pid, signal.SIGINT)
        answer = json.loads(why.communicate(timeout=PATIENCE)[1].splitlines()[-1])
    (worst,) = answer["worst"]
    assert (answer["verdict"], answer["unfinished"], worst["unfinished"]) == ("no calls", 1, True)
    assert "back_off" in worst["findings"][0]["functions"]


def test_calls_of_one_length_have_no_tail(plant, tmp_path):
    words = ["--calls", "back_off", plant("compute").program, "sleep", "100", "3", "1"]
    answer = ask_why(DWELL, tmp_path, *words).answer
    is_flat = answer["slow_mean_ns"] < 2 * answer["typical_mean_ns"]
    assert (answer["count"], answer["verdict"]) == (100, "no tail" if is_flat else "tail")
    assert ("no tail worth the name" in ask(SimpleNamespace(folder=tmp_path))) == is_flat


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-i", "perf.data", "--calls", "other"], "times: handle_request"),
        (["-i", "perf.data", "--slower-than", "soon"], "'soon' is neither"),
        (["-i", "perf.data", "--no-calls", "--calls", "f"], "--no-calls goes with neither"),
        (["--slower-than", "1ms", "true"], "--slower-than needs --calls"),
    ],
)
def test_a_bad_question_gets_its_cause(plant, words, message):
    done = subprocess.run(
        [DWELL, "why", *words], cwd=plant("compute").folder, capture_output=True, text=True
    )
    assert done.returncode and message in done.stderr
