"""Recordings of system calls, built by hand, and readers of what `trace` prints."""

import re
from collections import namedtuple

from harness import dwell
from perfdata import CALLCHAIN, RAW, USUAL, Recording

MS = 1_000_000
CWD = -100
O_CLOEXEC = 0x80000
NUMBERS = {
    "read": 0, "write": 1, "close": 3, "poll": 7, "mmap": 9, "rt_sigreturn": 15, "ioctl": 16,
    "dup": 32, "dup2": 33, "getpid": 39, "socket": 41, "setsockopt": 54, "clone": 56,
    "execve": 59, "fcntl": 72, "futex": 202, "clock_nanosleep": 230, "exit_group": 231,
    "openat": 257, "newfstatat": 262, "unshare": 272, "dup3": 292, "execveat": 322,
    "clone3": 435, "close_range": 436, "chdir": 80, "fchdir": 81,
    "io_uring_enter": 426,
}  # fmt: skip
NAMED = {
    "chdir": ["const char * filename"],
    "openat": ["int dfd", "const char * filename", "int flags", "umode_t mode"],
    "newfstatat": ["int dfd", "const char * filename", "struct stat * statbuf", "int flag"],
    "write": ["unsigned int fd", "const char * buf", "size_t count"],
}
NUMBER_FIELDS = [("int __syscall_nr", 4, 1), ("int __pad", 4, 1)]


class Calls(Recording):
    """Times are in milliseconds, from a clock that each call moves on."""

    def __init__(self, named=(), raw=True, stacks=False, word=8, **options):
        super().__init__(**options)
        self.now, self.word, self.named = 1000, word, {}
        fields = USUAL | RAW | CALLCHAIN * stacks
        number = ("long id", word, 1)
        self.raw = raw and [
            self.tracepoint(f"raw_syscalls:sys_{end}", [number, field], '""', fields)
            for end, field in [
                ("enter", ("unsigned long args[6]", 6 * word, 0)),
                ("exit", ("long ret", word, 1)),
            ]
        ]
        for name in named:
            self.named[name] = self.named_event(name)

    def named_event(self, name):
        """Such as "enter_openat"; an entry's first pointer to characters has a string."""
        fields = [("long ret", 8, 1)]
        if name.startswith("enter_"):
            arguments = NAMED[name.removeprefix("enter_")]
            pointer = next(argument for argument in arguments if "char *" in argument)
            string = (f"__data_loc char[] __{pointer.split()[-1]}_val", 4, 0)
            fields = [(argument, 8, 0) for argument in arguments] + [string]
        event = self.tracepoint(f"syscalls:sys_{name}", NUMBER_FIELDS + fields, '""')
        event.format = re.sub(r".*__pad.*\n", "", event.format)
        return event

    def longs(self, *values):
        code = "Q" if self.word == 8 else "I"
        return self.pack(code * len(values), *(value % 2 ** (8 * self.word) for value in values))

    def emit(self, event, fields, where):
        self.sample(event, round(self.now * MS), fields=fields, **where)

    def enter(self, name, *arguments, named_first=True, **where):
        """An argument may be bytes, which the named event carries as its string."""
        number = NUMBERS.get(name, name)
        text = next((a for a in arguments if isinstance(a, bytes)), b"")
        words = ([0x5000 if isinstance(a, bytes) else a for a in arguments] + [0] * 6)[:6]
        tellings = [(self.raw[0], self.longs(number, *words))] if self.raw else []
        if f"enter_{name}" in self.named:
            head = self.pack("ii", number, 0) + self.longs(*words[: len(NAMED[name])])
            text += b"\0" * (name != "write" and any(isinstance(a, bytes) for a in arguments))
            fields = head + self.pack("I", len(text) << 16 | 12 + len(head)) + text
            tellings.insert(0 if named_first else 1, (self.named[f"enter_{name}"], fields))
        for event, fields in tellings:
            self.emit(event, fields, where)

    def leave(self, name, result=0, after=1, **where):
        number = NUMBERS.get(name, name)
        self.now += after
        if f"exit_{name}" in self.named:
            self.emit(self.named[f"exit_{name}"], self.pack("iiq", number, 0, result), where)
        if self.raw:
            self.emit(self.raw[1], self.longs(number, result), where)
        self.now += 1

    def call(self, name, *arguments, result=0, takes=1, named_first=True, **where):
        self.enter(name, *arguments, named_first=named_first, **where)
        self.leave(name, result, takes, **where)

    def open(self, path, fd, flags=0, at=CWD, **where):
        self.call("openat", at, path.encode(), flags, result=fd, **where)

    def time(self):
        return round(self.now * MS)

    def trace(self, folder, *options, **more):
        """What `trace` writes, without its warnings."""
        data = self.file(folder / "calls.data")
        return dwell("trace", "-i", data, "-o", "-", *options, **more).stdout


Line = namedtuple("Line", "time duration comm tid name arguments ending")
LINE = re.compile(
    r" *([\d.]+|\?) \( *([\d.]*)(?: ms)?\): (.*?)/(\d+) (?: \.\.\. \[continued\]: )?(\w+)"
    r"\((.*?)\)\)? +((?:=|\.\.\.).*)"
)


def calls_in(text):
    found = (LINE.fullmatch(line) for line in text.splitlines())
    return [Line(*match.groups()) for match in found if match]


def brief(text):
    """Each call as "name(arguments) ending"."""
    return [f"{call.name}({call.arguments}) {call.ending}" for call in calls_in(text)]


def files_written(text):
    """For each write, what is behind its descriptor, or None."""
    writes = (call.arguments for call in calls_in(text) if call.name == "write")
    return [re.match(r"fd: \d+(?:<(.*?)>)?", arguments)[1] for arguments in writes]


Row = namedtuple("Row", "calls errors total min avg max p50 p99")


def summary_in(text):
    """The rows of a summary that has one table, by name."""
    rows = re.findall(r"^   (\w+)((?: +[\d.]+){8}) +[\d.]+%$", text, re.M)
    assert len(rows) == len(dict(rows))
    return {name: Row(*map(float, figures.split())) for name, figures in rows}


def weights_in(folded, function):
    """The weight of the folded stacks that pass through `function`."""
    stacks = (line.rsplit(" ", 1) for line in folded.splitlines())
    return sum(int(weight) for stack, weight in stacks if function in stack.split(";"))
