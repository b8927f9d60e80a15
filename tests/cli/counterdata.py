"""Builds recordings of counter data by hand, and takes `stat`'s output apart."""

import functools
from pathlib import Path

from harness import SCRATCH, WORKLOADS, need, run
from perfdata import IDENTIFIER, Recording

THREAD_MAP, CPU_MAP, STAT_CONFIG, STAT, STAT_ROUND, EVENT_UPDATE = range(73, 79)
BY_CPU, ALL, BY_SOCKET, BY_DIE, BY_CORE, BY_THREAD, BY_NODE = 0, 1, 2, 3, 4, 5, 7
HARDWARE, SOFTWARE, CACHE, MISSES = 0, 1, 3, 1 << 16
EXCLUDE_KERNEL = 5
KNOWN_EVENTS = {
    "task-clock": (SOFTWARE, 1),
    "faults": (SOFTWARE, 2),
    "cycles": (HARDWARE, 0),
    "instructions": (HARDWARE, 1),
    "cache-references": (HARDWARE, 2),
    "cache-misses": (HARDWARE, 3),
    "branches": (HARDWARE, 4),
    "branch-misses": (HARDWARE, 5),
    "stalled-cycles-frontend": (HARDWARE, 7),
    "stalled-cycles-backend": (HARDWARE, 8),
}
for number, cache in enumerate(["L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB"]):
    KNOWN_EVENTS[f"{cache}-loads"] = (CACHE, number)
    KNOWN_EVENTS[f"{cache}-load-misses"] = (CACHE, number | MISSES)


class Counters(Recording):
    """Declare the counters, call begin(), then add readings and rounds.

    The machine has eight CPUs: two a core, four a socket, and a node for each socket.
    """

    def __init__(self, names=(), **options):
        super().__init__(**options)
        self.features[7] = self.pack("II", 8, 8)
        self.features[11] = self.strings("made", "up")
        self.features[13] = (
            self.strings("0-3", "4-7")
            + self.strings("0-1", "2-3", "4-5", "6-7")
            + b"".join(self.pack("II", cpu // 2 % 2, cpu // 4) for cpu in range(8))
            + self.strings("0-3", "4-7")
            + bytes(4 * 8)
        )
        self.features[14] = self.pack("I", 2)
        for node, cpus in enumerate(["0-3", "4-7"]):
            self.features[14] += self.pack("IQQ", node, 1, 1) + self.string(cpus)
        self.features[19] = b""
        for name in names:
            self.counter(name)

    def strings(self, *texts):
        return self.pack("I", len(texts)) + b"".join(map(self.string, texts))

    def counter(self, name, kind=None):
        kind, config = kind or KNOWN_EVENTS[name.removesuffix(":u")]
        flags = [EXCLUDE_KERNEL] if name.endswith(":u") else []
        event = self.event(name, IDENTIFIER, type=kind, config=config, flags=flags, read_format=3)
        if name == "task-clock":
            self.update(event, 0, b"msec".ljust(24, b"\0"))
            self.update(event, 1, self.pack("d16x", 1e-6))
        return event

    def update(self, event, kind, data):
        self.record(EVENT_UPDATE, self.pack("QQ", kind, event.id) + data)

    def cpu_list(self, cpus):
        data = self.pack(f"HH{len(cpus)}h", 0, len(cpus), *cpus)
        return data + bytes(-len(data) % 8)

    def begin(self, cpus=(-1,), threads=None, mode=ALL, interval=0, scales=True, **more):
        """More: cpu_map, in place of the list of `cpus`; terms and tail, for the configuration."""
        threads = threads or ({7: "seven"} if cpus[0] < 0 else {-1: ""})
        entries = (self.pack("q16s", tid, comm.encode()) for tid, comm in threads.items())
        self.record(THREAD_MAP, self.pack("Q", len(threads)) + b"".join(entries))
        self.record(CPU_MAP, more.get("cpu_map") or self.cpu_list(cpus))
        terms = [0, mode, 1, interval, 2, scales, *more.get("terms", [])]
        config = self.pack(f"{len(terms) + 1}Q", len(terms) // 2, *terms)
        self.record(STAT_CONFIG, config + more.get("tail", b""))
        self.interval = interval
        return self

    def reading(self, event, value, enabled=1000, running=None, cpu=-1, thread=0):
        running = enabled if running is None else running
        body = self.pack("QiI3Q", event.id, cpu, thread, value, enabled, running)
        self.record(STAT, body)

    def end_round(self, time):
        self.record(STAT_ROUND, self.pack("QQ", not self.interval, time))


@functools.cache
def counted():
    """The workload whose counts are known."""
    program, source = Path(SCRATCH.name) / "counted", WORKLOADS / "counted.c"
    run(need("cc"), "-O1", "-pthread", source, "-o", program)
    return program


def rows(text):
    """The fields of each line of `stat -x,`."""
    lines = (line for line in text.splitlines() if line and not line.startswith("#"))
    return [[field.strip() for field in line.split(",")] for line in lines]


def counts(text):
    """Each event's count, from `stat -x,` with neither intervals nor places."""
    return {row[2]: float(row[0]) if row[0][0].isdigit() else row[0] for row in rows(text)}


def readings(text):
    """The lines of `script`, as (cpu, thread, value, enabled, running, time, event)."""
    assert text.split()[:7] == ["CPU", "THREAD", "VAL", "ENA", "RUN", "TIME", "EVENT"]
    return [(*map(int, line.split()[:6]), line.split()[6]) for line in text.splitlines()[1:]]
