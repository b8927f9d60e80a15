"""Programs' locks in --weight lock-time and `lock contention`."""

import random
import re
import subprocess
import sys
from collections import Counter

import pytest
from harness import dwell, need, need_recording, run
from schedule_data import weights
from syscall_data import MS, Calls
from syscall_programs import built

WAIT, WAKE, REQUEUE, LOCK_PI, UNLOCK_PI, WAIT_BITSET = 0, 1, 3, 6, 7, 9
PRIVATE = 0x80
EAGAIN, ETIMEDOUT, ERESTARTSYS, ERESTART_RESTARTBLOCK = -11, -110, -512, -516
RESTART_SYSCALL = 219
WORD, OTHER_WORD = 0x7000, 0x9000
PLANTED = {
    "hot_lock": ("mutex", "want_mutex", "release_mutex"),
    "warm_lock": ("mutex", "want_mutex", "release_warm"),
    "timed_lock": ("mutex", "want_in_time", "release_mutex"),
    "robust_lock": ("mutex", "want_mutex", "release_mutex"),
    "inheriting_lock": ("mutex", "want_mutex", "release_mutex"),
    "table_lock": ("rwlock", "want_table", "release_table"),
    "own_word": ("unknown", "want_word", "release_word"),
    "shared": ("mutex", "want_mutex", "release_mutex"),
}
RECORDERS = {
    "lock": ["lock", "record", "--per-process"],
    "trace": ["trace", "record", "--call-graph", "unwind"],
    "why": ["why"],
}


def program():
    need_recording("raw_syscalls:sys_enter")
    return built("user_locks.c", "-O2", "-pthread")


def bounds(text):
    """The least and the most that each lock was waited for, as the workload tells."""
    least, most = Counter(), Counter()
    for name, low, high in re.findall(r"^(\w+) (\d+) (\d+)$", text, re.M):
        least[name] += int(low)
        most[name] += int(high)
    return {name: (least[name], most[name]) for name in least}


def check_planted(data, told, keys):
    """Threads may also meet by chance in the C library, or at the idle workers' mutex."""
    rows = weights(data, "lock-time", ",".join(["lock", "lock_type", *keys]))
    rows = {re.sub(r"\[shared futex \w+\]", "shared", row): time for row, time in rows.items()}
    assert told.keys() == PLANTED.keys()
    for name, (kind, *functions) in PLANTED.items():
        least, most = told[name]
        row = " ".join([name, f"futex:{kind}", *functions[: len(keys)]])
        assert least * 0.999 <= rows.pop(row) <= most * 1.001, name
    assert not [row for row in rows if re.search("^(work|tickets) |futex:unknown", row)]


@pytest.fixture(scope="module", params=RECORDERS)
def planted(request, tmp_path_factory):
    need_recording("lock:contention_begin")
    data = tmp_path_factory.mktemp("locks") / "perf.data"
    done = dwell(*RECORDERS[request.param], "-o", data, "--", program())
    return data, bounds(done.stdout)


def test_planted_locks_with_their_waiters_and_releasers(planted):
    check_planted(*planted, ["caller", "released_by"])


def test_the_section_lists_locks_before_other_futexes(planted):
    text = dwell("lock", "contention", "-i", planted[0], "-E", "100").stdout
    locks = text.partition("=== locks in programs ===\n\n")[2].split("\n\n")
    assert locks[-1].startswith("own_word (futex:unknown) at 0x")
    hot = next(lock for lock in locks if lock.startswith("hot_lock (futex:mutex) at 0x"))
    waited, released = hot.split("  released by\n")
    assert " in 3 waits, the longest " in waited
    assert re.search(r"3 times, 3 threads\n.*\n +want_mutex\n +waiter\n", waited)
    assert re.search(r"3 times, user_locks \d+\n.*\n +release_mutex\n", released)


def test_perfs_recording_with_no_stacks(tmp_path):
    need_recording("syscalls:sys_enter_futex")
    events = "syscalls:sys_enter_futex,syscalls:sys_exit_futex"
    data = tmp_path / "perf.data"
    done = run(need("perf"), "record", "-N", "-B", "-e", events, "-o", data, "--", program())
    check_planted(data, bounds(done.stdout), [])


def test_a_wait_lies_within_the_call_that_strace_times(tmp_path):
    """strace's clock starts before the entry is traced, and stops after the exit."""
    data, log = tmp_path / "perf.data", tmp_path / "log"
    strace = [need("strace"), "-ff", "-T", "-e", "trace=futex", "-o", log, program()]
    dwell("lock", "record", "--per-process", "--futex", "-o", data, "--", *strace)
    theirs = Counter()
    for path in tmp_path.glob("log.*"):
        for word, time in re.findall(r"\((\w+), FUTEX_WAIT_PRIVATE, 2.*<(.*)>", path.read_text()):
            theirs[int(word, 16)] += float(time) * 1e9
    rows = weights(data, "lock-time", "lock,lock_address")
    row = next(row for row in rows if row.startswith("hot_lock "))
    assert 50 * MS < rows[row] <= theirs[int(row.split()[1], 16)] * 1.001


def test_without_futexes_there_is_no_section(tmp_path):
    need_recording("lock:contention_begin")
    data = tmp_path / "perf.data"
    dwell("lock", "record", "--per-process", "--no-futex", "-o", data, "--", program())
    assert "programs" not in dwell("lock", "contention", "-i", data).stdout


class Futexes(Calls):
    """Threads of process 100, which maps glibc. Each step takes `after` milliseconds first."""

    def __init__(self):
        super().__init__()
        self.process(100)

    def process(self, pid):
        self.comm(1, pid, "app")
        self.mmap(2, pid, 0x100000, 0x1000, "/absent/libc.so.6")

    def begin(self, tid, operation, value, word=WORD, *more, after=1, pid=100):
        self.now += after
        self.enter("futex", word, operation | PRIVATE, value, *more, pid=pid, tid=tid)

    def end(self, tid, result=0, after=1, pid=100, name="futex"):
        self.leave(name, result, after, pid=pid, tid=tid)
        self.now -= 1

    def wake(self, tid, woken=1, word=WORD, **more):
        self.begin(tid, WAKE, 1, word, **more)
        self.end(tid, woken, pid=more.get("pid", 100))

    def waits(self, folder, *options):
        """The milliseconds of each waiter, with its releaser or what stands for it."""
        data = self.file(folder / "perf.data")
        rows = weights(data, "lock-time", "pid,releaser,released_by", *options)
        return {re.sub(r":\S+| -", "", row): time / MS for row, time in rows.items()}

    def locks(self, folder):
        text = dwell("lock", "contention", "-i", self.file(folder / "perf.data")).stdout
        return re.findall(r"^(\S.*) \(futex:(\w+)\).*: (.*)$", text, re.M)


def test_retries_are_one_wait_and_each_releaser_has_its_part(tmp_path):
    calls = Futexes()
    calls.begin(101, WAIT, 2)
    calls.end(101, EAGAIN)
    calls.begin(101, WAIT, 2, after=50)
    calls.end(101, ERESTARTSYS, after=3)
    for releaser, held in (102, 20), (103, 5):
        calls.begin(101, WAIT, 2)
        calls.wake(releaser, after=held)
        calls.end(101)
    calls.wake(101, woken=0)
    calls.begin(101, WAIT, 2)
    calls.end(101, EAGAIN, after=2)
    assert calls.waits(tmp_path) == {"101 102": 26, "101 103": 7, "101 [did not sleep]": 2}
    assert calls.locks(tmp_path)[0][1:] == ("mutex", "35.0 ms in 2 waits, the longest 33.0 ms")


def test_waits_that_nobody_ends(tmp_path):
    calls = Futexes()
    calls.begin(101, WAIT_BITSET, 2, WORD, 0x5000)
    calls.end(101, ERESTART_RESTARTBLOCK, after=4)
    calls.enter(RESTART_SYSCALL, pid=100, tid=101)
    calls.end(101, ETIMEDOUT, after=6, name=RESTART_SYSCALL)
    calls.begin(102, WAIT, 2)
    calls.wake(103, woken=0, word=OTHER_WORD, after=8)
    assert calls.waits(tmp_path) == {"101 [timed out]": 10, "102 [still waiting]": 9}


def test_a_condition_counts_from_its_requeue(tmp_path):
    calls = Futexes()
    calls.begin(101, WAIT, 0, OTHER_WORD)
    calls.begin(102, REQUEUE, 0, OTHER_WORD, 1, WORD, after=500)
    calls.end(102, 1)
    calls.wake(103, after=7)
    calls.end(101)
    assert calls.waits(tmp_path) == {"101 103": 10}
    assert calls.locks(tmp_path)[0][:2] == ("[futex 0x7000 of 100]", "mutex")


def test_an_inheriting_mutex_comes_from_its_last_holder(tmp_path):
    calls = Futexes()
    calls.begin(101, LOCK_PI, 0)
    calls.begin(102, LOCK_PI, 0)
    for holder, heir in (100, 102), (102, 101):
        calls.begin(holder, UNLOCK_PI, 0)
        calls.end(heir)
        calls.end(holder)
    assert calls.waits(tmp_path) == {"102 100": 2, "101 102": 6}


def test_equal_addresses_in_two_processes(tmp_path):
    calls = Futexes()
    calls.process(200)
    calls.begin(101, WAIT, 2)
    calls.begin(201, WAIT, 2, pid=200)
    calls.wake(202, pid=200)
    calls.end(101)
    calls.end(201, pid=200)
    assert calls.waits(tmp_path) == {"101 [unknown]": 4, "201 202": 4}
    assert len(calls.locks(tmp_path)) == 2


def test_a_wait_across_a_loss_has_no_length(tmp_path):
    calls = Futexes()
    calls.begin(101, WAIT, 2)
    calls.lost(calls.time() + 1, 5)
    calls.end(101, after=100)
    done = dwell("lock", "contention", "-i", calls.file(tmp_path / "perf.data"))
    assert "futex" not in done.stdout
    assert "1 during which events were lost" in done.stderr


@pytest.mark.parametrize(("seed", "steps"), [(0, 3), (4, 3), (1, 4), (2, 6), (3, 12)])
def test_a_releaser_is_true_or_unknown(tmp_path, seed, steps):
    """Every call takes effect at some time within it, and a wake takes any of the sleepers."""
    chance, calls = random.Random(seed), Futexes()
    under_way, asleep, truth = [], [], {}

    def wait(tid):
        calls.begin(tid, WAIT, 2)
        yield
        asleep.append(tid)
        while tid in asleep:
            yield
        calls.end(tid)

    def wake(tid):
        calls.begin(tid, WAKE, 2)
        yield
        woken = chance.sample(asleep, min(len(asleep), chance.choice([1, 1, 2])))
        for each in woken:
            asleep.remove(each)
            truth[str(each)] = str(tid)
        yield
        calls.end(tid, len(woken))

    for tid in range(1000, 3000):
        under_way.append(
            (wait if chance.random() < 0.5 - 0.1 * len(asleep) / (seed + 1) else wake)(tid)
        )
        for _ in range(steps):
            step = chance.choice(under_way) if under_way else None
            if step and next(step, True):
                under_way.remove(step)
    while len(under_way) > len(asleep):
        under_way = [step for step in under_way if not next(step, True)]
    found = dict(row.split(" ", 1) for row in calls.waits(tmp_path))
    named = {waiter: releaser for waiter, releaser in found.items() if releaser[0] != "["}
    assert named.items() <= truth.items()
    assert steps < 6 or len(named) > len(truth) / 10  # With fewer, nearly all calls overlap.


def test_a_wait_from_before_attaching_that_never_ends(tmp_path):
    need_recording("syscalls:sys_enter_futex")
    data = tmp_path / "perf.data"
    with subprocess.Popen([program(), "hang"], stdout=subprocess.PIPE) as stuck:
        try:
            stuck.stdout.readline()
            dwell("lock", "record", "-p", stuck.pid, "-o", data, "--", "sleep", "0.1")
        finally:
            stuck.kill()
    rows = weights(data, "lock-time", "lock,caller,released_by")
    assert rows["hot_lock want_mutex [still waiting]"] >= 50 * MS


def test_pythons_threads_wait_for_the_gil_and_not_for_work(tmp_path):
    need_recording("lock:contention_begin")
    script = (
        "import queue, threading\n"
        "done = []\n"
        "threading.Thread(target=queue.Queue().get, daemon=True).start()\n"
        "threading.Timer(0.02, done.append, [1]).start()\n"
        "while not done: pass\n"
    )
    data = tmp_path / "perf.data"
    dwell("lock", "record", "--per-process", "-o", data, "--", sys.executable, "-c", script)
    rows = weights(data, "lock-time", "lock,lock_type")
    assert rows["[Python GIL] futex:gil"] >= 5 * MS  # Python's switch interval
    assert not [row for row in rows if "futex:unknown" in row]
