"""Recordings of waits for the kernel's locks, built by hand, and a reader of `lock contention`."""

from collections import namedtuple

from harness import dwell
from perfdata import CALLCHAIN, CONTEXT_KERNEL, KERNEL, RAW, USUAL, Recording

TEXT, HEAP = 0xFFFFFFFF81000000, 0xFFFF888000001000
SPIN, READ, WRITE, RT, PERCPU, MUTEX = (1 << bit for bit in range(6))
CODE = [
    "_text", "pipe_write", "fault", "timer", "entry", "=bad,\x1b[2J", "__sched_text_start",
    "__mutex_lock.constprop.0", "down_read", "__sched_text_end", "__lock_text_start",
    "queued_spin_lock_slowpath", "_raw_spin_lock", "__lock_text_end", "_etext",
]  # fmt: skip
DATA = ["tasklist_lock", "zones", "__bss_stop", "_end"]

Row = namedtuple("Row", "count total most mean first second")


def at(name, offset=0x10):
    return TEXT + 0x1000 * (CODE + DATA).index(name) + offset


class Contention(Recording):
    def __init__(self, folder, stacks=True, **options):
        super().__init__(**options)
        self.folder, self.paths = folder, {}
        kind, address = USUAL | RAW | CALLCHAIN * stacks, ("void * lock_addr", 8, 0)
        shown = '"%p", REC->lock_addr'
        flags, result = ("unsigned int flags", 4, 0), ("int ret", 4, 1)
        self.begins = self.tracepoint("lock:contention_begin", [address, flags], shown, kind)
        self.ends = self.tracepoint("lock:contention_end", [address, result], shown, kind)
        self.kernel_map(TEXT, at("_etext", 0) - TEXT)
        for tid in range(1, 5):
            self.comm(1, tid, f"app{tid}")

    def emit(self, event, time, lock, value, tid, cpu, path):
        more = {"misc": KERNEL, "fields": self.pack("QI", lock, value)}
        self.sample(event, time, tid, cpu=cpu, ip=path[0], chain=[CONTEXT_KERNEL, *path], **more)

    def begin(self, time, lock=HEAP, flags=SPIN, caller="pipe_write", tid=1, cpu=0):
        inner = ["queued_spin_lock_slowpath", "_raw_spin_lock"]
        inner = inner if flags == SPIN else ["__mutex_lock.constprop.0", "down_read"]
        self.paths[tid, lock] = [at(name) for name in [*inner, caller, "entry"]]
        self.emit(self.begins, time, lock, flags, tid, cpu, self.paths[tid, lock])

    def end(self, time, lock=HEAP, tid=1, cpu=0):
        self.emit(self.ends, time, lock, 0, tid, cpu, self.paths.get((tid, lock), [at("entry")]))

    def wait(self, start, length, lock=HEAP, flags=SPIN, caller="pipe_write", **where):
        self.begin(start, lock, flags, caller, **where)
        self.end(start + length, lock, **where)

    def files(self):
        kallsyms = self.folder / "kallsyms"
        lines = [f"{at(name, 0):x} {'TD'[name in DATA]} {name}\n" for name in CODE + DATA]
        kallsyms.write_text("".join(lines))
        return ["-i", self.file(self.folder / "perf.data"), "--kallsyms", kallsyms]

    def dwell(self, *words, **options):
        return dwell(*words, *self.files(), **options)

    def contention(self, *words, **options):
        return self.dwell("lock", "contention", *words, **options)

    def rows(self, *words):
        return rows_in(self.contention("-x,", *words).stdout)


def rows_in(text):
    """Of the output of -x, with the usual fields. With -l, the type is left out."""
    cells = (line.split(", ") for line in text.splitlines() if line[:1].isdigit())
    return [Row(*map(int, row[:4]), *row[4:6]) for row in cells]
