"""`annotate` as text, `--sort symoff` and source lines in SQL."""

import os
import re
import sqlite3
from collections import Counter

import pytest
from annotate_case import INSTRUCTION, SOURCE, Case, figures, filled, summary
from harness import FIXTURES, Lab, dwell, need, run
from symbol_cases import (
    BASE,
    KERNEL_BASE,
    PID,
    Jitdump,
    Samples,
    build,
    build_kernel,
    jit_samples,
    kernel_samples,
    write,
)


def under(text):
    """By the call's text."""
    calls = re.findall(r": +\w+: +call +(?:\w+ <)?([^>\s]+).*// under: (\S+)", text)
    return dict(calls)


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return filled(Case(tmp_path_factory.mktemp("annotate")))


@pytest.mark.parametrize(
    ("name", "objdump"),
    [("amd64/fp", "x86_64"), ("arm64/cycles-fp", "aarch64"), ("s390x/fp", "s390x")],
)
def test_each_instruction_has_perfs_samples(name, objdump):
    lab = Lab(name)
    words = ["annotate", "--stdio", "-n", "-d", "burn", "-i", lab.data, "--symfs", lab.symfs]
    theirs = run(need("perf"), *words, "-f", "--objdump", need(f"{objdump}-linux-gnu-objdump"))
    ours = dwell(*words)
    assert len(figures(ours.stdout)) > 3
    assert figures(ours.stdout) == figures(theirs.stdout)


def test_the_known_hot_function_and_line_come_first():
    text = Lab("amd64/fp").dwell("annotate", "--percent-limit", "30", "-d", "burn").stdout
    assert re.findall(r"<(\w+)>:", text) == ["shared_leaf"]
    assert summary(text)[0] == ("100.00", "burn.c:14")


def test_shares_counts_and_periods(case):
    def cells(*words):
        found = figures(case.annotate("leaf", *words).stdout)
        return [*found.pop(case.hot), *found.pop(case.loop), *found]

    assert cells() == ["45.00", "55.00"]
    assert cells("--percent-type", "local-hits") == ["90.00", "10.00"]
    assert cells("--percent-type", "global-period") == ["36.00", "44.00"]
    assert cells("--show-nr-samples") == ["9", "1"]
    assert cells("--show-total-period") == ["9", "11"]


def test_the_summary_is_first_and_inlined_calls_are_marked(case):
    text = case.annotate("--symbol", "leaf", "--weight", "samples", "--print-line").stdout
    assert text.startswith(f"\nSorted summary for file {case.program.path}\n")
    assert summary(text) == [("90.00", "hot.c:4"), ("10.00", "hot.c:8")]
    assert "total += n; // HOT  [in bump(), inlined]" in text
    assert re.search(r": 9 +bump\(n\);  \[bump\(\) inlined\]\n +: 4 +total \+= n;", text)
    assert re.search(r"90.00 : .* add .* // hot.c:4\n", text)
    assert "Note" not in text


def test_a_call_has_what_is_under_it_and_recursion_counts_once(case):
    text = case.annotate("walk", "-n").stdout
    calls = under(text)
    assert (calls.pop("walk"), calls.pop("stop"), *calls.values()) == ("11", "4", "10")
    assert "# mostly to leaf" in text
    assert "in 15 samples, 100.00% of the recording" in text


def test_a_return_address_past_the_end_is_not_the_next_functions(case):
    if case.find("walk", "call.*<stop>", 1) != case.program.addresses["after"]:
        pytest.skip("this compiler does not end the function with the call")
    assert under(case.annotate("walk", "-n").stdout)["stop"] == "4"
    assert "'after' is in hot, but has no samples" in case.annotate("after", status=1).stderr


@pytest.mark.parametrize("name", ["amd64/dwarf", "arm64/cycles-dwarf", "s390x/dwarf", "amd64/fp"])
def test_unwound_and_chained_callers_agree_with_report(name):
    lab = Lab(name)
    stacks = lab.dwell("report", "--folded", "--weight", "samples").stdout
    expected = Counter()
    for callee, count in re.findall(r";main;(heavy|light|recurse)\b.* (\d+)$", stacks, re.M):
        expected[callee] += int(count)
    text = lab.dwell("annotate", "main", "-n").stdout
    found = dict(re.findall(r"<(heavy|light|recurse)>  // under: (\d+)", text))
    assert expected and {name: int(count) for name, count in found.items()} == expected


def test_under_a_weight_of_waits_the_programs_calls_have_the_time():
    lab = Lab("amd64/sched-stat")
    words = ["annotate", "--weight", "off-cpu", "-d", "sleeper"]
    assert re.findall(r"<(\w+)>:", lab.dwell(*words).stdout)[0] == "slow_path"
    text = lab.dwell(*words, "main").stdout
    assert [place for _, place in summary(text)] == ["sleeper.c:29", "sleeper.c:31", "sleeper.c:30"]
    assert re.search(r"^ +[67]\d\.\d\d : .*<slow_path>$", text, re.M)


def test_under_a_weight_of_waits_the_system_call_has_the_time():
    lab = Lab("amd64/sched-stat")
    if lab.folder.is_relative_to(FIXTURES):
        pytest.skip("the fixtures' C library has no code, and the shared recordings are not here")
    text = lab.dwell("annotate", "--weight", "off-cpu", "-c", "sleeper", "poll").stdout
    assert {code for cells, _, code in INSTRUCTION.findall(text) if float(cells)} == {"syscall"}


def test_stdio2_draws_jumps(case):
    text = case.annotate("leaf", "--stdio2", "--no-source").stdout
    assert text.count("\nSamples: 10  of event 'cpu-clock', Event count (approx.): 20, [") == 1
    assert f"leaf() {case.program.path}\nPercent\n" in text
    label = re.search(r"└─+↑ j\w+ +(\w+)", text)[1]
    assert re.search(rf" {label}: [│ ]*┌─*>", text)
    assert "← ret" in text and "HOT" not in text


def test_syntax_bytes_paths_and_colour(case):
    words = ["--disassembler-style", "intel", "--asm-raw", "--full-paths", "--stdio-color"]
    text = case.annotate("leaf", *words).stdout
    assert re.search(r": +c3 +ret\n", text) and "%r" not in text
    assert f"\033[31m   45.00\033[m {case.source}:4" in text
    assert "neither att nor intel" in case.annotate("-M", "arm", status=1).stderr


def test_a_group_has_a_column_for_each_event():
    lab = Lab("amd64/group")
    for option, columns in [("--group", 2), ("--no-group", 1)]:
        text = lab.dwell("annotate", option, "-d", "family", "-n").stdout
        assert {len(cells) for cells in figures(text).values()} == {columns}


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (["bump"], "'bump' ran only where it was inlined; annotate leaf"),
        (["laef"], "no samples in a function named 'laef'; near it: leaf"),
        (["after"], "'after' is in hot, but has no samples; the hottest: leaf, stop, walk"),
        (["leaf", "-d", "other"], "'leaf' has samples, but not in"),
        (["leaf", "walk"], "give one function"),
        (["--prefix-strip", "1"], "goes only with --prefix"),
    ],
)
def test_a_name_that_finds_nothing_is_explained(case, words, answer):
    assert answer in " ".join(case.annotate(*words, status=1).stderr.split())


def test_namesakes_are_all_shown(tmp_path):
    source = (
        "namespace a { int f() { return 1; } } namespace b { int f() { return 2; } } int main() {}"
    )
    program = build(tmp_path / "two", source=source, compiler="g++", language="c++")
    data = Samples().within(program, "_ZN1a1fEv", *["_ZN1b1fEv"] * 2).file(tmp_path / "perf.data")
    done = dwell("annotate", "-i", data, "f")
    assert re.findall(r"<(.*)>:$", done.stdout, re.M) == ["b::f", "a::f"]
    assert "'f' names 2 functions" in done.stderr
    assert re.findall(r"<(.*)>:$", dwell("annotate", "-i", data, "_ZN1a1fEv").stdout, re.M) == [
        "a::f"
    ]


def test_sources_that_are_newer_moved_odd_or_no_files(tmp_path):
    case = filled(Case(tmp_path))
    odd = SOURCE.replace("\n", "\r\n").encode().replace(b"HOT", b"a\tb \x1b[2J \xff \0 \xc3\xa9")
    write(case.source, b"\xef\xbb\xbf" + odd)
    os.utime(case.source, (2**32, 2**32))
    text = case.annotate("leaf").stdout
    assert f"Note: {case.source} is newer than hot" in text
    assert "total += n; // a        b \\x1b[2J \\xff \\x00 é\n" in text
    assert "\\r" not in text and "bump(n);  [" in text

    case.source.unlink()
    text = case.annotate("leaf").stdout
    assert f"the source is missing: cannot open {case.source}: No such file" in text
    assert re.search(r": 4 +hot.c:4\n", text)
    os.mkfifo(case.source)
    assert "is not a regular file" in case.annotate("leaf", timeout=60).stdout

    os.utime(write(tmp_path / "moved/src/hot.c", SOURCE), (1, 1))
    words = ["--prefix", tmp_path / "moved", "--prefix-strip", len(tmp_path.parts) - 1]
    text = case.annotate("leaf", *words).stdout
    assert "// HOT" in text and "Note" not in text


def test_stripped_and_missing_code(tmp_path):
    case = filled(Case(tmp_path))
    named = [case.annotate(name, "-n").stdout for name in ("leaf", "walk")]
    run("strip", case.program.path)
    text = case.annotate(hex(case.hot), "-n").stdout
    assert figures(text) == figures(named[0]) and "no source lines" in text
    text = case.annotate("-n").stdout
    starts = [hex(case.program.addresses[name]) for name in ("leaf", "stop", "walk")]
    assert re.findall(r"<(\w+)>:", text) == starts
    assert re.findall("under: .*", text) == re.findall("under: .*", named[1])
    case.program.path.unlink()
    assert "cannot annotate hot" in case.annotate(status=1).stderr
    assert not case.annotate("--skip-missing").stdout


def test_jit_code_at_a_reused_address(tmp_path):
    dump = Jitdump()
    dump.load(5, BASE, 8, "old")
    dump.load(100, BASE, 8, "new")
    samples = jit_samples(dump.write(tmp_path / f"jit-{PID}.dump"), monotonic=True)
    samples.at(BASE + 1, time=50).at(BASE + 2, BASE + 2, time=200)
    data = samples.file(tmp_path / "perf.data")
    for name, expected in [("old", {BASE + 1: ["1"]}), ("new", {BASE + 2: ["2"]})]:
        assert figures(dwell("annotate", "-i", data, "-n", name).stdout) == expected


def test_the_kernel_from_its_image(tmp_path):
    image = build_kernel(tmp_path / "vmlinux")
    data = kernel_samples().at(KERNEL_BASE + 0x103).file(tmp_path / "perf.data")
    text = dwell("annotate", "-i", data, "-k", image.path, "-n", "first").stdout
    assert figures(text) == {image.addresses["first"] + 3: ["1"]}


def test_report_sorts_by_symbol_and_offset(case):
    words = ["--stdio", "--no-children", "-g", "none", "--sort", "symoff"]
    text = case.dwell("report", *words).stdout
    hot, loop = (hex(at - case.program.addresses["leaf"]) for at in (case.hot, case.loop))
    assert "Symbol Offset" in text
    assert re.findall(r"([\d.]+)% +\[\.\] (\S+)", text) == [
        ("44.00", f"leaf+{loop}"),
        ("36.00", f"leaf+{hot}"),
        ("16.00", "stop+0x0"),
        ("4.00", "walk+0x0"),
    ]


def test_source_lines_in_sql(case, tmp_path):
    hottest = (
        "select source_file, line, count(*) n from samples group by 1, 2 order by n desc limit 1"
    )
    assert case.dwell("sql", "--csv", hottest).stdout.split()[1] == f"{case.source},4,9"
    calls = "select distinct line from frames where function = 'walk' and depth > 0 order by 1"
    assert case.dwell("sql", "--csv", calls).stdout.split()[1:3] == ["15", "16"]
    case.dwell("data", "convert", "--to-sqlite", tmp_path / "with", "--source-lines")
    assert sqlite3.connect(tmp_path / "with").execute(hottest).fetchone() == (
        str(case.source),
        4,
        9,
    )
    case.dwell("data", "convert", "--to-sqlite", tmp_path / "without")
    with pytest.raises(sqlite3.OperationalError, match="no such column: source_file"):
        sqlite3.connect(tmp_path / "without").execute(hottest)
