"""Failed system calls by thread name, call and error, from raw_syscalls:sys_exit."""

# Needs: dwell record -e raw_syscalls:sys_exit

import sys
from collections import Counter
from typing import Any

from Util import strerror, syscall_name

MAX_ERRNO = 4095

failures: Counter[tuple[str, int, int]] = Counter()
calls = 0


def trace_unhandled(name: str, context: object, fields: dict[str, Any]) -> None:
    global calls
    if name == "raw_syscalls__sys_exit":
        calls += 1
        if -MAX_ERRNO <= fields["ret"] < 0:
            failures[fields["common_comm"], fields["id"], fields["ret"]] += 1


def trace_end() -> None:
    if not calls:
        sys.exit("no system calls: record them with -e raw_syscalls:sys_exit")
    print(f"{'failures':>10}  {'system call':24}{'error':24}thread")
    for (comm, number, result), count in failures.most_common():
        print(f"{count:10}  {syscall_name(number):24}{strerror(result):24}{comm!r}")
