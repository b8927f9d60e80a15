"""Times, running figures, and the names of system calls and errors."""

# Scripts get these two through `from Util import *`.
import errno  # noqa: F401
import os  # noqa: F401
from typing import Any

import _dwell_host

NSECS_PER_SEC = 1_000_000_000

# From linux/futex.h.
FUTEX_WAIT, FUTEX_WAKE = 0, 1
FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME = 1 << 7, 1 << 8
FUTEX_CMD_MASK = ~FUTEX_PRIVATE_FLAG & ~FUTEX_CLOCK_REALTIME


def avg(total: float, n: float) -> float:
    return total / n


def nsecs(secs: int, nsecs: int) -> int:
    return nsecs + secs * NSECS_PER_SEC


def nsecs_secs(nsecs: int) -> float:
    return nsecs / NSECS_PER_SEC


def nsecs_nsecs(nsecs: int) -> int:
    return nsecs % NSECS_PER_SEC


def nsecs_str(nsecs: int) -> str:
    seconds, rest = divmod(int(nsecs), NSECS_PER_SEC)
    return f"{seconds:5}.{rest:09}"


def add_stats(dict: dict[Any, tuple[float, float, float, int]], key: object, value: float) -> None:
    """Keep (least, most, average, count). As in perf, each new value is half of that average."""
    if key in dict:
        least, most, average, count = dict[key]
        dict[key] = min(least, value), max(most, value), (average + value) / 2, count + 1
    else:
        dict[key] = value, value, value, 1


def clear_term() -> None:
    print("\N{ESCAPE}[H\N{ESCAPE}[2J")


def _name(question: str, number: object) -> str | None:
    if not isinstance(number, int) or abs(number) >= 1 << 32:
        return None
    name: str | None = _dwell_host.ask(question, "", number)
    return name


def syscall_name(id: int) -> str:
    """By the table of the recording's architecture; the number where that has no name."""
    return _name("syscall_name", id) or str(id)


def strerror(nr: int) -> str:
    """Such as ENOENT, for an errno of either sign."""
    return _name("errno_name", abs(nr)) or f"Unknown {nr} errno"
