"""What all outputs keep to: recorded text stays text, and a failure leaves nothing behind."""

import csv
import json
import re
import resource

import pytest
from counterdata import BY_THREAD, Counters
from every_command import COMMANDS, PROFILES, each, place, written
from harness import Lab, dwell, need, need_recording, run
from report_data import Stacks

OVERRIDE = "\u202e"
FORMULAS = ["=1+1", "+a()", "-a()", "@a()", " =1+1", '"=1+1"', "a;=1+1", "--a()"]


def formulas_in(text, separator):
    """The cells that a spreadsheet would run, whether it is told the separator or assumes ';'."""
    lines = text.splitlines()
    rows = [*csv.reader(lines, delimiter=separator), *csv.reader(lines, delimiter=";")]
    return [
        cell for row in rows for cell in row if re.match(r" *=|[-+@](?![\d.]*%? *($|[,|\t]))", cell)
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_separated_output_holds_a_formula(tmp_path, separator):
    stacks = Stacks(tmp_path, events=[f"a{separator}=1+1"])
    counters = Counters()
    events = [counters.counter(name, (1, 2)) for name in FORMULAS]
    counters.begin(threads={3: "=2+2"}, mode=BY_THREAD)
    for tid, (name, event) in enumerate(zip(FORMULAS, events, strict=True), 100):
        stacks.comm(2, stacks.pid, name, tid=tid)
        stacks.add(["=3+3", name], tid=tid)
        counters.reading(event, 1)
    counters.end_round(1000)
    data = stacks.save()
    for text in [
        stacks.report("-t", separator, "-s", "comm", "--header").stdout,
        stacks.report("-t", separator, "-s", "comm", "-g", "folded").stdout,
        stacks.report("-t", separator, "-s", "comm", "-g", "flat").stdout,
        dwell("diff", "-t", separator, "-s", "comm", data, data).stdout,
        dwell("stat", "report", "-x", separator, "-i", "-", input=counters.pipe()).stderr,
    ]:
        assert "'=1+1" in text and "'@a()" in text
        assert not formulas_in(text, separator)


def test_numbers_and_tables_for_people_gain_no_mark(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main f")
    stacks.add("main g")
    before = stacks.save("before")
    stacks.add("main g")
    text = dwell("diff", "-qt,", "--symfs", tmp_path, before, stacks.save()).stdout
    assert "+16.67%" in text and "-16.67%" in text and "'" not in text
    assert "'" not in stacks.report("-qt,").stdout
    stacks.comm(2, stacks.pid, "=1+1")
    assert " =1+1" in stacks.report("-q", "-s", "comm").stdout


def test_each_invisible_character_is_escaped(tmp_path):
    """Perl has Unicode's own list."""
    listing = (
        r"print join ' ', grep { chr =~ /[\p{DI}\p{Bidi_Control}\p{Cc}\p{Zl}\p{Zp}]/ }"
        " 0x80 .. 0xd7ff, 0xe000 .. 0x1ffff, 0xe0000 .. 0xe1000"
    )
    invisible = "".join(chr(int(code)) for code in run(need("perl"), "-e", listing).stdout.split())
    visible = "é漢ש😀e\u0301\u00a0"
    assert OVERRIDE in invisible
    stacks = Stacks(tmp_path)
    stacks.add("main")
    options = ("sql", "-i", stacks.save(), f"select '{visible}{invisible}' x")
    escaped = "".join(rf"\x{byte:02x}" for byte in invisible.encode())
    assert dwell(*options).stdout.splitlines()[-1] == visible + escaped
    text = dwell(*options, "--json").stdout
    assert json.loads(text) == [{"x": visible + invisible}]
    assert visible in text and not set(text) & set(invisible)


# The others hold data for programs, or print what a script tells them to.
TEXTS = [c for c in COMMANDS if not re.search("-s {|archive|inject|pprof|sqlite|parquet", c.words)]


@each(TEXTS)
def test_no_view_passes_on_an_override(tmp_path, command):
    lab = Lab(PROFILES[0]) if PROFILES[0] in command.recordings else command.labs()[0]
    data = lab.data.read_bytes()
    for name in (b"family", b"sleeper", b"allocs", b"libc.so", b"-clock", b"/lab/", b"perf\0"):
        data = data.replace(name, OVERRIDE.encode() + name[3:])
    assert OVERRIDE.encode() in data
    folder = place(tmp_path, data)
    done = command.run(lab, folder)
    texts = [done.stdout, done.stderr]
    texts += [content.decode(errors="replace") for content in written(folder).values()]
    assert not any(OVERRIDE in text for text in texts)
    if "--html" in command.words:
        assert r"\u202e" not in texts[-1]


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))


@each([command for command in COMMANDS if " out" in command.words])
def test_a_failed_write_leaves_nothing(tmp_path, command):
    lab = command.labs()[0]
    folder = place(tmp_path, lab.data.read_bytes())
    command.run(lab, folder, status=1, preexec_fn=small_files)
    assert [path.name for path in folder.iterdir()] == ["perf.data"]


def test_a_failed_conversion_leaves_a_dataset_as_it_was(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main")
    target = tmp_path / "set"
    target.mkdir()
    (target / "waits").write_text("in the way of a later table")
    done = dwell("data", "convert", "-i", stacks.save(), "--to-parquet", target, status=1)
    assert "waits is not a folder" in done.stderr
    assert [path.name for path in target.iterdir()] == ["waits"]


@pytest.mark.parametrize("words", ["stat -I 100", "stat --append", "stat record", "record"])
def test_a_command_that_cannot_run_leaves_no_output(tmp_path, words):
    need_recording()
    done = dwell(*words.split(), "-o", "out", "--", "./absent", cwd=tmp_path, status=None)
    assert "cannot run" in done.stderr and not list(tmp_path.iterdir())
