"""Boundaries, mnemonics and targets equal objdump's. DWELL_EFFORT=2 adds the large libraries."""

import functools
import re
from pathlib import Path

import pytest
from every_command import EFFORT
from instructions import assembled, dumped, whole_text

FOLDERS = {
    "x86_64": "/usr/lib/x86_64-linux-gnu",
    "i386": "/usr/i686-linux-gnu/lib",
    "arm64": "/usr/aarch64-linux-gnu/lib",
    "s390x": "/usr/s390x-linux-gnu/lib",
}
LIBRARIES = [
    ("x86_64", "libmvec.so.1", "att"),  # SSE, AVX2 and AVX-512
    ("x86_64", "libmvec.so.1", "intel"),
    ("x86_64", "libgcc_s.so.1", "att"),
    ("i386", "libresolv.so.2", "att"),
    ("arm64", "ld-linux-aarch64.so.1", "att"),
    ("s390x", "libresolv.so.2", "att"),
]
if EFFORT > 1:
    LIBRARIES += [(arch, "libstdc++.so.6", "att") for arch in FOLDERS]
    LIBRARIES += [(arch, "libc.so.6", "att") for arch in ("x86_64", "i386", "arm64")]
    LIBRARIES += [("x86_64", "libc.so.6", "intel")]

# Two names for one instruction; both become the second.
SYNONYMS = [
    (r"^(data16 |cs )+nop", "nop"),  # objdump spells out the prefixes of padding
    (r"^repz ", "rep "),
    (r"^repnz ", "repne "),
    (r"\b(movs|stos|lods|scas|cmps)[bwdlq]$", r"\1"),
    (r"^([su])xtl", r"\1shll"),
    (r"^(cl?g?[ir]j)lh$", r"\1ne"),
]


@functools.cache
def plain(mnemonic):
    for pattern, replacement in SYNONYMS:
        mnemonic = re.sub(pattern, replacement, mnemonic)
    return mnemonic


def compared(instructions):
    """What must be equal. objdump calls the nop of two bytes `xchg %ax,%ax`."""
    return [
        (at, "nop" if operands in ("%ax,%ax", "ax,ax") and name == "xchg" else plain(name), target)
        for at, _, _, name, operands, target, _ in instructions
    ]


def differences(arch, path, syntax="att"):
    ours, theirs = whole_text(arch, path, syntax=syntax), dumped(arch, path, syntax)
    assert theirs
    return ours, theirs, sorted(set(compared(ours)) ^ set(compared(theirs)))


@pytest.mark.parametrize(("arch", "name", "syntax"), LIBRARIES)
def test_a_whole_library(arch, name, syntax):
    path = Path(FOLDERS[arch], name)
    if not path.exists():
        pytest.skip(f"{path} is not installed")
    ours, theirs, different = differences(arch, path, syntax)
    assert not different, f"{len(different)} of {len(theirs)}"
    for mine, other in zip(ours, theirs, strict=True):
        if arch != "i386" and other.name.endswith("@plt") and not other.name.startswith("*ABS*"):
            assert mine.name.endswith("@plt")
            assert other.name.startswith("_Z") or mine.name == other.name


RECENT = {
    "x86_64": """endbr64; notrack jmp *%rax; vpcmpeqb (%rdi),%ymm16,%k0; kmovd %k0,%eax
        vptestnmb %ymm17,%ymm17,%k1{%k2}; vpternlogd $0xfe,%ymm1,%ymm2,%ymm19; kortestq %k0,%k1
        vmovdqu8 (%rsi),%zmm16{%k1}{z}; vaesenc %zmm1,%zmm2,%zmm3; vpmadd52luq %zmm1,%zmm2,%zmm3
        gf2p8mulb %xmm1,%xmm2; sha256rnds2 %xmm1,%xmm2; vaddph %zmm1,%zmm2,%zmm3; serialize
        ldtilecfg (%rax); tileloadd (%rax,%rbx,4),%tmm1; tdpbf16ps %tmm1,%tmm2,%tmm3; tilerelease
        {vex} vpdpbusd %ymm1,%ymm2,%ymm3; rdpkru; umwait %eax; mulx %rax,%rbx,%rcx; 1: xbegin 1b
        lock cmpxchg16b 8(%rip); shll %cl,(%rax); shl %cl,%eax; movq %rax,%xmm0; cmovl %eax,%ebx""",
    "arm64": """bti c; paciasp; autiasp; retaa; blraa x1, x2; ldaddal w0, w1, [x2]
        casal x0, x1, [x2]; irg x0, x1; stg x0, [x0]; st2g x0, [x0, #32]; ldg x0, [x0]
        whilelo p0.b, xzr, x2; ld1b {z0.b}, p0/z, [x1]; fmla z0.d, p0/m, z1.d, z2.d; cntb x7
        match p0.b, p1/z, z0.b, z1.b; aese v0.16b, v1.16b; sha512h q0, q1, v2.2d; ldapr x0, [x1]
        1: adr x0, 1b; ldr x0, 1b; tbz w0, #3, 1b; b.cs 1b; adrp x0, 1b""",
    "s390x": """vl %v16,0(%r2); vfenezbs %v1,%v2,%v3; vll %v0,%r1,0(%r2); vlgvb %r1,%v0,7
        vstrszb %v1,%v2,%v3,%v4; vfmadb %v1,%v2,%v3,%v4; vlbrg %v1,0(%r2); selgre %r1,%r2,%r3
        nnpa; 1: lgrl %r1,1b; brctg %r1,1b; cgije %r1,0,1b; exrl %r1,1b; brcth %r1,1b; jgne 1b""",
}


@pytest.mark.parametrize("arch", RECENT)
def test_recent_extensions(tmp_path, arch):
    _, _, different = differences(arch, assembled(tmp_path, arch, RECENT[arch]))
    assert not different


KINDS = {
    "x86_64": {
        "call": "call 1b; call *%rax; call *8(%rip)",
        "jump": "jmp 1b; notrack jmp *%rax; jmp *(%rax,%rbx,8)",
        "conditional": "jne 1b; loop 1b; jrcxz 1b; {disp32} js 1b",
        "return": "ret; ret $8; repz ret",
        "other": "push (%rax); incl (%rax); syscall; vzeroupper; movl $1,(%rax)",
    },
    "arm64": {
        "call": "bl 1b; blr x1; blraa x1, x2; blraaz x1",
        "jump": "b 1b; br x16; braa x1, x2",
        "conditional": "b.ne 1b; cbz x0, 1b; tbnz x0, #40, 1b",
        "return": "ret; retaa",
        "other": "bti c; bic x0, x1, x2; brk #0; ldr x0, 1b",
    },
    "s390x": {
        "call": "brasl %r14,1b; bras %r14,1b; basr %r14,%r1",
        "jump": "j 1b; jg 1b; br %r1; b 0(%r1)",
        "conditional": "jne 1b; ber %r14; brctg %r1,1b; clgrjh %r1,%r2,1b; cgibe %r1,0,0(%r14)",
        "return": "br %r14",
        "other": "nopr %r7; bcr 15,0; basr %r13,0; brcl 0,1b; larl %r1,1b",
    },
}


@pytest.mark.parametrize("arch", KINDS)
def test_kinds(tmp_path, arch):
    path = assembled(tmp_path, arch, "1: " + "\n".join(KINDS[arch].values()))
    expected = [kind for kind, source in KINDS[arch].items() for _ in source.split(";")]
    assert [each.kind for each in whole_text(arch, path)][: len(expected)] == expected


def test_operands_in_both_syntaxes(tmp_path):
    path = assembled(tmp_path, "x86_64", "mov -16(%rbp,%rax,8),%rcx; addl $32,4(%rdx)")
    texts = {
        syntax: [f"{at.mnemonic} {at.operands}" for at in whole_text("x86_64", path, syntax=syntax)]
        for syntax in ("att", "intel")
    }
    assert texts == {
        "att": ["mov -0x10(%rbp,%rax,8),%rcx", "addl $0x20,0x4(%rdx)"],
        "intel": ["mov rcx,qword ptr [rbp+8*rax-0x10]", "add dword ptr [rdx+0x4],0x20"],
    }
