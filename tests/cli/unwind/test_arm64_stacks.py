"""arm64's link register, in recordings made to order and in one from a guest."""

import re

import pytest
from call_paths import folded, own_path
from guest import guest_fixture
from harness import need, run
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording

REGS_USER, STACK_USER = 1 << 12, 1 << 13
LR, SP, PC = 30, 31, 32
STACK = 0x7FFF0000
# Labels that start with "at_" are places, and all others are functions.
SOURCE = r"""
.macro begin name
    .type \name, %function
    \name: .cfi_startproc
.endm
.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm
.macro frame
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8
.endm

.globl _start
begin _start
    .cfi_undefined x30
    bl outer
at_start: b .
end _start

begin outer
    frame
    mov x29, sp
    blr x1
at_outer: b .
end outer

begin leaf
at_leaf: b .
end leaf

begin framed
at_entry: frame
at_saved: mov x29, sp
at_linked: bl leaf
at_called: ldp x29, x30, [sp], 16
at_restored: add sp, sp, 32
at_return: ret
end framed

// Its unwind information tells of the frame only once that is built.
begin late
    stp x29, x30, [sp, -16]!
    mov x29, sp
at_untold: sub sp, sp, 16
    .cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8
    b .
end late

// As glibc's lazy binding, which the PLT enters with two words pushed.
begin resolve
at_resolve: nop
    .cfi_rel_offset x30, 8
    b .
end resolve
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Its path, and the address of each label."""
    folder = tmp_path_factory.mktemp("arm64")
    (folder / "app.s").write_text(re.sub(r"(at_\w+):", r".L\1:", SOURCE))
    flags = ["-nostdlib", "-static", "-Wa,-L", "-Wl,--discard-none,--eh-frame-hdr"]
    run(need("aarch64-linux-gnu-gcc"), *flags, "app.s", "-o", "app", cwd=folder)
    listed = run("readelf", "-sW", folder / "app").stdout
    places = {name: int(at, 16) for at, name in re.findall(r": (\w+) .* \.Lat_(\w+)", listed)}
    run(need("aarch64-linux-gnu-strip"), "--discard-locals", folder / "app")
    return folder / "app", places


def stack_of(folder, path, sample_type, chain, registers, stack=b""):
    data = Recording(machine="aarch64")
    mask = sum(1 << number for number in registers)
    event = data.event(sample_type=USUAL | sample_type, user_registers=mask, user_stack=len(stack))
    data.mmap(1, 1, 0x400000, 0x10000, path)
    tail = data.pack(f"{1 + len(registers)}Q", 2, *(registers[n] for n in sorted(registers)))
    if stack:
        tail += data.pack("Q", len(stack)) + stack + data.pack("Q", len(stack))
    ip = registers.get(PC) or chain[1]
    data.sample(event, 2, ip=ip, chain=chain, tail=tail)
    (found,) = folded("-i", data.file(folder / "perf.data"))
    return " ".join(found)


@pytest.mark.parametrize(
    ("chain", "link", "function"),
    [
        ("leaf start", "outer", "leaf"),
        ("entry start", "outer", "framed"),
        ("saved start", "outer", "framed"),
        ("linked outer start", "outer", "framed"),
        ("called outer start", "called", "framed"),
        ("restored start", "outer", "framed"),
        ("return start", "outer", "framed"),
        ("untold outer start", "outer", "late"),
    ],
)
def test_the_caller_is_there_once_at_each_instruction(tmp_path, program, chain, link, function):
    path, at = program
    ips = [CONTEXT_USER, *(at[place] for place in chain.split())]
    found = stack_of(tmp_path, path, CALLCHAIN | REGS_USER, ips, {LR: at[link]})
    assert found == f"_start outer {function}"


def test_the_first_instruction_of_lazy_binding(tmp_path, program):
    path, at = program
    stack = Recording().pack("4Q", 0, at["outer"], 0, at["start"])
    registers = {LR: at["outer"], SP: STACK, PC: at["resolve"]}
    found = stack_of(tmp_path, path, REGS_USER | STACK_USER, [], registers, stack)
    assert found == "_start outer resolve"


out = guest_fixture(
    """
dwell record -q -g -e cpu-clock:u -F 500 -o chains.data -- burn
mkdir -p symfs/lab
cp /lab/burn symfs/lab
""",
    arch="arm64",
)


@pytest.mark.guest
def test_record_keeps_the_caller_of_a_leaf_with_no_frame(out):
    stacks = folded("-i", out / "chains.data", "--symfs", out / "symfs")
    functions = {"main", "heavy", "light", "shared_leaf"}
    paths = {own_path(stack, functions) for stack in stacks if stack[-1] == "shared_leaf"}
    assert paths == {"main heavy shared_leaf", "main light shared_leaf"}
