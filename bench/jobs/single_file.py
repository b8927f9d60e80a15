"""The single file that `./dev package --static` makes, beside the ordinary build."""

import shlex
from collections.abc import Iterator

from benchmark import HERE, Bench, Figure, Measurement, Skipped, same_stdout

SINGLE = HERE.parent / "build-package/dwell"
MOST_RATIO = 1.1
COMMANDS = [
    (None, "--version"),
    ("syscalls", "report -i {data} --stdio --weight syscall-time"),
    ("syscalls", "script -i {data}"),
    ("dwarf", "report -i {data} --stdio"),
    ("syscalls", "sql -i {data} 'select name, sum(duration) from syscalls group by 1 order by 1'"),
]


def cpu_times(bench: Bench) -> Iterator[Figure]:
    if not SINGLE.exists():
        raise Skipped("`./dev package --static` has not been run")
    for recording, words in COMMANDS:
        data = bench.recording(recording) if recording else None
        commands = [f"{shlex.quote(str(SINGLE))} {words}", f"dwell {words}"]
        same_stdout(*(bench.output(command, data) for command in commands))
        single, ordinary = (bench.time(command, data).cpu for command in commands)
        yield Figure(
            f"CPU time of the single file, {words.split()[0]} {recording or ''}".strip(),
            f"{single * 1000:.1f} ms, {single / ordinary:.2f} of the ordinary build's",
            f"under {MOST_RATIO}",
            single / ordinary < MOST_RATIO,
        )


JOBS = [Measurement("single-file", cpu_times)]
