"""Help, the pager and the progress bar."""

import contextlib
import os
import pty
import re
import subprocess
import time

import pytest
from harness import DWELL, ROOT, Lab, dwell
from perfdata import Recording


def commands():
    return re.findall(r"^  (\S+) ", dwell("--help").stdout, re.M)


def screen_of(master):
    text = b""
    with contextlib.suppress(OSError):  # how a terminal says that its last user has gone
        while piece := os.read(master, 65536):
            text += piece
    os.close(master)
    return text.decode()


def test_messages_name_only_commands_that_exist():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))
    named = set(re.findall(r"['`]dwell ([a-z][a-z-]*)", re.sub(r'"\s+"', "", sources)))
    assert "record" in named and named <= set(commands())


def test_every_command_has_help():
    assert {"script", "report", "evlist", "buildid-list"} <= set(commands())
    for command in set(commands()) - {"help"}:
        text = dwell(command, "--help").stdout
        assert text.startswith(f"usage: dwell {command}")
        assert dwell("help", command).stdout == text


def test_version_and_unknown_commands():
    assert re.fullmatch(r"dwell version \d+\.\d+\.\d+\n", dwell("--version").stdout)
    assert "there is no command 'c2c'" in dwell("c2c", status=1).stderr


@pytest.mark.parametrize(("before", "is_paged"), [([], True), (["--no-pager"], False)])
def test_a_terminal_gets_the_pager(before, is_paged):
    master, slave = pty.openpty()
    words = [*before, "evlist", "-i", Lab("amd64/fp").data]
    dwell(*words, stdout=slave, env={"PERF_PAGER": "sed s/^/paged:/"})
    os.close(slave)
    assert screen_of(master) == ("paged:" if is_paged else "") + "cpu-clock\r\n"


@pytest.mark.parametrize(("options", "has_bar"), [([], True), (["--quiet"], False)])
def test_slow_work_shows_a_bar_and_takes_it_away(options, has_bar, tmp_path):
    recording = Recording()
    event = recording.event()
    for number in range(1, 20_000):
        recording.sample(event, number)
    master, slave = pty.openpty()
    words = [DWELL, "script", "-i", recording.file(tmp_path / "perf.data"), *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=slave) as child:
        os.close(slave)
        child.stdout.read(200_000)
        time.sleep(1.2)  # A reader that stalls makes the work slow.
        child.stdout.read()
    screen = screen_of(master)
    assert ("% of" in screen and screen.endswith("\r\033[K")) if has_bar else screen == ""
