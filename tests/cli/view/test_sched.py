"""sched record, latency and timehist, and --weight runnable-time."""

import math
import os
import sys

import pytest
from guest import guest_fixture
from harness import Lab, dwell, need, need_recording, run
from sched_data import START, US, System, latency_rows, simulate, summary_rows, turns
from schedule_data import weights


def sched(command, path, *more):
    return dwell("sched", command, "-i", path, *more).stdout


def percentile(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


@pytest.mark.parametrize(("seed", "order"), [(1, "<"), (2, ">"), (3, "<")])
def test_a_random_schedule_gives_its_own_answers(seed, order, tmp_path):
    system, delays, behind = simulate(seed, 700, order=order)
    path = tmp_path / "perf.data"
    system.file(path)
    rows, lines = latency_rows(sched("latency", path)), turns(sched("timehist", path))
    for tid, own in delays.items():
        row = rows[f"t{tid}:{tid}"]
        assert (row["count"], row["max"]) == (len(own), max(own))
        assert row["avg"] == pytest.approx(sum(own) / len(own), abs=0.51)
        assert (row["p50"], row["p99"]) == (percentile(own, 50), percentile(own, 99))
        assert [line[4] for line in lines if line[2] == f"t{tid}[{tid}]"] == own
    assert weights(path, "runnable-time", "comm,held_by") == {
        f"t{tid} {f't{holder}' if holder else '[idle]'}": time * US
        for (tid, holder), time in behind.items()
    }


def test_a_random_schedule_reads_as_in_perf(tmp_path):
    path = tmp_path / "perf.data"
    simulate(4, 700)[0].file(path)
    theirs = turns(run(need("perf"), "sched", "timehist", "-i", path).stdout)
    ours = turns(sched("timehist", path, "--state"))
    assert len(ours) == len(theirs) > 300
    states = {}
    for our, their in zip(ours, theirs, strict=True):
        time, cpu, task, wait, delay, ran, state = our
        assert (time, cpu, task, wait or 0, ran or 0) == (*their[:4], their[5])
        # perf 6.1 has no delay after a preemption, and later ones give the idle task one.
        if task != "<idle>" and states.get(task) != "R":
            assert (delay or 0) == their[4]
        states[task] = state


def test_latency_is_that_of_a_newer_perf(tmp_path):
    """perf 6.1 records sched_waking, but its `sched latency` reads only sched_wakeup."""
    perf, path = os.environ.get("DWELL_NEW_PERF"), tmp_path / "perf.data"
    if not perf:
        pytest.skip("DWELL_NEW_PERF names no newer perf")
    system, delays, _ = simulate(5, 700)
    system.file(path)
    ours = latency_rows(sched("latency", path))
    theirs = latency_rows(run(perf, "sched", "latency", "-i", path).stdout)
    for task in (f"t{tid}:{tid}" for tid in delays):
        assert all(ours[task][cell] == theirs[task][cell] for cell in ("count", "avg", "max"))


@pytest.fixture
def small(tmp_path):
    """11 is woken at 100, waits behind 10, is moved to wait behind 12, runs at 600, and exits."""
    system = System(stacks=True)
    for tid, name in [(10, "hog"), (11, "late\x1b"), (12, "hog")]:
        system.name(tid, name)
    system.switch(5, 0, 0, "R", 11)
    system.switch(10, 0, 11, "D", 10)
    system.switch(20, 1, 0, "R", 12)
    system.wake(100, 0, 10, 11)
    system.move(300, 10, 11, 0, 1)
    system.switch(600, 1, 12, "R", 11)
    system.exit(START + 650 * US, 11)
    system.switch(700, 1, 11, "X", 12, seen_as=-1)
    system.switch(900, 0, 10, "S", 0)
    system.switch(1000, 1, 12, "I", 0)
    system.switch(1100, 0, 0, "R", 10)
    system.file(tmp_path / "perf.data")
    return tmp_path / "perf.data"


LATE = r"late\x1b"


def test_each_turn_has_a_line_and_what_was_not_seen_is_unknown(small):
    lines = turns(sched("timehist", small, "--state", "--no-call-graph"))
    assert lines == [
        ("1.000005", 0, "<idle>", None, 0, None, "I"),
        ("1.000010", 0, f"{LATE}[11]", None, None, 5, "D"),
        ("1.000020", 1, "<idle>", None, 0, None, "I"),
        ("1.000600", 1, "hog[12]", None, None, 580, "R"),
        ("1.000700", 1, f"{LATE}[11]", 590, 500, 100, "X"),
        ("1.000900", 0, "hog[10]", None, None, 890, "S"),
        ("1.001000", 1, "hog[12]", 100, 100, 300, "I"),
        ("1.001100", 0, "<idle>", 895, 0, 200, "I"),
    ]


def test_wakeups_moves_stacks_and_the_next_task(small):
    text = sched("timehist", small, "-w", "-M", "-n", "-g", "--max-stack", "2")
    words = [" ".join(line.split()) for line in text.splitlines()]
    assert f"1.000100 [0000] hog[10] awakened: {LATE}[11]" in words
    assert f"1.000300 [0000] hog[10] migrated: {LATE}[11] cpu 0 => 1" in words
    assert f"1.000600 [0001] hog[12] ? ? 0.580 next: {LATE}[11] [unknown] <- [unknown]" in words
    assert "1.000600 [0001]   s     hog" in sched("timehist", small, "-V")


def test_filters(small):
    def runs(*more):
        return [line[5] for line in turns(sched("timehist", small, *more))]

    assert runs("-p", "12") == runs("-t", "12") == [580, 300]
    assert runs("-C", "0") == [None, 5, 890, 200]
    assert runs("--time", "1.0005,1.00065") == [100, 50, 150]
    assert set(latency_rows(sched("latency", small, "-p", "--CPU", "0"))) == {
        "hog:10",
        f"{LATE}:11",
    }
    rows = latency_rows(sched("latency", small, "--time", "1.00065,"))
    assert (rows["hog:(2)"]["count"], rows[f"{LATE}:11"]["count"]) == (2, 0)


def test_summaries(small):
    text = sched("timehist", small, "-s")
    assert " ".join(summary_rows(text)[f"{LATE}[11]"]) == (
        "-1 2 0.105 0.005 0.052 0.100 90.48 1 0.005 0.100"
    )
    assert text.index("hog[12]") < text.index("Terminated tasks") < text.index(LATE)
    assert "CPU  0 idle for      0.200  msec" in text and not turns(text)
    text = sched("timehist", small, "-S", "--state")
    assert summary_rows(text)[f"{LATE}[11]"][3:7] == ["0.000", "0.590", "0.000", "0.500"]
    assert summary_rows(text)["hog[12]"][3:7] == ["0.000", "0.000", "0.100", "0.100"]
    assert len(turns(text)) == 8


def test_latency_merges_names_and_sorts(small):
    assert list(latency_rows(sched("latency", small))) == [f"{LATE}:11", "hog:(2)"]
    rows = latency_rows(dwell("sched", "-i", small, "lat", "-p", "-s", "runtime").stdout)
    assert [(task, row["runtime"]) for task, row in rows.items()] == [
        ("hog:10", 890),
        ("hog:12", 880),
        (f"{LATE}:11", 105),
    ]
    assert "max start:     1.000100 s | max end:     1.000600 s" in sched("latency", small)


def test_a_wait_is_split_among_the_queues_that_it_was_in(small):
    found = weights(small, "runnable-time", "cpu,held_by", "--tid", "11")
    assert found == {"000 hog": 200 * US, "001 hog": 300 * US}
    assert len(weights(small, "runnable-time", "held_by_thread", "--tid", "11")) == 2


def test_nothing_is_timed_across_a_loss(tmp_path):
    system = System()
    system.name(10)
    system.switch(10, 0, 10, "R", 0)
    system.lost(START + 20 * US, 7)
    system.switch(30, 0, 0, "R", 10)
    system.switch(50, 0, 10, "S", 0)
    system.file(tmp_path / "perf.data")
    done = dwell("sched", "timehist", "-i", tmp_path / "perf.data")
    assert [line[3:6] for line in turns(done.stdout)[1:]] == [(None, 0, None), (None, None, 20)]
    assert "1.000020 lost 7 events on cpu 0" in done.stdout
    assert "delays are unknown" in done.stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "say what to do"),
        ("replay", "no 'sched replay'"),
        ("latency -s size", "no sort key 'size'"),
        ("timehist -k /dev/null", "not a regular file"),
        ("timehist --idle-hist -s", "-I chooses lines"),
        ("record --per-process", "needs a command"),
        ("record --per-process -F 99 -- true", "-F and -c do not apply"),
    ],
)
def test_refusals(words, complaint, small):
    assert complaint in dwell("sched", *words.split(), cwd=small.parent, status=1).stderr


def test_a_profile_is_refused_with_the_cure():
    done = dwell("sched", "timehist", *Lab("amd64/family-fp").options, status=1)
    assert "dwell sched record" in done.stderr and not done.stdout


def test_sched_script_is_script(small):
    wanted = dwell("script", "-i", small, "-F", "tid,event").stdout
    assert dwell("sched", "-f", "-i", small, "script", "-F", "tid,event").stdout == wanted != ""


def test_perf_takes_other_programs_time_for_the_run_time_of_one_that_is_recorded_alone():
    def runs(text):
        return [line[5] for line in turns(text) if line[2].startswith("sleeper")]

    alone, system = Lab("amd64/sched-stat-task"), Lab("amd64/sched-stat")
    truth = sum(runs(system.dwell("sched", "timehist").stdout))
    theirs = run(need("perf"), "sched", "timehist", "-f", *alone.options[:2]).stdout
    assert sum(runs(theirs)) > 2 * truth
    assert set(runs(alone.dwell("sched", "timehist").stdout)[1:]) == {None}


RIVALS = """
import os, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
if pid := os.fork():
    os.waitpid(pid, 0)
    raise SystemExit
os.fork()
for _ in range(5):
    time.sleep(0.002)
    until = time.process_time() + 0.008
    while time.process_time() < until:
        pass
os.write(1, f"{os.getpid()} {open('/proc/self/schedstat').read()}".encode())
time.sleep(0.05)
os._exit(0)
"""


@pytest.mark.parametrize("recorder", ["sched record --per-process", "record --off-cpu -g"])
def test_delays_add_up_to_the_kernels_count(recorder, tmp_path):
    need_recording("sched:sched_switch")
    path = tmp_path / "perf.data"
    done = dwell(*recorder.split(), "-o", path, "--", sys.executable, "-Sc", RIVALS)
    tid, _, waited, count = map(int, done.stdout.splitlines()[0].split())
    lines = turns(sched("timehist", path))
    assert [float(line[0]) for line in lines] == sorted(float(line[0]) for line in lines)
    own = [line for line in lines if line[2].endswith(f"[{tid}]")][:count]
    # One that is unknown may be as long as its wait.
    least = sum(line[4] or 0 for line in own)
    most = least + sum(line[3] or 0 for line in own if line[4] is None)
    assert least * 0.8 - 2000 <= waited / US <= most * 1.2 + 2000
    holders = weights(path, "runnable-time", "held_by", "--tid", str(tid))
    assert sum(holders.values()) / US >= least > 0


out = guest_fixture("""
    perf sched record -o perf.data -- sleeper
    dwell sched record -g -o dwell.data -- sleeper
    for file in perf dwell; do
        for command in latency timehist; do
            perf sched $command -i $file.data >$file.$command
        done
    done
""")


@pytest.mark.parametrize("recorder", ["perf", "dwell"])
def test_guest_recordings_read_as_in_perf(recorder, out):
    path = out / f"{recorder}.data"
    theirs = turns((out / f"{recorder}.timehist").read_text())
    ours = turns(sched("timehist", path, "-f"))
    assert [line[:2] for line in ours] == [line[:2] for line in theirs]
    pairs = [(our, their) for our, their in zip(ours, theirs, strict=True) if their[3] and our[3]]
    assert len(pairs) > 20 and any(our[2] == "<idle>" for our, _ in pairs)
    # perf 6.1 gives no delay to a thread that was preempted.
    same = [our[3::2] == their[3::2] and their[4] in (0, our[4]) for our, their in pairs]
    assert sum(same) >= 0.9 * len(same)
    rows = latency_rows(sched("latency", path, "-f"))
    task = next(task for task in rows if task.startswith("sleeper:"))
    their_row = latency_rows((out / f"{recorder}.latency").read_text())[task]
    assert rows[task]["runtime"] == pytest.approx(their_row["runtime"], rel=0.05)
    assert rows[task]["count"] >= their_row["count"] > 0
