"""Call chains that the kernel ended at its limit of frames."""

import pytest
from call_paths import CUT, folded
from harness import dwell
from perfdata import CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, USUAL, Recording

MAX_STACK_AT = 108


class Limited(Recording):
    limit = 0

    def attr(self, event):
        data = super().attr(event)
        return data[:MAX_STACK_AT] + self.pack("H", self.limit) + data[MAX_STACK_AT + 2 :]


@pytest.mark.parametrize(
    ("limit", "kernel", "user", "is_cut"),
    [
        (0, 0, 126, False),
        (0, 0, 127, True),
        (0, 10, 116, False),
        (0, 10, 117, True),
        (0, 0, 200, False),
        (8, 0, 8, True),
        (200, 0, 127, False),
    ],
)
def test_a_full_chain_is_marked_as_cut(tmp_path, limit, kernel, user, is_cut):
    data = Limited()
    data.limit = limit
    chain = [CONTEXT_KERNEL, *[2**64 - 2**30] * kernel] if kernel else []
    chain += [CONTEXT_USER, *[0x1000] * user]
    event = data.event(sample_type=USUAL | CALLCHAIN)
    data.mmap(1, 1, 0x1000, 0x1000, "/absent")
    data.sample(event, 2, chain=chain)
    path = data.file(tmp_path / "perf.data")
    (stack,) = folded("-i", path)
    assert (stack[0] == CUT, len(stack)) == (is_cut, kernel + user + is_cut)
    assert ("perf_event_max_stack" in dwell("report", "--folded", "-i", path).stderr) == is_cut


def test_a_chain_that_circles_outside_code_is_not_too_deep(tmp_path):
    data = Recording()
    data.sample(data.event(sample_type=USUAL | CALLCHAIN), 1, chain=[CONTEXT_USER, *[0x1000] * 127])
    (stack,) = folded("-i", data.file(tmp_path / "perf.data"))
    assert CUT not in stack
