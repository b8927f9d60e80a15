"""How near `why` comes to the time that programs with a planted cause measure of themselves."""

import shlex
import sys
from collections.abc import Iterator
from functools import partial

from benchmark import HERE, Bench, Figure, Measurement

MOST_ERROR = 0.05
PLANTS = {
    "chain": "a sleep behind a chain of three threads",
    "relay": "computing behind a pipe and a socket",
    "build": "the long step of `make -j2`",
    "pool": "a task of a pool, waited on through a future",
    "starved": "waiting for a starved CPU",
}
SLOW_CALLS = {
    "calls-lock": "a lock's holder",
    "calls-disk": "a disk",
    "calls-compute": "a longer computation",
    "calls-starved": "a starved CPU",
    "calls-faults": "page faults",
}


def errors(plants: dict[str, str], bench: Bench) -> Iterator[Figure]:
    script = [sys.executable, str(HERE.parent / "tests/cli/planted.py"), str(bench.dwell), "."]
    for name, what in plants.items():
        outputs = (bench.output(shlex.join([*script, name])) for _ in range(bench.runs))
        trials = [[float(word) for word in out.stdout.read_text().split()] for out in outputs]
        line = max(trial[0] for trial in trials)
        _, found, truth = max(trials, key=lambda trial: abs(trial[1] / trial[2] - 1))
        yield Figure(
            f"{what}, at worst",
            f"line {line:.0f}, {found:.1f} ms for {truth:.1f} ms, {found / truth - 1:+.1%}",
            f"line 1, within {MOST_ERROR:.0%}",
            line == 1 and abs(found / truth - 1) <= MOST_ERROR,
        )


JOBS = [
    Measurement("why-planted", partial(errors, PLANTS)),
    Measurement("why-calls-planted", partial(errors, SLOW_CALLS)),
]
