"""What `meson install` gives works away from the checkout, and its pages match its help."""

import re
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from harness import DWELL, ROOT, Lab, dwell, is_sanitized, need, need_recording, run

OPTION = re.compile(r"^  (?:-\w, |    )(--[\w-]+)|^  (-\w)", re.M)
FLAME_GRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
COMMANDS = [
    name
    for name in re.findall(r"^  (\S+)", dwell("--help").stdout, re.M)
    if name not in ("help", "version")
]


def help_of(command):
    # The build makes the man pages from these, as any user and on any kernel.
    env = {"TRACEFS_PATH": "/nonexistent", "SYSFS_PATH": "/nonexistent"}
    text = dwell(command, "--help", env=env).stdout
    for subcommand in re.findall(rf"dwell {command} ([a-z]+)", text.partition("\n\n")[0]):
        text += dwell(command, subcommand, "--help", env=env).stdout
    return text


def options_of(command):
    return {long or short for long, short in OPTION.findall(help_of(command))}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    run(need("meson"), "install", "-C", DWELL.parent, "--no-rebuild", "--destdir", root)
    return next(root.rglob("bin/dwell")).parents[1]


def test_it_runs_its_main_job_and_both_languages(prefix, tmp_path):
    lab = Lab("amd64/trace")
    (tmp_path / "count.py").write_text("import Core\ndef trace_end(): print('from Python')\n")
    (tmp_path / "count.pl").write_text(
        'use lib "$ENV{PERF_EXEC_PATH}/scripts/perl/Perf-Trace-Util/lib";\n'
        'use Perf::Trace::Core;\nsub trace_end { print "from Perl\\n" }\n'
    )

    def installed(*words):
        return run(prefix / "bin/dwell", *words, *lab.options, cwd=tmp_path).stdout

    words = ["report", "--stdio", "--weight", "syscall-time"]
    assert installed(*words) == lab.dwell(*words).stdout
    assert installed("script", "-s", "count.py").endswith("from Python\n")
    assert installed("script", "-s", "count.pl").endswith("from Perl\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_a_page_with_every_option(command, prefix):
    page = prefix / f"share/man/man1/dwell-{command}.1"
    done = run(need("man"), "--warnings", "-l", page, env={"MANWIDTH": "300"})
    assert done.stderr == ""
    assert options_of(command) <= set(re.findall(r"--?[\w-]+", done.stdout))
    assert (prefix / "share/doc/dwell" / re.search(r"[\w-]+\.md", done.stdout)[0]).exists()
    assert f"dwell-{command}(1)" in run("man", "-l", page.with_name("dwell.1")).stdout


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("re", "record report"),
        ("--no-pager scr", "script"),
        ("help inj", "inject"),
        ("script --show-t", "--show-task-events --show-text-poke-events"),
        ("stat r", "record report"),
        ("trace --fail", "--failure"),
        ("trace record --max-si", "--max-size"),
        ("report --weight s", "samples syscall-time"),
        ("report --weight = of", "off-cpu"),
        ("record -e cpu-c", "cpu-clock"),
        ("record -- ls --c", ""),
        ("script -i per", ""),
    ],
)
def test_bash_completes(line, wanted, prefix):
    script = """. "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _dwell "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    completion = prefix / "share/bash-completion/completions/dwell"
    done = run("bash", "-c", script, "-", completion, prefix / "bin/dwell", *line.split())
    assert " ".join(word for word in done.stdout.split() if "cycles" not in word) == wanted


def test_linked_as_perf_it_feeds_a_flame_graph(prefix, tmp_path):
    need_recording()
    if not FLAME_GRAPH.exists():
        pytest.skip("flamegraph.pl is not installed")
    (tmp_path / "perf").symlink_to(prefix / "bin/dwell")
    source = ROOT / "lab/workloads/burn.c"
    run(need("cc"), "-O1", "-fno-omit-frame-pointer", source, "-o", tmp_path / "burn")
    pipeline = f"""PATH=.:$PATH; perf --version >version
        perf record -F 999 -g -- ./burn >/dev/null; perf script >samples
        perf report --folded | perl {FLAME_GRAPH}"""
    picture = ET.fromstring(run("bash", "-ec", pipeline, cwd=tmp_path).stdout)
    assert any("heavy" in title.text for title in picture.findall(".//{*}title"))
    assert (tmp_path / "version").read_text().startswith("perf version 6.1 (dwell ")
    assert re.search(r"^\t +\w+ heavy\+0x", (tmp_path / "samples").read_text(), re.M)


def test_linked_as_trace_it_is_dwell_trace(tmp_path):
    (tmp_path / "trace").symlink_to(DWELL)
    lab = Lab("amd64/trace")
    summary = run(tmp_path / "trace", "-s", *lab.options).stderr
    assert "clock_nanosleep" in summary and summary == lab.dwell("trace", "-s").stderr


def test_the_package_holds_a_dwell_that_runs(tmp_path):
    if is_sanitized():
        pytest.skip("the package is the same whichever build is under test")
    need("dpkg-shlibdeps")
    package = ROOT / run(ROOT / "tools/commands/package", timeout=1200).stdout.split()[-1]
    assert "libdw1" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, tmp_path)
    lab, script = Lab("amd64/trace"), tmp_path / "end.py"
    script.write_text("def trace_end(): print('the end')\n")
    done = run(tmp_path / "usr/bin/dwell", "script", "-s", script, *lab.options, cwd=tmp_path)
    assert done.stdout.endswith("the end\n")
    assert (tmp_path / "usr/share/man/man1/dwell-report.1.gz").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_named_in_some_test(command):
    """A floor, which catches an option that was added with no test."""
    tests = "".join(path.read_text() for path in (ROOT / "tests/cli").rglob("*.py"))
    named = set(re.findall(r"(?<![\w-])--?[\w-]+", tests))
    pairs = re.findall(r"^  (-\w), (--[\w-]+)", help_of(command), re.M)
    named |= {long for letter, long in pairs if letter in named}
    assert sorted(options_of(command) - named) == []
