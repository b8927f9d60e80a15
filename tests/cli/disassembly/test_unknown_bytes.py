"""What the decoder does not know prints as bytes, and shifts nothing after it unnoticed."""

import random

import pytest
from instructions import TOOLS, assembled, text_section, whole_text

# 06 is no instruction in 64-bit code, and b8 would swallow the four bytes after it.
LOST = ".byte 0x06, 0xb8"


def kinds(folder, arch, source, *boundaries):
    found = whole_text(arch, assembled(folder, arch, source), *boundaries)
    return [(each.size, each.kind) for each in found]


def test_new_x86_instructions_have_their_true_size(tmp_path):
    """The assembler knows these, and LLVM 14 does not."""
    new = [
        "vpdpbssd 0x1000(%rax,%rbx,2),%ymm1,%ymm2",
        "tdpfp16ps %tmm1,%tmm2,%tmm3",
        "cmpbexadd %eax,%ebx,8(%rsp)",
        "aadd %rax,0x100(%rip)",
        "vbcstnebf162ps (%rax),%ymm1",
        "wrmsrns",
    ]
    found = kinds(tmp_path, "x86_64", "; ret\n".join(new) + "; ret")
    assert [size for size, _ in found[::2]] == [10, 5, 7, 9, 5, 3]
    assert found[1::2] == [(1, "return")] * len(new)


@pytest.mark.parametrize(
    ("arch", "source", "size"),
    [("arm64", ".inst 0xffffffff; ret", 4), ("s390x", ".byte 0xff,0,0,0,0,0; br %r14", 6)],
)
def test_other_architectures_keep_their_step(tmp_path, arch, source, size):
    unknown, after = whole_text(arch, assembled(tmp_path, arch, source))[:2]
    assert (unknown.size, unknown.kind, unknown.mnemonic) == (size, "unknown", ".byte")
    assert unknown.operands.count("0x") == size
    assert after.kind == "return"


def test_after_a_guess_all_is_uncertain(tmp_path):
    found = kinds(tmp_path, "x86_64", f"{LOST}; .fill 4, 1, 0x90; ret")
    assert found == [(1, "unknown"), (5, "other?"), (1, "return?")]


def test_a_sampled_address_ends_the_doubt(tmp_path):
    found = kinds(tmp_path, "x86_64", f"{LOST}; sub $8,%rsp; ret", 2)
    assert found == [(1, "unknown"), (1, "unknown?"), (4, "other"), (1, "return")]


def test_jumps_end_the_doubt_from_either_side(tmp_path):
    found = kinds(tmp_path, "x86_64", f"jmp 2f; {LOST}; 1: sub $8,%rsp; ret; 2: jmp 1b")
    assert [kind for _, kind in found] == ["jump", "unknown", "unknown?", "other", "return", "jump"]


def test_a_jump_over_a_prefix_does_not_split_the_instruction(tmp_path):
    found = kinds(tmp_path, "x86_64", "je 1f; lock; 1: incl (%rax)", 3)
    assert found == [(2, "conditional"), (3, "other")]


@pytest.mark.parametrize("arch", TOOLS)
def test_random_bytes_are_covered_exactly(tmp_path, arch):
    chance = random.Random(arch)
    prefixes = bytes(chance.choices(b"\xf0\xf2\xf3\x66\x67\x2e\x48\x0f\x62\xc4", k=2000))
    (tmp_path / "bytes").write_bytes(chance.randbytes(30000) + prefixes + b"\xf0" * 41)
    path = assembled(tmp_path, arch, f'.incbin "{tmp_path}/bytes"')
    address, _, size = text_section(arch, path)
    end = address + size
    for each in whole_text(arch, path, *chance.sample(range(size), 300)):
        assert each.address == address and 1 <= each.size <= 15 and each.mnemonic
        address += each.size
    assert address == end
