"""The file behind each descriptor."""

import pytest
from syscall_data import CWD, O_CLOEXEC, Calls, calls_in, files_written

CLONE_FS, CLONE_FILES, THREAD = 0x200, 0x400, 0x10F00
F_DUPFD, F_SETFD, F_DUPFD_CLOEXEC, FIOCLEX = 0, 2, 1030, 0x5451
RANGE_UNSHARE, RANGE_CLOEXEC = 2, 4


@pytest.fixture
def calls():
    return Calls(["enter_openat", "enter_newfstatat", "enter_chdir"])


def write(calls, *fds, **where):
    for fd in fds:
        calls.call("write", fd, **where)


def start(calls, call, flags, pid, tid):
    calls.enter(call, flags)
    calls.fork(calls.time() + 1, 1, pid, tid)
    calls.leave(call, tid)


def execute(calls, pid=1, tid=1):
    calls.enter("execve", pid=pid, tid=tid)
    calls.comm(calls.time() + 1, pid, "next", is_exec=True)
    calls.leave("execve", pid=pid)


def test_close_open_and_dup2(calls, tmp_path):
    calls.open("A", 3)
    write(calls, 3)
    calls.call("close", 3)
    write(calls, 3)
    calls.open("B", 3)
    write(calls, 3)
    calls.open("C", 4)
    calls.call("dup2", 9, 3, result=-9)
    write(calls, 3)
    calls.call("dup2", 4, 3, result=3)
    write(calls, 3)
    calls.call("dup2", 0, 3, result=3)
    write(calls, 3)
    assert files_written(calls.trace(tmp_path)) == ["A", None, "B", "B", "C", None]


def test_a_number_reused_before_close_returns(calls, tmp_path):
    calls.open("A", 3)
    calls.enter("close", 3)
    calls.open("B", 3, tid=2)
    calls.leave("close")
    write(calls, 3)
    assert files_written(calls.trace(tmp_path)) == ["B"]


@pytest.mark.parametrize(
    "call, flags, pid, is_shared",
    [
        ("clone", THREAD, 1, True),
        ("clone3", 0, 1, True),
        ("clone", THREAD & ~CLONE_FILES, 1, False),
        ("clone", 17, 2, False),
        ("clone3", CLONE_FILES, 2, False),  # That is a pointer, not flags.
        ("clone", 17 | CLONE_FILES, 2, True),
    ],
)
def test_tables_are_shared_or_copied(calls, tmp_path, call, flags, pid, is_shared):
    calls.open("A", 3)
    start(calls, call, flags, pid, 2)
    write(calls, 3, pid=pid, tid=2)
    calls.call("close", 3, pid=pid, tid=2)
    calls.open("B", 3, pid=pid, tid=2)
    write(calls, 3)
    assert files_written(calls.trace(tmp_path)) == ["A", "B" if is_shared else "A"]


@pytest.mark.parametrize(
    "leave", [("unshare", CLONE_FILES), ("close_range", 50, 60, RANGE_UNSHARE)]
)
def test_a_thread_can_leave_its_table(calls, tmp_path, leave):
    calls.open("A", 3)
    start(calls, "clone", THREAD, 1, 2)
    calls.call(*leave, tid=2)
    calls.call("close", 3)
    write(calls, 3)
    write(calls, 3, tid=2)
    assert files_written(calls.trace(tmp_path)) == [None, "A"]


@pytest.mark.parametrize("tid", [1, 2])
def test_exec_keeps_only_what_is_not_close_on_exec(calls, tmp_path, tid):
    calls.open("A", 3)
    calls.open("B", 4, O_CLOEXEC)
    calls.call("dup", 4, result=5)
    calls.call("dup3", 3, 6, O_CLOEXEC, result=6)
    calls.call("fcntl", 4, F_DUPFD, result=7)
    calls.call("fcntl", 3, F_DUPFD_CLOEXEC, result=8)
    for fd, flags in ((9, 0), (10, O_CLOEXEC), (11, 0), (12, 0), (13, 0)):
        calls.open(f"C{fd}", fd, flags)
    calls.call("fcntl", 9, F_SETFD, 1)
    calls.call("fcntl", 10, F_SETFD, 0)
    calls.call("ioctl", 11, FIOCLEX)
    calls.call("close_range", 12, 12, RANGE_CLOEXEC)
    calls.call("close_range", 13, 2**32 - 1)
    calls.call("execve", result=-2)
    write(calls, *range(3, 14))
    execute(calls, tid=tid)
    write(calls, *range(3, 14))
    before = ["A", "B", "B", "A", "B", "A", "C9", "C10", "C11", "C12", None]
    after = ["A", None, "B", None, "B", None, None, "C10", None, None, None]
    assert files_written(calls.trace(tmp_path)) == before + after


def test_a_reused_pid_starts_afresh(calls, tmp_path):
    start(calls, "clone", 17, 2, 2)
    calls.open("A", 3, pid=2)
    calls.exit(calls.time(), 2)
    start(calls, "clone", 17, 2, 2)
    write(calls, 3, pid=2)
    assert files_written(calls.trace(tmp_path)) == [None]


def test_lost_events_leave_only_numbers(calls, tmp_path):
    calls.open("A", 3)
    calls.lost(calls.time(), 10)
    start(calls, "clone", 17, 2, 2)
    calls.open("B", 4)
    write(calls, 3, 4)
    write(calls, 3, pid=2)
    assert files_written(calls.trace(tmp_path)) == [None, "B", None]


def test_paths_start_from_their_directory(calls, tmp_path):
    calls.open("/var", 3)
    calls.open("log", 4, at=3)
    calls.open("/etc", 5, at=3)
    calls.open("x", 6, at=9)
    calls.call("socket", 2, 1, result=7)
    write(calls, 4, 5, 6, 7)
    assert files_written(calls.trace(tmp_path)) == ["/var/log", "/etc", "[fd 9]/x", "[socket]"]


def opened_after(calls, folder, *paths, **where):
    for fd, path in enumerate(paths, 3):
        calls.open(path, fd, **where)
        write(calls, fd, **where)
    return files_written(calls.trace(folder))


@pytest.mark.parametrize(
    "moves, name",
    [
        ([("chdir", b"/tmp/")], "/tmp/A"),
        ([("chdir", b"/tmp"), ("chdir", b"./x")], "/tmp/x/A"),
        ([("chdir", b"x"), ("chdir", b"..")], "x/../A"),
        ([("chdir", b".")], "A"),
        ([("chdir", 0x1234)], "[cwd]/A"),  # The kernel could not read the path.
        ([("fchdir", 9)], "[fd 9]/A"),
    ],
)
def test_paths_start_from_the_working_directory(calls, tmp_path, moves, name):
    for move in moves:
        calls.call(*move)
    calls.call("chdir", b"/none", result=-2)
    assert opened_after(calls, tmp_path, "A", "/B") == [name, "/B"]


@pytest.mark.parametrize(
    "flags, pid, unshares, name",
    [(THREAD, 1, 0, "/b/A"), (THREAD, 1, CLONE_FS, "/a/A"), (17, 2, 0, "/a/A")],
)
def test_who_shares_a_working_directory(calls, tmp_path, flags, pid, unshares, name):
    calls.call("chdir", b"/a")
    start(calls, "clone", flags, pid, 2)
    calls.call("unshare", unshares, pid=pid, tid=2)
    calls.call("chdir", b"/b")
    assert opened_after(calls, tmp_path, "A", pid=pid, tid=2) == [name]


def test_a_loss_may_hide_a_chdir(calls, tmp_path):
    calls.call("chdir", b"/a")
    calls.lost(calls.time(), 10)
    assert opened_after(calls, tmp_path, "A") == ["[cwd]/A"]


def test_an_io_uring_may_replace_any_descriptor(calls, tmp_path):
    calls.open("A", 3)
    for submitted in (0, 1):
        calls.call("io_uring_enter", 9, submitted)
        write(calls, 3)
    assert files_written(calls.trace(tmp_path)) == ["A", None]


def test_paths_that_the_kernel_cut_stay_apart(calls, tmp_path):
    calls.open("/long...", 3)
    calls.open("/long...", 4)
    write(calls, 3, 4)
    assert files_written(calls.trace(tmp_path)) == ["/long... [fd 3]", "/long... [fd 4]"]


def test_a_path_that_the_kernel_could_not_read(calls, tmp_path):
    calls.call("openat", CWD, 0x1234, result=3)
    write(calls, 3)
    text = calls.trace(tmp_path)
    assert "filename: 0x1234" in calls_in(text)[0].arguments and files_written(text) == [None]


def test_without_close_in_the_recording_nothing_is_guessed(tmp_path):
    calls = Calls(["enter_openat", "exit_openat", "enter_write", "exit_write"], raw=False)
    calls.open("A", 3)
    write(calls, 3)
    assert files_written(calls.trace(tmp_path)) == [None]
