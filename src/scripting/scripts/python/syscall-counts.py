"""System calls by name, from raw_syscalls:sys_enter. Takes a thread's name."""

# Needs: dwell record -e raw_syscalls:sys_enter

import sys
from collections import Counter
from typing import Any

from Util import syscall_name

wanted = sys.argv[1:]
calls: Counter[int] = Counter()


# The parameters after the first eight are the event's fields.
def raw_syscalls__sys_enter(
    name: str,
    context: object,
    cpu: int,
    secs: int,
    nsecs: int,
    tid: int,
    comm: str,
    callchain: list[Any],
    id: int,
) -> None:
    if not wanted or comm in wanted:
        calls[id] += 1


def trace_end() -> None:
    if not calls:
        sys.exit("no system calls: record them with -e raw_syscalls:sys_enter")
    print(f"{'calls':>10}  system call")
    for number, count in calls.most_common():
        print(f"{count:10}  {syscall_name(number)}")
