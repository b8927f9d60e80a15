"""`trace -i` on recordings whose right answers are known."""

import random
import re
import stat

import pytest
from harness import Lab, dwell
from syscall_data import CWD, MS, Calls, brief, calls_in, summary_in

LOST_SAMPLES = 13  # a record
NRCPUS, CMDLINE = 7, 11  # features


@pytest.fixture
def calls():
    recording = Calls()
    recording.comm(0, 1, "app")
    return recording


def test_a_line_has_perfs_layout(calls, tmp_path):
    calls.call("getpid", result=1, takes=0.0324)
    calls.call("read", 3, 0x7FFC05412808, 832, result=-2, takes=100.9956)
    assert calls.trace(tmp_path) == (
        f"     0.000 ( 0.032 ms): app/1 {'getpid()':70}= 1\n"
        f"     1.032 (100.996 ms): app/1 {'read(fd: 3, buf: 0x7ffc05412808, count: 832)':70}"
        "= -1 ENOENT (No such file or directory)\n"
    )


@pytest.mark.parametrize(
    "name, arguments, shown",
    [
        ("read", [0, 0, 0], "fd: 0"),
        ("close", [0xDEAD_FFFFFFFF], "fd: -1"),
        ("openat", [CWD, 1 << 40, 0, 0o777], "dfd: CWD, filename: 0x10000000000, flags: RDONLY"),
        ("openat", [3, 0, 0x101241, 0o644], "dfd: 3, flags: WRONLY|CREAT|TRUNC|SYNC, mode: 0644"),
        ("openat", [3, 0, 0x40000002], "dfd: 3, flags: RDWR|0x40000000"),
        ("mmap", [0, 4096, 0, 0x22, 0], "len: 4096, prot: NONE, flags: PRIVATE|ANONYMOUS"),
        ("mmap", [0, 1, 3, 1, 0, 16], "len: 1, prot: READ|WRITE, flags: SHARED, fd: 0, off: 0x10"),
        ("futex", [8, 0x81, 1, 7, 7, 7], "uaddr: 0x8, op: WAKE|PRIVATE_FLAG, val: 1"),
        ("fcntl", [4, 2, 1], "fd: 4, cmd: SETFD, arg: CLOEXEC"),
        ("fcntl", [4, 3, 77], "fd: 4, cmd: GETFL"),
        ("fcntl", [4, 1030, 10], "fd: 4, cmd: DUPFD_CLOEXEC, arg: 10"),
        ("fcntl", [4, 999], "fd: 4, cmd: 999"),
        ("ioctl", [1, 0x5401], "fd: 1, cmd: TCGETS"),
        ("ioctl", [1, 0xC0DE0001], "fd: 1, cmd: 0xc0de0001"),
        ("socket", [10, 0x80001, 6], "family: INET6, type: STREAM|CLOEXEC, protocol: TCP"),
        ("socket", [16, 3, 6], "family: NETLINK, type: RAW, protocol: 6"),
        ("setsockopt", [3, 1, 2], "fd: 3, level: SOCKET, optname: REUSEADDR"),
        ("setsockopt", [3, 6, 1], "fd: 3, level: TCP, optname: NODELAY"),
        ("clone", [0x1200011], "clone_flags: CHILD_CLEARTID|CHILD_SETTID|SIGCHLD"),
        (62, [-5, 9], "pid: -5, sig: KILL"),
        (999, [1, 0, 3], "arg0: 0x1, arg2: 0x3"),
    ],
)
def test_arguments_are_decoded(calls, tmp_path, name, arguments, shown):
    calls.call(name, *arguments, result=1)
    calls.call(name, *arguments, result=1)
    assert [call.arguments for call in calls_in(calls.trace(tmp_path))] == [shown] * 2


def test_new_and_nameless_calls_are_counted(calls, tmp_path):
    for _ in range(10):
        calls.enter("rt_sigreturn")
        calls.leave(-1, -4)
    for number in (451, 452, 462, 469, 999):
        calls.call(number)
    rows = summary_in(calls.trace(tmp_path, "-s"))
    assert {name: (row.calls, row.errors) for name, row in rows.items()} == {
        "rt_sigreturn": (10, 0),
        **dict.fromkeys(["cachestat", "fchmodat2", "mseal", "file_setattr", "syscall_999"], (1, 0)),
    }


def test_results(calls, tmp_path):
    for result in (-512, -516, -600, -4096):
        calls.call("read", result=result)
    calls.call("mmap", result=0x7F0000000000)
    endings = [call.ending for call in calls_in(calls.trace(tmp_path))]
    assert [ending.split(" (")[0] for ending in endings] == [
        "= -1 ERESTARTSYS",
        "= -1 ERESTART_RESTARTBLOCK",
        "= -1 errno 600",
        "= -4096",
        "= 0x7f0000000000",
    ]


def test_summary_columns_hold_what_they_are_named_for(calls, tmp_path):
    for length, result in ((10, 0), (90, -4), (20, 0)):
        calls.call("clock_nanosleep", takes=length, result=result)
    text = calls.trace(tmp_path, "-s")
    assert " app (1), 6 events, 100.0%\n" in text
    assert "syscall calls errors total min avg max p50 p99 stderr" in " ".join(text.split())
    assert " 62.92%\n" in text
    assert summary_in(text) == {"clock_nanosleep": (3, 1, 120, 10, 40, 90, 20, 90)}
    assert not calls_in(text)
    assert calls.trace(tmp_path, "-S") == calls.trace(tmp_path) + text


def test_errno_summary_and_total(calls, tmp_path):
    for tid, result in ((1, -11), (2, -2), (2, -11), (2, 0)):
        calls.call("read", result=result, tid=tid)
    text = calls.trace(tmp_path, "--errno-summary", "--summary-mode", "total")
    assert summary_in(text)["read"][:3] == (4, 3, 4)
    assert "\t\t\t\tENOENT: 1\n\t\t\t\tEAGAIN: 2\n" in text and " total, 8 events" in text
    assert "ENOENT" not in calls.trace(tmp_path, "-s")


def test_a_childs_first_return_is_no_call(calls, tmp_path):
    for child in range(2, 7):
        calls.enter("clone", 17)
        calls.fork(calls.time(), 1, child)
        calls.leave("clone", 0, pid=child)
        calls.leave("clone", child)
    text = calls.trace(tmp_path, "-S")
    assert [call.tid for call in calls_in(text)] == ["1"] * 5
    assert summary_in(text)["clone"].calls == 5 and "Not counted" not in text


def test_calls_with_one_end_are_counted_apart(calls, tmp_path):
    calls.leave("clock_nanosleep")
    calls.call("clock_nanosleep", takes=10)
    calls.enter("poll")
    calls.enter("read")
    calls.call("getpid", takes=7, tid=2)
    calls.enter("exit_group", tid=2)
    text = calls.trace(tmp_path, "-S")
    assert [(call.name, call.time == "?", call.ending) for call in calls_in(text)] == [
        ("clock_nanosleep", True, "= 0"),
        ("clock_nanosleep", False, "= 0"),
        ("poll", False, "... exit not recorded"),
        ("getpid", False, "= 0"),
        ("read", False, "... still open after 8.000 ms"),
        ("exit_group", False, "= ?"),
    ]
    assert summary_in(text)["clock_nanosleep"][:4] == (1, 0, 10, 10)
    assert "clock_nanosleep: 1 with no entry\n" in text and "poll: 1 with no exit\n" in text
    assert "read: 1 still open after 8.000 ms\n" in text


def test_a_call_ends_with_its_thread(calls, tmp_path):
    calls.enter("read", tid=2)
    calls.exit(calls.time() + 5 * MS, 1, 2)
    calls.now += 50
    calls.call("getpid")
    assert brief(calls.trace(tmp_path))[0] == "read(fd: 0) ... still open after 5.000 ms"


@pytest.mark.parametrize("side_records", [True, False])
def test_exec_from_a_second_thread(calls, tmp_path, side_records):
    calls.enter("clock_nanosleep")
    calls.now += 100
    calls.enter("execveat", tid=2)
    if side_records:
        calls.exit(calls.time() + 1, 1)
        calls.comm(calls.time() + 2, 1, "next", is_exec=True)
    calls.leave("execve")
    sleep, execve = calls_in(calls.trace(tmp_path))
    assert (sleep.name, sleep.duration) == ("clock_nanosleep", "")
    assert (execve.name, execve.tid, execve.duration) == ("execveat", "2", "1.000")


def test_nothing_is_paired_across_lost_events(calls, tmp_path):
    calls.enter("read")
    calls.enter("poll", tid=2)
    calls.lost(calls.time() + 1, 1000, cpu=1)
    calls.leave("read", after=500)
    calls.call("read", takes=2)
    done = dwell("trace", "-s", "-i", calls.file(tmp_path / "lost.data"))
    assert summary_in(done.stderr) == {"read": (1, 0, 2, 2, 2, 2, 2, 2)}
    assert "read: 1 with no entry, 1 with no exit" in done.stderr
    assert "poll: 1 with no exit" in done.stderr and "lost" in done.stderr.replace("lost.data", "")


def test_a_loss_that_only_the_final_totals_tell_leaves_no_call_open(calls, tmp_path):
    calls.enter("getpid")
    calls.comm(calls.time() + 500 * MS, 2, "other")
    calls.side(LOST_SAMPLES, calls.pack("Q", 1000), 0, 0)
    assert brief(calls.trace(tmp_path)) == ["getpid() ... exit not recorded"]


@pytest.mark.parametrize("is_heard_from", [False, True])
def test_a_call_that_left_a_cpu_during_its_loss_is_in_doubt(calls, tmp_path, is_heard_from):
    calls.enter("read", cpu=0)
    calls.leave("read", after=500, cpu=1)
    if is_heard_from:
        calls.call("getpid", cpu=0)
    calls.lost(calls.time(), 1000, cpu=0)
    told = dwell("trace", "-s", "-i", calls.file(tmp_path / "lost.data")).stderr
    assert ("500.000 ms in 1 system call is in doubt" in told) != is_heard_from


@pytest.mark.parametrize("has_migrations", [False, True])
def test_a_recording_of_some_cpus(calls, tmp_path, has_migrations):
    words = ["perf", "record", "-C", "0"]
    calls.features[NRCPUS] = calls.pack("II", 2, 2)
    calls.features[CMDLINE] = calls.pack("I", len(words)) + b"".join(map(calls.string, words))
    calls.call("getpid")
    calls.enter("read")
    if has_migrations:
        calls.sample(calls.event("cpu-migrations", config=4), calls.time() + 499 * MS)
    calls.leave("read", after=500)
    calls.enter("poll")
    calls.call("getpid", tid=2)
    told = dwell("trace", "-s", "-t", "1", "-i", calls.file(tmp_path / "calls.data")).stderr
    assert "poll: 1 with no exit" in told
    assert ("read: 1 with no entry, 1 with no exit" in told) == has_migrations
    assert ("only some CPUs were recorded" in told) != has_migrations


@pytest.mark.parametrize("named_first", [True, False])
@pytest.mark.parametrize("raw", [True, False])
def test_named_events_alone_or_beside_raw_ones(tmp_path, raw, named_first):
    calls = Calls(["enter_openat", "exit_openat"], raw=raw)
    for fd in (3, 4):
        calls.open("/etc/passwd", fd, named_first=named_first)
    assert brief(calls.trace(tmp_path)) == [
        f'openat(dfd: CWD, filename: "/etc/passwd", flags: RDONLY) = {fd}' for fd in (3, 4)
    ]


def test_an_entry_whose_exit_has_no_event_is_never_timed(tmp_path):
    calls = Calls(["enter_openat"], raw=False)
    calls.open("a", 3)
    calls.open("b", 4)
    endings = [call.ending for call in calls_in(calls.trace(tmp_path))]
    assert endings == ["... exit not recorded"] * 2


@pytest.mark.parametrize(
    "options, number, name",
    [
        ({"machine": "aarch64"}, 63, "read"),
        ({"machine": "riscv64"}, 258, "riscv_hwprobe"),
        ({"machine": "s390x", "order": ">"}, 3, "read"),
        ({"machine": "ppc64le"}, 286, "openat"),
        ({"machine": "i686", "word": 4}, 295, "openat"),
        ({"machine": "armv7l", "word": 4}, 0xF0005, "set_tls"),
        ({"machine": "mips"}, 3, "syscall_3"),
    ],
)
def test_names_follow_the_recordings_architecture(tmp_path, options, number, name):
    calls = Calls(**options)
    calls.call(number, 7, result=-9)
    (call,) = calls_in(calls.trace(tmp_path))
    assert (call.name, call.ending) == (name, "= -1 EBADF (Bad file descriptor)")
    assert call.arguments.split(",")[0].endswith("7")


def test_flags_follow_the_recordings_architecture(tmp_path):
    calls = Calls(machine="aarch64")
    calls.call(56, CWD, 0, 0x4000)
    assert "flags: RDONLY|DIRECTORY" in calls.trace(tmp_path)


def test_32_bit_processes_through_exec_and_fork(calls, tmp_path):
    calls.enter("execve")
    calls.comm(calls.time() + 1, 1, "narrow", is_exec=True)
    calls.mmap(calls.time() + 2, 1, 0x7FFFFFFFE000, 0x1000, "//anon")
    calls.mmap(calls.time() + 2, 1, 0xF7F00000, 0x2000, "[vdso]")
    calls.leave(11)
    calls.call(192, result=0xF7000000)
    calls.fork(calls.time(), 1, 2)
    calls.call(3, 0, result=2**32 - 9, pid=2)
    calls.enter(11)
    calls.comm(calls.time() + 1, 1, "wide", is_exec=True)
    calls.mmap(calls.time() + 2, 1, 0x7FFF00000000, 0x2000, "[vdso]")
    calls.leave("execve")
    calls.call(3, 0)
    assert [(call.name, call.ending[:12]) for call in calls_in(calls.trace(tmp_path))] == [
        ("execve", "= 0"),
        ("mmap2", "= 0xf7000000"),
        ("read", "= -1 EBADF ("),
        ("execve", "= 0"),
        ("close", "= 0"),
    ]
    assert summary_in(calls.trace(tmp_path, "-s", "-t", "1"))["execve"].calls == 2


@pytest.mark.parametrize(
    "options, names",
    [
        (["-e", "clock_nanosleep"], "clock_nanosleep"),
        (["-e", "cl*,syscall_999"], "close clock_nanosleep syscall_999"),
        (["-e", "read", "--expr", "close"], "read close"),
        (["-e", "!read,close"], "clock_nanosleep syscall_999"),
        (["-e", "cl*,!close"], "clock_nanosleep"),
        (["--duration", "2"], "clock_nanosleep"),
        (["--duration", "1.999"], "close clock_nanosleep"),
        (["--failure"], "close"),
        (["-t", "2"], "close"),
        (["-p", "9"], "syscall_999"),
        (["-C", "1"], "read"),
        (["--filter-pids", "2,9"], "read clock_nanosleep"),
    ],
)
def test_choosing_calls(calls, tmp_path, options, names):
    calls.call("read", cpu=1)
    calls.call("close", result=-9, takes=2, tid=2)
    calls.call("clock_nanosleep", takes=3)
    calls.call(999, pid=9)
    text = calls.trace(tmp_path, "-S", *options)
    assert [call.name for call in calls_in(text)] == names.split()
    assert sorted(summary_in(text)) == sorted(names.split())


def test_time_comm_and_max_events(calls, tmp_path):
    for _ in range(3):
        calls.call("getpid")
    text = calls.trace(tmp_path, "-T", "--no-comm", "--max-events", "2", "-S")
    starts = [line[:35] for line in text.splitlines() if "getpid(" in line]
    assert starts == [f"  100{n}.000 ( 1.000 ms): 1 getpid() " for n in (0, 2)]
    assert summary_in(text)["getpid"].calls == 2


def test_tracepoints_among_the_calls(calls, tmp_path):
    event = calls.tracepoint("demo:tick", [("int n", 4, 1)], '"n=%d", REC->n')
    calls.call("getpid")
    calls.sample(event, calls.time(), fields=calls.pack("i", 5))
    tick = "     2.000 (         ): app/1 demo:tick(n=5)\n"
    assert "tick" not in calls.trace(tmp_path)
    assert calls.trace(tmp_path, "-e", "getpid,demo:*") == calls.trace(tmp_path) + tick
    assert calls.trace(tmp_path, "-e", "demo:*") == tick.replace("(         ): ", "")


def test_the_tracepoints_of_calls_among_the_calls(tmp_path):
    calls = Calls(["enter_openat"])
    calls.comm(0, 1, "app")
    calls.open("a", 3)
    calls.call("getpid")

    def names(choice):
        return re.findall(r"app/1 ([\w:]+)\(", calls.trace(tmp_path, "-e", choice))

    assert names("syscalls:sys_enter_openat") == ["syscalls:sys_enter_openat"]
    assert names("raw_syscalls:*") == ["raw_syscalls:sys_enter", "raw_syscalls:sys_exit"] * 2
    assert names("getpid,raw_syscalls:sys_enter") == ["raw_syscalls:sys_enter"] * 2 + ["getpid"]
    counts = re.findall(r"(\d+)  (\S+:\S+)", calls.trace(tmp_path, "-s", "-e", "*:sys_enter*"))
    assert counts == [("2", "raw_syscalls:sys_enter"), ("1", "syscalls:sys_enter_openat")]


@pytest.mark.parametrize(
    "options", [["-e", "mount"], ["--duration", "9"], ["--failure"], ["--filter-pids", "1"]]
)
def test_a_choice_that_leaves_nothing_says_so(calls, tmp_path, options):
    calls.call("getpid")
    data = calls.file(tmp_path / "calls.data")
    assert "nothing is left by" in dwell("trace", "-i", data, *options).stderr


def test_text_from_the_recording_stays_text(tmp_path):
    calls = Calls(["enter_openat", "enter_write"])
    calls.comm(0, 1, "a\nb\x1b")
    calls.open('x"\n', 3)
    calls.call("write", 3, b"\\\0\xff", 100)
    text = calls.trace(tmp_path, "-S")
    assert "\x1b" not in text and len(calls_in(text)) == 2
    assert r'filename: "x\"\n"' in text and r'fd: 3<x"\n>, buf: "\\\x00\xff"..., count' in text


def test_output_is_whole_private_or_refused(calls, tmp_path):
    calls.call("getpid")
    data, out = calls.file(tmp_path / "calls.data"), tmp_path / "out"
    data.chmod(0o600)
    shown = dwell("trace", "-i", data)
    assert shown.stdout == "" and dwell("trace", "-i", data, "-o", out).stderr == ""
    assert out.read_text() == shown.stderr == dwell("trace", "-i", "-", input=calls.pipe()).stderr
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    assert "No space" in dwell("trace", "-i", data, "-o", "/dev/full", status=1).stderr
    assert "the recording itself" in dwell("trace", "-i", data, "-o", data, status=1).stderr


@pytest.mark.parametrize(
    "options, words",
    [
        (["-e", "raed"], "'raed'"),
        (["-e", "sched:*"], "no tracepoint 'sched:*'"),
        (["-a"], "-i reads a recording"),
        (["true"], "-i reads a recording"),
        (["--call-graph", "dwarf"], "has no stacks"),
        (["--summary-mode", "cgroup"], "neither thread nor total"),
        (["-s", "--max-events", "1"], "-s shows none"),
        (["--filter-pids", "x"], "not a whole number"),
        (["--pf", "all"], "has no such faults"),
        (["record"], "after the word record"),
    ],
)
def test_refusals(calls, tmp_path, options, words):
    data = calls.file(tmp_path / "calls.data")
    assert words in dwell("trace", "-i", data, *options, status=1).stderr


def test_a_recording_without_calls_says_how_to_make_one():
    assert "dwell trace record" in Lab("amd64/fp").dwell("trace", status=1).stderr


def test_a_long_output_file_holds_every_line(calls, tmp_path):
    for _ in range(5000):
        calls.call("getpid")
    data, out = calls.file(tmp_path / "calls.data"), tmp_path / "out"
    dwell("trace", "-i", data, "--with-summary", "-o", out)
    assert out.read_text() == dwell("trace", "-i", data, "-S").stderr
    assert len(calls_in(out.read_text())) == 5000


def test_random_threads_add_up_for_any_number_of_jobs(calls, tmp_path):
    chance, open_calls, lengths = random.Random(1), {}, {}
    for _ in range(20000):
        tid = chance.randrange(1, 9)
        calls.now += chance.randrange(1, 50)
        if tid in open_calls:
            name, start = open_calls.pop(tid)
            lengths.setdefault(name, []).append(calls.now - start)
            calls.leave(name, after=0, tid=tid)
        else:
            open_calls[tid] = chance.choice(["read", "write", "poll"]), calls.now
            calls.enter(open_calls[tid][0], tid=tid)
    text = calls.trace(tmp_path, "-S", "--summary-mode=total", "--jobs", "1")
    assert text == calls.trace(tmp_path, "-S", "--summary-mode=total", "--jobs", "4")
    assert len(summary_in(text)) == 3
    for name, row in summary_in(text).items():
        known = sorted(lengths[name])
        assert (row.calls, row.total, row.min) == (len(known), sum(known), known[0])
        assert row.p50 == pytest.approx(known[(len(known) - 1) // 2], rel=0.008)
        assert row.p99 == pytest.approx(known[(len(known) * 99 - 1) // 100], rel=0.008)
