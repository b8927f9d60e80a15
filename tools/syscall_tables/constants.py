"""The sets of flags and constants, and their values on each architecture."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from architectures import Abi

EVERY_BIT = 2**64 - 1


@dataclass(frozen=True)
class Row:
    mask: int
    value: int
    name: str


@dataclass
class Part:
    """The names that match `pattern`, whose first group is what is shown."""

    pattern: str
    mask: int | None  # the bits that hold one of these values; None for flags


def flags(pattern: str) -> Part:
    return Part(pattern, None)


def one_of(pattern: str, mask: int = EVERY_BIT) -> Part:
    return Part(pattern, mask)


SIGNALS = r"SIG(?!STKSZ|RTM|IOT|POLL|UNUSED|SWI|EV)([A-Z]+[12]?)"
CLONE_FLAGS = r"CLONE_(?!ARGS|CLEAR_SIGHAND|INTO_CGROUP{})(\w+)"
AT_FLAGS = r"AT_(SYMLINK_\w+|NO_AUTOMOUNT|EMPTY_PATH|RECURSIVE|STATX_(?:FORCE|DONT)_SYNC)"
NOT_TCP_OPTIONS = (
    r"MSS_|REPAIR_O(?:N|FF)|MD5SIG_[MF]|CM_|AO_|BPF_|CA_|NLA_|DATA_|RESERVED|\w*FLAG"
    r"|(?:NO|RECV|SEND)_QUEUE|QUEUES"
)
FUTEX_OPERATIONS = r"WAIT|WAKE|FD|REQUEUE|CMP_|(?:UN|TRY)?LOCK_"
SETS = {
    "OPEN": [
        one_of(r"O_(RDONLY|WRONLY|RDWR)", 3),
        flags(r"O_(?!RDONLY|WRONLY|RDWR|ACCMODE|NDELAY|TMPFILE_MASK)(\w+)"),
        flags(r"F(ASYNC)"),
    ],
    "DESCRIPTOR": [flags(r"O_(CLOEXEC|NONBLOCK|DIRECT)")],
    "EVENTFD": [flags(r"EFD_(\w+)")],
    "MEMFD": [flags(r"MFD_(?!HUGE_)(\w+)")],
    "CLOSE_RANGE": [flags(r"CLOSE_RANGE_(\w+)")],
    "ACCESS": [one_of(r"(F)_OK"), flags(r"([RWX])_OK")],
    "AT": [flags(AT_FLAGS)],
    "ACCESS_AT": [flags(AT_FLAGS), flags(r"AT_(EACCESS)")],
    "UNLINK_AT": [flags(r"AT_(REMOVEDIR)")],
    "STATX": [flags(r"STATX_(?!ATTR_|_RESERVED|ALL)(\w+)")],
    "RENAME": [flags(r"RENAME_(\w+)")],
    "SEEK": [one_of(r"SEEK_(?!MAX)(\w+)")],
    "FCNTL": [one_of(r"F_((?:GET|SET|DUPFD|OFD_|ADD_|CREATED_)\w*|NOTIFY|CANCELLK)")],
    "FD_FLAGS": [flags(r"FD_(CLOEXEC)")],
    "FLOCK": [flags(r"LOCK_(SH|EX|NB|UN)")],
    "IOCTL": [
        one_of(r"(TC[GS]ET(?:S[WF]?2?|A[WF]?)|TCSBRKP?|TCXONC|TCFLSH|FIO[A-Z]+|FICLONE\w*)"),
        one_of(r"(TIOC(?!PKT_|M_|SER_|INQ|[GS]ET[PNC]$|[GS]LTC|[GS]ISO|[GS]RS485)\w+)"),
        one_of(r"(FS_IOC_(?:[GS]ETFLAGS|FS[GS]ETXATTR|FIEMAP)|FI(?:FREEZE|THAW|TRIM|BMAP))"),
        one_of(r"(BLK(?:[A-Z]*[GS]ET|GETSIZE(?:64)?|DISCARD|ZEROOUT|FLSBUF|RRPART))"),
        one_of(r"(SIOC[GS]IF\w+|SIOCETHTOOL|PERF_EVENT_IOC_\w+)"),
    ],
    "FADVISE": [one_of(r"POSIX_FADV_(\w+)")],
    "FALLOCATE": [flags(r"FALLOC_FL_(\w+)")],
    "SYNC_FILE_RANGE": [flags(r"SYNC_FILE_RANGE_(WAIT_BEFORE|WRITE|WAIT_AFTER)")],
    "READ_WRITE": [flags(r"RWF_(?!SUPPORTED)(\w+)")],
    "XATTR": [flags(r"XATTR_(CREATE|REPLACE)")],
    "INOTIFY": [flags(r"IN_(?!CLOEXEC|NONBLOCK|ALL_|CLOSE$|MOVE$|CLASS|\w*NET$)(\w+)")],
    "MOUNT": [flags(r"MS_(?!ASYNC|INVALIDATE|SYNC$|MGC_|RMT_|VERBOSE)(\w+)")],
    "MOVE_MOUNT": [flags(r"MOVE_MOUNT_(?!_MASK)(\w+)")],
    "FSCONFIG": [one_of(r"FSCONFIG_(\w+)")],
    "MOUNT_ATTR": [flags(r"MOUNT_ATTR_(?!_ATIME|SIZE_)(\w+)")],
    "PROTECTION": [one_of(r"PROT_(NONE)"), flags(r"PROT_(\w+)")],
    "MMAP": [
        one_of(r"MAP_(SHARED|PRIVATE|SHARED_VALIDATE|DROPPABLE)", 0xF),
        flags(r"MAP_(?!SHARED|PRIVATE|DROPPABLE|TYPE|HUGE_|RENAME|UNINITIALIZED)(\w+)"),
    ],
    "MREMAP": [flags(r"MREMAP_(\w+)")],
    "MSYNC": [flags(r"MS_(ASYNC|INVALIDATE|SYNC)")],
    "MLOCKALL": [flags(r"MCL_(\w+)")],
    "MADVISE": [one_of(r"(MADV_\w+)")],
    "MEMBARRIER": [one_of(r"MEMBARRIER_CMD_(?!FLAG_|SHARED)(\w+)")],
    "PKEY": [flags(r"PKEY_(DISABLE_\w+)")],
    "CLONE": [flags(CLONE_FLAGS.format("|NEWTIME")), one_of(r"(SIGCHLD)", 0xFF)],
    "UNSHARE": [flags(CLONE_FLAGS.format(""))],
    "WAIT": [flags(r"(?:__)?W(NOHANG|UNTRACED|EXITED|CONTINUED|NOWAIT|NOTHREAD|ALL|CLONE)")],
    "WAIT_ID": [one_of(r"P_(ALL|PID|PGID|PIDFD)")],
    "FUTEX": [
        one_of(rf"FUTEX_((?:{FUTEX_OPERATIONS})(?!\w*PRIVATE|ERS|V)\w*)", 0x7F),
        flags(r"FUTEX_(PRIVATE_FLAG|CLOCK_REALTIME)"),
    ],
    "FUTEX_BITSET": [one_of(r"FUTEX_BITSET_(MATCH_ANY)")],
    "PRCTL": [
        one_of(r"PR_((?:[GS]ET_(?!MM_|VMA_|PTRACER_)|CAPBSET_|TASK_PERF_)\w+)"),
        one_of(r"PR_(MCE_KILL|MCE_KILL_GET|CAP_AMBIENT|SCHED_CORE|S[VM]E_[GS]ET_VL)"),
    ],
    "ARCH_PRCTL": [one_of(r"ARCH_((?:[GS]ET|REQ|MAP)_\w+|SHSTK_(?!SHSTK|WRSS)\w+)")],
    "PTRACE": [one_of(r"PTRACE_((?:TRACEME|PEEK(?!SIGINFO_)|POKE|[GS]ET|SINGLE)\w*|[A-Z]+)")],
    "SECCOMP": [one_of(r"SECCOMP_([GS]ET_\w+)")],
    "BPF": [one_of(r"enum bpf_cmd: BPF_(?!PROG_RUN)(\w+)")],
    "KCMP": [one_of(r"KCMP_(?!TYPES)(\w+)")],
    "KEYCTL": [one_of(r"KEYCTL_(?!SUPPORTS_|CAPS\d|MOVE_EXCL)(\w+)")],
    "PERF": [flags(r"PERF_FLAG_(\w+)")],
    "RANDOM": [flags(r"GRND_(\w+)")],
    "RLIMIT": [one_of(r"RLIMIT_(\w+)")],
    "SCHEDULER": [
        one_of(r"SCHED_(NORMAL|FIFO|RR|BATCH|IDLE|DEADLINE|EXT)", 0xFF),
        flags(r"SCHED_(RESET_ON_FORK)"),
    ],
    "PRIORITY": [one_of(r"PRIO_(PROCESS|PGRP|USER)")],
    "SIGNAL": [one_of(SIGNALS)],
    "SIGNAL_MASK": [one_of(r"SIG_(BLOCK|UNBLOCK|SETMASK)")],
    "CLOCK": [one_of(r"CLOCK_(?!SGI)(\w+)")],
    "TIMER": [flags(r"TIMER_(ABSTIME)")],
    "ITIMER": [one_of(r"ITIMER_(\w+)")],
    "EPOLL": [one_of(r"EPOLL_CTL_(\w+)")],
    "IO_URING_ENTER": [flags(r"IORING_ENTER_(\w+)")],
    "IO_URING_REGISTER": [one_of(r"enum io_uring_register_op: IORING_(?!\w+_LAST|\w+_USE_)(\w+)")],
    "FAMILY": [one_of(r"AF_(?!MAX|UNIX|ROUTE)(\w+)")],
    "SOCKET_TYPE": [
        one_of(r"SOCK_(STREAM|DGRAM|RAW|RDM|SEQPACKET|DCCP|PACKET)", 0xF),
        flags(r"O_(CLOEXEC|NONBLOCK)"),
    ],
    "IP_PROTOCOL": [one_of(r"IPPROTO_(?!MAX)(\w+)")],
    "SOCKET_LEVEL": [one_of(r"SOL_(\w+)")],
    "SOCKET_OPTION": [one_of(r"SO_(?!GET_FILTER|DETACH_BPF|\w+_OLD)(\w+)")],
    "TCP_OPTION": [one_of(rf"TCP_(?!{NOT_TCP_OPTIONS})(\w+)")],
    "MESSAGE": [flags(r"MSG_(?!TRYHARD|EOF|INTERNAL|CMSG_COMPAT|SENDPAGE|SPLICE|NO_SHARED)(\w+)")],
    "SOCKETCALL": [one_of(r"SYS_(\w+)")],
}

HEADERS = """
    asm/fcntl asm/ioctls asm/mman asm/resource asm/signal asm/socket asm/termbits asm/termios
    linux/bpf linux/close_range linux/eventfd linux/eventpoll linux/fadvise linux/falloc
    linux/fcntl linux/fiemap linux/fs linux/futex linux/in linux/inotify linux/io_uring linux/kcmp
    linux/keyctl linux/membarrier linux/memfd linux/mman linux/mount linux/net linux/perf_event
    linux/prctl linux/ptrace linux/random linux/resource linux/sched linux/seccomp linux/sockios
    linux/stat linux/tcp linux/time linux/wait linux/xattr
""".split()  # noqa: SIM905
# Part of the ABI, though the UAPI headers leave them to the C library.
INTERNAL = {
    "include/linux/socket.h": r"^#define\s+((?:AF|SOL|MSG)_\w+)\s+(\d\w*)",
    "include/linux/net.h": r"^\t(SOCK_\w+)\s*= (\d+)",
}
POSIX = {"F_OK": "0", "X_OK": "1", "W_OK": "2", "R_OK": "4"}


def prologue(tree: Path, abi: Abi) -> str:
    headers = HEADERS + ["asm/prctl"] * (abi.folder == "x86")
    defined = dict(POSIX)
    for file, pattern in INTERNAL.items():
        defined.update(re.findall(pattern, (tree / file).read_text(), re.M))
    lines = [f"#include <{header}.h>" for header in headers]
    return "\n".join([*lines, *(f"#define {name} {value}" for name, value in defined.items()), ""])


def compile_for(tree: Path, abi: Abi, source: str, *mode: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        # What `make headers_install` would strip or supply.
        shim = Path(scratch)
        (shim / "asm").symlink_to(tree / "include/uapi/asm-generic")
        for empty in ("linux/compiler.h", "linux/compiler_types.h", "sys/socket.h", "stdlib.h"):
            (shim / empty).parent.mkdir(exist_ok=True)
            (shim / empty).touch()
        folders = [tree / "arch" / abi.folder / "include/uapi", tree / "include/uapi", shim]
        macros = ["__user=", "__force=", "__attribute_const__=", "__EXPORTED_HEADERS__"]
        macros += ["__packed=__attribute__((packed))", "size_t=long", "time_t=long"]
        macros += ["loff_t=long long"]
        macros += abi.macros.split()
        command = ["gcc", "-m32" if abi.is_32_bit else "-m64", "-nostdinc", "-w"]
        command += ["-U__x86_64__", "-U__i386__", *(f"-D{macro}" for macro in macros)]
        command += [*(f"-I{folder}" for folder in folders), *mode, "-xc", "-", "-o", "-"]
        return subprocess.check_output(command, input=source, text=True)


def known_names(preprocessed: str) -> list[str]:
    """Macros and enumerators in order; the latter also as "enum TAG: NAME"."""
    names = re.findall(r"^#define (\w+) +\S", preprocessed, re.M)
    for tag, body in re.findall(r"\benum ?(\w*)\s*\{(.*?)\}", preprocessed, re.S):
        for name in re.findall(r"^\s*([A-Z]\w+)", body, re.M):
            names += [name, f"enum {tag}: {name}"]
    return list(dict.fromkeys(names))


def rows_of(parts: list[Part], values: dict[str, int]) -> tuple[Row, ...]:
    rows: dict[tuple[int, int], Row] = {}
    for part in parts:
        found = []
        for name, value in values.items():
            match = re.fullmatch(part.pattern, name)
            if match and (part.mask or value):
                found.append(Row(part.mask or value, value, match[1]))
        # A flag of several bits, such as O_SYNC, goes before those that it contains.
        found.sort(key=lambda r: (r.value, 0) if part.mask else (r.value & -r.value, -r.value))
        for row in found:
            rows.setdefault((row.mask, row.value), row)
    return tuple(rows.values())


def evaluate(tree: Path, abi: Abi) -> dict[str, tuple[Row, ...]]:
    """The rows of each set that the architecture has."""
    source = prologue(tree, abi)
    wanted = re.compile("|".join(part.pattern for parts in SETS.values() for part in parts))
    names = list(filter(wanted.fullmatch, known_names(compile_for(tree, abi, source, "-E", "-dD"))))
    source += "".join(f"unsigned v{at} = {name.split()[-1]};\n" for at, name in enumerate(names))
    assembly = compile_for(tree, abi, source, "-S", "-fno-zero-initialized-in-bss")
    found = re.findall(r"^v(\d+):\n\t\.(long|zero)\t(-?\d+)", assembly, re.M)
    values = {names[int(at)]: int(text) % 2**32 * (kind == "long") for at, kind, text in found}
    sets = {name: rows_of(parts, values) for name, parts in SETS.items()}
    return {name: rows for name, rows in sets.items() if rows}
