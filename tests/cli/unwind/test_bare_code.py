"""Code with no unwind tables, roots and causes. Every page fault is sampled, so none needs luck."""

import pytest
from call_paths import CUT, WORKLOADS, build, folded, functions_in, own_path
from harness import dwell, need_recording, run

pytestmark = pytest.mark.skipif(
    run("uname", "-m").stdout != "x86_64\n", reason="the scenes have x86-64 assembly"
)

ASSEMBLY = {"leaf", "pusher", "aligner", "low_word", "red_zone"}
FUNCTIONS = functions_in(WORKLOADS / "bare.c") | ASSEMBLY
PATHS = {
    "touch": {"main touch"},
    "thread": {"worker touch"},
    "signals": {"main signals handler touch"},
    "rt_signals": {"main rt_signals handler touch"},
    "timer": {"main timer"},
    "context": {"coroutine touch"},
    "assembly": {f"main assembly {end}" for end in ("leaf", "pusher touch", "aligner", "low_word")},
}


def record(program, *scenes, graph="dwarf"):
    need_recording()
    data = program.with_suffix(".data")
    options = ["-q", "-N", "-e", "page-faults:u", "-c1", "--call-graph", f"{graph},16384"]
    dwell("record", *options, "-m", "4M", "-o", data, "--", program, *scenes)
    return data


def check_scenes(program, scenes, graph="dwarf"):
    stacks = folded("-i", record(program, *scenes, graph=graph))
    whole = {own_path(stack, FUNCTIONS) for stack in stacks if stack[0] != CUT}
    assert set().union(*(PATHS[scene] for scene in scenes)) <= whole, stacks
    return stacks


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("bare") / "bare", "bare.c")


@pytest.mark.parametrize("graph", ["dwarf", "unwind"])
def test_assembly_and_a_coroutine_are_whole(program, graph):
    stacks = check_scenes(program, ["assembly", "context"], graph)
    assert {len(stack) for stack in stacks if stack[-2:] == ("coroutine", "touch")} == {3}


def test_a_word_below_the_stack_is_not_blamed_on_the_size(program):
    data = record(program, *["below"] * 20)
    assert folded("-i", data)[CUT, "red_zone"] == 20
    warning = dwell("report", "--folded", "-i", data).stderr
    assert "no size of copy holds" in warning and "outgrew" not in warning


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=" ".join)
def test_musl_has_no_tables_and_is_whole(tmp_path, flags):
    program = build(tmp_path / "bare", "bare.c", *flags, compiler="musl-gcc")
    stacks = check_scenes(program, ["touch", "thread", "signals", "timer"])
    assert {stack[0] for stack in stacks if stack[-2:] == ("tear_down", "touch")} == {"_start"}


def test_the_32_bit_vdso(tmp_path):
    program = build(tmp_path / "bare", "bare.c", "-static", compiler="i686-linux-gnu-gcc")
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel runs no 32-bit x86 programs")
    check_scenes(program, ["signals", "rt_signals", "context"])


def test_sframe_alone(tmp_path):
    """Jumps through a register hide the way from the entry, and that to the return."""
    if "--gsframe" not in run("as", "--help").stdout:
        pytest.skip("this assembler writes no .sframe")
    (tmp_path / "hidden.s").write_text("""
        .cfi_sections .sframe
        .globl main
        .type main, @function
        main: .cfi_startproc; sub $24, %rsp; .cfi_def_cfa_offset 32
        lea 1f(%rip), %rax; jmp *%rax
        1: movb $1, far(%rip); lea 2f(%rip), %rax; jmp *%rax
        2: xor %eax, %eax; add $24, %rsp; .cfi_def_cfa_offset 8; ret; .cfi_endproc
        .size main, . - main
        .bss; .skip 65536; far: .skip 1
        .section .note.GNU-stack, "", @progbits
    """)
    run("gcc", "-Wa,--gsframe", "hidden.s", "-o", "hidden", cwd=tmp_path)
    stacks = folded("-i", record(tmp_path / "hidden"))
    assert {stack[0] for stack in stacks if stack[-1] == "main"} == {"_start"}
