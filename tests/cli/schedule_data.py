"""Made-up schedules, and ways to read what dwell makes of them."""

from harness import dwell
from perfdata import CALLCHAIN, CONTEXT_USER, RAW, USUAL, Recording
from report_text import folded_weights

ASLEEP, ON_IO, PREEMPTED, OUT = 1, 2, 256, 1 << 13
DISABLED_FLAG, INHERIT_FLAG, CONTEXT_SWITCH_FLAG = 0, 1, 26


class Schedule(Recording):
    """Switches of threads whose stacks are one address each."""

    def __init__(self, order="<", sample_type=USUAL | RAW | CALLCHAIN):
        super().__init__(order)
        states = '__print_flags(REC->prev_state & 255, "|", {1,"S"}, {2,"D"}, {16,"X"}, {128,"I"})'
        fields = [("long prev_state", 8, 1), ("pid_t next_pid", 4, 1)]
        self.switches = self.tracepoint(
            "sched:sched_switch", fields, f'"%s", {states}', sample_type
        )
        self.wakeups = self.tracepoint("sched:sched_waking", [("pid_t pid", 4, 1)], '""')

    def switch(self, time, previous, state, following, at=0xA0):
        fields = self.pack("qi", state, following)
        self.sample(self.switches, time, previous, chain=[CONTEXT_USER, at], ip=at, fields=fields)

    def wake(self, time, waker, woken):
        self.sample(self.wakeups, time, waker, fields=self.pack("i", woken))

    def counter(self, name, value):
        return self.tracepoint(f"sched:{name}", [("pid_t pid", 4, 1), (f"u64 {value}", 8, 0)], '""')


def ns(cell):
    number, unit = cell.split()
    return round(float(number) * 1000 ** ["ns", "us", "ms", "s"].index(unit))


def weights(path, weight, keys, *more):
    words = ["--weight", weight, "--sort", keys, "--no-children", "-g", "none", "-t", "|"]
    text = dwell("report", "--stdio", "-i", path, *words, *more).stdout
    rows = [line.split("|") for line in text.splitlines() if line and not line.startswith("#")]
    count = len(keys.split(","))
    return {" ".join(cell.strip() for cell in row[-count:]): ns(row[1]) for row in rows}


def folded(*words):
    return folded_weights(dwell("report", "--folded", *words))


def under(stacks, name):
    return sum(weight for stack, weight in stacks.items() if name in stack.split(";"))
