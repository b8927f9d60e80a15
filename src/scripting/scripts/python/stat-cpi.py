"""Cycles per instruction, from 'stat record -e cycles,instructions'."""

from collections.abc import Callable

from perf_trace_context import counter_is_supported

# For each CPU and thread, this interval's counts: a number, or why there is none.
counts: dict[tuple[int, int, str], dict[str, int | str]] = {}


def keeper(counter: str, modifier: str) -> Callable[..., None]:
    def keep(cpu: int, thread: int, time: int, val: int, ena: int, run: int) -> None:
        place = counts.setdefault((cpu, thread, modifier), {})
        if not counter_is_supported():
            place[counter] = "not supported"
        else:
            place[counter] = val if run else "not counted"

    return keep


# The handler of cycles:u is stat__cycles_u.
for modifier in ("", "_u", "_k", "_uk", "_ku"):
    for event in ("cycles", "cpu_cycles", "instructions"):
        globals()[f"stat__{event}{modifier}"] = keeper(event.removeprefix("cpu_"), modifier)


def describe(cycles: int | str, instructions: int | str) -> str:
    if isinstance(cycles, str):
        return f"no cpi: cycles {cycles}"
    if isinstance(instructions, str):
        return f"no cpi: instructions {instructions}"
    return f"cpi {cycles / instructions if instructions else 0:f} ({cycles}/{instructions})"


def stat__interval(time: int) -> None:
    for (cpu, thread, _), place in (counts or {(-1, -1, ""): {}}).items():
        cpi = describe(
            place.get("cycles", "not recorded"), place.get("instructions", "not recorded")
        )
        print(f"{time / 1e9:15f}: cpu {cpu}, thread {thread} -> {cpi}")
    counts.clear()
