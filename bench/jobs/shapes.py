"""Inputs with very many of one thing: descriptors and forks, events, stacks in a join."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmark import HERE, Bench, Figure, Job, Measurement, Output, lines, same, same_stdout

SUMMARY = "trace -i {data} -s"
FILES = "select name, count(*), count(distinct file) from syscalls group by 1"
REPORT = "report -i {data} --stdio"
IDS = "buildid-list -i {data}"
JOINS = [
    "select count(distinct stack) from samples join frames using (stack)",
    "select f.module, count(distinct stack) from samples join frames f using (stack) group by 1",
]
MOST_MEMORY = 100_000_000
# Ten times the stacks may cost this many times the time; the caches hold less of them.
MOST_GROWTH = 12


def recorded(name: str, command: str, bench: Bench) -> Path:
    """By dwell, as perf cannot record the paths of system calls."""
    path = bench.folder / f"{name}.data"
    if not path.exists():
        bench.output(command).out.rename(path)
    return path


def with_forks(descriptors: int, children: int, bench: Bench) -> Path:
    program = bench.output("cc -O2 {workloads}/forks.c -o {out}").out
    command = f"dwell trace record -o {{out}} -- {program} {descriptors} {children}"
    return recorded(f"forks-{descriptors}-{children}", command, bench)


def crowd(what: str, count: int, bench: Bench) -> Path:
    maker = HERE.parent / "tests/cli/crowds.py"
    return recorded(f"{what}-{count}", f"{sys.executable} {maker} {what} {count} {{out}}", bench)


def forks_counted(output: Output) -> Iterator[int]:
    rows = (re.match(r" *clone +(\d+) ", x) for x in [*lines(output.stdout), *lines(output.stderr)])
    # Each child's return from the call is a row of its own for perf.
    yield max(int(row[1]) for row in rows if row)


def fork_jobs(descriptors: int, children: int) -> Iterator[Job]:
    data = partial(with_forks, descriptors, children)
    for name, command in (("trace", SUMMARY), ("sql", f'sql -i {{data}} "{FILES}"')):
        yield Job(
            f"forks-{name}-{children}",
            data,
            f"dwell {command}",
            f"perf {SUMMARY}",
            same(forks_counted),
            goal=3,
            most_memory=MOST_MEMORY,
        )


def sampled_events(output: Output) -> list[tuple[str, str]]:
    return re.findall(r"^# Samples: ([1-9]\d*) +of event '(.*)'", output.stdout.read_text(), re.M)


def events_job(name: str, data: partial[Path]) -> Job:
    agree = same(sampled_events)
    return Job(f"events-{name}", data, f"dwell {REPORT}", f"perf {REPORT}", agree, goal=1)


def joins(bench: Bench) -> Iterator[Figure]:
    inputs = [crowd("stacks", count, bench) for count in (10_000, 100_000)]
    for query in JOINS:
        before, after = (bench.time(f'dwell sql -i {{data}} "{query}"', i).cpu for i in inputs)
        yield Figure(
            f"`{query}` on 10,000 and 100,000 stacks",
            f"{before:.2f} s to {after:.2f} s of CPU",
            f"under {MOST_GROWTH}x",
            after < MOST_GROWTH * before,
        )


EVERY_CALL = "dwell record -o {out} -e syscalls:* -- true"
JOBS = [
    *fork_jobs(7500, 1500),
    *fork_jobs(15_000, 3000),
    events_job("syscalls", partial(recorded, "events-syscalls", EVERY_CALL)),
    events_job("2200", partial(crowd, "events", 2200)),
    Job("buildid-list", "syscalls", f"dwell {IDS}", f"perf {IDS}", same_stdout, goal=1),
    Measurement("join-stacks", joins),
]
