"""Few samples and many names: huge binaries, and perf maps of many lines."""

import atexit
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmark import HERE, Agreement, Bench, Failed, Job, NewPerf, Output, lines, same

RECORD = "perf record -q -N -e cpu-clock -F 2000 -o {out} --"
REPORT = "report -i {data} --stdio"
CHROMIUM = (
    "chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run"
    " --disable-background-networking --disable-component-update --disable-sync"
)
PAGE = """<body><script>
for (let i = 0; i < %d; i++) {
  document.body.append(Object.assign(document.createElement("div"), {textContent: i}));
  if (i %% 50 == 0) document.body.offsetHeight;
}
</script>"""


def record(name: str, workload: Callable[[Bench], str], bench: Bench) -> Path:
    """Kept between runs."""
    path = bench.folder / f"{name}.data"
    if not path.exists():
        command = workload(bench)
        bench.need(command)
        shutil.move(bench.output(f"{RECORD} {command}").out, path)
    return path


def browser(elements: int, bench: Bench) -> str:
    page = bench.scratch / "page.html"
    page.write_text(PAGE % elements)
    return f"{CHROMIUM} --user-data-dir={bench.scratch}/user-{elements} --dump-dom {page.as_uri()}"


def compiles(compiler: str, source: str, count: int, bench: Bench) -> str:
    bench.need(compiler)
    once = shlex.join([compiler, "-O2", "-c", str(HERE / "workloads" / source)])
    return shlex.join(["sh", "-c", f"for _ in $(seq {count}); do {once}; done"])


def with_perf_map(size: int, layout: str, bench: Bench) -> Path:
    """Made anew for each run, as perf finds the map only in /tmp."""
    program = bench.scratch / "jit_map"
    subprocess.run(["cc", "-O2", HERE / "workloads/jit_map.c", "-o", program], check=True)
    output = bench.output(f"{RECORD} {program} {size} {layout}")
    atexit.register(Path(output.stdout.read_text().strip()).unlink, missing_ok=True)
    return output.out


def shares_by_module(output: Output) -> dict[str, float]:
    shares: dict[str, float] = {}
    for row in lines(output.stdout):
        if match := re.match(r" +([\d.]+)% .*? (\S+) +\[[.k]\] ", row):
            shares[match[2]] = shares.get(match[2], 0) + float(match[1])
    return shares


def same_busiest_module(ours: Output, theirs: Output) -> None:
    """The rows differ: perf lacks some names, and gives stripped code others."""
    our, their = shares_by_module(ours), shares_by_module(theirs)
    if not our or max(our, key=our.__getitem__) != max(their, key=their.__getitem__):
        raise Failed("the busiest modules differ")


def build_ids(output: Output) -> set[str]:
    listed = subprocess.check_output(["perf", "buildid-list", "-i", output.out], text=True)
    return {line.split()[0] for line in listed.splitlines() if not line.startswith(" ")}


def has_perfs_build_ids(ours: Output, theirs: Output) -> None:
    """dwell also lists the files that were mapped and not sampled."""
    if not build_ids(theirs) or not build_ids(theirs) <= build_ids(ours):
        raise Failed("perf's output has build ids that dwell's lacks")


def functions(output: Output) -> list[str]:
    return sorted(set(re.findall(r"function_\d+", output.stdout.read_text("latin-1"))))


def both_name_functions(ours: Output, theirs: Output) -> None:
    """Where lines overlap, perf does not take the latest."""
    if not functions(ours) or not functions(theirs):
        raise Failed("no function of the map is named")


WORKLOADS = {
    **{f"chromium-{n}": partial(browser, n) for n in (1000, 10_000)},
    **{f"g++-{n}": partial(compiles, "g++", "nested.cc", n) for n in (1, 10)},
    **{f"gcc-{n}": partial(compiles, "gcc", "jit_map.c", n) for n in (25, 250)},
}
COMMANDS: dict[str, Agreement] = {
    REPORT: same_busiest_module,
    "diff {data} {data}": same_busiest_module,
    "inject -b -i {data} -o {out}": has_perfs_build_ids,
}
LAYOUTS: dict[str, Agreement] = {"apart": same(functions), "overlapping": both_name_functions}
JOBS = [
    *(
        Job(
            f"{command.split()[0]}-{name}",
            partial(record, name, workload),
            f"dwell {command}",
            f"perf {command}",
            agree,
            goal=6,
            new_perf=NewPerf.DIFFERS if "inject" in command else NewPerf.AGREES,
        )
        for name, workload in WORKLOADS.items()
        for command, agree in COMMANDS.items()
    ),
    *(
        Job(
            f"report-perf-map-{layout}-{size}",
            partial(with_perf_map, size, layout),
            f"dwell {REPORT}",
            f"perf {REPORT}",
            agree,
            goal=3 if size == 1_000_000 else None,
            memory_goal=0.5 if size == 1_000_000 else None,
        )
        for layout, agree in LAYOUTS.items()
        for size in (100_000, 1_000_000)
    ),
]
