"""~/.perfconfig, and `dwell config`."""

import os
import random
import re

import pytest
from harness import DWELL, Lab, need, need_recording, run

ODD = """\ufeff# a comment
[Report] ; another
\tChildren = no   # why not
  sort_order="dso,  sym" \\
 more
[man "woman"]
path = a\\\\b\\"c
[report]
children = off\r
[call-graph] threshold = 2
"""


class Home:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / ".perfconfig"

    def run(self, *words, program=DWELL, env=None, **options):
        env = {"HOME": str(self.folder), "PERF_CONFIG_NOSYSTEM": "1"} | (env or {})
        unset = [] if "PERF_CONFIG" in env else ["env", "-u", "PERF_CONFIG"]
        return run(*unset, program, *words, env=env, cwd=self.folder, **options)

    def set(self, *assignments):
        self.run("config", *assignments)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def test_it_reads_what_perf_reads(home):
    home.file.write_text(ODD)
    listed = home.run("config", "--list")
    assert listed.stdout == home.run("config", "-l", program=need("perf")).stdout
    assert "report.children=off\n" in listed.stdout and listed.stderr == ""
    assert home.run("config", "--user", "call-graph.threshold", "a.b").stdout == (
        "call-graph.threshold=2\n"
    )
    assert "threshold=2" not in home.run("config", "--system").stdout


def test_perf_reads_what_it_writes(home):
    chance = random.Random(1)
    wanted = {}
    for _ in range(4):
        batch = {
            f"{chance.choice('abc')}.{chance.choice('xyz')}": "".join(
                chance.choices('ab #;"\\=[', k=chance.randint(1, 8))
            )
            for _ in range(4)
        }
        home.set(*(f"{key}={value}" for key, value in batch.items()))
        wanted |= batch
    for program in (DWELL, need("perf")):
        lines = home.run("config", program=program).stdout.splitlines()
        assert dict(line.split("=", 1) for line in lines) == wanted


def test_setting_keeps_the_rest_of_the_file_and_a_link_to_it(home):
    real = home.folder / "kept"
    real.write_text("# mine\n[report]\n  children = true # why\nbad line\n[top]\nchildren")
    real.chmod(0o600)
    home.file.symlink_to(real)
    home.set("report.children=false", "report.group=no", "top.children=no", "diff.order=0")
    assert real.read_text() == (
        "# mine\n[report]\n  children = false # why\n\tgroup = no\nbad line\n"
        "[top]\nchildren = no\n[diff]\n\torder = 0\n"
    )
    assert home.file.is_symlink() and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("bad", ["children=1", "a.=1", "a b.c=1", "a.b="])
def test_one_bad_assignment_sets_none(home, bad):
    home.run("config", "report.children=no", bad, status=1)
    assert not home.file.exists()


@pytest.mark.parametrize(
    ("keys", "words", "options"),
    [
        ("report.children=false", "report", "--no-children"),
        ("report.sort_order=dso", "report", "--sort dso"),
        ("report.percent-limit=30", "report", "--percent-limit 30"),
        ("hist.percentage=relative", "report -S heavy", "--percentage relative"),
        ("call-graph.print-type=folded call-graph.order=callee", "report", "-g folded,callee"),
        ("call-graph.threshold=30", "report -g fractal", "-g 30"),
        ("diff.compute=ratio", "diff DATA DATA", "-c ratio"),
    ],
)
def test_a_key_is_its_option(home, keys, words, options):
    lab = Lab("amd64/fp")
    words = [lab.data if word == "DATA" else word for word in words.split()]
    words += lab.options if words[0] == "report" else []
    plain, typed = home.run(*words).stdout, home.run(*words, *options.split()).stdout
    home.set(*keys.split())
    done = home.run(*words)
    assert done.stdout == typed != plain and "perfconfig" not in done.stderr
    assert home.run(*words, env={"PERF_CONFIG": os.devnull}).stdout == plain


@pytest.mark.parametrize("words", ["--children -s sym --percent-limit 0", "--folded", "--stats"])
def test_typed_options_win(home, words):
    words = ["report", *words.split(), *Lab("amd64/fp").options]
    plain = home.run(*words).stdout
    home.set("report.children=false", "report.sort_order=dso", "report.percent-limit=30")
    assert home.run(*words).stdout == plain


@pytest.mark.parametrize("words", [[], ["-g"], ["-g", "--call-graph", "fp"]])
def test_the_record_mode_is_what_g_means_as_in_perf(home, words):
    need_recording()
    home.set("call-graph.record-mode=dwarf", "call-graph.dump-size=1024", "record.build-id=skip")

    def stacks(program, *more):
        home.run("record", "-e", "cpu-clock:u", *more, *words, "-o", "x", "true", program=program)
        attr = home.run("evlist", "-v", "-i", "x").stdout.splitlines()[0]
        return "CALLCHAIN" in attr, re.findall(r"sample_stack_user: (\d+)", attr)

    expected = (bool(words), ["1024"] if words == ["-g"] else [])
    assert stacks(DWELL) == stacks(need("perf"), "--no-bpf-event") == expected


def test_the_build_id_cache_moves_or_goes(home):
    need_recording()
    words = ["record", "-e", "page-faults:u", "-c", 1, "-o", "x", "true"]
    home.set("buildid.dir=/dev/null")
    assert "warning" not in home.run(*words).stderr
    home.set("buildid.dir=~/set")
    home.run("--buildid-dir", "typed", *words)
    assert not (home.folder / "set").exists()
    home.run(*words)
    assert {path.parent.name for path in home.folder.glob("*/.build-id")} == {"set", "typed"}


def test_what_is_not_obeyed_is_told(home):
    words = ["report", *Lab("amd64/fp").options]
    home.file.write_text("[report]\n=\nodd = 1\nqueue-size = 1\ngroup = no\n[trace]\nodd = 1\n")
    told = home.run(*words, "-v").stderr
    assert re.findall(r"perfconfig:(\d): (.{13})", told) == [
        ("2", "left out, as "),
        ("3", "dwell does no"),
        ("5", "report.group "),
    ]
    home.set("report.group=maybe")
    assert ":5: report.group: 'maybe' is neither" in home.run(*words, status=1).stderr


def test_another_users_file_is_not_obeyed(home):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    home.set("report.children=false")
    os.chown(home.file, 12345, -1)
    done = home.run("config")
    assert done.stdout == "" and "neither you nor root" in done.stderr
    assert "another user" in home.run("config", "a.b=1", status=1).stderr
