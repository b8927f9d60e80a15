"""Programs and hand-made recordings for the tests of names, with binutils as the oracle."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

import perfdata
from harness import dwell, need, run

BASE = 0x7F0000000000
KERNEL_BASE = 0xFFFFFFFF9A000000
MODULE_BASE, MODULE_PATH = 0xFFFFFFFFC0100000, "/lib/modules/0.0/kernel/my-mod.ko"
PID = 4_100_000
UNKNOWN = "[unknown]"
PROGRAM = """
#include <stdlib.h>
#include <string.h>
volatile long total;
static __attribute__((noinline)) void NAME(long n) { while (n--) total += n; }
__attribute__((noinline)) void exported(long n) { NAME(n); total++; }
int main(int argc, char **argv) { exported(atol(argv[1]) + strlen(argv[0])); return 0; }
"""


@dataclass
class Program:
    """What a file held when it was built, whatever becomes of it."""

    path: Path
    id: bytes
    segments: list
    addresses: dict

    def offset(self, place):
        address = self.addresses.get(place, place)
        return next(
            address - at + to for to, at, size in self.segments if at <= address < at + size
        )

    def id_path(self, folder, suffix=""):
        path = folder / ".build-id" / self.id.hex()[:2] / (self.id.hex()[2:] + suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def examine(path):
    text = run(need("readelf"), "-Wlns", path).stdout
    found = re.search(r"Build ID: (\w+)", text)
    loads = re.findall(r"^ +LOAD +(\w+) (\w+) \w+ (\w+)", text, re.M)
    symbols = re.findall(r"^ +\d+: (\w+) +\w+ \w+ +\w+ +\w+ +\d+ (\S+)$", text, re.M)
    return Program(
        path,
        bytes.fromhex(found[1]) if found else b"",
        [[int(word, 16) for word in load] for load in loads],
        {name: int(value, 16) for value, name in symbols},
    )


def build(path, *flags, name="hidden", source=PROGRAM, compiler="gcc", language="c"):
    path.parent.mkdir(parents=True, exist_ok=True)
    words = [need(compiler), "-O1", "-g", f"-DNAME={name}", "-Wl,--build-id", "-o", path]
    run(*words, "-x", language, "-", *flags, input=source.encode())
    return examine(path)


def split_debug(program, debug, link=False):
    """Move the symbols and DWARF to the file `debug`."""
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program.path, debug)
    run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * link, program.path)
    return debug


class Samples(perfdata.Recording):
    """One event, and samples at the addresses that a test asks about."""

    def __init__(self, monotonic=False, **options):
        super().__init__(**options)
        self.monotonic = monotonic
        self.clock = self.event(flags=[perfdata.SAMPLE_ID_ALL, *[25] * monotonic])
        self.time = 10

    def attr(self, event):
        data = super().attr(event)
        return data[:92] + self.pack("i", self.monotonic) + data[96:]

    def release(self, text):
        self.features[4] = self.string(text)

    def build_id(self, path, identity, misc=perfdata.KERNEL):
        self.late_build_id(path, identity, misc)
        self.features[2] = self.features.get(2, b"") + self.records.pop()

    def late_build_id(self, path, identity, misc=perfdata.KERNEL):
        """A record among the others, as `perf inject -b` puts in a pipe."""
        body = self.pack("i20sB3x", -1, identity, len(identity)) + perfdata.padded(str(path), 64)
        self.record(67, body, misc | 1 << 15)

    def at(self, *addresses, pid=PID, time=None):
        for address in addresses:
            self.time = time or self.time + 1
            misc = perfdata.KERNEL if address >> 63 else perfdata.USER
            self.sample(self.clock, self.time, pid, ip=address, misc=misc)
        return self

    def within(self, program, *places, path=None, with_id=True):
        self.time += 1
        self.mmap(self.time, PID, BASE, 1 << 24, path or program.path, 0, with_id and program.id)
        return self.at(*(BASE + program.offset(place) for place in places))

    def names(self, folder, *options, offsets=False, **more):
        """The name of each sample; what dwell warned of is left in `warnings`."""
        fields = "ip,sym,symoff" if offsets else "ip,sym"
        data = self.file(folder / "perf.data")
        done = dwell("script", "-i", data, "-F", fields, *options, **more)
        self.warnings = " ".join(done.stderr.split())
        return [line.split(maxsplit=1)[1] for line in done.stdout.splitlines()]


class Jitdump:
    def __init__(self, order="<", flags=0):
        self.order = order
        self.parts = [struct.pack(f"{order}6I2Q", 0x4A695444, 1, 40, 62, 0, PID, 1, flags)]

    def record(self, kind, time, body):
        self.parts.append(struct.pack(f"{self.order}2IQ", kind, 16 + len(body), time) + body)

    def load(self, time, start, size, name, code=b""):
        """Returns the code's index."""
        index = len(self.parts)
        fields = struct.pack(f"{self.order}2I4Q", PID, PID, start, start, size, index)
        self.record(0, time, fields + name.encode() + b"\0" + code.ljust(size, b"\x90"))
        return index

    def lines(self, start, entries):
        """Of the next load. Each entry is (address, line, file)."""
        rows = (struct.pack(f"{self.order}Q2I", at, n, 0) + f + b"\0" for at, n, f in entries)
        self.record(2, 1, struct.pack(f"{self.order}2Q", start, len(entries)) + b"".join(rows))

    def unwind_table(self):
        """In the next load's 16 bytes, the return address lies 24 above the stack pointer."""
        cie = struct.pack("<2I", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x20\x90\1\0\0"
        fde = struct.pack("<2I2i8x", 20, 28, -48, 16)
        index = struct.pack("<I4i", 0x3B031B01, -52, 1, -64, -24)
        self.record(4, 1, struct.pack("<3Q", 68, 20, 68) + cie + fde + index)

    def move(self, time, index, old, new, size):
        self.record(1, time, struct.pack(f"{self.order}2I5Q", PID, PID, new, old, new, size, index))

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.parts))
        return path


def jit_samples(dump=None, **options):
    """A process with anonymous code at BASE, which maps its jitdump if it has one."""
    samples = Samples(**options)
    if dump:
        samples.mmap(1, PID, 0x10000, 0x1000, dump)
    samples.mmap(2, PID, BASE, 1 << 24, "//anon", BASE, protection=7)
    return samples


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def kernel_samples(module=MODULE_PATH, **options):
    samples = Samples(**options)
    samples.kernel_map(KERNEL_BASE, 0x1000)
    samples.kernel_map(MODULE_BASE, 0x4000, module)
    return samples


def kallsyms(base=KERNEL_BASE, length=0x1000, module_base=MODULE_BASE):
    return f"""\
{base:x} T _text
{base + 0x100:x} T first
{base + 0x200:x} t second
{base + length:x} T _etext
{module_base + 0x40:x} t tail\t[my_mod]
{module_base:x} t $x\t[my_mod]
{module_base:x} t head\t[my_mod]
"""


def function(name, size):
    return f".type {name}, @function\n.size {name}, {size}\n{name}: .fill {size}, 1, 0x90\n"


def build_kernel(path, length=0x1000):
    """An image with the symbols of kallsyms(), linked at another address."""
    source = f".globl _text\n_text: .org 0x100\n{function('first', 8)}.org {length}\n_etext: nop\n"
    flags = ["-nostdlib", "-static", "-Wl,-e,_text,-Ttext-segment=0xffffffff81000000"]
    return build(path, *flags, source=source, language="assembler")


def build_module(path):
    """The module of kallsyms(). Its init code is loaded elsewhere, and takes no room."""
    source = f".text\n{function('head', 0x31)}"
    source += f'.section .init.text, "ax"\n{function("start", 0x100)}'
    source += f'.section .text.unlikely, "ax"\n.balign 16\n{function("tail", 8)}'
    return build(path, "-r", source=source, language="assembler")
