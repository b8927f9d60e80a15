"""Made-up system-wide schedules with the kernel's own payloads, and readers of sched's tables."""

import random
import re
from collections import defaultdict

from perfdata import CALLCHAIN, CONTEXT_USER, RAW, USUAL, Recording

STATES = {"R": 256, "S": 1, "D": 2, "X": 16, "I": 128}
US = 1000
START = 10**9


class System(Recording):
    """Times are in microseconds from START. A task is named t0, t1 and so on, by its tid."""

    def __init__(self, order="<", stacks=False):
        super().__init__(order)
        flags = ", ".join(f'{{{bit}, "{name}"}}' for name, bit in STATES.items() if name != "R")
        task = [("char {}comm[16]", 16, 0), ("pid_t {}pid", 4, 1), ("int {}prio", 4, 1)]

        def fields(prefix=""):
            return [(text.format(prefix), size, signed) for text, size, signed in task]

        self.switches = self.tracepoint(
            "sched:sched_switch",
            [*fields("prev_"), ("long prev_state", 8, 1), *fields("next_")],
            f'"%s", __print_flags(REC->prev_state & 255, "|", {flags})',
            USUAL | RAW | CALLCHAIN * stacks,
        )
        self.wakeups = self.tracepoint("sched:sched_waking", fields(), '""')
        cpus = [("int orig_cpu", 4, 1), ("int dest_cpu", 4, 1)]
        self.moves = self.tracepoint("sched:sched_migrate_task", fields() + cpus, '""')
        self.names = {0: "swapper"}

    def name(self, tid, name=None):
        self.names[tid] = name or f"t{tid}"
        self.comm(0, tid, self.names[tid])

    def task(self, tid):
        return self.pack("16sii", self.names[tid].encode(), tid, 120)

    def switch(self, time, cpu, previous, state, following, seen_as=None):
        fields = self.task(previous) + self.pack("q", STATES[state]) + self.task(following)
        more = {"chain": [CONTEXT_USER, 0xA0, 0xB0, 0xC0], "common": (0, previous)}
        self.sample(self.switches, START + time * US, previous, seen_as, cpu, fields=fields, **more)

    def wake(self, time, cpu, waker, woken):
        self.sample(self.wakeups, START + time * US, waker, cpu=cpu, fields=self.task(woken))

    def move(self, time, mover, moved, origin, target):
        fields = self.task(moved) + self.pack("ii", origin, target)
        self.sample(self.moves, START + time * US, mover, cpu=origin, fields=fields)


def simulate(seed, steps, cpus=3, threads=9, order="<"):
    """A random schedule, each thread's delays, and how long each waited behind each other."""
    system, chance = System(order), random.Random(seed)
    running, queues = [0] * cpus, [[] for _ in range(cpus)]
    asleep = list(range(100, 100 + threads))
    ready, delays, behind = {}, defaultdict(list), defaultdict(int)
    for tid in asleep:
        system.name(tid)
    now = step = 0
    while step < steps or any(running) or any(queues):
        step += 1
        passed, cpu = chance.randint(1, 300), chance.randrange(cpus)
        now += passed
        for holder, queue in zip(running, queues, strict=True):
            for tid in queue:
                behind[tid, holder] += passed
        queue, previous, action = queues[cpu], running[cpu], chance.random()
        if step <= cpus:
            # So that every CPU's holder is known from the start.
            system.name(step)
            system.switch(now, step - 1, step, "S", 0)
        elif action < 0.4 and asleep and step < steps:
            tid = asleep.pop(chance.randrange(len(asleep)))
            system.wake(now, cpu, previous, tid)
            chance.choice(queues).append(tid)
            ready[tid] = now
        elif queue or previous:
            following = running[cpu] = queue.pop(0) if queue else 0
            is_preempted = following and action > 0.8
            state = "R" if is_preempted or not previous else chance.choice("SSD")
            system.switch(now, cpu, previous, state, following)
            if following:
                delays[following].append(now - ready.pop(following))
            if previous:
                (queue if is_preempted else asleep).append(previous)
                ready[previous] = now
        if step % 5000 == 0:
            system.round()
    return system, delays, behind


def micros(text):
    return None if text == "?" else round(float(text) * 1000)


def latency_rows(text):
    """By task: the runtime, the count, and then each `name: value` cell in microseconds."""
    rows = {}
    for line in text.splitlines():
        if "| avg:" in line:
            task, runtime, count, *_ = (cell.strip() for cell in line.split("|"))
            cells = {name: micros(ms) for name, ms in re.findall(r"(\w+): *(\S+) ms", line[24:])}
            rows[task] = {"runtime": micros(runtime.split()[0]), "count": int(count), **cells}
    return rows


TURN = re.compile(r" *([\d.]+) \[(\d+)\]  (.*?) +([\d.]+|\?) +([\d.]+|\?) +([\d.]+|\?) (.*)")


def turns(text):
    """Each line's time, CPU, task, wait, delay and run, and the rest of it."""
    found = filter(None, map(TURN.fullmatch, text.splitlines()))
    return [(m[1], int(m[2]), m[3], *map(micros, m.groups()[3:6]), m[7].strip()) for m in found]


def summary_rows(text):
    rows = re.findall(r"^ *(\S.*\]) +(-?\d+ +\d+ +[\d.]+ .*)", text.partition("summary\n")[2], re.M)
    return {task: cells.split() for task, cells in rows}
