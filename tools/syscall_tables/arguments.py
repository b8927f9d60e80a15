"""What each argument means, which its C type alone does not say."""

import re
from dataclasses import dataclass


@dataclass
class Argument:
    name: str
    kind: str  # of enum argument_kind
    constants: str = ""  # of enum constants


# Patterns for a call and its argument, and the argument's set in constants.py. The first applies.
NAMED = [
    ("open|openat|open_by_handle_at|mq_open", "flags|oflag", "OPEN"),
    ("pipe2|dup3|epoll_create1|inotify_init1|signalfd4|timerfd_create", "flags", "DESCRIPTOR"),
    ("userfaultfd|memfd_secret|pidfd_open|accept4", "flags", "DESCRIPTOR"),
    ("eventfd2", "flags", "EVENTFD"),
    ("memfd_create", "flags", "MEMFD"),
    ("close_range", "flags", "CLOSE_RANGE"),
    ("access|faccessat2?", "mode", "ACCESS"),
    ("faccessat2", "flags", "ACCESS_AT"),
    ("unlinkat", "flag", "UNLINK_AT"),
    ("newfstatat|fstatat64|statx|fchownat|fchmodat2|linkat|execveat", "flags?", "AT"),
    ("utimensat.*|name_to_handle_at", "flags?", "AT"),
    (".*", "at_flags", "AT"),
    ("statx", "mask", "STATX"),
    ("renameat2", "flags", "RENAME"),
    ("_?l?lseek", "whence", "SEEK"),
    ("fcntl(64)?", "cmd", "FCNTL"),
    ("flock", "cmd", "FLOCK"),
    ("ioctl", "cmd", "IOCTL"),
    ("(arm_)?fadvise64.*", "advice", "FADVISE"),
    ("fallocate", "mode", "FALLOCATE"),
    ("(arm_)?sync_file_range2?", "flags", "SYNC_FILE_RANGE"),
    ("p(read|write)v2", "flags", "READ_WRITE"),
    ("[lf]?setxattr", "flags", "XATTR"),
    ("inotify_add_watch", "mask", "INOTIFY"),
    ("mount", "flags", "MOUNT"),
    ("move_mount", "flags", "MOVE_MOUNT"),
    ("fsconfig", "cmd", "FSCONFIG"),
    ("fsmount", "attr_flags", "MOUNT_ATTR"),
    (".*", "prot", "PROTECTION"),
    ("mmap2?", "flags", "MMAP"),
    ("mremap", "flags", "MREMAP"),
    ("msync", "flags", "MSYNC"),
    ("mlockall", "flags", "MLOCKALL"),
    ("(process_)?madvise", "behavior", "MADVISE"),
    ("membarrier", "cmd", "MEMBARRIER"),
    ("pkey_alloc", "init_val", "PKEY"),
    ("clone", "clone_flags", "CLONE"),
    ("unshare|setns", "unshare_flags|flags", "UNSHARE"),
    ("wait4|waitpid|waitid", "options", "WAIT"),
    ("waitid", "which", "WAIT_ID"),
    ("futex(_time64)?", "op", "FUTEX"),
    ("futex(_time64)?", "val3", "FUTEX_BITSET"),
    ("prctl", "option", "PRCTL"),
    ("arch_prctl", "option", "ARCH_PRCTL"),
    ("ptrace", "request", "PTRACE"),
    ("seccomp", "op", "SECCOMP"),
    ("bpf", "cmd", "BPF"),
    ("kcmp", "type", "KCMP"),
    ("keyctl", "option", "KEYCTL"),
    ("perf_event_open", "flags", "PERF"),
    ("getrandom", "flags", "RANDOM"),
    (".*", "resource", "RLIMIT"),
    ("sched_.*", "policy", "SCHEDULER"),
    ("[gs]etpriority", "which", "PRIORITY"),
    ("(?!rseq).*", "sig", "SIGNAL"),
    ("(rt_)?sigprocmask", "how", "SIGNAL_MASK"),
    (".*", "which_clock|clockid", "CLOCK"),
    ("clock_nanosleep.*|timer_settime.*", "flags", "TIMER"),
    ("[gs]etitimer", "which", "ITIMER"),
    ("epoll_ctl", "op", "EPOLL"),
    ("io_uring_enter", "flags", "IO_URING_ENTER"),
    ("io_uring_register", "opcode", "IO_URING_REGISTER"),
    ("socket(pair)?", "family", "FAMILY"),
    ("socket(pair)?", "type", "SOCKET_TYPE"),
    ("[gs]etsockopt", "level", "SOCKET_LEVEL"),
    ("(send|recv)(|to|from|m?msg.*)", "flags", "MESSAGE"),
    ("socketcall", "call", "SOCKETCALL"),
]
TAKE_A_WORD_OF_FLAGS = {"clone", "unshare"}

DESCRIPTOR = (
    r"(old|new|ep|u|pid|group_|in_|out_|fs_|kernel_|initrd_|ruleset_|fanotify_|mountdir)?fd"
    r"|fd_?(in|out)|fildes|mqdes"
)
DIRECTORY = r"(old|new|from_|to_)?dfd"
PATH = r"(file|path|old|new|dir_|from_path|to_path)name|_?path|new_root|put_old|special(file)?"
NAME_IS_A_PATH = r"acct|umount2?|name_to_handle_at"
TEXT = r"u?_?name|dev_name|_?type|_description|_fs_name|_key"
ADDRESS = r"(old_|new_|shm)?addr|start|brk|newsp|tls|arg\d?|data|.*flags?|.*mask|off|sig"

INT = r"int|(compat_)?pid_t|clockid_t|timer_t|mqd_t|key_t|key_serial_t|(__)?s32|rwf_t"
UNSIGNED = r"unsigned( int)?|(__)?u32|uint32_t|uint|qid_t|compat_(size|ulong|uint)_t|enum .*"
ID = r"(old_|compat_)?[ug]id_t"
LONG = r"long|l?off_t|compat_(long|off|ssize)_t"


def matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text) is not None


def pointer_kind(call: str, c_type: str, name: str) -> str:
    if not matches(r"char ?\*", c_type):
        return "HEX"
    if matches(PATH, name) or (name == "name" and matches(NAME_IS_A_PATH, call)):
        return "PATH"
    return "TEXT" if matches(TEXT, name) else "BUFFER"


def number_kind(call: str, c_type: str, name: str) -> str:
    if matches(DIRECTORY, name):
        return "DIRECTORY"
    if matches(DESCRIPTOR, name) and call != "close_range":
        return "FD"
    if c_type.endswith("mode_t") or call == "umask":
        return "MODE"
    if matches(ADDRESS, name) and call != "rseq":
        return "HEX"
    kinds = [(INT, "INT"), (ID, "INT"), (UNSIGNED, "UNSIGNED"), (LONG, "LONG")]
    return next((kind for pattern, kind in kinds if matches(pattern, c_type)), "SIZE")


def argument(call: str, c_type: str, name: str) -> Argument:
    if "*" in c_type or matches(r"cap_user_.*|compat_uptr_t|.*handler_t|aio_context_t", c_type):
        return Argument(name, pointer_kind(call, c_type, name))
    for calls, names, constants in NAMED:
        if matches(calls, call) and matches(names, name):
            kind = "LONG_CONSTANTS" if call in TAKE_A_WORD_OF_FLAGS else "CONSTANTS"
            return Argument(name, kind, constants)
    kind = number_kind(call, c_type, name)
    # The upper half of the register that holds an int may be anything.
    if kind == "HEX" and matches(f"{INT}|{UNSIGNED}", c_type):
        return Argument(name, "CONSTANTS")
    return Argument(name, kind)


def classify(call: str, parameters: list[tuple[str, str]]) -> list[Argument]:
    return [argument(call, c_type.removeprefix("const "), name) for c_type, name in parameters]
