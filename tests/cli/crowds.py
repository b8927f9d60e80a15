"""crowds.py threads|mappings|events|stacks|branches|loads COUNT FILE: a recording with that many.

The threads are those of a process for every ten, all alive at once. The mappings are of as many
files, in one process that forks now and then. The events are the ends of made-up system calls.
The stacks are 20 deep, through a thousand files. The branches come 16 to a sample, from a thousand
places in ten files; the loads are made at those places, from a thousand addresses.
"""

import random
import sys
from pathlib import Path

from perfdata import ADDR, CALLCHAIN, CONTEXT_USER, RAW, USUAL, Recording

GETPID, ASLEEP = 39, 1
BRANCHES, WEIGHT, DATA_SOURCE = 1 << 11, 1 << 14, 1 << 15
PREDICTED, L1_HIT, L3_MISS = 2, 2 | (2 | 8) << 5, 2 | (4 | 0x40) << 5


class Crowd(Recording):
    def __init__(self):
        super().__init__()
        self.now, bits = 1000, USUAL | RAW | CALLCHAIN
        number, result = ("long id", 8, 1), ("long ret", 8, 1)
        arguments, following = ("unsigned long args[6]", 48, 0), ("pid_t next_pid", 4, 1)
        self.entries = self.tracepoint("raw_syscalls:sys_enter", [number, arguments], '""', bits)
        self.exits = self.tracepoint("raw_syscalls:sys_exit", [number, result], '""', bits)
        state = ("long prev_state", 8, 1)
        self.switches = self.tracepoint("sched:sched_switch", [state, following], '""', bits)
        self.comm(self.now, 1, "crowd")

    def act(self, pid, tid, ip):
        """A system call, in which the thread sleeps."""
        for event, fields in [
            (self.entries, self.pack("q48x", GETPID)),
            (self.switches, self.pack("qi", ASLEEP, 0)),
            (self.exits, self.pack("qq", GETPID, 0)),
        ]:
            self.now += 100
            self.sample(event, self.now, pid, tid, ip=ip, chain=[CONTEXT_USER, ip], fields=fields)
        if self.now % 1000 == 0:
            self.round()


def threads(count):
    crowd = Crowd()
    crowd.mmap(crowd.now, 1, 0x1000, 0x1000, "/no/crowd")
    for tid in range(10, 10 + count):
        pid = tid // 10 * 10
        crowd.fork(crowd.now, 1 if tid == pid else pid, pid, tid)
        crowd.comm(crowd.now, pid, f"worker {tid}", tid)
        crowd.act(pid, tid, 0x1000 + tid % 64)
    return crowd


def mappings(count):
    crowd = Crowd()
    for number in range(1, 1 + count):
        crowd.mmap(crowd.now, 1, number << 12, 0x1000, f"/no/library{number}")
        if number % 100 == 0:
            crowd.fork(crowd.now, 1, number)
        crowd.act(1, 1, number << 12)
    return crowd


def events(count):
    crowd = Recording()
    number, result = ("int __syscall_nr", 8, 1), ("long ret", 8, 1)
    for call in range(count // 2):
        crowd.tracepoint(f"syscalls:sys_enter_call{call}", [number], '""')
        crowd.tracepoint(f"syscalls:sys_exit_call{call}", [number, result], '""')
    crowd.comm(1, 1, "crowd")
    crowd.mmap(1, 1, 0x1000, 0x1000, "/no/crowd")
    for at, event in enumerate(crowd.events):
        crowd.sample(event, 1000 + 100 * at, fields=crowd.pack("qq", 1000 + at // 2, 0))
    return crowd


def stacks(count):
    crowd, chance = Recording(), random.Random(1)
    event = crowd.event(sample_type=USUAL | CALLCHAIN)
    crowd.comm(1, 1, "crowd")
    places = [number << 12 | 8 for number in range(1, 1001)]
    for place in places:
        crowd.mmap(1, 1, place - 8, 0x1000, f"/no/library{place >> 12}")
    for at in range(count):
        chain = chance.choices(places, k=20)
        crowd.sample(event, 1000 + at, ip=chain[0], chain=[CONTEXT_USER, *chain])
    return crowd


def with_code(fields):
    """A recording, its event, and a thousand places in ten files."""
    crowd = Recording()
    event = crowd.event(sample_type=USUAL | fields)
    crowd.comm(1, 1, "crowd")
    for number in range(1, 11):
        crowd.mmap(1, 1, number << 12, 0x1000, f"/no/library{number}")
    return crowd, event, range(0x1000, 0x1000 + 40_000, 40)


def branches(count):
    (crowd, event, places), chance = with_code(BRANCHES), random.Random(1)
    for at in range(count // 16):
        starts = chance.choices(places, k=16)
        words = [word for start in starts for word in (start, start + 20, PREDICTED)]
        crowd.sample(event, 1000 + at, ip=starts[0], tail=crowd.pack("49Q", 16, *words))
        if at % 1000 == 0:
            crowd.round()
    return crowd


def loads(count):
    (crowd, event, places), chance = with_code(ADDR | WEIGHT | DATA_SOURCE), random.Random(1)
    for at in range(count):
        place, cost = chance.choice(places), chance.choice([(4, L1_HIT), (300, L3_MISS)])
        crowd.sample(event, 1000 + at, ip=place, addr=place << 16, tail=crowd.pack("2Q", *cost))
        if at % 1000 == 0:
            crowd.round()
    return crowd


if __name__ == "__main__":
    what, count, path = sys.argv[1:]
    makers = {m.__name__: m for m in (threads, mappings, events, stacks, branches, loads)}
    makers[what](int(count)).file(Path(path))
