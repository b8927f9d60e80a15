"""Sleep time by stack, from sched:sched_switch with -g, or from 'inject --sched-stat'."""

# Needs: dwell record -g -e sched:sched_switch --switch-events

import sys
from collections import Counter
from typing import Any

# The bits of prev_state that mean asleep. A thread with neither was preempted, or has ended.
SLEEPING = 0b11

totals: Counter[tuple[str, ...]] = Counter()
asleep: dict[int, tuple[int, tuple[str, ...]]] = {}  # by thread: since when, and where


def wake(tid: int, time: int) -> None:
    if tid in asleep:
        start, stack = asleep.pop(tid)
        totals[stack] += time - start


def trace_unhandled(name: str, context: object, fields: dict[str, Any]) -> None:
    if name != "sched__sched_switch":
        return
    sample = fields["sample"]
    names = (call.get("sym", {}).get("name", "[unknown]") for call in fields["common_callchain"])
    stack = (*names, fields["common_comm"])
    if sample["period"] > 1:  # inject has put the length of the sleep there.
        totals[stack] += sample["period"]
        return
    wake(fields["next_pid"], sample["time"])
    asleep.pop(fields["prev_pid"], None)  # It ran, though its return was not recorded.
    if fields["prev_state"] & SLEEPING:
        asleep[fields["prev_pid"]] = sample["time"], stack


# Without -a, only --switch-events shows when a thread runs again.
def context_switch(
    time: int, cpu: int, pid: int, tid: int, np_pid: int, np_tid: int, machine: int, out: bool
) -> None:
    if not out:
        wake(tid, time)


def trace_end() -> None:
    if not totals:
        sys.exit("no sleeps: record them with -g -e sched:sched_switch, and -a or --switch-events")
    for stack, time in totals.most_common():
        print(f"{time / 1e6:12.3f} ms  {repr(';'.join(reversed(stack)))[1:-1]}")
