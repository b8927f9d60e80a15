"""The cause, the system call and the object of each sleep."""

import re
import shutil

import pytest
from harness import Lab, dwell, need, need_recording, run
from perfdata import CALLCHAIN, CONTEXT_KERNEL, KERNEL, RAW, USUAL
from recording import ordinary_user, record, running
from schedule_data import ASLEEP, ON_IO, Schedule, weights
from symbol_cases import KERNEL_BASE, build, split_debug
from syscall_programs import built

MS = 1_000_000
KEYS = "comm,cause,syscall,waited_on"
HEAP = r"\[futex 0x[0-9a-f]+ of \d+\]"
PIPE, PEER = r"\[pipe \d+\]", r"\[tcp 127.0.0.1:\d+\]"
LOCKS = {
    "in_data": "data_lock",
    "in_bss": "cache_lock",
    "in_member": r"pool\+0x10000",
    "in_heap": HEAP,
    "inheriting": "inheriting_lock",
    "rwlock": "table_lock",
    "barrier": "start_line",
    "semaphore": "tickets",
    "condition": "ready",
    "own_futex": "own_word",
}
ON_LOCKS = {thread: f"lock futex {name}" for thread, name in LOCKS.items()}
WITHOUT_FILES = {
    "join": "child futex -",
    "child": "child wait4 -",
    "pipe_read": "pipe read -",
    "file_lock": "lock flock -",
}


def program():
    return built("every_cause.c", "-O2", "-pthread")


def check(data, expected, *options):
    """Each thread spent most of its sleep as its pattern says."""
    rows = weights(data, "off-cpu", KEYS, *options)
    sleeps = [row for row in sorted(rows, key=rows.get) if "waiting for a CPU" not in row]
    longest = dict(row.split(" ", 1) for row in sleeps)
    wrong = {
        thread: longest.get(thread)
        for thread, pattern in expected.items()
        if not re.fullmatch(pattern, longest.get(thread, ""))
    }
    assert not wrong


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    need_recording("raw_syscalls:sys_enter")
    folder = tmp_path_factory.mktemp("causes")
    dwell("why", "-o", folder / "perf.data", "--", program(), folder)
    return folder / "perf.data"


def test_every_cause_with_its_call_and_object(traced):
    # The recorder names a pipe or a socket only if it is in time to look.
    others = {
        "pipe_read": f"pipe read ({PIPE}|-)",
        "pipe_poll": f"pipe p?poll ({PIPE}|-)",
        "tcp_read": rf"network read ({PEER}|\[socket\]|-)",
        "tcp_epoll": "network epoll_p?wait -",
        "file_lock": "lock flock (.*locked|-)",
        "nap": "timer clock_nanosleep -",
        "poll_expires": "timer p?poll -",
        "wait_expires": "timer futex never",
    }
    check(traced, WITHOUT_FILES | ON_LOCKS | others)


def test_the_disk_and_page_faults(tmp_path):
    need_recording("sched:sched_switch")
    if run("stat", "-f", "-c", "%T", tmp_path).stdout.strip() not in ("ext2/ext3", "xfs", "btrfs"):
        pytest.skip("the folder for tests is not on a disk")
    faults = ["-e", "page-faults/period=1/", "-d"]
    data = record(tmp_path, "--off-cpu", "-g", *faults, "--", program(), tmp_path).data
    rows = weights(data, "off-cpu", KEYS)
    assert "sync_file disk fsync -" in rows
    assert f"fault page fault - {tmp_path}/mapped" in rows


def test_without_its_file_a_lock_goes_by_address(traced, tmp_path):
    check(traced, {thread: f"lock futex {HEAP}" for thread in LOCKS}, "--symfs", tmp_path)


def test_the_kernel_s_stack_alone_gives_cause_and_call(tmp_path):
    need_recording("sched:sched_switch")
    data = record(tmp_path, "--off-cpu", "-g", "--", program(), tmp_path).data
    others = {"tcp_read": "network read -", "nap": "timer clock_nanosleep -"}
    locks = {thread: "lock futex -" for thread in LOCKS}
    check(data, locks | others | {"pipe_read": "pipe read -", "child": "child wait4 -"})


def test_threads_that_slept_before_the_recording(tmp_path):
    need_recording("sched:sched_switch")
    with running(program(), tmp_path, "stay") as child:
        assert child.stdout.readline() == "asleep\n"
        words = ["--off-cpu", "--call-graph", "unwind", "-p", child.pid, "sleep", "0.05"]
        data = record(tmp_path, *words).data
    check(data, ON_LOCKS | WITHOUT_FILES | {"pipe_poll": "unknown p?poll -"})


def test_an_ordinary_user_gets_causes_and_locks():
    with ordinary_user() as (as_user, folder):
        shutil.copy(program(), folder)
        script = "./every_cause . stay | { read line; sleep 0.2; kill 0; }"
        command = ["setsid", "-w", "sh", "-c", script]
        words = ["-o", "perf.data", "--off-cpu", "--call-graph", "unwind"]
        as_user("record", *words, "--", *command, status=None)
        check(folder / "perf.data", ON_LOCKS | WITHOUT_FILES, "--force")


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("amd64/sched-stat", "sleeper timer clock_nanosleep -"),
        ("amd64/sched-stat-injected", "sleeper timer clock_nanosleep -"),
        ("s390x/sched-syscalls", "syscalls timer clock_nanosleep -"),
    ],
)
def test_perf_s_recordings(name, row):
    lab = Lab(name)
    assert weights(lab.data, "off-cpu", KEYS, *lab.options[2:])[row] > 100 * MS


SCHEDULER = "__schedule schedule "
KERNEL_STACKS = {
    "jbd2_log_wait_commit ext4_sync_file __x64_sys_fdatasync": "disk fdatasync",
    "io_schedule folio_wait_bit_common filemap_read ksys_read": "disk read",
    "io_schedule folio_wait_bit_common nfs_file_read __arm64_sys_pread64": "network pread64",
    "io_schedule filemap_fault handle_mm_fault do_mem_abort": "page fault -",
    "io_schedule do_exception do_dat_exception tcp_sendmsg __s390x_sys_write": "page fault write",
    "rwsem_down_read_slowpath do_user_addr_fault exc_page_fault": "lock -",
    "__mutex_lock.constprop.0 ext4_sync_file __x64_sys_fsync": "lock fsync",
    "schedule_timeout wait_for_completion_state kernel_clone __do_sys_vfork": "child vfork",
    "reclaim_throttle copy_process kernel_clone __do_sys_clone": "unknown clone",
    "wait_woken sk_wait_data tcp_recvmsg_locked __sys_recvfrom": "network recvfrom",
    "pipe_write vfs_write ksys_write": "pipe write",
    "anon_pipe_write vfs_write __x64_sys_write": "pipe write",
    "do_nanosleep __arm64_sys_restart_syscall": "timer restart_syscall",
    "wait_woken n_tty_read ksys_read": "unknown read",
    "futex_wait_queue futex_wait do_futex __s390x_sys_futex": "unknown futex",
    "ep_poll do_epoll_wait __x64_sys_epoll_wait": "unknown epoll_wait",
}


def test_the_names_of_each_kernel(tmp_path):
    stacks = [(SCHEDULER + stack).split() for stack in KERNEL_STACKS]
    names = ["_text", *sorted({name for stack in stacks for name in stack}), "_etext"]
    addresses = {name: KERNEL_BASE + 0x100 * i for i, name in enumerate(names)}
    kallsyms = tmp_path / "kallsyms"
    kallsyms.write_text("".join(f"{at:x} T {name}\n" for name, at in addresses.items()))
    recording = Schedule()
    recording.kernel_map(KERNEL_BASE, addresses["_etext"] - KERNEL_BASE)
    for pid, stack in enumerate(stacks, 100):
        chain = [CONTEXT_KERNEL, *(addresses[name] + 8 for name in stack)]
        fields = recording.pack("qi", ON_IO if "io_schedule" in stack else ASLEEP, 0)
        recording.comm(MS * pid, pid, f"t{pid}")
        where = {"ip": chain[1], "misc": KERNEL, "chain": chain}
        recording.sample(recording.switches, MS * pid, pid, fields=fields, **where)
        recording.switch(MS * pid + MS // 2, 0, 0, pid)
    data = recording.file(tmp_path / "perf.data")
    expected = {f"t{pid}": f"{row} -" for pid, row in enumerate(KERNEL_STACKS.values(), 100)}
    check(data, expected, "--kallsyms", kallsyms)


READ, POLL, MASK, SENDTO, RECVFROM, FUTEX = 0, 7, 14, 44, 45, 202
PRIVATE_WAIT, SHARED_WAIT = 128, 0
EAGAIN, ETIMEDOUT = -11, -110
BASE = 0x7F0000000000


class Sleeper(Schedule):
    """One process's calls, with no stacks that say anything."""

    def __init__(self):
        super().__init__(sample_type=USUAL | RAW | CALLCHAIN)
        number = ("long id", 8, 1)
        arguments = ("unsigned long args[6]", 48, 0)
        self.entries = self.tracepoint("raw_syscalls:sys_enter", [number, arguments], '""')
        self.exits = self.tracepoint("raw_syscalls:sys_exit", [number, ("long ret", 8, 1)], '""')
        self.now = MS
        self.comm(self.now, 100, "app")

    def later(self, time=1000):
        self.now += time
        return self.now

    def call(self, number, *arguments, result=0, sleeps=()):
        fields = self.pack("7q", number, *arguments, *[0] * (6 - len(arguments)))
        self.sample(self.entries, self.later(), 100, fields=fields)
        for length in sleeps:
            self.switch(self.later(), 100, ASLEEP, 0)
            self.switch(self.later(length * MS), 0, 0, 100)
        self.sample(self.exits, self.later(), 100, fields=self.pack("qq", number, result))

    def sleeps(self, folder):
        rows = weights(self.file(folder / "perf.data"), "off-cpu", "cause,syscall,waited_on")
        return {row: time // MS for row, time in rows.items() if time >= MS}


def test_only_a_call_s_last_sleep_timed_out(tmp_path):
    app = Sleeper()
    app.call(POLL, 0, 1, 50, sleeps=[3, 47])
    app.call(FUTEX, 0x5000, PRIVATE_WAIT, 0, 0x6000, result=ETIMEDOUT, sleeps=[20])
    app.call(FUTEX, 0x5000, PRIVATE_WAIT, 0, 0x6000, sleeps=[5])
    app.call(FUTEX, 0x5000, SHARED_WAIT, sleeps=[7])
    assert app.sleeps(tmp_path) == {
        "unknown poll -": 3,
        "timer poll -": 47,
        "timer futex -": 20,
        "lock futex [futex 0x5000 of 100]": 5,
        "lock futex [shared futex 0x5000]": 7,
    }


@pytest.mark.parametrize(
    ("ready", "then", "cause"),
    [
        (1, [(MASK, 0, ()), (POLL, 1, ()), (RECVFROM, 9, ())], "network"),
        (2, [(RECVFROM, 9, ())], "unknown"),
        (1, [(RECVFROM, EAGAIN, ())], "unknown"),
        (1, [(RECVFROM, 9, [1])], "unknown"),
        (1, [(SENDTO, 9, ())], "unknown"),
        (1, [(READ, 9, ()), (RECVFROM, 9, ())], "unknown"),
        (1, [], "unknown"),
    ],
)
def test_the_next_read_shows_what_a_poll_was_for(tmp_path, ready, then, cause):
    app = Sleeper()
    app.call(POLL, 0, 3, -1, result=ready, sleeps=[30])
    for number, result, sleeps in then:
        app.call(number, 4, result=result, sleeps=sleeps)
    assert app.sleeps(tmp_path)[f"{cause} poll -"] == 30


VARIABLES = "int first = 1; char gap[1 << 16]; static struct { int a[9]; } last;"
VARIABLES += "void *use(void) { return &last; } int main(void) {}"


@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie"], ["-shared", "-Wl,-z,noseparate-code"]])
def test_a_lock_is_named_from_a_map_of_code_alone(tmp_path, flags):
    built = build(tmp_path / "app", "-fPIC", *flags, source=VARIABLES)
    headers = run(need("readelf"), "-Wl", built.path).stdout
    code = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers).groups()
    offset, address, size = (int(word, 16) for word in code)
    split_debug(built, tmp_path / "app.debug", link=True)
    bias = 0 if "-no-pie" in flags else BASE
    app = Sleeper()
    app.mmap(app.later(), 100, bias + address, (size | 0xFFF) + 1, built.path, offset, built.id)
    beyond = built.addresses["last"] + 0x100000
    places = [built.addresses["first"], built.addresses["last"] + 8, beyond]
    for length, place in enumerate(places, 1):
        app.call(FUTEX, bias + place, PRIVATE_WAIT, sleeps=[length])
    assert app.sleeps(tmp_path) == {
        "lock futex first": 1,
        "lock futex last+0x8": 2,
        f"lock futex [futex {bias + beyond:#x} of 100]": 3,
    }
    build(built.path, "-fPIC", *flags, source="int before[99] = { 1 };" + VARIABLES)
    (tmp_path / "app.debug").unlink()
    assert all("[futex 0x" in row for row in app.sleeps(tmp_path))
