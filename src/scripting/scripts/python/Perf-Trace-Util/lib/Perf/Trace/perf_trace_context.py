"""What a handler can ask about the sample that it was called for, given its `context`."""

from typing import Any

import _dwell_host

perf_script_context = _dwell_host.context


def common_field(context: object, name: str) -> Any:
    """Any field of the tracepoint, with the sign that the kernel declares; None if it has none."""
    return _dwell_host.ask("field", name)


def _common(name: str) -> int:
    value: int | None = _dwell_host.ask("field", name)
    return value or 0


def common_pc(context: object) -> int:
    """The preemption count."""
    return _common("common_preempt_count")


def common_flags(context: object) -> int:
    return _common("common_flags")


def common_lock_depth(context: object) -> int:
    """0 on any kernel since 2.6.39."""
    return _common("common_lock_depth")


def common_sample(context: object) -> dict[str, Any]:
    """All of perf_sample_dict."""
    event: dict[str, Any] = _dwell_host.ask("event")
    return event


def _part(name: str) -> int:
    value: int = _dwell_host.ask("sample", name)
    return value


def common_period(context: object) -> int:
    return _part("period")


def common_time(context: object) -> int:
    """In nanoseconds."""
    return _part("time")


def common_tgid(context: object) -> int:
    """The process. What handlers get as common_pid is the thread."""
    return _part("pid")


def common_tid(context: object) -> int:
    return _part("tid")


def common_cpu(context: object) -> int:
    return _part("cpu")


def common_ip(context: object) -> int:
    return _part("ip")


def common_addr(context: object) -> int:
    return _part("addr")


def common_callchain(context: object) -> list[dict[str, Any]]:
    calls: list[dict[str, Any]] = _dwell_host.ask("callchain")
    return calls


def counter_is_supported() -> bool | None:
    """In stat__EVENT, whether the machine had that counter. Elsewhere, None."""
    answer: bool | None = _dwell_host.ask("counter_is_supported")
    return answer


def perf_sample_srccode(context: object) -> tuple[str | None, int, str | None]:
    """The source file of the sample's ip, the number of the line, and its text."""
    source: tuple[str | None, int, str | None] = _dwell_host.ask("source")
    return source


def perf_sample_srcline(context: object) -> tuple[str | None, int]:
    return perf_sample_srccode(context)[:2]


def perf_sample_insn(context: object) -> bytes:
    raise NotImplementedError("perf_sample_insn: dwell does not decode instructions")


def perf_set_itrace_options(context: object, options: str) -> int:
    raise NotImplementedError("perf_set_itrace_options: dwell does not decode hardware trace")
