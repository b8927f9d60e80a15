"""Folds and pairing that take a thread's samples in streaks give what the total order gives."""

import functools
import random
import re
from collections import Counter

import pytest
from harness import dwell
from perfdata import RAW, USER, USUAL, Recording
from report_text import folded_weights

CPUS, STEPS, KERNEL = 3, 40_000, 1
JOBS = ["1", "2", "5"]


class Busy(Recording):
    """Threads that run for long, move between CPUs within calls, and exec, map and fork."""

    def __init__(self, seed):
        super().__init__("<>"[seed % 2])
        number = ("long id", 8, 1)
        fields = [("unsigned long args[6]", 48, 0), ("long ret", 8, 1)]
        self.ends = [
            self.tracepoint(f"raw_syscalls:sys_{end}", [number, field], '""', USUAL | RAW)
            for end, field in zip(["enter", "exit"], fields, strict=True)
        ]
        self.chance, self.now, self.calls = random.Random(seed), 1000, {}
        self.rings, self.written = [[] for _ in range(CPUS)], []
        self.threads = [(10, 10), (10, 11), (20, 20), (30, 30), (30, 31)]
        self.running = self.threads[:CPUS]
        for step in range(STEPS):
            self.step(self.chance.randrange(CPUS), has_losses=seed > 1)
            if step % 7000 == 6999 and seed % 3:
                self.drain()
        self.drain()
        self.records = self.written

    def drain(self):
        self.round()
        self.written += [record for ring in self.rings for record in ring] + self.records
        self.rings, self.records = [[] for _ in range(CPUS)], []

    def step(self, cpu, has_losses):
        self.now += self.chance.randrange(1, 50)
        (pid, tid), luck = self.running[cpu], self.chance.randrange(4000)
        if luck < 12:
            idle = [thread for thread in self.threads if thread not in self.running]
            self.running[cpu] = self.chance.choice(idle)
        elif luck == 12:
            self.comm(self.now, pid, f"name{self.now % 7}", tid, is_exec=pid == tid == 20)
        elif luck < 15:
            self.mmap(self.now, pid, self.chance.randrange(1, 4) << 12, 0x1000, f"/lib{self.now}")
        elif luck == 15:
            self.threads.append((self.now, self.now))
            self.fork(self.now, pid, self.now)
        elif luck == 16 and has_losses:
            self.lost(self.now, 3, pid, cpu)
        else:
            self.call(cpu, pid, tid)
        self.rings[cpu] += self.records
        self.records = []

    def call(self, cpu, pid, tid):
        number = self.calls.pop(tid, None)
        if number is None:
            self.calls[tid] = self.chance.randrange(3)
            event, fields = self.ends[0], self.pack("q48x", self.calls[tid])
        else:
            event, fields = self.ends[1], self.pack("qq", number, -self.chance.randrange(3))
        ip, period = self.chance.randrange(1, 4) << 12, self.chance.randrange(1, 99)
        level = USER if self.chance.random() < 0.7 else KERNEL
        self.sample(event, self.now, pid, tid, cpu, ip, period, fields=fields, misc=level)


@functools.cache
def busy(seed):
    return Busy(seed)


def inputs(seed, folder):
    """The file is several windows long, so helpers frame it."""
    path = busy(seed).file(folder / "perf.data")
    assert path.stat().st_size > 3 << 20
    yield from ((["-i", path, "--jobs", jobs], {}) for jobs in JOBS)
    yield ["-i", "-", "--jobs", "3"], {"input": busy(seed).pipe()}


@pytest.mark.parametrize("seed", range(4))
def test_a_fold_places_each_sample_as_script_does(seed, tmp_path):
    runs = list(inputs(seed, tmp_path))
    truth = Counter()
    for line in dwell("script", *runs[0][0], "-F", "comm,period,ip,dso").stdout.splitlines():
        comm, period, _, path = line.split()
        truth[comm, path.strip("()/")] += int(period)
    assert len(truth) > 10
    for words, options in runs:
        table = ["--stdio", "--group", "--sort", "comm,dso", "--show-total-period", "-t", "|"]
        found = Counter()
        for line in dwell("report", *words, *table, **options).stdout.splitlines():
            if line and not line.startswith("#"):
                _, periods, comm, module = (cell.strip() for cell in line.split("|"))
                found[comm, module] += sum(map(int, periods.split()))
        assert found == truth


@pytest.mark.parametrize("seed", range(4))
def test_threads_that_are_paired_side_by_side_give_the_same_calls(seed, tmp_path):
    runs = list(inputs(seed, tmp_path))
    # With lines to print, the calls must come in total order.
    lines = dwell("trace", *runs[0][0], "-S", "--errno-summary").stderr
    query = "select sum(duration) from syscalls"
    paired = int(re.search(r"\d{4,}", dwell("sql", *runs[0][0], query).stdout)[0])
    stacks = set()
    for words, options in runs:
        summary = dwell("trace", *words, "-s", "--errno-summary", **options).stderr
        if "input" not in options:
            assert "ENOENT" in summary and lines.endswith(summary)
        done = dwell("report", *words, "--folded", "--weight", "syscall-time", **options)
        assert sum(folded_weights(done).values()) >= paired
        stacks.add(done.stdout)
    assert len(stacks) == 1
