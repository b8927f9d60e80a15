"""A small program with known stacks, and readers of what `annotate` prints."""

import os
import re

import perfdata
import pytest
from harness import dwell, need, run
from symbol_cases import BASE, PID, Samples, examine, write

SOURCE = """\
volatile long total;
static inline __attribute__((always_inline)) void bump(long n)
{
\ttotal += n; // HOT
}
__attribute__((noinline)) void leaf(long n)
{
\twhile (n--)
\t\tbump(n);
}
__attribute__((noinline, noreturn)) void stop(void) { for (;;) total++; }
__attribute__((noinline)) void walk(long n, void (*visit)(long))
{
\tif (n)
\t\twalk(n - 1, visit);
\tvisit(n);
\tif (total) stop();
}
__attribute__((noinline)) void after(void) { total--; }
int main(int argc, char **argv) { walk(argc, leaf); }
"""
USER_MARK = 2**64 - 512
INSTRUCTION = re.compile(r"^((?: +[\d.]+)+) : +([0-9a-f]+): +(.*)", re.M)


def figures(text):
    """By address, those of each instruction that has any."""
    found = {int(at, 16): cells.split() for cells, at, _ in INSTRUCTION.findall(text)}
    return {at: cells for at, cells in found.items() if any(map(float, cells))}


def summary(text):
    return re.findall(r"^ +([\d.]+) (\S+:\d+)", text, re.M)


class Case:
    """The program above, with stacks put together by hand."""

    def __init__(self, folder):
        if os.uname().machine != "x86_64":
            pytest.skip("the instructions that it looks for are x86's")
        self.folder, self.source = folder, write(folder / "src/hot.c", SOURCE)
        os.utime(self.source, (1, 1))
        words = ["-O1", "-g", "-fcf-protection=none", "-Wl,--build-id"]
        run(need("gcc"), *words, "-o", folder / "hot", self.source)
        self.program = examine(folder / "hot")
        listing = run(need("objdump"), "-d", "--no-show-raw-insn", folder / "hot").stdout
        self.code = [
            (int(at, 16), text) for at, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)
        ]
        self.samples = Samples()
        self.samples.clock.sample_type |= perfdata.CALLCHAIN
        self.samples.within(self.program)

    def find(self, function, pattern, later=0):
        start = self.program.addresses[function]
        code = [row for row in self.code if row[0] >= start]
        return next(code[i + later][0] for i, row in enumerate(code) if re.search(pattern, row[1]))

    def add(self, *stack, count=1, period=1):
        chain = [BASE + self.program.offset(address) for address in stack]
        for _ in range(count):
            self.samples.time += 1
            self.samples.sample(
                self.samples.clock,
                self.samples.time,
                PID,
                ip=chain[0],
                period=period,
                chain=[USER_MARK, *chain],
            )

    def dwell(self, *words, **options):
        return dwell(*words, "-i", self.samples.file(self.folder / "perf.data"), **options)

    def annotate(self, *words, **options):
        return self.dwell("annotate", *words, **options)


def filled(case):
    """10 samples in leaf, under three levels of walk; 4 in stop; 1 in walk itself."""
    case.hot, case.loop = case.find("leaf", "add"), case.find("leaf", r"jne")
    again, visit = case.find("walk", "call.*<walk>", 1), case.find("walk", r"call +\*", 1)
    root = case.find("main", "call", 1)
    case.add(case.hot, visit, again, again, root, count=9)
    case.add(case.loop, visit, again, again, root, period=11)
    case.add("stop", case.find("walk", "call.*<stop>", 1), root, count=4)
    case.add("walk", again, root)
    return case
