"""The options in perf's help that dwell's same command takes."""

import re
import subprocess

from lab import BUILD

COMMANDS = [
    *("annotate", "buildid-cache", "buildid-list", "config", "data convert", "diff", "evlist"),
    *("inject", "kallsyms", "kmem", "list", "lock contention", "probe", "record", "report"),
    *("sched latency", "sched timehist", "script", "stat", "top", "trace", "version"),
]


def long_options(program: str, command: str, flag: str, pattern: str) -> set[str]:
    """Only help is asked for, so nothing is recorded."""
    done = subprocess.run(
        [program, *command.split(), flag],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    names = re.findall(pattern + r"--([\w-]+)", done.stdout, re.M)
    return {name.removeprefix("no-") for name in names}


def count(perf: str) -> int:
    taken = total = 0
    for command in COMMANDS:
        theirs = long_options(perf, command, "-h", r"^\s+(?:-\w, )?")
        missing = sorted(theirs - long_options(str(BUILD / "dwell"), command, "--list-opts", ""))
        taken += len(theirs) - len(missing)
        total += len(theirs)
        print(f"{command}: {len(theirs) - len(missing)} of {len(theirs)}", *missing)
    print(f"dwell takes {taken} of {total} options, {taken / total:.1%}")
    return 0
