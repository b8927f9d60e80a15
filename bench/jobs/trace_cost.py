"""What `trace record` costs a program that starts many tasks, and `trace -p` on many threads."""

import statistics
import subprocess
import sys
from collections.abc import Iterator

from benchmark import Bench, Figure, Measurement

MOST_RATIO = 1.2
BIRTHS = {"1,000 runs of /bin/true": "programs 1000", "4,000 short threads": "threads 4000"}
THREADS = 2000
DESCRIPTORS = 20_000
CROWD = f"""
import threading, time
for _ in range({THREADS - 1}):
    threading.Thread(target=time.sleep, args=[600]).start()
print(flush=True)
while True:
    open("/dev/null").close()
    time.sleep(0.05)
"""


def births(bench: Bench) -> Iterator[Figure]:
    bench.need("perf")
    program = bench.output("cc -O2 -pthread {workloads}/births.c -o {out}").out

    def seconds(recorder: str, words: str) -> float:
        command = f"{recorder} -o {{out}} -- {program} {words}"
        runs = (bench.output(command).stdout.read_text() for _ in range(bench.runs))
        return statistics.median(map(float, runs))

    for what, words in BIRTHS.items():
        theirs = seconds("perf trace record", words)
        for recorder in ("trace record", "trace record --no-paths"):
            ours = seconds(f"dwell {recorder}", words)
            yield Figure(
                f"CPU seconds of {what} under `{recorder}`",
                f"{ours:.2f}; perf {theirs:.2f}; {ours / theirs:.2f} times",
                f"at most {MOST_RATIO} times",
                ours <= MOST_RATIO * theirs,
            )


def attach(bench: Bench) -> Iterator[Figure]:
    with subprocess.Popen([sys.executable, "-c", CROWD], stdout=subprocess.PIPE) as crowd:
        try:
            assert crowd.stdout
            crowd.stdout.readline()
            words = [str(bench.dwell), "trace", "-p", str(crowd.pid), "--", "sleep", "1"]
            limited = ["prlimit", f"--nofile={DESCRIPTORS}", *words]
            done = subprocess.run(limited, capture_output=True, text=True, check=False)
        finally:
            crowd.kill()
    has_paths = '"/dev/null"' in done.stderr
    yield Figure(
        f"`trace -p` on {THREADS:,} threads with `ulimit -n` at {DESCRIPTORS:,}",
        "fails"
        if done.returncode
        else f"attaches, with{'' if has_paths else 'out'} openat's paths",
        "attaches",
        not done.returncode,
    )


JOBS = [Measurement("trace-births", births), Measurement("trace-attach", attach)]
