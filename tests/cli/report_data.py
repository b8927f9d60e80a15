"""Recordings whose stacks are given by name, for the tests of `report` and `diff`."""

from harness import dwell
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording

CODE, FUNCTION_SIZE = 0x100000, 0x100
SECOND = 10**9


class Stacks(Recording):
    """One process, "app", whose functions are named by a perf map."""

    def __init__(self, folder, events=("cpu-clock",), pid=77):
        super().__init__()
        self.folder, self.pid, self.functions, self.now = folder, pid, {}, 0
        for name in events:
            # Any other is a hardware counter, whose periods are no time.
            kind = {} if name == "cpu-clock" else {"type": 0, "config": int("cycles" not in name)}
            self.event(name, USUAL | CALLCHAIN, **kind)
        self.comm(1, self.pid, "app")
        self.mmap(1, self.pid, CODE, 0x1000000, "//anon")

    def address(self, name):
        return self.functions.setdefault(name, CODE + FUNCTION_SIZE * len(self.functions))

    def add(self, path, period=1, event=0, **more):
        """A sample, a second after the last. `path` is a list or a string, from root to leaf."""
        names = path.split() if isinstance(path, str) else path
        chain = [self.address(name) + 8 for name in reversed(names)]
        self.now += SECOND
        more = {"ip": chain[0], "period": period, "chain": [CONTEXT_USER, *chain], **more}
        self.sample(self.events[event], self.now, self.pid, **more)

    def save(self, name="perf.data"):
        (self.folder / "tmp").mkdir(exist_ok=True)
        lines = (f"{at:x} {FUNCTION_SIZE:x} {name}\n" for name, at in self.functions.items())
        (self.folder / f"tmp/perf-{self.pid}.map").write_text("".join(lines))
        return self.file(self.folder / name)

    def report(self, *words, **options):
        return dwell("report", "-i", self.save(), "--symfs", self.folder, *words, **options)
