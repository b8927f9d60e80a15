"""Where a kernel tree describes each kind of process."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Abi:
    name: str
    arch: str  # of enum arch
    folder: str  # under arch/
    table: str
    rows: str  # the values of the table's ABI column that apply
    is_32_bit: bool
    narrow: str = ""  # for a kernel's native ABI, that of its 32-bit processes
    macros: str = ""  # what its compiler defines
    clone_order: str = "flags stack parent tls child"
    is_big_endian: bool = False


X86 = "arch/x86/entry/syscalls/syscall_"
ARM = "arch/arm64/tools/syscall_32.tbl"
S390 = "arch/s390/kernel/syscalls/syscall.tbl"
POWER = "arch/powerpc/kernel/syscalls/syscall.tbl"
GENERIC = "scripts/syscall.tbl"
X86_64_CLONE = "flags stack parent child tls"
S390_CLONE = "stack flags parent child tls"

# fmt: off
ABIS = [
    Abi("x86_64", "ARCH_X86_64", "x86", X86 + "64.tbl", "common 64", False,
        "i386", "__x86_64__", X86_64_CLONE),
    Abi("i386", "ARCH_I386", "x86", X86 + "32.tbl", "i386", True, "i386", "__i386__"),
    Abi("arm64", "ARCH_ARM64", "arm64", GENERIC, "common 64 renameat rlimit memfd_secret", False,
        "arm", "__aarch64__"),
    Abi("arm", "ARCH_ARM", "arm", ARM, "common", True, "arm", "__arm__ __ARM_EABI__"),
    Abi("s390x", "ARCH_S390X", "s390", S390, "common 64", False,
        "s390", "__s390__ __s390x__", S390_CLONE),
    Abi("s390", "ARCH_S390X", "s390", S390, "common 32", True,
        clone_order=S390_CLONE, is_big_endian=True),
    Abi("ppc64", "ARCH_PPC64", "powerpc", POWER, "common nospu 64", False,
        "ppc", "__powerpc__ __powerpc64__"),
    Abi("ppc", "ARCH_PPC64", "powerpc", POWER, "common nospu 32", True, is_big_endian=True),
    Abi("riscv64", "ARCH_RISCV64", "riscv", GENERIC, "common 64 riscv rlimit memfd_secret", False,
        "riscv32", "__riscv __riscv_xlen=64"),
    Abi("riscv32", "ARCH_RISCV64", "riscv", GENERIC, "common 32 riscv memfd_secret", True),
]
# fmt: on
