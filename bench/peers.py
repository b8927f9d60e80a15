"""Which programs a job is timed beside, and what may be remembered of them between runs."""

import json
import os
import shlex
import subprocess
import zlib
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from benchmark import READ_SIZE, Bench, Job, NewPerf, Output, Timing

NEW_PERF_VARIABLE = "DWELL_NEW_PERF"


@dataclass(frozen=True)
class Peer:
    name: str
    command: str
    is_compared: bool = True


@cache
def perf_name(program: str) -> str:
    return (
        subprocess.check_output([program, "--version"], text=True).strip().replace(" version", "")
    )


def perfs() -> list[str]:
    """The installed one comes first."""
    newer = os.environ.get(NEW_PERF_VARIABLE)
    return ["perf", os.path.abspath(newer)] if newer else ["perf"]


def peers_of(job: Job) -> list[Peer]:
    program, _, rest = job.peer.partition(" ")
    if program != "perf":
        return [Peer(program, job.peer)]
    return [
        Peer(
            perf_name(p), f"{shlex.quote(p)} {rest}", p == "perf" or job.new_perf is NewPerf.AGREES
        )
        for p in perfs()
        if p == "perf" or job.new_perf is not NewPerf.LACKS_IT
    ]


def checksum(output: Output) -> int:
    """Of all that a run wrote. Its messages may name its own folder, which does not count."""
    total = zlib.crc32(output.stderr.read_bytes().replace(bytes(output.out.parent), b""))
    for path in [output.stdout, output.out, *sorted(output.out.glob("**/*"))]:
        if path.is_file():
            with path.open("rb") as file:
                while block := file.read(READ_SIZE):
                    total = zlib.crc32(block, total)
    return total


class PeerRuns:
    """Runs a job's peer, unless `path` holds the result for that peer and that very input."""

    def __init__(self, bench: Bench, job: Job, data: Path | None, path: Path | None) -> None:
        self.bench, self.job, self.data, self.path = bench, job, data, path
        self.known = json.loads(path.read_text()) if path and path.exists() else {}

    def key(self, what: str, peer: Peer) -> str:
        made = self.data and self.data.stat().st_mtime_ns
        return f"{what} of {self.job.name} on {self.data} of {made}: {peer.name}: {peer.command}"

    def remember(self, key: str, value: object) -> None:
        self.known[key] = value
        if self.path:
            self.path.write_text(json.dumps(self.known, indent=1))

    def check(self, peer: Peer, ours: Output) -> None:
        """Raises Failed unless the peer agrees, or has agreed with the same output before."""
        key, total = self.key("agreement", peer), self.path and checksum(ours)
        if not self.path or self.known.get(key) != total:
            self.job.agree(ours, self.bench.output(peer.command, self.data))
            self.remember(key, total)

    def time(self, peer: Peer) -> Timing:
        key = self.key("timing", peer)
        if key not in self.known:
            self.remember(key, asdict(self.bench.time(peer.command, self.data)))
        return Timing(**self.known[key])
