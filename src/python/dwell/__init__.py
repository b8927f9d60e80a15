"""Reads Linux perf.data recordings: their samples, or a profile under any of dwell's weights."""

import os
import queue
import threading
import warnings
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any, TypedDict, Unpack

from dwell import _native
from dwell._types import Entry, Error, Frame, Profile, Program, RecordingWarning, Sample

__all__ = [
    "Entry",
    "Error",
    "Filters",
    "Frame",
    "Options",
    "Profile",
    "Program",
    "Recording",
    "RecordingWarning",
    "Sample",
    "open",
]
__version__ = _native.VERSION

_Path = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """As the commands' options of these names."""

    symfs: _Path
    kallsyms: _Path
    vmlinux: _Path
    force: bool
    debuginfod: bool
    demangle: bool
    inline: bool
    max_stack: int
    jobs: int


class Filters(TypedDict, total=False):
    """As the commands' filters. A string is taken as they take it."""

    time: str
    cpus: str | Iterable[int]
    pids: str | Iterable[int]
    tids: str | Iterable[int]
    comms: str | Iterable[str]
    dsos: str | Iterable[str]
    symbols: str | Iterable[str]
    focus: str | Iterable[str]
    ignore: str | Iterable[str]
    exclude_comms: str | Iterable[str]
    exclude_pids: str | Iterable[int]
    exclude_tids: str | Iterable[int]
    longer_than: str
    during: str
    slower_than: str
    faster_than: str


class _Abandoned(Exception):
    """Nobody wants the rest of the samples."""


def _check_names(given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted({*given} - {*known}):
        raise TypeError(f"unexpected keyword argument '{unknown[0]}'")


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, RecordingWarning, stacklevel=3)


class Recording:
    """A file or folder of perf.data. It holds nothing open: each question reads it anew."""

    def __init__(self, path: _Path = "perf.data", **options: Unpack[Options]) -> None:
        _check_names(options, Options.__annotations__)
        self.path = os.path.abspath(path)
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise Error(f"{path} can be read only once: save it as a file first")
        self._options: dict[str, Any] = {"path": os.fsencode(self.path)}
        for name, value in options.items():
            if isinstance(value, str | os.PathLike):
                value = os.fsencode(os.path.abspath(value))
            self._options[name] = value
        # Whatever is wrong with the header is said again by each reading.
        header = _native.describe(self._options, [])
        self.events: list[str] = header["events"]
        self.weights: list[str] = header["weights"]  # those it can give, besides "field:NAME"
        self.command_line: list[str] = header["command_line"]
        self.hostname: str | None = header["hostname"]
        self.release: str | None = header["release"]
        self.machine: str | None = header["machine"]

    def __repr__(self) -> str:
        return f"dwell.open({self.path!r})"

    def _with(self, filters: Filters) -> dict[str, Any]:
        _check_names(filters, Filters.__annotations__)
        options = dict(self._options)
        values: dict[str, Any] = dict(filters)
        for name, value in values.items():
            separator = "|" if name in ("focus", "ignore") else ","
            options[name] = os.fsencode(
                value if isinstance(value, str) else separator.join(map(str, value))
            )
        return options

    def samples(
        self, *, stacks: bool = True, **filters: Unpack[Filters]
    ) -> Generator[Sample, None, None]:
        """In time order. Without `stacks`, no symbols are read and each stack is empty."""
        options = self._with(filters)
        messages: list[str] = []
        batches: queue.Queue[list[Sample] | Exception | None] = queue.Queue(maxsize=1)
        abandoned = threading.Event()

        def take(batch: list[Sample] | Exception | None) -> None:
            if abandoned.is_set():
                raise _Abandoned
            batches.put(batch)

        def read() -> None:
            with suppress(_Abandoned):
                try:
                    _native.samples(options, messages, stacks, take)
                except Exception as error:
                    take(error)
                else:
                    take(None)

        # dwell pushes samples and Python pulls them, so the reading has a thread of its own.
        threading.Thread(target=read, name="dwell", daemon=True).start()
        try:
            while (batch := batches.get()) is not None:
                if isinstance(batch, Exception):
                    raise batch
                yield from batch
        finally:
            abandoned.set()
            if batches.full():
                batches.get()
        _warn(messages)

    def programs(self) -> list[Program]:
        """Each process's arguments, in time order. They hold until the next with that pid."""
        messages: list[str] = []
        found = _native.programs(self._options, messages)
        _warn(messages)
        return found

    def profile(
        self,
        weight: str = "period",
        *,
        event: str | None = None,
        hide_idle: bool = False,
        **filters: Unpack[Filters],
    ) -> Profile:
        """`weight` is as --weight takes it. Name the `event` if it weighs several apart."""
        messages: list[str] = []
        options = self._with(filters) | {"hide_idle": hide_idle}
        members, stacks = _native.profiles(options, messages, weight, event)
        found = [Profile(*each, stacks) for each in members]
        _warn(messages)
        if event is None:
            chosen = [profile for profile in found if profile.total] or found[:1]
        else:
            chosen = [profile for profile in found if profile.event == event][:1]
        if len(chosen) != 1:
            names = ", ".join(repr(profile.event) for profile in found)
            raise Error(f"under the weight {weight}, `event` must be one of {names}")
        return chosen[0]


def open(path: _Path = "perf.data", **options: Unpack[Options]) -> Recording:
    """Read a recording's header."""
    return Recording(path, **options)
