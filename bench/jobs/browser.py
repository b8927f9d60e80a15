"""How soon the terminal browser answers a key."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator

from benchmark import Bench, Failed, Figure, Measurement

GOAL_MS = 50
LINES, COLUMNS = 60, 200
PATIENCE = 30  # seconds
# An answer has ended when nothing has followed it for this long.
SILENCE = 0.15
# As an xterm sends them.
CODES = {
    "Up": "\033OA",
    "Down": "\033OB",
    "Home": "\033OH",
    "End": "\033OF",
    "PgUp": "\033[5~",
    "PgDn": "\033[6~",
    "Enter": "\r",
    "Tab": "\t",
    "Esc": "\033",
}
# Each key must change the screen. `t` asks which thread if its row has several.
KEYS = {
    "syscalls": "> Enter q q T Down + - q v Down Enter g Down Down Enter Esc Esc w w w Down PgDn "
    "End PgUp Home t Enter F F t Tab Tab End Tab Tab Tab / 3 Enter Esc L 1 Enter L 0 Enter w w "
    "d d k k w > Enter q q t Enter t w w w ? q i q",
    "dwarf": "n Esc x Esc f Down Enter Down Enter e PgDn PgDn C E PgDn End PgUp Home t F F t d E d "
    "/ P y Enter E Esc f E PgDn End Home d d f L 1 Enter E L 0 Enter w E f w ? q",
}
# Once CPython's interpreter loop is open. `w` and `M` annotate it anew.
ANNOTATION_KEYS = (
    "Tab Tab Tab H Down PgDn End PgUp Home H s s o o j j j J J k k t t t p p S S "
    "/ j n e Enter n N Enter q ? q q q Enter h q L End Enter H M M w W"
)


def wait_for_answer(terminal: int, what: str, ending: bytes = b"") -> float:
    """The time at which the last byte came."""
    text, last = b"", 0.0
    while select.select([terminal], [], [], SILENCE if text and ending in text else PATIENCE)[0]:
        try:
            text += os.read(terminal, 1 << 16)
        except OSError as error:
            raise Failed(f"the browser ended at {what}: {text[-300:]!r}") from error
        last = time.perf_counter()
    if not text or ending not in text:
        raise Failed(f"the browser did not answer {what}: {text[-300:]!r}")
    return last


def browse(
    bench: Bench, command: list[str], title: bytes, keys: list[str]
) -> tuple[float, list[float]]:
    """The seconds until the first screen, and those that each key took."""
    terminal, its_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    env = {"TERM": "xterm", "HOME": str(bench.scratch), "PATH": os.environ["PATH"]}
    words = ["setsid", "--ctty", str(bench.dwell), *command, "--tui"]
    start = time.perf_counter()
    with subprocess.Popen(words, stdin=its_end, stdout=its_end, stderr=its_end, env=env):
        os.close(its_end)
        try:
            opening = wait_for_answer(terminal, "its start", title) - start
            delays = []
            for number, key in enumerate(keys, 1):
                start = time.perf_counter()
                os.write(terminal, CODES.get(key, key).encode())
                delays.append(wait_for_answer(terminal, f"key {number}, {key}") - start)
        finally:
            os.close(terminal)
    return opening, delays


def latency(name: str, recording: str, words: list[str], title: bytes, typed: str) -> Measurement:
    def measure(bench: Bench) -> Iterator[Figure]:
        keys, command = typed.split(), [*words, "-i", str(bench.recording(recording))]
        runs = [browse(bench, command, title, keys) for _ in range(min(bench.runs, 3))]
        by_key = zip(*(delays for _, delays in runs), strict=True)
        delays_ms = [1000 * statistics.median(delays) for delays in by_key]
        slowest, key = max(zip(delays_ms, keys, strict=True))
        yield Figure(
            f"browser on {name}: first screen, with every weight",
            f"{statistics.median(opening for opening, _ in runs):.2f} s",
        )
        yield Figure(
            f"browser on {name}: slowest of {len(keys)} keys",
            f"{slowest:.0f} ms ({key}); median {statistics.median(delays_ms):.1f} ms",
            f"under {GOAL_MS} ms",
            slowest < GOAL_MS,
        )

    return Measurement(f"browser-{name}", measure)


LOOP = "_PyEval_EvalFrameDefault"
JOBS = [
    *(latency(name, name, ["report"], b"Samples", typed) for name, typed in KEYS.items()),
    latency("annotation", "dwarf", ["annotate", LOOP], b"q back", ANNOTATION_KEYS),
]
