"""Code with no unwind tables, roots and causes. Every page fault is sampled, so none needs luck."""

import re
import shutil
from pathlib import Path

import pytest
from call_paths import CUT, WORKLOADS, build, folded, functions_in, own_path
from call_paths import record as record_with_perf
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


@pytest.fixture(scope="module")
def program32(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare32")
    program = build(folder / "bare", "bare.c", "-static", compiler="i686-linux-gnu-gcc")
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel runs no 32-bit x86 programs")
    return program


def need_compat_vdso():
    if not Path("/proc/sys/kernel/ns_last_pid").exists():
        pytest.skip("without CONFIG_CHECKPOINT_RESTORE, only 32-bit programs get their vDSO")


@pytest.mark.parametrize("graph", ["dwarf", "unwind"])
def test_the_32_bit_vdso(program32, graph):
    stacks = check_scenes(program32, ["signals", "rt_signals", "context"], graph)
    need_compat_vdso()
    names = {name for stack in stacks for name in stack}
    assert {"__kernel_vsyscall", "__kernel_sigreturn", "__kernel_rt_sigreturn"} <= names
    assert "[vdso]" not in names


def test_the_32_bit_vdso_is_kept_for_other_machines(program32, tmp_path):
    need_recording()
    need_compat_vdso()
    here = {"cwd": tmp_path, "env": {"PERF_BUILDID_DIR": str(tmp_path / "cache")}}
    dwell("record", "-o", "perf.data", "-e", "page-faults:u", "--", program32, **here)
    build_id = re.search(r"(\w+) \[vdso32\]", dwell("buildid-list", **here).stdout)[1]
    kept = run("readelf", "-hn", tmp_path / "cache" / "[vdso32]" / build_id / "vdso").stdout
    assert "ELF32" in kept and build_id in kept


def test_without_its_32_bit_vdso_a_stack_is_whole_and_the_cure_works(program32, tmp_path):
    """perf lists no build id for that vDSO, and --symfs keeps dwell from using this kernel's."""
    data = record_with_perf(
        tmp_path / "perf.data", program32, "signals", event="page-faults:u", rate="-c1"
    )
    root = tmp_path / "root"
    (root / program32.parent.relative_to("/")).mkdir(parents=True)
    shutil.copy(program32, root / program32.relative_to("/"))

    def handlers():
        stacks = folded("-i", data, "--symfs", root)
        return {name for stack in stacks if "handler" in stack for name in stack}

    assert {"main", "[vdso]"} <= handlers()
    need_compat_vdso()
    cache = {"PERF_BUILDID_DIR": str(tmp_path / "cache")}
    options = ["-o", tmp_path / "own.data", "-e", "page-faults:u"]
    dwell("record", *options, "--", program32, env=cache)
    shutil.copy(next(tmp_path.glob("cache/?vdso32?/*/vdso")), root / "[vdso]")
    assert {"main", "__kernel_vsyscall"} <= handlers()


@pytest.mark.parametrize("graph", ["dwarf", "unwind", "fp"])
def test_an_exec_is_cut_with_no_advice(tmp_path, graph):
    """With no randomization, the new program's stack lies where the old one's did."""
    need_recording("page-faults:k")
    if run("sh", "-c", "setarch -R true; echo $?").stdout != "0\n":
        pytest.skip("address randomization cannot be turned off here")
    program = build(tmp_path / "relaunch", "relaunch.c")
    options = ["-qNo", "perf.data", "-e", "page-faults:k", "-c1", "-m", "4M", "--call-graph", graph]
    dwell("record", *options, "--", "setarch", "-R", program, cwd=tmp_path)
    warnings = dwell("report", "--folded", cwd=tmp_path).stderr
    assert "cut short" not in warnings and "no true caller" not in warnings
    if graph != "fp":
        in_exec = [stack for stack in folded("-i", tmp_path / "perf.data") if "execve" in stack]
        assert in_exec and {stack[0] for stack in in_exec} <= {CUT, "_start"}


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


def test_wake_ups_alone_do_not_bring_advice_on_frame_pointers(tmp_path):
    need_recording("sched:sched_waking")
    data = tmp_path / "perf.data"
    script = "for i in $(seq 60); do /bin/true; done"
    dwell("record", "-qNo", data, "--off-cpu", "--call-graph", "dwarf", "--", "sh", "-c", script)
    assert "no true caller" not in dwell("report", "--folded", "-i", data).stderr
