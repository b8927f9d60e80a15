"""What a recording yields. The extension fills these in by position."""

import struct
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

# An entry's weight and spans, where its stack starts among the calls, and its depth.
_ROW = struct.Struct("=QQII")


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


class Program(NamedTuple):
    pid: int
    time: int  # of the fork or exec, in nanoseconds; 0 if it was running before the recording
    comm: str
    arguments: str  # quoted as for a shell


class Entry(NamedTuple):
    weight: int
    spans: int  # how many samples, calls, waits or allocations it sums
    pid: int
    tid: int
    comm: str
    stack: tuple[Frame, ...]  # leaf first
    labels: dict[str, str | int]  # such as "syscall", "file" or "state"


class Stacks(NamedTuple):
    frames: list[Frame]
    names: list[str]  # of those frames, as folded stacks have them
    calls: bytes  # indexes into both, stack after stack, leaf first
    code: Literal["H", "I"]  # their type


@dataclass(frozen=True)
class Profile:
    """Its entries stay packed until they are asked for, as there may be millions."""

    event: str | None  # None if the weight is of no one event
    unit: Literal["count", "nanoseconds", "bytes"]
    total: int
    unobserved: int  # the part of the total whose start or end the recording does not show
    _rows: bytes = field(repr=False)
    _owners: list[tuple[int, int, str, dict[str, str | int]]] = field(repr=False)
    _stacks: Stacks = field(repr=False)

    @cached_property
    def entries(self) -> list[Entry]:
        """Heaviest first."""
        frames, calls = self._stacks.frames, memoryview(self._stacks.calls).cast(self._stacks.code)
        stacks: dict[tuple[int, int], tuple[Frame, ...]] = {}
        entries = []
        for row, owner in zip(_ROW.iter_unpack(self._rows), self._owners, strict=True):
            weight, spans, start, depth = row
            pid, tid, comm, labels = owner
            if (start, depth) not in stacks:
                stacks[start, depth] = tuple([frames[at] for at in calls[start : start + depth]])
            entries.append(Entry(weight, spans, pid, tid, comm, stacks[start, depth], {**labels}))
        return entries

    def folded(self) -> dict[tuple[str, ...], int]:
        """The weight of each path of function names, outermost first, and heaviest first."""
        names, calls = self._stacks.names, memoryview(self._stacks.calls).cast(self._stacks.code)
        weights: dict[tuple[str, ...], int] = {}
        weight = 0
        for own, _, start, depth in _ROW.iter_unpack(self._rows):
            weight = weight if own == weight else own  # equal ones share an object
            path = tuple([names[at] for at in calls[start : start + depth][::-1]])
            known = weights.get(path)
            weights[path] = weight if known is None else known + weight
        if len(weights) == len(self._owners):  # none were added up, so they are still in order
            return weights
        return {path: weights[path] for path in sorted(weights, key=lambda path: -weights[path])}
