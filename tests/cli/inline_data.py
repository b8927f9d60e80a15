"""A recording with a sample at every instruction of an x86-64 program."""

import re

from harness import run
from perfdata import CALLCHAIN, USUAL, Recording

REGS_USER, STACK_USER = 1 << 12, 1 << 13
SP_AND_IP = 1 << 7 | 1 << 8
ABI_64 = 2
BASE, STACK = 0x5500_0000_0000, 0x7FFC_0000_0000


def instructions(program):
    """(address, file offset) of each instruction that the program's own source gave rise to."""
    listing, found = run("objdump", "-dF", "-j", ".text", program).stdout, []
    head = r"^([0-9a-f]+) <(?:main|_Z).*> \(File Offset: (0x\w+)\):\n((?:.+\n)+)"
    for start, offset, body in re.findall(head, listing, re.M):
        for address, text in re.findall(r"^ +(\w+):\t.*\t(.*)", body, re.M):
            if not re.search(r"nop|xchg +%ax|int3", text):
                found.append(
                    (int(address, 16), int(address, 16) - int(start, 16) + int(offset, 16))
                )
    return found


def sample_each(data, program, offsets):
    recording = Recording()
    kind = USUAL | CALLCHAIN | REGS_USER | STACK_USER
    event = recording.event(sample_type=kind, user_registers=SP_AND_IP, user_stack=8)
    recording.mmap(1, 1, BASE, 1 << 24, program)
    for time, offset in enumerate(offsets, 2):
        tail = recording.pack("6Q", ABI_64, STACK, BASE + offset, 8, 0, 8)
        recording.sample(event, time, ip=BASE + offset, tail=tail)
    return recording.file(data)
