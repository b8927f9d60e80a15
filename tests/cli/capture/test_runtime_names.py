"""Turning on the perf maps of Python, Node.js and Java, and removing the files afterwards."""

import json
import os
import platform
import shutil
import signal
from pathlib import Path

import pytest
from harness import dwell, need, need_recording, run

WORKLOADS = Path(__file__).resolve().parents[3] / "bench" / "workloads" / "runtimes"
VARIABLES = ("PYTHONPERFSUPPORT", "NODE_OPTIONS", "JAVA_TOOL_OPTIONS")
UNSET = dict.fromkeys(VARIABLES, "")
SHOW = ["sh", "-c", "; ".join(f'echo "${name}"' for name in VARIABLES)]
PYTHON_MAP = 'echo "7f0000001000 b py::f:app.py" >>/tmp/perf-$$.map; echo $$'
NODE_FILES = 'echo "1000 b JS:f" >/tmp/perf-$$.map; echo v8 >isolate-0x1f-$$-v8.log; echo $$'
RECORD = ["record", "-No", "perf.data", "-e", "cpu-clock:u", "-F", "1", "--runtime-names"]


@pytest.fixture(autouse=True)
def can_record():
    need_recording()


def shell_named(folder, name):
    """dwell knows a runtime by the name of its file."""
    return shutil.copy(need("sh"), folder / name)


def take_map(pid):
    """Removes the map, and tells whether there was one."""
    path = Path(f"/tmp/perf-{int(pid)}.map")
    was_there = path.exists()
    path.unlink(missing_ok=True)
    return was_there


def test_the_users_options_are_kept_and_come_last(tmp_path):
    own = {"NODE_OPTIONS": "--stack-trace-limit=3", "JAVA_TOOL_OPTIONS": '-Da="b c"'}
    done = dwell("why", *SHOW, cwd=tmp_path, env=UNSET | own)
    python, node, java = done.stdout.splitlines()
    assert python == "1"
    assert node.startswith("--perf-basic-prof ") and node.endswith(" --stack-trace-limit=3")
    assert "-XX:+DumpPerfMapAtExit" in java and java.endswith(' -Da="b c"')
    assert "turned on" not in done.stderr, "no runtime ran"


def test_a_runtime_that_the_user_decided_on_is_left_alone(tmp_path):
    own = dict(zip(VARIABLES, ["0", "--perf-prof", "-XX:-DumpPerfMapAtExit"], strict=True))
    assert dwell(*RECORD, *SHOW, cwd=tmp_path, env=own).stdout.split() == list(own.values())


@pytest.mark.parametrize("words", [["why", "--no-runtime-names"], RECORD[:-1]])
def test_nothing_is_turned_on_unasked(tmp_path, words):
    assert dwell(*words, *SHOW, cwd=tmp_path, env=UNSET).stdout == "\n\n\n"


def test_it_needs_a_command_and_no_other_target(tmp_path):
    done = dwell(*RECORD, "-p", str(os.getpid()), "true", cwd=tmp_path, status=1)
    assert "--runtime-names is for a command" in done.stderr


@pytest.mark.parametrize(("version", "in_words"), [("17.0.2", True), ("1.8.0_392", False)])
def test_java_itself_gets_words_if_it_knows_them(tmp_path, version, in_words):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text('#!/bin/sh\necho "$JAVA_TOOL_OPTIONS|$*"\n')
    java.chmod(0o755)
    (tmp_path / "release").write_text(f'JAVA_VERSION="{version}"\n')
    variable, words = dwell(*RECORD, java, "App", cwd=tmp_path, env=UNSET).stdout.split("|")
    assert not variable and words.split()[-1] == "App"
    assert ("-XX:+DumpPerfMapAtExit" in words) == in_words


def test_only_the_files_that_dwell_caused_are_removed(tmp_path):
    for name in ("python3", "node", "otherjit"):
        shell_named(tmp_path, name)
    older = tmp_path / "isolate-0x1f-1-v8.log"
    older.touch()
    script = f"""
        ./python3 -c '{PYTHON_MAP}'; ./node -c '{NODE_FILES}'; ./otherjit -c '{PYTHON_MAP}'
        ./python3 -c './otherjit -c "echo 1000 b f >/tmp/perf-\\$\\$.map; echo \\$\\$"; true'
    """
    done = dwell(*RECORD, "sh", "-c", script, cwd=tmp_path, env=UNSET)
    assert [take_map(pid) for pid in done.stdout.split()] == [False, False, True, True]
    assert list(tmp_path.glob("isolate-*")) == [older]
    assert "Python (by PYTHONPERFSUPPORT) and Node.js (by NODE_OPTIONS)" in done.stderr


def test_a_map_that_the_user_asked_for_stays(tmp_path):
    words = [shell_named(tmp_path, "python3"), "-c", PYTHON_MAP, "-X", "perf"]
    done = dwell(*RECORD, *words, cwd=tmp_path, env=UNSET)
    assert take_map(done.stdout) and "turned on" not in done.stderr


def test_a_map_stays_if_the_recording_holds_no_names(tmp_path):
    words = [shell_named(tmp_path, "python3"), "-c", PYTHON_MAP]
    done = dwell(*RECORD, "-g", *words, cwd=tmp_path, env=UNSET)
    assert take_map(done.stdout) and f"left /tmp/perf-{int(done.stdout)}.map" in done.stderr


def test_the_map_of_a_process_that_runs_on_stays(tmp_path):
    shell_named(tmp_path, "python3")
    for name in ("ready", "never"):
        os.mkfifo(tmp_path / name)
    daemon = f"./python3 -c '{{ {PYTHON_MAP}; }} >ready; read x <never' >/dev/null 2>&1"
    done = dwell(*RECORD, "sh", "-c", f"{daemon} & cat ready", cwd=tmp_path, env=UNSET)
    os.kill(int(done.stdout), signal.SIGKILL)
    assert take_map(done.stdout) and "to what still runs" in done.stderr


@pytest.mark.parametrize(
    ("name", "flag"),
    [("python3.12", "-X perf'"), ("node", "--perf-basic-prof --inter"), ("python3.11", None)],
)
def test_a_report_of_a_bare_runtime_gives_its_flags(tmp_path, name, flag):
    loop = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"
    words = ["-No", "perf.data", "-e", "cpu-clock:u", shell_named(tmp_path, name), "-c", loop]
    dwell("record", *words, cwd=tmp_path)
    warnings = dwell("report", "--stdio", "--dsos", name, cwd=tmp_path).stderr
    assert flag in warnings if flag else "--runtime-names" not in warnings


def check_planted(folder, *command):
    """The figures depend on the load, so they are the benchmark's."""
    done = dwell("why", "--json", "--", *command, cwd=folder, env=UNSET)
    answer = json.loads(done.stderr.splitlines()[-1])
    assert any("turned on the perf map" in note for note in answer["notes"])
    assert not take_map(done.stdout) and not list(folder.glob("isolate-*"))
    stacks = dwell("report", "--folded", "--weight", "wall", cwd=folder).stdout.splitlines()
    for function in ("crunch", "doze"):
        assert any(function in stack for stack in stacks), function
    return answer, stacks


def test_node_names_its_functions(tmp_path):
    check_planted(tmp_path, need("node"), WORKLOADS / "planted.js", "100", "50")


def test_python(tmp_path):
    ask = "import sysconfig; print(sysconfig.get_config_var('PY_HAVE_PERF_TRAMPOLINE'))"
    python = need("python3")
    if run(python, "-c", ask).stdout != "1\n":
        pytest.skip("python3 is older than 3.12")
    check_planted(tmp_path, python, WORKLOADS / "planted.py", "100", "50")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has these names")
def test_java_names_methods_that_were_never_compiled(tmp_path):
    quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
    run(need("javac"), *quick, "-d", tmp_path, WORKLOADS / "Planted.java")
    answer, stacks = check_planted(tmp_path, need("java"), "Planted", "100", "50", "perf.data")
    assert "-XX" not in answer["subject"]
    assert any("Planted.main" in stack and "Planted.doze" in stack for stack in stacks)
