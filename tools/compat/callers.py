"""Command lines from tools and guides, each run under perf 6.1 and under dwell."""

import csv
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from lab import HERE, install, run_in_guest

ENDED_BY_INTERRUPT = {"124", "130"}


def result(command: str, run: Path) -> object:
    """What must be the same under both. Of a live run, that is never a figure."""
    stdout, stderr = ((run / name).read_text(errors="replace") for name in ("stdout", "stderr"))
    match command.split():
        case ["record" | "inject", *_]:
            # In place of cycles, perf keeps modifiers that mean nothing to a clock.
            events = (run / "events").read_text().split()
            return [re.sub(r":([uk]*)p*H?:$", r":\1:", name).rstrip(":") for name in events]
        case ["stat", "report", *_]:
            return stderr
        case ["stat", *_]:
            return set(re.findall(r"\b(?:\w+-clock|page-faults|cycles|\w+:[a-z]\w+)\b", stderr))
        case ["script" | "buildid-list", *_]:
            lines = stdout.replace("/proc/kcore", "[kernel.kallsyms]").splitlines()
            return [line for line in lines if not line.startswith("#")]
        case ["report", *_]:
            return re.findall(r"^ +(\d+\.\d\d)%", stdout, re.M)[:1]
        case ["annotate", *_]:
            return re.findall(r"^ +(?!0\.00)(\d+\.\d\d) +: +([0-9a-f]+):", stdout, re.M)[:1]
    return bool(stdout or stderr)


def verdict(command: str, perf: Path, dwell: Path) -> str:
    ran = [
        (run / "status").read_text().strip() in {"0", *ENDED_BY_INTERRUPT} for run in (perf, dwell)
    ]
    if not ran[0]:
        return "perf fails"
    if not ran[1]:
        return "dwell fails"
    return "same" if result(command, perf) == result(command, dwell) else "differs"


def compare(table: Path, words: list[str]) -> int:
    with table.open() as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        commands = {
            f"{number:03}": row["command"]
            for number, row in enumerate(rows, 1)
            if not words or any(word in row["command"] for word in words)
        }
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "lines").mkdir()
        for number, command in commands.items():
            (scratch / "lines" / number).write_text(command)
        flags = ["-O1", "-g", "-fno-omit-frame-pointer"]
        subprocess.run(["cc", *flags, "-o", scratch / "spin", HERE / "spin.c"], check=True)
        shutil.move(install(scratch), scratch / "installed")
        (scratch / "dwell").write_text('#!/bin/sh\nexec /lab/installed/bin/dwell "$@"\n')
        (scratch / "dwell").chmod(0o755)
        files = [scratch / name for name in ("lines", "spin", "installed", "dwell")]
        out = run_in_guest("guest-callers.sh", files)
    verdicts = []
    for number, command in commands.items():
        verdicts.append(verdict(command, out / f"{number}.perf", out / f"{number}.dwell"))
        if verdicts[-1] != "same":
            print(f"{number} {verdicts[-1]:12}{command}")
    print(", ".join(f"{verdicts.count(kind)} {kind}" for kind in sorted(set(verdicts))))
    return 0
