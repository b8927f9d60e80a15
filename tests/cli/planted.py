"""Puts the programs with a planted cause (workloads/planted_*) to `dwell why`.

A trial pairs the answer with what the program measured of itself in the same run, so it holds
under any load. As a script, `planted.py DWELL FOLDER NAME` runs one, and prints the planted line's
place in the answer, its time and the true time.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
RUN_QUEUE = "waiting for a CPU"
BUILD = ["make", "-s", "-j2", "-f", WORKLOADS / "planted_build.mk", "STEP=./planted_step"]


@dataclass(frozen=True)
class Plant:
    source: str
    cause: str
    stopwatch: str  # the name that the program prints
    function: str | None = None  # if it is not that name
    command: list | None = None  # if it is not the program alone


PLANTS = {
    "chain": Plant("planted_chain.c", "timer", "throttle"),
    "relay": Plant("planted_relay.c", "CPU", "render_page"),
    "build": Plant("planted_step.c", "CPU", "parser.c", "optimize_function", BUILD),
    "pool": Plant("planted_pool.cc", "CPU", "build_index"),
    "starved": Plant("planted_starved.c", RUN_QUEUE, "main", "encode_frames"),
}


@dataclass(frozen=True)
class Trial:
    answer: dict
    stopwatches: dict
    output: str


def compile_program(source, folder):
    program = folder / Path(source).stem
    compiler = "c++" if source.endswith(".cc") else "cc"
    flags = ["-O2", "-g", "-fomit-frame-pointer", "-pthread"]
    subprocess.run([compiler, *flags, WORKLOADS / source, "-o", program], check=True)
    return program


def stopwatches_in(text):
    """By name; the fields are as planted.h describes them, in milliseconds."""
    rows = (line.split() for line in text.splitlines() if " tid=" in line)
    return {
        name: SimpleNamespace(**{k: float(v) for k, v in (field.split("=") for field in fields)})
        for name, *fields in rows
    }


def ask_why(dwell, folder, *words):
    """At a higher priority where that is allowed, so that other work seldom outweighs the cause."""
    env = os.environ | {"HOME": str(folder), "DEBUGINFOD_URLS": "", "MAKEFLAGS": ""}
    words = ["nice", "-n", "-15", dwell, "why", "--json", *words]
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "runtime error:" not in done.stderr, done.stderr
    return Trial(json.loads(done.stderr.splitlines()[-1]), stopwatches_in(done.stdout), done.stdout)


def try_plant(dwell, folder, plant):
    program = compile_program(plant.source, folder)
    return ask_why(dwell, folder, *(plant.command or [program]))


def ms_of_cause(cause, watch):
    """Running time comes from the elapsed, as the CPU clock leaves out what a hypervisor takes."""
    if cause == RUN_QUEUE:
        return watch.queued
    return watch.elapsed - watch.queued - (0 if cause == "CPU" else watch.cpu)


def true_ms(plant, trial):
    return ms_of_cause(plant.cause, trial.stopwatches[plant.stopwatch])


def place_of(plant, trial):
    """Of the first finding with the planted cause in the planted thread, from 0."""
    tid = trial.stopwatches[plant.stopwatch].tid
    findings = enumerate(trial.answer["findings"])
    return next(i for i, f in findings if f["cause"] == plant.cause and tid in f["tids"])


CALLS, SLOW_CALLS, SLOW_MS = 300, 3, 80
CALL_CAUSES = {
    "lock": "CPU",
    "disk": "disk",
    "compute": "CPU",
    "starved": RUN_QUEUE,
    "faults": "page fault",
}


def try_slow_calls(dwell, folder, program, name):
    """`program` is planted_slow_calls. `true_ms` is the cause's mean in a slow call."""
    # Only samples tell faults from other running time, so it takes enough of them.
    ms = 3 * SLOW_MS if name == "faults" else SLOW_MS
    trial = ask_why(dwell, folder, "--calls", "handle_request", program, name, str(CALLS), str(ms))
    lines = trial.output.splitlines()
    watches = [item for line in lines for item in stopwatches_in(line).items()]
    causes = [watch for kind, watch in watches if kind == "cause"]
    holders = [watch for kind, watch in watches if kind == "holder"]
    calls = [line for line in lines if line.startswith("call ")]
    calls.sort(key=lambda line: float(line.split("elapsed=")[1]))
    cause = "CPU" if name == "faults" else CALL_CAUSES[name]
    return SimpleNamespace(
        folder=folder,
        program=program,
        answer=trial.answer,
        causes=causes,
        holders=holders,
        true_ms=mean(ms_of_cause(cause, watch) for watch in holders or causes),
        are_slowest=all("slow=1" in line for line in calls[-SLOW_CALLS:]),
    )


def print_slow_calls(dwell, folder, name):
    trial = try_slow_calls(dwell, folder, compile_program("planted_slow_calls.c", folder), name)
    findings = trial.answer["findings"]
    place = [finding["cause"] for finding in findings].index(CALL_CAUSES[name])
    print(place + 1, findings[place]["time_ns"] / 1e6, trial.true_ms)


def main(dwell, folder, name):
    if name.startswith("calls-"):
        print_slow_calls(dwell, Path(folder).resolve(), name.removeprefix("calls-"))
        return
    plant = PLANTS[name]
    trial = try_plant(dwell, Path(folder).resolve(), plant)
    place = place_of(plant, trial)
    print(place + 1, trial.answer["findings"][place]["time_ns"] / 1e6, true_ms(plant, trial))


if __name__ == "__main__":
    main(*sys.argv[1:])
