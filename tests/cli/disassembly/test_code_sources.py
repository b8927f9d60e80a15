"""A function's bytes come from its own build: an ELF file, a vmlinux, a module or a jitdump."""

import struct

import pytest
from harness import need, run
from instructions import assembled, listed, lister
from symbol_cases import Jitdump, build


def function(name, code):
    return f".type {name}, @function\n{name}: {code}\n.size {name}, . - {name}\n"


def refusal(*words):
    return lister(*words, status=1).stderr


@pytest.mark.parametrize(
    ("flags", "callee"), [("-no-pie", "strlen@plt"), ("-fno-plt", "strlen@got")]
)
def test_callees_and_variables_are_named(tmp_path, flags, callee):
    program = build(tmp_path / "program", flags)
    found = listed("file", program.path, f"{program.offset('main'):x}")
    assert found[0].address == program.addresses["main"]
    assert {callee, "exported"} <= {each.name for each in found if each.kind == "call"}
    found = listed("file", program.path, f"{program.offset('hidden'):x}")
    assert "total" in {each.name for each in found}


def test_nameless_code_has_the_bounds_of_its_unwind_table(tmp_path):
    program = build(tmp_path / "program")
    inside = f"{program.offset('hidden') + 3:x}"
    named = listed("file", program.path, inside)
    run(need("strip"), program.path)
    assert [each[:5] for each in listed("file", program.path, inside)] == [at[:5] for at in named]


def test_with_no_unwind_table_it_starts_at_the_address(tmp_path):
    path = assembled(tmp_path, "x86_64", ".rept 200; add $1,%eax; .endr")
    found = listed("file", path, "1006")
    assert found[0].address == 0x1006
    assert 50 < len(found) < 100 and {each.mnemonic for each in found} == {"add"}


def test_a_debug_file_has_no_code(tmp_path):
    program = build(tmp_path / "program")
    run(need("objcopy"), "--only-keep-debug", program.path)
    assert "only a debug file" in refusal("file", program.path, f"{program.offset('main'):x}")


def test_a_kernel_that_was_moved(tmp_path):
    source = ".globl _text\n_text:\n" + function("first", "call second") + function("second", "ret")
    image = assembled(tmp_path, "x86_64", source, "-e_text", "-Ttext=0xffffffff81000000")
    (call,) = listed("kernel=ffffffffa3400000", image, "ffffffffa3400002")
    assert (call.address, call.operands, call.name) == (
        0xFFFFFFFF81000000,
        "ffffffff81000005",
        "second",
    )


def test_with_no_vmlinux_the_error_says_what_is_needed():
    assert "--vmlinux" in refusal(
        "kernel=ffffffffa3400000", "", "ffffffffa3400000-ffffffffa3400010"
    )


@pytest.mark.parametrize(
    ("arch", "call"), [("x86_64", "call "), ("arm64", "bl "), ("s390x", "brasl %r14,")]
)
def test_a_module_s_calls_are_read_from_its_relocations(tmp_path, arch, call):
    source = function("head", f"{call}printk; {call}cold")
    source += '.section .text.unlikely, "ax"\n.balign 64\n.fill 8\n' + function("cold", "nop")
    module = assembled(tmp_path, arch, source, "-r")
    outer, inner = listed("module=c0000100", module, "c0000100")
    assert outer.operands.endswith("printk") and not outer.target
    assert (inner.target, inner.name) == ("48", "cold")


def test_jit_code_is_that_of_the_time(tmp_path):
    dump = Jitdump()
    dump.load(0x10, 0x9000, 1, "helper", b"\xc3")
    calls = b"\xe8" + struct.pack("<i", 0x9000 - 0x5005) + b"\xeb\xf9"
    index = dump.load(0x20, 0x5000, len(calls), "hot", calls)
    dump.move(0x30, index, 0x5000, 0x7000, len(calls))
    dump.load(0x40, 0x5000, len(calls), "hot", b"\x55")
    path = dump.write(tmp_path / "jit-77.dump")

    def code_at(place):
        return [(at.mnemonic, at.target, at.name) for at in listed("jitdump", path, place)]

    assert code_at("5000@25") == [("call", "9000", "helper"), ("jmp", "5000", "hot")]
    assert code_at("7000@35") == [("call", "9000", "helper"), ("jmp", "7000", "hot")]
    assert code_at("5000@45")[0] == ("push", "", "")
    assert "no jitdump has" in refusal("jitdump", path, "5000@35")
