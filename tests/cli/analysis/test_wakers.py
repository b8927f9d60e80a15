"""Who ended each wait: the thread that did, or nobody."""

import functools
import json
import shutil
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import SCRATCH, WORKLOADS, dwell, need, need_recording, run
from perfdata import CALLCHAIN, CONTEXT_KERNEL, EXIT, RAW, SAMPLE_ID_ALL, SWITCH, USUAL, Recording
from recording import ordinary_user, record
from schedule_data import ASLEEP, CONTEXT_SWITCH_FLAG, OUT, weights

US, MS = 10**3, 10**6
READ, IS_READING = 8, 1 << 12
MAIN, KERNEL_START, HARD, SOFT = 10, 0xFFFFFFFF81000000, 0x08, 0x10
SLEEPS = {
    "wait4": "do_wait kernel_wait4 __x64_sys_wait4",
    "pipe": "pipe_read vfs_read __x64_sys_read",
    "flock": "locks_lock_inode_wait __do_sys_flock __x64_sys_flock",
    "mmap": "rwsem_down_write_slowpath __x64_sys_mmap",
    "poll": "do_sys_poll __x64_sys_poll",
    "futex": "futex_wait_queue futex_wait __x64_sys_futex",
    "nanosleep": "do_nanosleep hrtimer_nanosleep __x64_sys_clock_nanosleep",
}
DELIVERY = "try_to_wake_up __wake_up_common sock_def_readable process_backlog __do_softirq"
SENDING = "do_softirq __local_bh_enable_ip __dev_queue_xmit tcp_sendmsg"
OTHERS = "irq_exit_rcu run_ksoftirqd sched_ttwu_pending call_timer_fn"
FUNCTIONS = sorted({*" ".join([*SLEEPS.values(), DELIVERY, SENDING, OTHERS]).split()})


class Family(Recording):
    """As perf records one command. Tracepoints add `shift` to each tid, as outside a namespace."""

    def __init__(self, folder, wakeups=("sched_waking",), shift=0):
        super().__init__()
        self.folder, self.shift, self.pids = folder, shift, {MAIN: MAIN}
        self.event(flags=[SAMPLE_ID_ALL, CONTEXT_SWITCH_FLAG])
        layout = USUAL | RAW | CALLCHAIN
        fields = [("long prev_state", 8, 1), ("pid_t next_pid", 4, 1)]
        states = '"%s", __print_flags(REC->prev_state & 255, "|", {1,"S"}, {2,"D"})'
        self.switches = self.tracepoint("sched:sched_switch", fields, states, layout)
        self.wakeups = {
            name: self.tracepoint(f"sched:{name}", [("pid_t pid", 4, 1)], '""', layout)
            for name in wakeups
        }
        self.kernel_map(KERNEL_START, 0x100 * (len(FUNCTIONS) + 1))
        self.comm(0, MAIN, "main")
        self.arrive(1 * US, MAIN)

    def trace(self, event, time, tid, stack, fields, flags=0, is_gone=False):
        chain = [KERNEL_START + 0x110 + 0x100 * FUNCTIONS.index(name) for name in stack.split()]
        ids = (-1, -1) if is_gone else (self.pids[tid], tid)
        more = {"chain": [CONTEXT_KERNEL, *chain] if chain else [], "fields": fields}
        self.sample(event, time, *ids, common=(flags, tid + self.shift), **more)

    def arrive(self, time, tid):
        self.side(SWITCH, b"", time, self.pids[tid], tid, misc=0)

    def begin_sleep(self, time, tid, kind):
        self.trace(self.switches, time, tid, SLEEPS[kind], self.pack("qi", ASLEEP, 0))

    def leave(self, time, tid):
        self.side(SWITCH, b"", time, self.pids[tid], tid, misc=OUT)

    def sleep(self, start, end, tid=MAIN, kind="pipe"):
        self.begin_sleep(start - 1, tid, kind)
        self.leave(start, tid)
        self.arrive(end, tid)

    def wake(self, time, waker, woken, stack="", event="sched_waking", **more):
        fields = self.pack("i", woken + self.shift)
        self.trace(self.wakeups[event], time, waker, stack, fields, **more)

    def start(self, time, tid, name, parent=MAIN, is_thread=False):
        """With no parent, it was there before."""
        self.pids[tid] = parent if is_thread else tid
        if parent:
            self.fork(time, parent, self.pids[tid], tid)
        self.arrive(time + 1, tid)
        self.comm(time + 2, self.pids[tid], name, tid)

    def end(self, time, tid):
        body = self.pack("iiiiQ", self.pids[tid], 1, tid, 1, time)
        self.side(EXIT, body, time, self.pids[tid], tid, misc=0)

    def reading(self, time, tid, queued):
        """Of the thread's time on run queues. One at time 0 says that they will come."""
        body = self.pack("ii24x4Q", tid, tid, 1, queued, 0, 0)
        self.side(READ, body, time, tid, misc=IS_READING)

    def options(self):
        names = ["_text", *FUNCTIONS, "_etext"]
        lines = [f"{KERNEL_START + 0x100 * i:x} T {name}\n" for i, name in enumerate(names)]
        (self.folder / "kallsyms").write_text("".join(lines))
        return ["-i", self.file(self.folder / "perf.data"), "--kallsyms", self.folder / "kallsyms"]

    def ask(self, query):
        rows = json.loads(dwell("sql", "--json", *self.options(), query).stdout)
        return [tuple(row.values()) for row in rows]

    def wakers(self, comm="main"):
        """Of each of its sleeps, in order."""
        sleeps = f"comm = '{comm}' and state like 'asleep%'"
        return [
            name for (name,) in self.ask(f"select waker from waits where {sleeps} order by time")
        ]


@pytest.mark.parametrize(
    ("kind", "kin", "is_followed"),
    [
        ("wait4", "child", True),
        ("wait4", "grandchild", False),
        ("wait4", "thread", False),
        ("futex", "thread", True),
        ("futex", "child", False),
        ("pipe", "child", True),
        ("pipe", "grandchild", True),
        ("pipe", "stranger", False),
        ("flock", "child", True),
        ("mmap", "child", False),
        ("poll", "child", True),
        ("poll", "stranger", False),
        ("poll", "thread", False),
        ("nanosleep", "child", False),
        ("nanosleep", "thread", False),
    ],
)
def test_an_exit_ends_only_the_waits_that_it_can(tmp_path, kind, kin, is_followed):
    family = Family(tmp_path, shift=5000)
    family.start(10 * US, 11, "between")
    parent = {"grandchild": 11, "stranger": None}.get(kin, MAIN)
    family.start(20 * US, 12, "gone", parent, is_thread=kin == "thread")
    family.end(13 * MS, 12)
    family.sleep(1 * MS, 13 * MS + 100 * US, kind=kind)
    assert family.wakers() == ["gone" if is_followed else "[unknown]"]


@pytest.mark.parametrize(("has_child", "waker"), [(True, "child"), (False, "sibling")])
def test_a_pipe_goes_to_a_sibling_only_if_no_child_fits(tmp_path, has_child, waker):
    family = Family(tmp_path)
    family.start(10 * US, 11, "reader")
    family.start(20 * US, 12, "sibling")
    if has_child:
        family.start(30 * US, 13, "child", 11)
        family.end(9 * MS, 13)
    family.end(12 * MS, 12)
    family.sleep(1 * MS, 13 * MS, 11)
    assert family.wakers("reader") == [waker]


def test_a_wakeup_may_be_placed_just_before_its_exit(tmp_path):
    family = Family(tmp_path)
    family.start(10 * US, 11, "waiter")
    family.start(20 * US, 12, "early", 11)
    family.start(30 * US, 13, "awaited", 11)
    family.end(5 * MS, 12)
    family.end(23 * MS, 13)
    family.sleep(1 * MS, 24 * MS, 11, "wait4")
    family.reading(0, 0, 0)
    family.reading(25 * MS, 11, 1100 * US)
    assert family.wakers("waiter") == ["awaited"]


def test_a_process_ends_with_its_last_thread(tmp_path):
    family = Family(tmp_path)
    family.start(10 * US, 11, "child")
    family.start(20 * US, 12, "helper", 11, is_thread=True)
    family.end(3 * MS, 12)
    family.sleep(1 * MS, 3 * MS + 100 * US, kind="poll")
    family.end(7 * MS, 11)
    family.sleep(4 * MS, 7 * MS + 100 * US, kind="poll")
    assert family.wakers() == ["[unknown]", "child"]


def test_a_large_process_may_end_after_one_that_exits_later(tmp_path):
    family = Family(tmp_path)
    family.start(10 * US, 11, "large")
    family.start(20 * US, 12, "small")
    family.end(900 * MS, 11)
    family.end(910 * MS, 12)
    family.sleep(1 * MS, 910 * MS + 100 * US, kind="wait4")
    family.sleep(911 * MS, 1100 * MS, kind="wait4")
    assert family.wakers() == ["small", "large"]


@pytest.mark.parametrize(
    ("earlier", "length"), [(0, 100 * MS + 150 * US), (0, 109 * MS), (7 * MS, 93 * MS)]
)
def test_a_poll_that_times_out_is_not_given_to_an_exit_during_it(tmp_path, earlier, length):
    family = Family(tmp_path)
    family.start(10 * US, 11, "child")
    if earlier:
        family.sleep(1 * MS, earlier, kind="poll")
    family.end(80 * MS, 11)
    family.sleep(10 * MS, 10 * MS + length, kind="poll")
    assert set(family.wakers()) == {"[unknown]"}


@pytest.mark.parametrize(("has_sibling", "waker"), [(False, "child"), (True, "[unknown]")])
def test_without_wakeups_a_sibling_may_have_ended_a_poll(tmp_path, has_sibling, waker):
    family = Family(tmp_path, wakeups=())
    family.start(10 * US, 11, "child")
    if has_sibling:
        family.start(20 * US, 12, "sibling", is_thread=True)
    family.end(13 * MS, 11)
    family.sleep(1 * MS, 13 * MS + 100 * US, kind="poll")
    assert family.wakers() == [waker]


@pytest.mark.parametrize(("end", "waker"), [(3 * MS + 100 * US, "new"), (30 * MS, "[unknown]")])
def test_without_wakeups_an_exec_ends_the_wait_that_follows_its_fork(tmp_path, end, waker):
    family = Family(tmp_path, wakeups=())
    family.start(900 * US, 11, "child")
    family.comm(3 * MS, 11, "new", is_exec=True)
    family.sleep(1 * MS, end)
    assert family.wakers() == [waker]


def test_without_wakeups_a_thread_that_is_killed_was_woken_by_its_killer(tmp_path):
    family = Family(tmp_path, wakeups=())
    family.reading(0, 0, 0)
    family.start(10 * US, 11, "killer", is_thread=True)
    family.start(20 * US, 12, "idle", is_thread=True)
    family.end(13 * MS, 11)
    for order, tid in enumerate([12, MAIN], 1):
        family.sleep(1 * MS + order, 13 * MS + order * 100 * US, tid, "nanosleep")
        family.end(13 * MS + order * 100 * US + 50 * US, tid)
    assert family.wakers() == ["killer"]


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_wakeup_after_the_wakers_exit_is_still_its_own(tmp_path, is_gone):
    family = Family(tmp_path)
    family.start(10 * US, 11, "stranger", None)
    family.end(2 * MS, 11)
    family.wake(3 * MS, 11, MAIN, is_gone=is_gone)
    family.sleep(1 * MS, 4 * MS)
    query = "select threads.tid, wake_time from waits join threads on threads.thread = waker_thread"
    assert family.ask(query) == [(11, 3 * MS)]


@pytest.mark.parametrize(
    ("flags", "stack", "waker"),
    [
        (SOFT, f"{DELIVERY} {SENDING}", "other"),
        (SOFT, f"{DELIVERY} irq_exit_rcu __dev_queue_xmit tcp_sendmsg", "[interrupt]"),
        (SOFT, f"try_to_wake_up call_timer_fn __do_softirq {SENDING}", "[interrupt]"),
        (SOFT | HARD, f"try_to_wake_up irq_exit_rcu process_backlog {SENDING}", "[interrupt]"),
        (SOFT, f"{DELIVERY} run_ksoftirqd", "[unknown]"),
        (SOFT, "", "[interrupt]"),
    ],
)
def test_a_soft_interrupt_is_a_threads_only_within_its_own_send(tmp_path, flags, stack, waker):
    family = Family(tmp_path)
    family.start(10 * US, 11, "other")
    family.wake(2 * MS, 11, MAIN, stack, flags=flags)
    family.sleep(1 * MS, 3 * MS)
    assert family.wakers() == [waker]
    leaves = family.ask("select leaf from waits join stacks on stacks.stack = waker_stack")
    assert leaves == [("sock_def_readable",)] * (waker == "other")


def test_a_wakeup_that_another_cpu_finishes_is_not_that_cpus(tmp_path):
    family = Family(tmp_path, ["sched_waking", "sched_wakeup"])
    family.start(10 * US, 11, "waker")
    family.start(20 * US, 12, "bystander")
    family.wake(2 * MS, 11, MAIN)
    for time in (2 * MS + 5 * US, 5 * MS):
        family.wake(time, 12, MAIN, "sched_ttwu_pending", "sched_wakeup", flags=HARD)
    family.sleep(1 * MS, 3 * MS)
    family.sleep(4 * MS, 6 * MS)
    assert family.wakers() == ["waker", "[unknown]"]


@pytest.mark.parametrize(
    ("lead", "length", "state"),
    [
        (2 * US, 9 * MS, "runnable"),  # between the switch and its record
        (10 * US, 50 * US, "runnable"),
        (10 * US, 9 * MS, "asleep or runnable"),
        (500 * US, 50 * US, "asleep or runnable"),
    ],
)
def test_a_wakeup_may_come_before_the_switch(tmp_path, lead, length, state):
    family = Family(tmp_path)
    family.start(10 * US, 11, "waker")
    family.begin_sleep(1 * MS - 5 * US, MAIN, "pipe")
    family.wake(1 * MS - lead, 11, MAIN)
    family.leave(1 * MS, MAIN)
    family.arrive(1 * MS + length, MAIN)
    query = f"select state, duration from waits where tid = {MAIN} and time = {MS}"
    assert family.ask(query) == [(state, length)]


def test_a_wait_across_a_loss_has_no_waker(tmp_path):
    family = Family(tmp_path)
    family.start(10 * US, 11, "child")
    family.wake(2 * MS, 11, MAIN)
    family.lost(3 * MS, 7)
    family.end(4 * MS, 11)
    family.sleep(1 * MS, 4 * MS + 100 * US)
    query = f"select state, waker, waker_thread from waits where tid = {MAIN} and time = {MS}"
    assert family.ask(query) == [("unknown", "[unknown]", None)]


def test_a_fork_has_its_creator_in_a_pid_namespace(tmp_path):
    family = Family(tmp_path, shift=5000)
    family.wake(2 * US, MAIN, 1)
    family.start(3 * MS, 11, "child")
    family.wake(3 * MS + 10, MAIN, 11)  # as sched_wakeup_new
    family.sleep(4 * MS, 5 * MS, 11, "nanosleep")
    family.end(6 * MS, 11)
    _, data, *more = family.options()
    assert weights(data, "critical-path:11", "comm", *more)["main"] >= 3 * MS - 2 * US
    assert family.wakers("child") == ["[unknown]"]


def test_the_new_columns_of_waits_follow_the_old(tmp_path):
    family = Family(tmp_path)
    header = dwell("sql", "--csv", *family.options(), "select * from waits").stdout.split()[0]
    assert header.split(",")[8:] == [
        *["duration", "state", "waker", "start_unobserved", "end_unobserved", "cause", "syscall"],
        *["waited_on", "waker_thread", "waker_arguments", "waker_stack", "wake_time"],
    ]


EXITS = ["join", "wait", "sigsuspend", "pselect", "large", "hang-up", "pipeline", "vfork"]
LIVE = ["mutex", "condition", "pipe", "tcp", "udp", "signal", "killed", "exec"]
TIMERS = ["sleep-timer", "poll-timer"]


@functools.cache
def handovers():
    path = Path(SCRATCH.name) / "handovers"
    run(need("cc"), "-O2", "-pthread", WORKLOADS / "handovers.c", "-o", path)
    return path


def wakers_of_scenes(data, *more):
    """Of each scene's longest sleep, but for those on the kernel's locks, which scenes share."""
    sleeps = "state like 'asleep%' and (cause != 'lock' or coalesce(syscall, 'futex') = 'futex')"
    query = f"select comm, waker, max(duration) from waits where {sleeps} group by 1"
    rows = json.loads(dwell("sql", "--json", "--force", "-i", data, *more, query).stdout)
    return {row["comm"]: row["waker"] for row in rows}


def check_scenes(wakers, unsure=(), stalls=0):
    """On a busy machine, an exit may be so slow that something else would fit as well."""
    missed = {scene: wakers[scene] for scene in EXITS + LIVE if wakers[scene] != f"{scene}+"}
    assert set(missed.values()) <= {"[unknown]"}
    assert len(missed.keys() - {"pselect", "hang-up", *unsure}) <= stalls
    assert {wakers[scene] for scene in TIMERS} <= {"[unknown]", "[interrupt]"}


def test_each_kind_of_wait_has_its_waker_in_a_recording_of_a_command(tmp_path):
    need_recording("sched:sched_waking")
    data = record(tmp_path, "--off-cpu", "--", handovers()).data
    check_scenes(wakers_of_scenes(data))
    query = "select comm from waits where stack_has(waker_stack, 'hold_mutex')"
    assert "mutex" in dwell("sql", "-i", data, query).stdout.split()
    rows = weights(data, "off-cpu", "comm,cause,waker_arguments")
    assert f"wait child {handovers()}" in rows


def test_the_arguments_of_wakers_stay_out_of_what_is_passed_on(tmp_path):
    need_recording("sched:sched_waking")
    data = record(tmp_path, "--off-cpu", "--", handovers(), "wait", "hunter2").data
    assert "hunter2" in dwell("sql", "-i", data, "select waker_arguments from waits").stdout
    for kind in ("sqlite", "json"):
        dwell("data", "convert", "-i", data, f"--to-{kind}", tmp_path / kind)
        assert b"hunter2" not in (tmp_path / kind).read_bytes()


def test_exits_are_followed_without_root():
    long_scenes = ["/usr/bin/env", "LONG=1", "./handovers", "wait", "join"]  # to get snapshots
    with ordinary_user() as (as_user, folder):
        shutil.copy(handovers(), folder)
        as_user("record", "-o", "perf.data", "--off-cpu", "--", *long_scenes)
        wakers = wakers_of_scenes(folder / "perf.data")
    assert [wakers[scene] for scene in ("wait", "join")] == ["wait+", "join+"]


whole_machine = guest_fixture(
    """
    ip link set lo up
    E='-e sched:sched_switch -e sched:sched_waking'
    perf record -q $E -g -a -o all.data -- handovers
    perf record -q $E -g --switch-events -o own.data -- handovers
    unshare -pf --mount-proc dwell record -q --off-cpu -o inside.data -- handovers
    cp /proc/kallsyms .
    """,
    files=lambda: [handovers()],
)


@pytest.mark.guest
@pytest.mark.parametrize("name", ["all", "own", "inside"])
def test_each_kind_of_wait_has_its_waker_on_an_older_kernel(whole_machine, name):
    more = ["--kallsyms", whole_machine / "kallsyms"]
    left_to_ksoftirqd = ["tcp", "udp"]  # perhaps
    # An emulated guest can stall for longer than a scene, whose longest sleep is then another.
    check_scenes(wakers_of_scenes(whole_machine / f"{name}.data", *more), left_to_ksoftirqd, 1)
