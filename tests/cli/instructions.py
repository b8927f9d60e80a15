"""dwell's instructions and objdump's, in one form."""

import re
from collections import namedtuple

import pytest
from harness import DWELL, need, run

LISTER = DWELL.parent / "tests/list_instructions"
TOOLS = {"x86_64": "x86_64", "i386": "i686", "arm64": "aarch64", "s390x": "s390x"}

Instruction = namedtuple("Instruction", "address size kind mnemonic operands target name")


def tool(arch, name):
    return need(f"{TOOLS[arch]}-linux-gnu-{name}")


def lister(kind, path, place, *boundaries, syntax="att", **options):
    if not (DWELL.parent / "src/disassembly/disassembler.so").exists() or not LISTER.exists():
        pytest.skip("this dwell has no disassembler, or is not in its build folder")
    return run(LISTER, kind, path, syntax, place, *(f"{at:x}" for at in boundaries), **options)


def listed(*words, **options):
    rows = (line.split("\t") for line in lister(*words, **options).stdout.splitlines())
    return [
        Instruction(int(at, 16), int(size), kind, mnemonic, operands, target, name)
        for at, size, kind, mnemonic, operands, target, name in rows
    ]


def text_section(arch, path):
    """Its link address, file offset and size."""
    headers = run(tool(arch, "objdump"), "-h", path).stdout
    found = re.search(r" \.text +(\w+) +(\w+) +\w+ +(\w+)", headers)
    size, address, offset = (int(number, 16) for number in found.groups())
    return address, offset, size


PREFIX = (
    r"lock|rep|repz|repnz|notrack|bnd|data16|addr32|[c-gs]s|rex\.?\w*|xacquire|xrelease|\{\w+\}"
)
LINE = re.compile(
    rf"^ *(\w+):\t((?:(?:{PREFIX}) )*\S+)[ \t]*(.*?(?:\b([0-9a-f]+) <(.*)>.*)?)$", re.M
)


def dumped(arch, path, syntax="att"):
    """The .text section. objdump gives no kinds, and no sizes but by the next address."""
    options = ["-Mintel"] if syntax == "intel" else []
    words = ["-dzw", "--no-show-raw-insn", "-j", ".text", *options, path]
    return [
        Instruction(int(at, 16), None, None, mnemonic, operands, target, name)
        for at, mnemonic, operands, target, name in LINE.findall(
            run(tool(arch, "objdump"), *words).stdout
        )
    ]


def assembled(folder, arch, source, *link):
    """A file with that code, which is a shared library unless `link` has the linker's options."""
    march = {"arm64": ["-march=armv9-a+memtag+crypto+sha3"], "s390x": ["-march=z16"]}.get(arch, [])
    run(tool(arch, "as"), *march, "-o", folder / "code.o", input=f"{source}\n".encode())
    run(tool(arch, "ld"), *(link or ["-shared"]), "-o", folder / "code", folder / "code.o")
    return folder / "code"


def whole_text(arch, path, *boundaries, syntax="att"):
    """dwell's instructions of the .text section. Boundaries count from its start."""
    _, offset, size = text_section(arch, path)
    boundaries = [offset + at for at in boundaries]
    return listed("file", path, f"{offset:x}-{offset + size:x}", *boundaries, syntax=syntax)
