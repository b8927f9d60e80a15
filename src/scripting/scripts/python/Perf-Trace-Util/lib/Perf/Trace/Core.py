"""Nested dicts, and the names that the recording's formats give to flags and values."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import _dwell_runner


def autodict() -> defaultdict[Any, Any]:
    """A dict in which a missing key holds another such dict."""
    return defaultdict(autodict)


# [event][field]["values"][value] is a name, and [event][field]["delim"] parts flags.
flag_fields = autodict()
symbolic_fields = autodict()

trace_flags = dict(
    zip(
        (0, 1, 2, 4, 8, 16),
        ("NONE", "IRQS_OFF", "IRQS_NOSUPPORT", "NEED_RESCHED", "HARDIRQ", "SOFTIRQ"),
        strict=True,
    )
)


def define_flag_field(event_name: str, field_name: str, delim: str) -> None:
    flag_fields[event_name][field_name].update(delim=delim)


def define_flag_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    flag_fields[event_name][field_name]["values"].update({value: field_str})


def define_symbolic_field(event_name: str, field_name: str) -> None:
    symbolic_fields[event_name].setdefault(field_name, autodict())


def define_symbolic_value(event_name: str, field_name: str, value: int, field_str: str) -> None:
    symbolic_fields[event_name][field_name]["values"].update({value: field_str})


def _flags_in(value: int, names: Mapping[int, str]) -> list[str]:
    """Lowest mask first. A bit counts towards one name only."""
    if not value:
        return [names[0]] if 0 in names else []
    found = []
    for mask in sorted(filter(None, names)):
        if not mask & ~value:
            found.append(names[mask])
            value ^= mask
    return found


def flag_str(event_name: str, field_name: str, value: int) -> str:
    field = flag_fields[event_name][field_name]
    between = f" {field['delim']} " if field.get("delim") else ""
    return between.join(_flags_in(value, field.get("values", {})))


def symbol_str(event_name: str, field_name: str, value: int) -> str:
    name: str = symbolic_fields[event_name][field_name].get("values", {}).get(value, "")
    return name


def trace_flag_str(value: int) -> str:
    """Names the bits of common_flags()."""
    return " | ".join(_flags_in(value, trace_flags))


def taskState(state: int) -> str:
    return {0: "R", 1: "S", 2: "D", 64: "DEAD"}.get(state, "Unknown")


class EventHeaders:
    """A handler's common arguments, kept together."""

    def __init__(
        self,
        common_cpu: int,
        common_secs: int,
        common_nsecs: int,
        common_pid: int,
        common_comm: str,
        common_callchain: list[dict[str, Any]],
    ) -> None:
        self.cpu, self.secs, self.nsecs = common_cpu, common_secs, common_nsecs
        self.pid, self.comm, self.callchain = common_pid, common_comm, common_callchain

    def ts(self) -> int:
        return self.secs * 1_000_000_000 + self.nsecs

    def ts_format(self) -> str:
        return f"{self.secs}.{self.nsecs // 1000:06}"


_dwell_runner.define_names(globals())
