"""Build and run the unit tests and the command-line tests, and count them together."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
VERDICTS = ("passed", "failed", "skipped")
SECONDS_A_PROGRAM = 900
# A sanitizer's report needs only lines, and the rest of the debug information takes time to make.
SANITIZED = ["-Doptimization=1", "-Db_lundef=false", "-Ddebug=false", "-Dc_args=-g1"]
BUILDS: dict[str, list[str]] = {
    "build": [],
    "build-asan": ["-Db_sanitize=address,undefined", *SANITIZED],
    "build-tsan": ["-Db_sanitize=thread", *SANITIZED],
    "build-coverage": ["-Db_coverage=true", "-Doptimization=0", "-Dc_args=-fprofile-update=atomic"],
}
GUEST_ARCHITECTURES = ("amd64", "arm64")
# More failures than this are no matter of load.
MOST_SECOND_TRIES = 3
UNSTEADY = "failed beside other tests, as shown above, and passed alone"


@dataclass(frozen=True)
class Result:
    name: str
    verdict: str
    reason: str = ""
    second_try: str = ""  # What pytest calls a failed test that may be run again.


def chosen(pattern: str, words: list[str]) -> list[Path]:
    found = sorted(path.relative_to(ROOT) for path in ROOT.glob(pattern))
    return [path for path in found if not words or any(word in str(path) for word in words)]


def run_cmocka(program: Path) -> list[Result]:
    done = subprocess.run(
        ["timeout", "--verbose", str(SECONDS_A_PROGRAM), program],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"},
        errors="replace",
        check=False,
    )
    results = []
    # cmocka's skip() takes no reason, so a test prints one first.
    line = r"^(?:skipped: (.*)\n)?(not )?ok \d+ (# SKIP)?[- ]*(.*)"
    for reason, failure, skip, name in re.findall(line, done.stdout, re.M):
        verdict = "skipped" if skip else "failed" if failure else "passed"
        results.append(Result(f"{program.name}: {name}", verdict, reason))
    results = with_status(results, program.name, done.returncode)
    if any(result.verdict == "failed" for result in results):
        print(done.stdout)
    print(f"{program.name}: ran {len(results)}", flush=True)
    return results


def run_pytest(tests: list[str]) -> list[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.xml"
        # One more than the CPUs, since many tests sleep or wait for the kernel.
        workers = str(len(os.sched_getaffinity(0)) + 1)
        options = ["-q", "-rN", "-n", workers, "--dist", "loadgroup", f"--junitxml={report}"]
        status = subprocess.call([sys.executable, "-m", "pytest", *options, *tests])
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else iter(())
        return with_status([junit_result(case) for case in cases], "pytest", status)


def junit_result(case: ElementTree.Element) -> Result:
    name = f"{case.get('classname', '').removeprefix('tests.cli.')}: {case.get('name')}"
    name = re.sub(r"@\w+$", "", name)  # The test's group.
    if case.find("failure") is not None or case.find("error") is not None:
        mark = case.find("properties/property[@name='second_try']")
        return Result(name, "failed", second_try="" if mark is None else mark.get("value", ""))
    skip = case.find("skipped")
    if skip is not None:
        return Result(name, "skipped", skip.get("message", ""))
    return Result(name, "passed")


def with_second_tries(results: list[Result]) -> list[Result]:
    """A live program's times depend on what else runs, so such a test gets one run alone."""
    failed = [result for result in results if result.second_try]
    if len(failed) > MOST_SECOND_TRIES:
        return results
    passed_alone = {
        result: Result(result.name, "passed", UNSTEADY)
        for result in failed
        if all(again.verdict == "passed" for again in run_pytest([result.second_try]))
    }
    return [passed_alone.get(result, result) for result in results]


def with_status(results: list[Result], program: str, status: int) -> list[Result]:
    """A crash, a leak or a run of nothing is a failure, though no single test may show it."""
    if (status or not results) and not any(result.verdict == "failed" for result in results):
        return [*results, Result(program, "failed", f"status {status} after {len(results)} tests")]
    return results


def why_no_guests() -> str:
    """Fetch the guests. An empty answer means that they are here."""
    for arch in GUEST_ARCHITECTURES:
        if subprocess.call(["lab/guest", "--fetch", arch], stdout=subprocess.DEVNULL):
            return f"the lab's {arch} guest cannot be had"
    return ""


def settle_guests(wanted: bool, files: list[Path]) -> None:
    if not wanted:
        os.environ["DWELL_WHY_NO_GUESTS"] = "guests were left out"
    elif any("from guest " in file.read_text() for file in files) and (why := why_no_guests()):
        if os.environ.get("CI"):
            sys.exit(why)
        os.environ["DWELL_WHY_NO_GUESTS"] = why


def summarise(results: list[Result]) -> bool:
    skips: dict[str, list[str]] = {}
    for result in results:
        if result.verdict == "skipped":
            skips.setdefault(result.reason or "no reason given", []).append(result.name)
    for reason, names in skips.items():
        print(f"SKIPPED ({reason})", *names, sep="\n    ")
    for result in results:
        if result.verdict == "failed":
            print(f"FAILED {result.name} {result.reason}".rstrip())
        elif result.reason == UNSTEADY:
            print(f"UNSTEADY {result.name}: {UNSTEADY}")
    counts = Counter(result.verdict for result in results)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS))
    return not counts["failed"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a minute's worth of the tests")
    parser.add_argument("--thin", action="store_true", help="no slow tests, and fewer cases")
    parser.add_argument("--no-guests", action="store_true", help="skip the tests that boot a guest")
    for flag, build, text in [
        ("--sanitize", "build-asan", "test under ASan and UBSan"),
        ("--races", "build-tsan", "test under ThreadSanitizer"),
        ("--coverage", "build-coverage", "leave gcov's counts in build-coverage"),
    ]:
        parser.add_argument(flag, dest="build", action="store_const", const=build, help=text)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only files with it in their name")
    arguments = parser.parse_intermixed_args()
    os.chdir(ROOT)
    programs = [f"tests/{path.stem}" for path in chosen("tests/unit/**/test_*.c", arguments.words)]
    files = chosen("tests/cli/**/test_*.py", arguments.words)
    if not programs and not files:
        parser.error("no file of tests has such a name")

    build = arguments.build or "build"
    if subprocess.call(["tools/build", build, *BUILDS[build], "all", *programs]):
        return 1
    os.environ["DWELL"] = str(ROOT / build / "dwell")
    os.environ["UBSAN_OPTIONS"] = "halt_on_error=1:print_stacktrace=1"
    if arguments.quick:
        os.environ["DWELL_QUICK"] = "1"
        print("The quick tier: no guests, no slow tests, and only the first cases of the others.")
    if arguments.thin:
        os.environ["DWELL_THIN"] = "1"
        print("Thinned: no slow tests, and 4 cases of each test but those of damaged input.")
    settle_guests(not arguments.no_guests and not arguments.quick, files)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        batches = pool.map(run_cmocka, (ROOT / build / program for program in programs))
        results = [result for batch in batches for result in batch]
    if files:
        results += with_second_tries(run_pytest([str(file) for file in files]))
    return 0 if summarise(results) else 1


if __name__ == "__main__":
    sys.exit(main())
