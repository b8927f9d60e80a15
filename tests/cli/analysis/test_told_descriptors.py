"""Descriptors that the recorder read from /proc are believed only if no call raced with it."""

import pytest
from syscall_data import Calls, files_written

READ, MISC_DESCRIPTORS = 8, 0x1308
KEPT, CLOSED = 1, 2


def told(calls, since, names, on_exec=0, version=1):
    body = calls.pack("ii3QIHHQQ", 1, 1, 0, 0, 0, version, 0, 0, 0, since)
    for fd, name in names.items():
        body += calls.pack("IHH", fd, on_exec, len(name)) + name.encode()
    calls.side(READ, body + bytes(-len(body) % 8), calls.time(), 1, misc=MISC_DESCRIPTORS)
    calls.now += 1


def written(calls, folder, *fds):
    for fd in fds:
        calls.call("write", fd)
    return files_written(calls.trace(folder))


class CallsWithNoPaths(Calls):
    """As on Linux 6.1. Its config2 says that descriptors are told."""

    def attr(self, event):
        plain = super().attr(event)
        return plain[:64] + self.pack("Q", 0xD3E12) + plain[72:]


@pytest.mark.parametrize("order", "<>")
def test_names_hold_until_they_are_closed(tmp_path, order):
    calls = CallsWithNoPaths(order=order)
    told(calls, calls.time(), {3: "/a", 4: "[pipe 7]", 5: "/c"})
    told(calls, calls.time(), {6: "/d"}, version=2)
    calls.call("close", 3)
    calls.call("dup2", 4, 5, result=5)
    assert written(calls, tmp_path, 3, 4, 5, 6) == [None, "[pipe 7]", "[pipe 7]", None]


@pytest.mark.parametrize("call", [("close", 3), ("close_range", 3, 3), ("io_uring_enter", 9, 1)])
@pytest.mark.parametrize(("start", "end"), [(0, 1), (0, 2), (1, 1), (1, 2), (2, 2)])
def test_a_close_that_overlaps_the_reading_leaves_no_name(tmp_path, call, start, end):
    """Each end of the call comes before, during or after the reading."""
    calls = CallsWithNoPaths()
    for step in range(3):
        calls.now += 1
        if step == 1:
            since = calls.time()
            calls.now += 1
        if step == 2:
            told(calls, since, {3: "/old"})
        if step == start:
            calls.enter(*call)
        if step == end:
            calls.leave(call[0])
    assert written(calls, tmp_path, 3) == [None]


def test_a_call_under_way_is_named_unless_its_descriptor_changed(tmp_path):
    calls = CallsWithNoPaths()
    calls.enter("write", 3, tid=2)
    calls.enter("write", 4, tid=3)
    calls.now += 1
    calls.call("close", 4)
    told(calls, calls.time(), {3: "/a", 4: "/newer"})
    calls.leave("write", tid=2)
    calls.leave("write", tid=3)
    assert written(calls, tmp_path, 4) == ["/a", None, "/newer"]


def test_exec_keeps_only_what_is_known_to_stay_open(tmp_path):
    calls = CallsWithNoPaths()
    since = calls.time()
    for fd, on_exec in [(3, KEPT), (4, CLOSED), (5, 0)]:
        told(calls, since, {fd: "/a"}, on_exec)
    calls.comm(calls.time(), 1, "next", is_exec=True)
    calls.now += 1
    told(calls, since, {6: "/read before the exec"})
    assert written(calls, tmp_path, 3, 4, 5, 6) == ["/a", None, None, None]


def test_a_loss_during_the_reading_leaves_no_name(tmp_path):
    calls = CallsWithNoPaths()
    since = calls.time()
    calls.now += 1
    calls.lost(calls.time(), 5)
    calls.now += 1
    told(calls, since, {3: "/a"})
    assert written(calls, tmp_path, 3) == [None]


def test_connect_forgets_the_earlier_peer(tmp_path):
    calls = CallsWithNoPaths()
    told(calls, calls.time(), {3: "[udp 127.0.0.1:1]", 4: "[udp 127.0.0.1:2]"})
    calls.call("dup", 3, result=40)
    calls.call(42, 3)
    assert written(calls, tmp_path, 3, 40, 4) == ["[socket]", "[socket]", "[udp 127.0.0.1:2]"]


def test_a_file_that_was_opened_with_no_path_does_not_get_the_old_name(tmp_path):
    calls = CallsWithNoPaths()
    told(calls, calls.time(), {3: "/old"})
    calls.call("close", 3)
    calls.open("/new", 3)
    calls.call("write", 3)
    told(calls, calls.time(), {3: "/new"})
    assert written(calls, tmp_path, 3) == [None, "/new"]
