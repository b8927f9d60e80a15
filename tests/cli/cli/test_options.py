"""How options are spelt, and what is said of those that dwell lacks."""

import functools
import re
from pathlib import Path

import pytest
from harness import DWELL, ROOT, Lab, dwell, need, need_recording, run

SUBCOMMANDS = {"data": ["convert"], "lock": ["contention"], "sched": ["latency", "timehist"]}
COMMANDS = [
    f"{name} {subcommand}".strip()
    for name in dwell("--list-cmds").stdout.split()
    for subcommand in SUBCOMMANDS.get(name, [""])
]
TABLE = dwell("help", "--refused").stdout
ROW = re.compile(r"^\| `(.*?)` \| `(.*?)` \| (.*) \|$", re.M)


def refused(command):
    rows = [row for row in ROW.findall(TABLE) if row[0] in (command, command.split()[0])]
    return {word for row in rows for word in row[1].split()}


@functools.cache
def taken(command):
    text = dwell(*command.split(), "--help").stdout
    letters = re.findall(r"^  (-\w)", text, re.M) + re.findall(r" (-\w)\b", tuning_part(text))
    return {*letters, *dwell(*command.split(), "--list-opts").stdout.split()}


def tuning_part(text):
    return text.partition("only tune perf:\n")[2]


def test_the_manual_has_the_table_of_refusals():
    assert (ROOT / "docs/as-perf.md").read_text().endswith("\n\n" + TABLE)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_of_perfs_is_either_taken_or_refused_with_a_reason(command):
    assert taken(command) & refused(command) == set()
    if command in ("archive", "check", "sql", "why"):  # perf 6.1 has no list of options for these
        return
    done = run(need("perf"), *command.split(), "-h", status=None)
    theirs = re.findall(r"^ {4}(?:-\w, | {4})--([\w-]+)", done.stderr, re.M)
    known = {name[2:].removeprefix("no-") for name in taken(command) | refused(command)}
    assert {name.removeprefix("no-") for name in theirs} - known == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_v_and_the_options_that_only_tune_perf_are_taken(command):
    """Options are read from the left, so the help shows that all before it were."""
    text = dwell(*command.split(), "--help").stdout
    words = tuning_part(text).replace("VALUE", "1").split()
    words = [word for word in words if not re.fullmatch(r"-\w|1", word)]
    assert dwell(*command.split(), "-v", "--verbose", *words, "--help").stdout == text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("reprot", "there is no command 'reprot'; the nearest is 'report'"),
        ("xyzzy", "'dwell --help' lists the commands"),
        ("kvm", "there is no command 'kvm': dwell does not look into guests"),
        ("--no-pagre report", "dwell has no option --no-pagre; the nearest is --no-pager"),
        ("report --chidlren", "the nearest is --children"),
        ("report --he", "report has no option --he"),
        ("report --gtk", "report has no option --gtk: dwell has no GTK browser; use --tui"),
        ("report --" + "x" * 200, "'dwell report --help' lists"),
        ("sched latency -Z", "'dwell sched latency --help' lists"),
        ("record -S true", "record has no option -S: dwell does not record or decode hardware"),
        ("trace record --duration 1 true", "give it to 'dwell trace -i FILE'"),
        ("check feature odd", "there is no feature 'odd'"),
    ],
)
def test_what_is_unknown_points_to_what_works(words, message):
    assert message in dwell(*words.split(), status=1).stderr


@pytest.mark.parametrize("command", ["report", "record", "script", "version"])
def test_verbose_is_listed_once(command):
    assert dwell(command, "--list-opts").stdout.split().count("--verbose") == 1


def test_detail_can_go_to_a_file(tmp_path):
    (tmp_path / "config").write_text("[report]\nchildren = false\n")
    words = "report", "-v", *Lab("amd64/fp").options
    env = {"PERF_CONFIG": str(tmp_path / "config")}
    assert "report.children" in dwell(*words, env=env).stderr
    done = dwell("--debug-file", tmp_path / "log", *words, env=env)
    assert "report.children" in (tmp_path / "log").read_text()
    assert "report.children" not in done.stderr
    assert "cannot write" in dwell("--debug-file", tmp_path, "version", status=1).stderr


def test_modules_are_read_with_or_without_the_option():
    lab = Lab("amd64/fp")
    assert lab.dwell("report", "-m").stdout == lab.dwell("report").stdout
    for command in ("annotate", "diff"):
        assert "--modules" in taken(command)


def test_record_can_make_one_group(tmp_path):
    need_recording()
    events = "-e", "cpu-clock:u", "-e", "faults:u"
    dwell("record", "--group", *events, "-N", "-o", tmp_path / "x", "true")
    assert (
        "{cpu-clock:u,faults:u}" in run(need("perf"), "evlist", "-g", "-i", tmp_path / "x").stdout
    )


def test_a_name_may_be_cut_short():
    lab = Lab("amd64/fp")
    assert lab.dwell("report", "--no-child").stdout == lab.dwell("report", "--no-children").stdout


def test_a_value_in_the_same_word_as_its_letter(tmp_path):
    need_recording()
    dwell("record", "-e", "cpu-clock:u", "-N", "-F 99", "-z=3", "-o", tmp_path / "x", "true")
    assert "sample_freq=99" in dwell("evlist", "-F", "-i", tmp_path / "x").stdout
    assert "level = 3" in dwell("report", "--header-only", "-i", tmp_path / "x").stdout
    assert " x" in dwell("stat", "-x x", "-e", "duration_time", "true").stderr


def test_features_are_listed_as_perf_lists_them(tmp_path):
    (tmp_path / "perf").symlink_to(DWELL)
    text = run(tmp_path / "perf", "version", "--build-options").stdout
    theirs = run(need("perf"), "version", "--build-options").stdout.splitlines()
    assert text.startswith("perf version 6.1 ") and "libtraceevent: [ on  ]" in text
    assert {line for line in theirs if re.search("zstd|aio", line)} <= set(text.splitlines())
    assert dwell("-vv").stdout.splitlines()[1:] == text.splitlines()[1:]


def test_check_feature():
    assert "zstd: [ on  ]" in dwell("check", "feature", "HAVE_ZSTD_SUPPORT").stdout
    assert dwell("check", "feature", "-q", "zstd,bpf", status=1).stdout == ""
    has_python = (Path(dwell("--exec-path").stdout.strip()) / "python.so").exists()
    dwell("check", "--quiet", "feature", "libpython", status=int(not has_python))


def test_the_folder_of_tracefs_can_be_named(tmp_path):
    words = ["--debugfs-dir", tmp_path, "stat", "-e", "sched:sched_switch", "true"]
    assert f"{tmp_path}/tracing" in dwell(*words, status=1).stderr
