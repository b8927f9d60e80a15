"""A small program, with made-up records of its branches and accesses to memory."""

from harness import dwell
from report_text import rows
from symbol_cases import BASE, PID, Samples

BRANCHES, WEIGHT, DATA_SOURCE = 1 << 11, 1 << 14, 1 << 15
ANY_BRANCH, ANY_CALL, CALL_STACK = 1 << 3, 1 << 4, 1 << 11
MISSED, PREDICTED = 1, 2
L1_HIT, L3_MISS = 2 | (2 | 8) << 5, 2 | (4 | 0x40) << 5
SOURCE = """\
long table[64];
__attribute__((noinline)) long leaf(long n) { return table[n] * n; }
__attribute__((noinline)) long walk(long n) { return leaf(n) + leaf(n + 1); }
int main(int count, char **words) { return walk(count) + 1; }
"""


class Case(Samples):
    branch_kinds = ANY_BRANCH

    def __init__(self, program, folder, fields=0):
        super().__init__()
        self.program, self.folder = program, folder
        self.clock.sample_type |= fields
        self.comm(1, PID, "app")
        self.within(program)

    def attr(self, event):
        data = super().attr(event)
        return data[:72] + self.pack("Q", self.branch_kinds) + data[80:]

    def address(self, place):
        name, _, offset = place.partition("+")
        return BASE + self.program.offset(name) + int(offset or 0) if place else 0

    def add(self, place, *words, **more):
        self.time += 1
        tail = self.pack(f"{len(words)}Q", *words)
        self.sample(self.clock, self.time, PID, ip=self.address(place), tail=tail, **more)

    def branch(self, place, *branches, **more):
        """Each is (from, to, flags, cycles), the newest first."""
        words = [(self.address(a), self.address(b), f | c << 4) for a, b, f, c in branches]
        self.add(place, len(words), *(word for entry in words for word in entry), **more)

    def report(self, *words, **options):
        return dwell("report", "-i", self.file(self.folder / "perf.data"), *words, **options)

    def rows(self, *words):
        return rows(self.report(*words).stdout)


def with_calls(program, folder):
    case = Case(program, folder, BRANCHES)
    back, into = ("leaf+8", "walk+8", PREDICTED), ("walk+4", "leaf", PREDICTED, 2)
    case.branch("walk+8", (*back, 30), into, ("main+4", "walk", MISSED, 0), period=3)
    case.branch("walk+8", (*back, 10), into, ("", "", PREDICTED, 0))
    return case
