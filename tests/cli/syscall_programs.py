"""The programs that the live tests of `trace` run."""

import functools
from pathlib import Path

import pytest
from harness import SCRATCH, WORKLOADS, need, need_recording, run

OPENAT_FORMAT = Path("/sys/kernel/tracing/events/syscalls/sys_enter_openat/format")


@functools.cache
def built(source, *flags):
    program = Path(SCRATCH.name) / Path(source).stem
    run(need("cc"), "-g", *flags, WORKLOADS / source, "-o", program)
    return program


def calls_program():
    return built("calls.c", "-O1", "-pthread", "-fno-omit-frame-pointer")


def traceable_calls():
    need_recording("raw_syscalls:sys_enter")
    return calls_program()


def need_paths():
    if not OPENAT_FORMAT.exists() or "__filename_val" not in OPENAT_FORMAT.read_text():
        pytest.skip("this kernel's tracepoints hold no paths")
