"""`lock contention` and the weight lock-time, on recordings whose answers are known."""

import os
import random
import re
import shutil
from collections import Counter

import pytest
from harness import dwell, need, run
from kmem_data import folded_in
from lock_data import HEAP, MUTEX, PERCPU, READ, RT, SPIN, WRITE, Contention, Row, at, rows_in
from perfdata import CONTEXT_USER

OTHER = HEAP + 0x100
PERFS = ["perf", os.environ.get("DWELL_NEW_PERF", "")]


@pytest.fixture
def data(tmp_path):
    return Contention(tmp_path)


@pytest.fixture
def mixed(data):
    data.wait(1000, 700, at("tasklist_lock", 0), SPIN | WRITE)
    data.wait(2000, 2500, at("zones", 0x40), caller="timer", tid=2, cpu=1)
    data.wait(10**4, 3 * 10**6, flags=READ, caller="fault")
    data.wait(10**7, 2 * 10**9, flags=READ, caller="fault", tid=3)
    data.wait(10**10, 90 * 10**9, OTHER, PERCPU | WRITE, tid=4, caller="entry")
    return data


def perf_contention(perf, data, *words):
    if perf != "perf" and not shutil.which(perf):
        pytest.skip("DWELL_NEW_PERF names no newer perf")
    text = run(need(perf), "lock", *data.files(), "contention", *words).stderr
    # It remarks on what a file made by hand lacks.
    return re.sub(r"(?m)^(WARNING|libtraceevent|  Error): .*\n", "", text)


@pytest.mark.parametrize("perf", PERFS, ids=["perf", "newer"])
@pytest.mark.parametrize(
    "words", ["", "-t", "-k contended -E 1", "-F wait_min,contended -k avg_wait", "--max-stack 3"]
)
def test_the_text_is_perfs(mixed, perf, words):
    words = ["--stack-skip", "0", *words.split()]
    assert mixed.contention(*words).stdout == perf_contention(perf, mixed, *words)


@pytest.mark.parametrize("words", ["-l", "-x,", "-t -x ;", "-l -x,", "-Y rwsem:R", "-S tim", "-q"])
def test_the_text_is_newer_perfs(mixed, words):
    words = ["--stack-skip", "0", *words.split()]
    assert mixed.contention(*words).stdout == perf_contention(PERFS[1], mixed, *words)


@pytest.mark.parametrize("order", "<>")
def test_a_mutex_that_spins_and_sleeps_is_one_wait(tmp_path, order):
    data = Contention(tmp_path, order=order)
    for time, flags in enumerate([MUTEX | SPIN, MUTEX, MUTEX | SPIN, MUTEX]):
        data.begin(100 + time, flags=flags)
    data.end(600, cpu=1)
    assert data.rows() == [Row(1, 500, 500, 500, "mutex", "pipe_write+0x10")]


def test_the_caller_is_not_skipped_as_perf_skips_it(data):
    data.wait(100, 50)
    assert data.rows()[0].second == "pipe_write+0x10"
    assert data.rows("--stack-skip", "3")[0].second == "entry+0x10"
    assert "entry+0x10" in perf_contention("perf", data)


def test_a_nested_wait_counts_once_in_its_thread_and_twice_in_perfs(data):
    data.begin(100, flags=WRITE)
    data.wait(200, 300, OTHER, caller="timer")
    data.end(900)
    assert [row.total for row in data.rows()] == [800, 300]
    assert [row.total for row in data.rows("--lock-addr")] == [800, 300]
    assert data.rows("--threads") == [Row(2, 800, 800, 550, "1", "app1")]
    assert data.rows("-t", "-Y", "rwsem") == [Row(1, 800, 800, 800, "1", "app1")]
    assert data.rows("-t", "-Y", "rwsem,spinlock")[0].total == 800
    folded = data.dwell("report", "--weight", "lock-time", "--folded").stdout
    assert folded_in(folded) == {"app1;entry;pipe_write": 500, "app1;entry;timer": 300}
    assert "1.10 us" in perf_contention("perf", data, "-t")


def test_idle_tasks_go_by_their_cpu_which_perf_confuses(data):
    data.begin(100, tid=0, cpu=0)
    data.begin(110, tid=0, cpu=1)
    data.end(200, tid=0, cpu=0)
    data.end(410, tid=0, cpu=1)
    for words in [], ["-Y", "spinlock"]:
        assert data.rows("-t", *words) == [Row(2, 400, 300, 200, "0", "swapper")]
    assert perf_contention("perf", data, "-t").split()[9:12] == ["1", "100", "ns"]


def test_stray_frames_do_not_split_a_row_as_in_perf(data):
    """Without frame pointers, a program's chain ends in whatever its register held."""
    data.mmap(5, 1, 0x400000, 0x1000, "/app")
    for time in 100, 200:
        path = [at("_raw_spin_lock"), at("fault"), CONTEXT_USER, 0x400010, 0x7000 + time]
        data.emit(data.begins, time, HEAP, SPIN, 1, 0, path)
        data.emit(data.ends, time + 5, HEAP, 0, 1, 0, path)
    assert data.rows() == [Row(2, 10, 5, 5, "spinlock", "fault+0x10")]
    assert perf_contention("perf", data, "--stack-skip", "0").count("fault+0x10") == 2


def test_waits_with_an_end_missing_are_counted_apart(data):
    data.end(50)
    data.begin(60, flags=MUTEX)  # it had been spinning
    data.end(70)
    data.begin(100)
    data.wait(200, 10)
    data.begin(300, flags=MUTEX | SPIN)
    data.begin(400, flags=MUTEX | SPIN)
    data.end(420)
    data.begin(500, tid=2)
    done = data.contention("-x,")
    assert [(row.count, row.total) for row in rows_in(done.stdout)] == [(1, 20), (1, 10)]
    assert "2 whose start was not seen, 3 whose end was not seen" in done.stderr


def test_no_wait_is_paired_across_a_loss(data):
    data.wait(10, 5, flags=READ, tid=4, cpu=1)
    data.wait(20, 5, tid=4, cpu=1)
    # CPU 1 loses this thread's end and next begin, and says so only later.
    data.wait(100, 100, flags=READ, tid=2)
    data.wait(210, 7, tid=3)
    data.begin(220)
    data.lost(300, 2, cpu=1)
    data.end(400)
    done = data.contention("-x,", "-t")
    assert [(row.first, row.total) for row in rows_in(done.stdout)] == [("4", 10), ("3", 7)]
    assert "2 during which events were lost" in done.stderr


@pytest.mark.parametrize("seed", range(3))
def test_random_nests_add_up(data, seed):
    """There are more waits than are held back for a loss."""
    chance, events, by_lock, by_thread = random.Random(seed), [], Counter(), Counter()

    def nest(start, tid, cpu, depth):
        lock, end = HEAP + 64 * depth + 8 * chance.randrange(3), start + chance.randint(1, 9)
        while depth < 3 and chance.random() < 0.4:
            end = nest(end, tid, cpu, depth + 1) + 1
        flags = chance.choice([SPIN, RT, READ]) if tid else SPIN
        events.append((start, data.begin, {"lock": lock, "flags": flags, "tid": tid, "cpu": cpu}))
        events.append((end, data.end, {"lock": lock, "tid": tid, "cpu": cpu}))
        by_lock[f"{lock:x}"] += end - start
        return end

    for cpu, tid in enumerate([0, 0, 1, 2]):
        time = 10
        for _ in range(20 if seed else 1100):
            start = time + 1
            time = nest(start, tid, cpu, 0)
            by_thread[str(tid)] += time - start
    for time, emit, details in sorted(events, key=lambda event: event[0]):
        emit(time, **details)
    assert {row.first: row.total for row in data.rows("-l")} == by_lock
    assert {row.first: row.total for row in data.rows("-t", "--jobs", "3")} == by_thread
    assert {row.first: row.total for row in data.rows("-t", "-S", "pipe")} == by_thread


def test_locks_are_named_by_variables_and_not_by_marks(mixed):
    mixed.wait(10**12, 1, at("__bss_stop"))
    assert [row.second for row in mixed.rows("-l")] == ["", "", "zones", "tasklist_lock", ""]
    query = "select lock, lock_type, caller, weight from lock_time order by time limit 3"
    assert mixed.dwell("sql", "--csv", query).stdout.splitlines()[1:] == [
        "tasklist_lock,rwlock:W,pipe_write+0x10,700",
        "zones+0x40,spinlock,timer+0x10,2500",
        f"{HEAP:#x},rwsem:R,fault+0x10,3000000",
    ]


@pytest.mark.parametrize(
    ("words", "totals"),
    [
        ("--type-filter rwlock,spinlock", [2500, 700]),
        ("-Y percpu-rwsem", [90 * 10**9]),
        (f"--lock-filter zones -L {at('tasklist_lock', 0):x}", [2500, 700]),
        ("--callstack-filter raw_spin", [2500]),
        ("--pid 2", [2500]),
        ("--tid 1", [3 * 10**6, 700]),
        ("--cpu 1", [2500]),
        ("--time 0,0.000003", [1000, 700]),
        ("--longer-than 1s --ignore fault", [90 * 10**9]),
        ("--key contended --entries 1", [2003 * 10**6]),
    ],
)
def test_choosing_waits(mixed, words, totals):
    assert [row.total for row in mixed.rows(*words.split())] == totals


def test_a_filter_that_matches_nothing_says_so(mixed):
    assert "no wait is for a lock 'zone'" in mixed.contention("-L", "zone").stderr


def test_verbose_shows_the_path(data):
    data.wait(100, 50)
    names = ["queued_spin_lock_slowpath", "_raw_spin_lock", "pipe_write", "entry"]
    lines = data.contention("--verbose").stdout.splitlines()
    assert lines[3:] == [f"\t\t\t{at(name):#x}  {name}+0x10" for name in names]


def test_names_stay_text_in_a_file_of_cells(data, tmp_path):
    data.wait(100, 50, caller="=bad,\x1b[2J")
    data.contention("--field-separator", ",", "--field", "wait_total", "--output", tmp_path / "out")
    assert (tmp_path / "out").read_text().splitlines()[1] == "50, spinlock, '=bad_\\x1b[2J+0x10"


def test_without_stacks_callers_are_unknown(tmp_path):
    data = Contention(tmp_path, stacks=False)
    data.wait(100, 50)
    done = data.contention()
    assert "spinlock   Unknown" in done.stdout and "has no stacks" in done.stderr
    assert "100.00%" in data.dwell("report", "--weight", "lock-time", "--stdio").stdout


def test_lock_script_is_script(mixed):
    assert dwell("lock", *mixed.files(), "script").stdout == mixed.dwell("script").stdout != ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "say what to do"),
        ("report", "lockdep"),
        ("info", "lockdep"),
        ("contention -t -l", "choose one"),
        ("contention -k acquired", "no field 'acquired'"),
        ("contention -Y spin", "no type of lock 'spin'"),
        ("contention -x :", "separator"),
        ("contention true", "takes -b"),
        ("contention --use-bpf -i perf.data true", "does not go with -i"),
        ("contention --lock-owner", "who owns"),
        ("contention --lock-cgroup", "cgroup"),
        ("contention --cgroup-filter a", "cgroup"),
        ("contention --inject-delay 1ms@a", "slow locks"),
        ("record --per-process -c 9 true", "-F and -c"),
    ],
)
def test_refusals(tmp_path, words, message):
    assert message in dwell("lock", *words.split(), status=1, cwd=tmp_path).stderr


def test_one_end_alone_is_refused(data):
    data.events.pop()
    data.begin(100)
    assert "only one end" in data.contention(status=1).stderr
