"""Time spent waiting for each futex, from syscalls:sys_enter_futex and sys_exit_futex."""

# Needs: dwell record -e syscalls:sys_enter_futex,syscalls:sys_exit_futex

import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from Util import FUTEX_CMD_MASK

# WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2: the operations that block.
WAITS = {0, 6, 9, 11, 13}


@dataclass
class Waits:
    count: int = 0
    total: int = 0
    longest: int = 0


waiting: dict[int, tuple[int, int]] = {}  # by thread: since when, and for which address
futexes: defaultdict[tuple[int, int], Waits] = defaultdict(Waits)  # by process and address


def trace_unhandled(name: str, context: object, fields: dict[str, Any], event: Any) -> None:
    sample = event["sample"]
    if name == "syscalls__sys_enter_futex":
        waiting.pop(sample["tid"], None)
        if fields["op"] & FUTEX_CMD_MASK in WAITS:
            waiting[sample["tid"]] = sample["time"], fields["uaddr"]
    elif name == "syscalls__sys_exit_futex" and sample["tid"] in waiting:
        start, address = waiting.pop(sample["tid"])
        waits = futexes[sample["pid"], address]
        waits.count += 1
        waits.total += sample["time"] - start
        waits.longest = max(waits.longest, sample["time"] - start)


def trace_end() -> None:
    if not futexes:
        sys.exit("no futex waits: record them with -e 'syscalls:sys_*_futex'")
    print(f"{'total ms':>12} {'longest ms':>12} {'waits':>8} {'process':>8}  futex")
    for (pid, address), waits in sorted(futexes.items(), key=lambda item: -item[1].total):
        times = f"{waits.total / 1e6:12.3f} {waits.longest / 1e6:12.3f}"
        print(f"{times} {waits.count:8} {pid:8}  {address:#x}")
