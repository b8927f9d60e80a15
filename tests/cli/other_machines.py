"""Machines with PMUs that this one lacks: each is a sysfs, and a shim that opens clocks instead."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import DWELL, SCRATCH, WORKLOADS, need, need_recording, run

LAST_CPU = os.sysconf("SC_NPROCESSORS_CONF") - 1
INTEL_CORE = {
    "format/event": "config:0-7",
    "format/umask": "config:8-15",
    "format/inv": "config:23",
    "format/cmask": "config:24-31",
    "events/cpu-cycles": "event=0x3c",
    "events/instructions": "event=0xc0",
    "events/branch-instructions": "event=0xc4",
    "events/branch-misses": "event=0xc5",
    "events/cache-references": "event=0x2e,umask=0x4f",
    "events/cache-misses": "event=0x2e,umask=0x41",
    "events/topdown-retiring": "event=0x00,umask=0x80",
}
ARM_CORE = {
    "format/event": "config:0-15",
    "events/cpu_cycles": "event=0x0011",
    "events/inst_retired": "event=0x0008",
    "events/br_retired": "event=0x0021",
    "events/br_mis_pred": "event=0x0010",
    "events/l1d_cache": "event=0x0004",
}
MEMORY_CONTROLLER = {
    "cpumask": "0",
    "format/event": "config:0-7",
    "format/umask": "config:8-15",
    "events/clockticks": "event=0x00,umask=0x00",
    "events/cas_count_read": "event=0x04,umask=0x03",
}

HYBRID = {
    "cpu_core": INTEL_CORE | {"type": 4, "cpus": "0", "events/slots": "event=0x00,umask=0x4"},
    "cpu_atom": INTEL_CORE | {"type": 10, "cpus": f"1-{LAST_CPU}"},
}
BIG_LITTLE = {
    "armv8_cortex_a53": ARM_CORE | {"type": 8, "cpus": "0"},
    "armv8_cortex_a72": ARM_CORE | {"type": 9, "cpus": f"1-{LAST_CPU}"},
}
SERVER = {
    "cpu": INTEL_CORE | {"type": 4},
    "power": {
        "type": 20,
        "cpumask": "0",
        "format/event": "config:0-7",
        "events/energy-pkg": "event=0x02",
        "events/energy-pkg.unit": "Joules",
        "events/energy-pkg.scale": "1e-3",
    },
    "uncore_imc_0": MEMORY_CONTROLLER | {"type": 21},
    "uncore_imc_1": MEMORY_CONTROLLER | {"type": 22},
    "uncore_imc_free_running_0": {"type": 23, "cpumask": "0"},
}


class Request(NamedTuple):
    type: int
    config: int
    pid: int
    cpu: int
    precise: int
    errno: int


@functools.cache
def shim():
    library, source = Path(SCRATCH.name) / "other_pmus.so", WORKLOADS / "other_pmus.c"
    run(need("cc"), "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library)
    return library


class Machine:
    """Runs dwell on CPUs 0 and 1, which are of two kinds if the PMUs say so."""

    def __init__(self, folder, pmus, linux="new"):
        need_recording()
        if not {0, 1} <= os.sched_getaffinity(0):
            pytest.skip("it takes CPUs 0 and 1")
        self.sysfs, self.log = folder / "sys", folder / "requests"
        for pmu, files in pmus.items():
            for name, text in files.items():
                path = self.sysfs / "bus/event_source/devices" / pmu / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f"{text}\n")
        kinds = [str(files["type"]) for files in pmus.values() if files["type"] < 20]
        self.env = {
            "LD_PRELOAD": str(shim()),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "SYSFS_PATH": str(self.sysfs),
            "FAKE_KINDS": " ".join(kinds * 2),
            "FAKE_LINUX": linux,
            "FAKE_LOG": str(self.log),
        }
        # Only the shim keeps a request for a whole CPU from reaching the kernel.
        self.dwell("stat", "-e", "task-clock", "true", status=None)
        assert self.requests(), "the shim is not loaded"

    def dwell(self, *words, env=None, **options):
        self.log.write_text("")
        words = [need("taskset"), "-c", "0,1", DWELL, *words]
        return run(*words, env=self.env | (env or {}), **options)

    def requests(self):
        """Those of the last run."""
        return [Request(*map(int, line.split())) for line in self.log.read_text().splitlines()]

    def opened(self):
        """Those that were granted, but for software events."""
        return [request for request in self.requests() if request.type != 1 and not request.errno]
