"""Waits for work: which are recognised, and how each view sets them aside."""

import json
import re
import subprocess
from collections import Counter

import pytest
from harness import dwell, need_recording
from page_data import data_in
from planted import compile_program
from schedule_data import folded, ns
from script_cases import needs_language, plain_python

LINE = re.compile(r"Idle: (\S+ m?s) in (\d+) threads? that waited for work, set aside; --show-idle")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    need_recording("raw_syscalls:sys_enter")
    return compile_program("idle_shapes.c", tmp_path_factory.mktemp("idle"))


def record(program, shape):
    path = program.with_name(f"{shape}.data")
    dwell("why", "-o", path, "--", program, shape)
    return path


@pytest.fixture(scope="module")
def tiers(program):
    return record(program, "tiers")


def sleeps(path, *options):
    """By the function that names the answer."""
    stacks = folded("-i", path, "--weight", "off-cpu", "--sort", "state", *options)
    sums = Counter()
    for stack, weight in stacks.items():
        name = re.search(r";((?:idle|busy)_\w+);", stack)
        if name and stack.startswith("asleep"):
            sums[name[1]] += weight
    return sums


def check_verdicts(path, *expected):
    every, kept = sleeps(path), sleeps(path, "--hide-idle")
    assert set(expected) <= set(every)
    assert kept == {name: time for name, time in every.items() if name.startswith("busy_")}


def test_one_thread_waits_for_jobs_and_within_them(tiers):
    check_verdicts(tiers, "idle_job", "idle_question", "idle_tick", "busy_answer", "busy_done")


@pytest.mark.parametrize(
    "shape, expected",
    [
        ("stuck", ["busy_stuck", "idle_job"]),
        ("pipes", ["idle_poll", "busy_reply"]),
        ("turns", ["busy_turn"]),
        ("sleeper", ["busy_sleep"]),
    ],
)
def test_what_only_seems_idle_is_kept(program, shape, expected):
    check_verdicts(record(program, shape), *expected)


def test_a_hang_does_not_vanish(program):
    path = program.with_name("hung.data")
    with subprocess.Popen([program, "hung"], stdout=subprocess.PIPE) as hung:
        try:
            hung.stdout.readline()
            dwell("why", "-o", path, "-p", hung.pid, "--", "sleep", "0.3")
        finally:
            hung.kill()
    check_verdicts(path, "busy_stuck")


def table(path, weight, *options):
    words = ["--weight", weight, "--sort", "comm", "--no-children", "-g", "none", *options]
    return dwell("report", "--stdio", "-i", path, *words).stdout


def total_in(text):
    return re.search(r"# Total [a-z-]+: (.*)", text)[1]


def test_wait_chain_tables_hide_it_unasked_and_keep_their_total(tiers):
    hidden, shown = table(tiers, "wait-chain"), table(tiers, "wait-chain", "--show-idle")
    assert LINE.search(hidden)[2] == "4" and not LINE.search(shown)
    assert total_in(hidden) == total_in(shown) == total_in(table(tiers, "wall"))
    assert " 100.00% " in hidden
    assert not LINE.search(table(tiers, "wall"))
    rest = re.search(r"Shares are of the rest: (.*)", hidden)[1]
    assert ns(rest) + ns(LINE.search(hidden)[1]) == pytest.approx(ns(total_in(shown)), rel=0.002)


@pytest.mark.parametrize("weight", ["wait-chain", "wall", "off-cpu", "syscall-time"])
@pytest.mark.parametrize("window", [[], ["--time", "30%-70%"]])
def test_the_line_gives_what_was_set_aside(tiers, weight, window):
    words = ["-i", tiers, "--weight", weight, *window]
    line = LINE.search(dwell("report", "--folded", *words, "--hide-idle").stderr)
    gone = sum(folded(*words).values()) - sum(folded(*words, "--hide-idle").values())
    assert gone > 0 and ns(line[1]) == pytest.approx(gone, rel=0.002)


def test_a_wakers_idle_wait_is_still_followed(program):
    stacks = folded("-i", record(program, "stream"), "--weight", "wait-chain", "--hide-idle")
    assert any(re.search(r"busy_done.*idle_job.*idle_tick", stack) for stack in stacks)
    assert not any(re.search(r"^[^[]*idle_job.*\[woken by", stack) for stack in stacks)


def test_a_pipe_needs_no_second_pass(tiers):
    words = ["--weight", "wall", "--hide-idle", "--folded"]
    piped = dwell("inject", "-i", tiers, "-o", "-").bytes
    by_pipe = dwell("report", "-i", "-", *words, input=piped)
    assert by_pipe.stdout == dwell("report", "-i", tiers, *words).stdout


def test_diff_and_sql(tiers):
    assert len(LINE.findall(dwell("diff", "--weight", "wait-chain", tiers, tiers).stderr)) == 2

    query = ["sql", "-i", tiers, "--csv", "select sum(weight) from wait_chain"]
    kept = sum(folded("-i", tiers, "--weight", "wait-chain", "--hide-idle").values())
    assert int(dwell(*query, "--hide-idle").stdout.split()[-1]) == kept


def test_it_is_refused_where_it_could_change_nothing(tiers):
    for weight in ["critical-path", "period"]:
        done = dwell("report", "-i", tiers, "--weight", weight, "--hide-idle", status=1)
        assert f"--hide-idle does not go with the weight {weight}" in done.stderr


def test_the_page_and_pprof(tiers, tmp_path):
    words = ["-i", tiers, "--weight", "wait-chain"]
    dwell("report", *words, "--html", tmp_path / "page.html")
    line = LINE.search(table(tiers, "wait-chain"))[0]
    assert json.dumps(data_in(tmp_path / "page.html")).count(line) == 1
    done = dwell("data", "convert", *words, "--hide-idle", "--to-pprof", tmp_path / "profile")
    assert line in done.stderr


@needs_language("python")
def test_python(tiers):
    code = f"import dwell; print(dwell.open({str(tiers)!r}).profile('wall', hide_idle=True).total)"
    done = plain_python(code)
    assert int(done.stdout) == sum(folded("-i", tiers, "--weight", "wall", "--hide-idle").values())
    assert LINE.search(done.stderr)
