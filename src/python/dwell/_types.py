"""What a recording yields. The extension fills these in by position."""

from typing import Literal, NamedTuple


class Error(Exception):
    """A recording cannot be read, or cannot give what was asked of it."""

    __module__ = "dwell"


class RecordingWarning(UserWarning):
    """Samples were lost, stacks were cut or names are missing."""

    __module__ = "dwell"


class Frame(NamedTuple):
    function: str | None
    module: str  # "libc.so.6", "[kernel.kallsyms]" or "[unknown]"
    path: str
    address: int  # an offset in the file; in the kernel and in JIT code, the run-time address
    is_kernel: bool
    is_inlined: bool


class Sample(NamedTuple):
    event: str
    time: int | None  # nanoseconds
    pid: int  # these three are -1 if they were not recorded
    tid: int
    cpu: int
    comm: str
    period: int
    ip: int
    addr: int
    stack: tuple[Frame, ...]  # leaf first
    fields: dict[str, int | str | bytearray]  # of a tracepoint


class Entry(NamedTuple):
    weight: int
    spans: int  # how many samples, calls, waits or allocations it sums
    pid: int
    tid: int
    comm: str
    stack: tuple[Frame, ...]  # leaf first
    labels: dict[str, str | int]  # such as "syscall", "file" or "state"


class Profile(NamedTuple):
    event: str | None  # None if the weight is of no one event
    unit: Literal["count", "nanoseconds", "bytes"]
    total: int
    unobserved: int  # the part of the total whose start or end the recording does not show
    entries: list[Entry]  # heaviest first

    def folded(self) -> dict[tuple[str, ...], int]:
        """The weight of each path of function names, outermost first, and heaviest first."""
        weights: dict[tuple[str, ...], int] = {}
        for entry in self.entries:
            path = tuple(frame.function or "[unknown]" for frame in reversed(entry.stack))
            weights[path] = weights.get(path, 0) + entry.weight
        return dict(sorted(weights.items(), key=lambda item: -item[1]))
