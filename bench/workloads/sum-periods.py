"""A counting handler for the syscalls recording that reads the sample dict."""

from collections import Counter
from typing import Any

totals: Counter[int | str] = Counter()


def raw_syscalls__sys_exit(
    name: str,
    context: object,
    cpu: int,
    secs: int,
    nsecs: int,
    pid: int,
    comm: str,
    callchain: list[Any],
    id: int,
    ret: int,
    event: dict[str, Any],
) -> None:
    totals[id] += event["sample"]["period"]


def trace_unhandled(
    name: str, context: object, fields: dict[str, Any], event: dict[str, Any]
) -> None:
    totals[name] += event["sample"]["period"]


def trace_end() -> None:
    print(sorted(totals.items(), key=str))
