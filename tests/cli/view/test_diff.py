"""`diff` beside perf, and on recordings whose right answers are known."""

import random
import re
import shutil
import struct
from collections import Counter

import pytest
from harness import Lab, dwell, need, run
from perfdata import Recording
from report_data import Stacks


def rows(done):
    """The rows of `-t '|'`, each split into its columns."""
    lines = (line for line in done.stdout.splitlines() if line and line[0] != "#")
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def record(folder, pid, weights, events=("cpu-clock",)):
    """Functions get their addresses in order, so the same name lies elsewhere in each file."""
    stacks = Stacks(folder, events, pid)
    for name, weight in weights.items():
        stacks.add(name, weight)
    return stacks


def diff(*recordings, words="", **options):
    files = [stacks.save(f"{stacks.pid}.data") for stacks in recordings]
    folder = recordings[0].folder
    return dwell("diff", "--symfs", folder, "-t|", "-s", "sym", *words.split(), *files, **options)


@pytest.fixture
def pair(tmp_path):
    return (
        record(tmp_path, 1, {"steady": 500, "gone": 400, "grew": 100}),
        record(tmp_path, 2, {"new": 400, "grew": 700, "steady": 900}),
    )


def test_rows_match_by_name_and_the_largest_change_comes_first(pair):
    assert rows(diff(*pair)) == [
        ["40.00", "-40.00%", "[.] gone"],
        ["10.00", "+25.00%", "[.] grew"],
        ["", "+20.00%", "[.] new"],
        ["50.00", "-5.00%", "[.] steady"],
    ]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("-c delta", "grew +25.00% new +20.00% steady -5.00% gone -40.00%"),
        ("-c ratio", "grew 7.000000 steady 1.800000 gone 0.000000 new N/A"),
        ("-c wdiff:2,1", "grew 500 new 400 steady -100 gone -800"),
        ("-o 0", "steady -5.00% gone -40.00% grew +25.00% new +20.00%"),
        ("-b", "gone -40.00% grew +25.00% steady -5.00%"),
        ("-S grew,steady", "grew +25.00% steady -5.00%"),
        ("-S gone,steady --percentage relative", "steady +44.44% gone -44.44%"),
        ("--time 2.5,", "grew -100.00% steady +100.00%"),
        ("--time 2.5,:1.5,2.5", "grew +0.00%"),
        ("--time :,1.5", "new +100.00% steady -50.00% gone -40.00% grew -10.00%"),
        ("--pid 2", "steady +45.00% grew +35.00% new +20.00%"),
        ("-C other", ""),
        ("--cpu 1", ""),
    ],
)
def test_computations_orders_and_filters(pair, words, found):
    shown = " ".join(f"{row[-1][4:]} {row[1]}" for row in rows(diff(*pair, words=words)))
    assert shown == found


def test_jit_code_is_one_file_whatever_its_process(pair):
    assert rows(diff(*pair, words="-s dso")) == [["100.00", "+0.00%", "[JIT]"]]


def test_periods_and_formulas(pair):
    formula = "(700 * 100 / 2000) - (100 * 100 / 1000)"
    assert ["10.00", "100", "+25.00%", formula, "700", "[.] grew"] in rows(diff(*pair, words="-pF"))


def test_more_than_two_recordings(pair, tmp_path):
    done = diff(*pair, record(tmp_path, 3, {"late": 3, "grew": 1}), words="-o 2")
    assert re.search(r"\[0\] .*1.data \(Baseline\)\n.*\n#  \[2\] .*3.data\n", done.stdout)
    assert "# Baseline/0|Delta Abs/1|Delta Abs/2|Symbol" in done.stdout
    assert rows(done)[0] == ["", "", "+75.00%", "[.] late"]
    assert rows(done)[-1] == ["", "+20.00%", "", "[.] new"]


def test_the_usual_files_and_standard_input(pair, tmp_path):
    wanted = diff(*pair).stdout
    shutil.copy(tmp_path / "1.data", tmp_path / "perf.data.old")
    words = ["diff", "--symfs", tmp_path, "-t|", "-s", "sym"]
    assert dwell(*words, "2.data", cwd=tmp_path).stdout == wanted
    assert dwell(*words, "-", input=pair[1].pipe(), cwd=tmp_path).stdout == wanted
    shutil.move(tmp_path / "2.data", tmp_path / "perf.data")
    assert dwell(*words, cwd=tmp_path).stdout == wanted


def test_files_match_by_name_wherever_they_lie_and_their_nameless_code_is_one_row(tmp_path):
    for name, paths in [("a", ["/old/app", "/lib/x.so"]), ("b", ["/new/app", "/lib/y.so"])]:
        recording = Recording()
        event = recording.event()
        for index, path in enumerate(paths, 1):
            recording.mmap(1, 1, index << 16, 0x1000, path)
            for offset in (ord(name), 0x200):
                recording.sample(event, 2, ip=(index << 16) + offset)
        recording.file(tmp_path / name)
    assert rows(dwell("diff", "-t|", "a", "b", cwd=tmp_path)) == [
        ["50.00", "-50.00%", "x.so", "[.] [unknown]"],
        ["", "+50.00%", "y.so", "[.] [unknown]"],
        ["50.00", "+0.00%", "app", "[.] [unknown]"],
    ]
    done = dwell("diff", "-t|", "-s", "sym", "a", "b", cwd=tmp_path)
    assert len(rows(done)) == 3
    assert re.search(r"warning: a: .* no name(.*\n)+.*warning: b: .* no name", done.stderr)


def test_events_match_by_name_then_by_kind_and_the_rest_are_named(tmp_path):
    for name, events in [
        ("a", {"faults": 2, "clock:u": 0, "clock:k": 0, "only-a": 3}),
        ("b", {"clock:k": 0, "only-b": 4, "page-faults": 2}),
        ("c", {"only-c": 5}),
    ]:
        recording = Recording()
        for event in [recording.event(x, config=config) for x, config in events.items()]:
            recording.sample(event, 2)
        recording.file(tmp_path / name)
    done = dwell("diff", "a", "b", cwd=tmp_path)
    assert re.findall("# Event '(.*)'", done.stdout) == ["faults", "clock:k"]
    assert re.findall(r"(\S+) is not compared", done.stderr) == ["only-b", "clock:u", "only-a"]
    assert dwell("diff", "--event", "clock:k", "a", "b", cwd=tmp_path).stdout.count("Event") == 1
    assert "no event in common" in dwell("diff", "a", "c", cwd=tmp_path, status=1).stderr


def test_a_field_is_a_weight_and_a_key(tmp_path):
    for name, sizes in [("a", [100, 100]), ("b", [100, 700])]:
        recording = Recording()
        write = recording.tracepoint("fs:write", [("long size", 8, 1), ("long fd", 8, 1)], '""')
        for fd, size in enumerate(sizes):
            recording.sample(write, 1, fields=struct.pack("<qq", size, fd))
        recording.file(tmp_path / name)
    done = dwell(
        "diff", "-t|", "--weight", "field:size", "-s", "fd", "-cdelta", "a", "b", cwd=tmp_path
    )
    assert rows(done) == [["50.00", "+37.50%", "1"], ["50.00", "-37.50%", "0"]]
    assert "# Total field:size: 200, 800\n" in done.stdout


@pytest.mark.parametrize(
    ("name", "weight", "key"),
    [
        ("sched-syscalls", "syscall-time", "syscall"),
        ("sched-stat", "off-cpu", "comm"),
        ("sched-stat", "wall", "state"),
        ("kmem-slab", "alloc-bytes", "comm"),
    ],
)
def test_each_side_of_a_time_or_a_size_is_its_report(name, weight, key):
    lab = Lab(f"amd64/{name}")
    words = ["-q", "--weight", weight, "-s", key, "-t|"]
    files = [*lab.options[2:], lab.data, lab.data]
    compared = rows(dwell("diff", *words, "-p", "--time", ":0%-50%", *files))
    for column, time in [(1, []), (4, ["--time", "0%-50%"])]:
        plain = ["--show-total-period", "--no-children", "-g", "none"]
        reported = [row[1:] for row in rows(lab.dwell("report", *words, *plain, *time))]
        side = [[*row[column : column + 2], row[-1]] for row in compared]
        assert sorted(x for x in side if x[1] != "0") == sorted(x for x in reported if x[1] != "0")
        assert reported


def test_call_sites_go_by_their_function():
    lab = Lab("amd64/kmem-slab")
    done = dwell("diff", "--weight", "alloc-bytes", *lab.options[2:], lab.data, lab.data)
    assert re.search(r"Base bytes +Delta Abs +Bytes +Command +Call Site", done.stdout)
    assert "loop_add" in done.stdout and "+0x" not in done.stdout


@pytest.mark.parametrize("seed", range(3))
def test_random_profiles(tmp_path, seed):
    chance = random.Random(seed)
    sides = [
        Counter({f"f{n}": chance.randint(1, 9999) for n in chance.sample(range(60), 40)})
        for _ in range(2)
    ]
    found = rows(diff(*(record(tmp_path, pid, x) for pid, x in enumerate(sides, 1)), words="-p"))
    assert {row[-1][4:]: (int(row[1]), int(row[3])) for row in found} == {
        name: (sides[0][name], sides[1][name]) for name in sides[0] | sides[1]
    }
    deltas = [abs(float(row[2][:-1])) for row in found]
    assert deltas == sorted(deltas, reverse=True)


def test_names_stay_text(tmp_path):
    sides = [record(tmp_path, pid, {"a|b\x1b[31m": 1}) for pid in (1, 2)]
    assert rows(diff(*sides)) == [["100.00", "+0.00%", r"[.] a.b\x1b[31m"]]


@pytest.mark.parametrize(
    "words",
    [
        "",
        "-c delta -p -F",
        "-c ratio -F",
        "-c wdiff:2,3 -F -p",
        "-o 0 -q",
        "-t , -p -F",
        "-t , -c ratio",
        "-d burn",
        "-S own_work,recurse --percentage relative",
        "-s dso -C burn",
    ],
)
def test_rows_in_both_recordings_are_perfs(words):
    labs = [Lab("amd64/fp"), Lab("amd64/cpu-clock")]
    words = ["diff", "-f", *words.split(), *labs[0].options[2:], *(lab.data for lab in labs)]
    named = re.compile("^#.*|.*(?:own_work|recurse|shared_leaf|has_inlines|burn *$).*", re.M)
    ours, theirs = (named.findall(x.stdout) for x in (dwell(*words), run(need("perf"), *words)))
    assert [line.rstrip() for line in ours] == [line.rstrip() for line in theirs]
    assert ours[-1][0] != "#"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-c cycles", "cannot compute 'cycles'"),
        ("-c wdiff:1", "two whole numbers"),
        ("-c wdiff:0,1", "two whole numbers"),
        ("-o 2", "less than 2"),
        ("--time 1,:2,:3,", "each of the 2 recordings"),
        ("--weight off-cpu", "1.data"),
        ("--stream", "no option --stream"),
        ("- -", "only one recording"),
        ("missing.data", "missing.data"),
    ],
)
def test_refusals_name_their_cause(pair, words, message):
    done = diff(*pair, words=words, status=1)
    assert message in done.stderr and not done.stdout


def test_a_failed_write_is_an_error(pair):
    with open("/dev/full", "w") as full:
        assert "No space" in diff(*pair, stdout=full, status=1).stderr
