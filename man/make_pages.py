#!/usr/bin/env python3
"""make_pages.py DWELL SCDOC FOLDER BODY...: write a man page for each BODY.

A body, dwell-COMMAND.scd, describes the command. The name, the synopsis and the options are read
from the program's help, so the two cannot disagree.
"""

import re
import subprocess
import sys
from pathlib import Path

OPTION = re.compile(r"  (-\w(?:, --\S+)?|    --\S+)((?: [^ ]+)*)(?:  +(.*))?")
COMMAND = re.compile(r"^  (\S+) +(.*)", re.M)
INTRODUCTION = "record and analyse Linux perf.data"


def escaped(text: str) -> str:
    return re.sub(r"^([-.#;|\[\]])", r"\\\1", re.sub(r"([\\*_])", r"\\\1", text))


def help_of(dwell: str, words: list[str]) -> tuple[list[str], list[str]]:
    """The lines of the usage, and those after it."""
    text = subprocess.check_output([dwell, *words, "--help"], text=True)
    usage, _, rest = text.partition("\n\n")
    return [line.removeprefix("usage:").strip() for line in usage.splitlines()], rest.splitlines()


def option_lines(lines: list[str]) -> list[str]:
    out = []
    for line in lines:
        if option := OPTION.fullmatch(line):
            out += ["", f"*{escaped(option[1].strip())}*{escaped(option[2])}"]
            if option[3]:
                out.append(f"\t{escaped(option[3])}")
        elif line.startswith(" "):
            out.append(f"\t{escaped(line.strip())}")
        elif line:
            out += ["", f"## {line.removesuffix(':')}"]
    return out


def command_sections(dwell: str, command: str) -> tuple[list[str], list[str]]:
    """The synopsis, and the options of the command and of each subcommand that has others."""
    usage, lines = help_of(dwell, [command])
    options = {command: lines}
    for subcommand in re.findall(rf"^dwell {command} ([a-z]+)", "\n".join(usage), re.M):
        own = help_of(dwell, [command, subcommand])[1]
        if own not in options.values():
            options[f"{command} {subcommand}"] = own
    sections = []
    for name, listed in options.items():
        if listed:
            title = "OPTIONS" if name == command else f"OPTIONS OF {name.upper()}"
            sections += ["", f"# {title}", *option_lines(listed)]
    return usage, sections


def page(dwell: str, body: Path) -> str:
    usage, lines = help_of(dwell, [])
    summaries = dict(COMMAND.findall("\n".join(lines)))
    if body.stem == "dwell":
        summary, sections = INTRODUCTION, ["", "# COMMANDS"]
        for name, text in summaries.items():
            section = "(1)" if body.with_stem(f"dwell-{name}").exists() else ""
            sections += ["", f"*dwell{'-' if section else ' '}{name}*{section}", f"\t{text}"]
    else:
        command = body.stem.removeprefix("dwell-")
        summary = summaries[command]
        usage, sections = command_sections(dwell, command)
    description, heading, closing = body.read_text().partition("\n# ")
    return "\n".join(
        [
            f"{body.stem}(1)\n\n# NAME\n\n{body.stem} - {summary}\n\n# SYNOPSIS\n",
            "++\n".join(map(escaped, usage)),
            f"\n# DESCRIPTION\n\n{description.rstrip()}",
            *sections,
            heading + closing,
        ]
    )


def main() -> None:
    dwell, scdoc, folder, *bodies = sys.argv[1:]
    for body in map(Path, bodies):
        source = page(str(Path(dwell).resolve()), body)
        roff = subprocess.check_output([scdoc], input=source.encode())
        (Path(folder) / f"{body.stem}.1").write_bytes(roff)


if __name__ == "__main__":
    main()
