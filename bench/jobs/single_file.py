"""The single file that `./dev package --static` makes, beside the ordinary build."""

import shlex
from collections.abc import Iterator

from benchmark import HERE, Bench, Figure, Measurement, Skipped, same_stdout

SINGLE = HERE.parent / "build-package/dwell"
MOST_RATIO = 1.1
# Each has a recording, $1, and a script in which $0 is the build.
SCRIPTS = {
    "100 starts": (None, 'for i in $(seq 100); do "$0" --version; done'),
    "report": ("syscalls", '"$0" report -i "$1" --stdio --weight syscall-time'),
    "script": ("syscalls", '"$0" script -i "$1"'),
    "unwinding": ("dwarf", '"$0" report -i "$1" --stdio'),
    "sql": ("syscalls", '"$0" sql -i "$1" "select name, sum(duration) from syscalls group by 1"'),
}


def cpu_times(bench: Bench) -> Iterator[Figure]:
    if not SINGLE.exists():
        raise Skipped("`./dev package --static` has not been run")
    for title, (recording, script) in SCRIPTS.items():
        data = bench.recording(recording) if recording else None
        builds = (SINGLE, bench.dwell)
        commands = [shlex.join(["sh", "-c", script, str(build), "{data}"]) for build in builds]
        same_stdout(*(bench.output(command, data) for command in commands))
        single, ordinary = (bench.time(command, data).cpu for command in commands)
        yield Figure(
            f"CPU time of the single file: {title}",
            f"{single * 1000:.0f} ms, {single / ordinary:.2f} of the ordinary build's",
            f"under {MOST_RATIO}",
            single / ordinary < MOST_RATIO,
        )


JOBS = [Measurement("single-file", cpu_times)]
