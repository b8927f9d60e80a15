"""Branches and accesses to memory in `report`, and its options for annotation."""

import platform
import re

import perfdata
import pytest
from branch_case import (
    ANY_CALL,
    BRANCHES,
    CALL_STACK,
    DATA_SOURCE,
    L1_HIT,
    L3_MISS,
    SOURCE,
    WEIGHT,
    Case,
    with_calls,
)
from harness import dwell, need, public, run
from report_text import folded_weights, rows
from symbol_cases import build
from test_browser import Browser
from tmux import command


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("modes") / "app", source=SOURCE)


@pytest.fixture
def calls(program, tmp_path):
    return with_calls(program, tmp_path)


def test_branches_are_counted_by_their_ends(calls):
    assert calls.rows("--branch-stack")[0] == ["40.00%", "app", "app", "[.] walk", "[.] leaf", "2"]
    assert sorted(calls.rows("-b", "-n", "--sort", "symbol_from,symbol_to,mispredict")) == [
        ["20.00%", "1", "[.] main", "[.] walk", "Y"],
        ["40.00%", "2", "[.] leaf", "[.] walk", "N"],
        ["40.00%", "2", "[.] walk", "[.] leaf", "N"],
    ]
    assert calls.rows("-S", "leaf", "--sort", "addr_from,srcline_to,dso_to,in_tx,abort") == [
        ["40.00%", "[.] walk+0x4", "<stdin>:2", "app", ".", "."]
    ]
    assert calls.rows("--no-branch-stack") == [["100.00%", "app", "app", "[.] walk"]]
    assert folded_weights(calls.report("-b", "--folded"))["app;walk;leaf"] == 2


def test_blocks_have_the_cycles_between_two_branches(calls):
    calls.branch("main", ("walk+4", "leaf", 0, 99), ("walk", "leaf", 0, 0))  # across functions
    assert calls.rows("--total-cycles") == [
        ["95.24%", "40", "90.91%", "20.0", "[<stdin>:2 -> <stdin>:2]", "app"],
        ["4.76%", "2", "9.09%", "2.0", "[<stdin>:3 -> <stdin>:3]", "app"],
    ]
    assert len(calls.rows("--total-cycles", "--percent-limit", 5)) == 1


def test_calls_alone_make_no_blocks_and_a_call_stack_no_history(calls):
    calls.branch_kinds = ANY_CALL
    assert "only some kinds" in calls.report("--total-cycles", status=1).stderr
    calls.branch_kinds = CALL_STACK
    assert "call stacks in place" in calls.report("--branch-history", status=1).stderr


def test_a_history_runs_back_through_branches_and_keeps_a_loop_once(calls, program, tmp_path):
    text = calls.report("--branch-history").stdout
    assert rows(text) == [["100.00%", "<stdin>:3", "[.] walk", "app"]]
    assert re.findall(r"(\w+) <stdin>:\d", text) == [
        "walk",
        "walk",
        "leaf",
        "leaf",
        "walk",
        "walk",
        "main",
    ]

    case = Case(program, tmp_path, BRANCHES | perfdata.CALLCHAIN)
    chain = [perfdata.CONTEXT_USER, case.address("walk+8"), case.address("main+8")]
    for rounds in (1, 2, 5):
        loop = [("leaf+8", "walk+8", 0, 0), ("walk+4", "leaf", 0, 0)] * rounds
        case.branch("walk+8", *loop, chain=chain)
    folded = folded_weights(case.report("--branch-history", "--folded"))
    assert folded == {"app;main;walk;leaf;leaf;walk;walk": 3}


def test_accesses_weigh_their_latency_and_name_their_variable(program, tmp_path):
    case = Case(program, tmp_path, perfdata.ADDR | WEIGHT | DATA_SOURCE)
    bias = case.address("main") - program.addresses["main"]
    table = bias + program.addresses["table"]
    case.add("leaf", 70, L3_MISS, addr=table + 72)
    case.add("leaf", 10, L1_HIT, addr=table + 8)
    case.add("leaf", 10, L1_HIT, addr=table + 8)
    case.add("walk", 10, L1_HIT, addr=0x48)
    assert case.rows("--mem-mode", "--sort", "mem,sym,symbol_daddr,dso_daddr") == [
        ["70.00%", "L3 miss", "[.] leaf", "[.] table+0x48", "app"],
        ["20.00%", "L1 hit", "[.] leaf", "[.] table+0x8", "app"],
        ["10.00%", "L1 hit", "[.] walk", "[.] 0x0000000000000048", "[unknown]"],
    ]
    assert case.rows("--mem-mode")[0][:3] == ["70.00%", "70", "L3 miss"]
    assert ["10.00%", "[.] 0x0000000000000040"] in case.rows("--mem-mode", "-s", "dcacheline")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("perf.data.branch-3.4", "-b -s comm,dso_from,dso_to"),
        ("perf.data.weight_struct", "--mem-mode -s mem,snoop,tlb,locked"),
    ],
)
def test_rows_agree_with_perf_on_public_recordings(name, words):
    words = "report", "--stdio", "-f", "-n", *words.split()
    words += "-i", public(f"perf_data_converter/{name}")
    ours, perfs = (rows(done.stdout) for done in (dwell(*words), run(need("perf"), *words)))
    # perf counts the empty entries too, as branches between unknown files, and cuts long names.
    ours, perfs = (
        [[cell[:16] for cell in row[1:]] for row in side if "[unknown]" not in row]
        for side in (ours, perfs)
    )
    assert ours and sorted(ours) == sorted(perfs)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("-b", "record -b"),
        ("--mem-mode", "record -d"),
        ("-b --mem-mode", "only one"),
        ("--tasks --folded", "does not go"),
        ("-b --weight samples", "does not go"),
        ("--prefix-strip 1", "only with --prefix"),
        ("--percent-type local-hits", "by weight"),
    ],
)
def test_a_mode_that_cannot_be_given_says_why(words, complaint, program, tmp_path):
    case = Case(program, tmp_path, DATA_SOURCE)
    case.add("leaf", 0)
    assert complaint in case.report(*words.split(), status=1).stderr


def test_annotate_skips_a_groups_empty_events(program, tmp_path):
    case = Case(program, tmp_path)
    case.event("unsampled")
    case.add("leaf")
    words = "annotate", "--group", "--objdump=objdump", "-i", case.file(tmp_path / "perf.data")
    assert re.search(r"100\.00 +0\.00 :", dwell(*words).stdout)
    assert re.search(r"100\.00 :", dwell(*words, "--skip-empty").stdout)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86 instructions")
def test_reports_browser_annotates_as_it_was_told(program, tmp_path):
    case = Case(program, tmp_path)
    case.add("leaf")
    words = "-M", "intel", "--asm-raw", "-i", case.file(tmp_path / "perf.data")
    browser = Browser(command("report", *words))
    try:
        browser.shows("Samples").press("a").shows("leaf in app").shows("qword ptr").shows("c3")
    finally:
        browser.close()
