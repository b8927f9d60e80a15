"""`report` on recordings whose right answers are known."""

import random
import re
import struct
from collections import Counter

import pytest
from harness import Lab, dwell
from perfdata import Recording
from report_data import Stacks
from report_text import rows, tables


@pytest.fixture
def app(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main heavy leaf", 600)
    stacks.add("main light leaf", 200, cpu=1)
    stacks.add("main loop loop loop", 150)
    stacks.comm(stacks.now, stacks.pid, "helper", tid=78)
    stacks.add("main", 50, tid=78)
    return stacks


def shares(done):
    """By the last column, the others."""
    return {row[-1].removeprefix("[.] "): row[:-1] for row in rows(done.stdout)}


def test_children_count_a_recursive_function_once(app):
    assert shares(app.report("--sort", "sym", "--children")) == {
        "main": ["100.00%", "5.00%"],
        "leaf": ["80.00%", "80.00%"],
        "heavy": ["60.00%", "0.00%"],
        "light": ["20.00%", "0.00%"],
        "loop": ["15.00%", "15.00%"],
    }


def test_a_graph_keeps_its_outermost_call_when_rows_open_with_their_symbol(app):
    [_, (_, found)] = tables(app.report("--sort", "sym").stdout)
    assert dict(found)["    15.00%    15.00%  [.] loop"] == (
        ("", ("main", "loop", "loop", "loop"), ()),
    )


def test_symbol_filter_keeps_a_functions_callees_in_its_row(app):
    done = app.report("-S", "heavy,loop", "--sort", "sym", "-g", "none")
    assert shares(done) == {"heavy": ["60.00%", "0.00%"], "loop": ["15.00%", "15.00%"]}


@pytest.mark.parametrize(
    ("words", "total", "found"),
    [
        ("--time 1.5,3.5", 350, {"leaf": "57.14%", "loop": "42.86%"}),
        ("-C 1", 200, {"leaf": "100.00%"}),
        ("--tid 78", 1000, {"main": "5.00%"}),
        ("-c helper", 1000, {"main": "5.00%"}),
        ("-c helper --percentage relative", 50, {"main": "100.00%"}),
        ("--pid 1", 1000, {}),
        ("-S loop,main", 1000, {"loop": "15.00%", "main": "5.00%"}),
        ("--percent-limit 15", 1000, {"leaf": "80.00%", "loop": "15.00%"}),
    ],
)
def test_only_time_and_cpu_narrow_the_total(app, words, total, found):
    done = app.report("--no-children", "--sort", "sym", *words.split())
    assert f"# Event count (approx.): {total}\n" in done.stdout
    assert shares(done) == {name: [share] for name, share in found.items()}


@pytest.mark.parametrize(
    ("keys", "found"),
    [
        ("tid", [["95.00%", "77:app"], ["5.00%", "78:helper"]]),
        ("tgid", [["100.00%", "77"]]),
        ("cpu", [["80.00%", "000"], ["20.00%", "001"]]),
        ("event", [["100.00%", "cpu-clock"]]),
        ("comm,comm", [["95.00%", "app"], ["5.00%", "helper"]]),
        ("user_sym", [["80.00%", "[.] leaf"], ["15.00%", "[.] loop"], ["5.00%", "[.] main"]]),
    ],
)
def test_sort_keys(app, keys, found):
    assert rows(app.report("--no-children", "--sort", keys).stdout) == found


def test_plus_adds_to_the_default_keys(app):
    assert re.search(r"Command +Shared Object +Symbol +CPU\n", app.report("-s", "+cpu").stdout)


def test_samples_weigh_one_each(app):
    done = app.report("--weight", "samples", "--no-children", "--sort", "sym")
    assert shares(done) == {"leaf": ["50.00%"], "loop": ["25.00%"], "main": ["25.00%"]}
    assert "# Total samples: 4\n" in done.stdout


def test_events_share_a_table_only_if_they_add_up(tmp_path):
    stacks = Stacks(tmp_path, ["cycles:u", "faults", "idle"])
    for event, period in [(0, 1000), (1, 1), (1, 1), (1, 1)]:
        stacks.add("main", period, event)
    words = ["--no-children", "--sort", "event"]
    assert shares(stacks.report(*words)) == {"cycles:u": ["100.00%"], "faults": ["100.00%"]}
    merged = stacks.report(*words, "--weight", "samples")
    assert shares(merged) == {"cycles:u": ["25.00%"], "faults": ["75.00%"]}
    assert list(shares(stacks.report(*words, "--event", "cycles"))) == ["cycles:u"]
    assert "'idle'" not in stacks.report().stdout
    assert "# Samples: 0  of event 'idle'" in stacks.report("--no-skip-empty").stdout


def test_a_group_can_be_taken_apart():
    titles = re.findall("# Samples.*", Lab("amd64/group").dwell("report", "--no-group").stdout)
    assert [title.split("'")[1] for title in titles] == ["cpu-clock", "page-faults"]


def test_a_pipe_gives_the_files_report_when_children_are_asked_for(app):
    from_file = app.report("--children").stdout
    from_pipe = dwell("report", "--children", "--symfs", app.folder, input=app.pipe()).stdout
    assert from_pipe == from_file


@pytest.fixture
def writes(tmp_path):
    recording = Recording()
    fields = [("long size", 8, 1), ("char file[8]", 8, 0)]
    write = recording.tracepoint("fs:write", fields, '"%ld to %s", REC->size, REC->file')
    other = recording.tracepoint("fs:sync", [("int how", 4, 1)], '"how=%d", REC->how')
    for time, (size, file) in enumerate([(300, b"a"), (100, b"b"), (100, b"b"), (-5, b"c")], 1):
        recording.sample(write, time, fields=struct.pack("<q8s", size, file))
    recording.sample(other, 9, fields=bytes(4))
    return ["report", "-i", recording.file(tmp_path / "perf.data")]


def test_tracepoints_sort_by_their_text_unless_told_otherwise(writes):
    assert rows(dwell(*writes).stdout) == [
        ["50.00%", "100 to b"],
        ["25.00%", "-5 to c"],
        ["25.00%", "300 to a"],
        ["100.00%", "how=0"],
    ]


@pytest.mark.parametrize("key", ["file", "write.file", "fs:write.file"])
def test_a_field_is_a_weight_and_a_key(writes, key):
    done = dwell(*writes, "--weight", "field:size", "--sort", key)
    assert rows(done.stdout) == [["60.00%", "a"], ["40.00%", "b"], ["0.00%", "c"]]
    assert "# Total field:size: 500\n" in done.stdout and "fs:sync" not in done.stdout
    assert "size is negative in 1 samples" in done.stderr


def test_a_call_site_in_a_module_is_a_symbol():
    done = Lab("amd64/kmem-slab").dwell("report", "--sort", "call_site", "--event", "kmalloc")
    assert "loop_add+0x26" in done.stdout and "0xffff" not in done.stdout


def test_source_lines_and_files():
    lab = Lab("amd64/fp")
    lines = shares(lab.dwell("report", "--sort", "srcline", "-g", "none"))
    assert lines["burn.c:14"][1] == "43.93%"
    assert lines["burn.c:15"] == ["35.84%", "0.00%"]
    assert any(re.fullmatch(r"_raw_spin_unlock_irqrestore\+\d+", line) for line in lines)
    words = ["report", "--sort", "srcfile", "--no-children"]
    assert rows(lab.dwell(*words).stdout)[0][1] == "burn.c"
    assert rows(lab.dwell(*words, "--full-source-path").stdout)[0][1].endswith("/burn.c")


def test_times_have_units_and_a_plain_report_points_to_them():
    lab = Lab("amd64/sched-syscalls")
    assert len(re.findall(".*--weight with .*syscall-time.*", lab.dwell("report").stderr)) == 1
    assert not lab.dwell("report", "--quiet").stderr
    done = lab.dwell("report", "--weight", "syscall-time", "--show-total-period")
    assert "--weight" not in done.stderr
    assert re.search(r"# Overhead +Time +Period +Command +System Call", done.stdout)
    for _, time, period, *_ in rows(done.stdout):
        number, unit = time.split()
        scale = 1000 ** ["ns", "us", "ms", "s"].index(unit)
        assert abs(float(number) * scale - int(period)) <= scale / 2000
    assert rows(done.stdout)


def test_waits_go_by_state_and_by_the_users_function():
    lab = Lab("amd64/sched-stat")
    words = ["report", "--weight", "off-cpu", "-c", "sleeper"]
    assert rows(lab.dwell(*words).stdout)[0][2:] == ["asleep", "[.] slow_path"]
    by_function = shares(lab.dwell(*words, "--children"))
    assert by_function["slow_path"][1::2][:2] == ["0.00%", "0 ns"]
    assert by_function["slow_path"][2].endswith(" ms")


def test_time_ranges_share_out_spans_that_straddle_them():
    lab = Lab("amd64/sched-syscalls")

    def total(*words):
        done = lab.dwell("report", "--folded", "--weight", "syscall-time", *words)
        return sum(int(line.split()[-1]) for line in done.stdout.splitlines())

    times = lab.dwell("script", "-F", "time", "--ns").stdout.replace(":", "").split()
    middle = times[len(times) // 2]
    early, late = total("--time", f",{middle}"), total("--time", f"{middle},")
    assert early and late and abs(early + late - total()) < 100


def test_names_stay_text_and_whole(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.comm(2, stacks.pid, "long\x1b[31m\nname")
    stacks.add(["a,b\x1b"])
    stacks.comm(stacks.now + 1, stacks.pid, "x")
    text = stacks.report().stdout
    assert "\x1b" not in text and r"long\x1b[31m\nname" in text and r"---a,b\x1b" in text
    assert stacks.report("-t", ",", "-s", "sym", "-g", "none", "-q").stdout.count(",") == 2


def test_colour_only_when_asked_for_or_on_a_terminal(app):
    assert "\x1b" not in app.report().stdout + app.report("--stdio-color", "never").stdout
    assert "\x1b[31m  80.00%\x1b[m" in app.report("--stdio-color").stdout


def random_stacks(folder, seed):
    chance = random.Random(seed)
    stacks, paths = Stacks(folder), []
    for _ in range(400):
        stem = chance.choice(paths)[0][: chance.randrange(40)] if paths else ()
        paths.append(
            ((*stem, *chance.choices("abcdefg", k=chance.randint(1, 12))), chance.randint(1, 99))
        )
        stacks.add(*paths[-1])
    return stacks, paths


def own_paths(branches, above=()):
    """The weight that ends at each node of a parsed graph of periods."""
    found = Counter()
    for value, calls, below in branches:
        found[above + calls] += int(value) - sum(int(branch[0]) for branch in below)
        found.update(own_paths(below, above + calls))
    return +found


@pytest.mark.parametrize("order", ["caller", "callee"])
@pytest.mark.parametrize("seed", range(3))
def test_every_graph_holds_the_paths_through_its_row(tmp_path, seed, order):
    stacks, paths = random_stacks(tmp_path, seed)
    [_, (_, found)] = tables(stacks.report("-s", "comm,sym", "-g", f"0,period,{order}").stdout)
    assert len(found) == 7
    for row, graph in found:
        name, wanted = row[-1], Counter()
        for path, period in paths:
            calls = path if order == "caller" else path[::-1]
            if name in path:
                wanted[calls if path[-1] == name else calls[calls.index(name) :]] += period
        graph = [(value or wanted.total(), calls, below) for value, calls, below in graph]
        assert own_paths(graph) == wanted


def test_output_is_the_same_for_any_jobs():
    for words in [[], ["--folded"], ["--weight", "samples", "-g", "fractal,callee"]]:
        lab = Lab("amd64/sched-stat")
        outputs = {lab.dwell("report", *words, "--jobs", jobs).stdout for jobs in (1, 2, 7)}
        assert len(outputs) == 1


def test_a_total_that_overflows_is_an_error(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main", 2**63)
    stacks.add("main", 2**63)
    assert "64 bits" in stacks.report(status=1).stderr


def test_an_empty_report_says_so(tmp_path):
    assert "has no samples" in Stacks(tmp_path).report().stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--sort uncle", "no sort key 'uncle'; choose from comm"),
        ("--sort ,", "at least one key"),
        ("--sort syscall", "off-cpu or syscall-time or"),
        ("--weight mass", "no weight 'mass'; choose from"),
        ("--weight field:", "no weight 'field:'"),
        ("--weight field:size", "has a numeric field 'size'"),
        ("--event cycles", "no event 'cycles'; it has cpu-clock"),
        ("-g graph,branch", "cannot use 'branch'"),
        ("-g 1,2,3", "cannot use '3'"),
        ("-g 1,2.5", "cannot use '2.5'"),
        ("-t .", "separator"),
        ("--percentage half", "neither"),
        ("--stdio-color red", "always, never or auto"),
        ("--folded --stats", "only one"),
        ("--folded -n", "does not go with --show-nr-samples"),
        ("--stats -C 0", "does not go with a filter"),
        ("-k /nowhere/vmlinux", "/nowhere/vmlinux"),
    ],
)
def test_refusals_name_their_cause(app, words, message):
    done = app.report(*words.split(), status=1)
    assert message in done.stderr and not done.stdout


def test_call_graphs_need_stacks(writes):
    assert "record with -g" in dwell(*writes, "-g", "flat", status=1).stderr
    dwell(*writes, "-g", "none")


def test_a_failed_write_is_an_error(app):
    with open("/dev/full", "w") as full:
        assert "No space" in app.report(stdout=full, status=1).stderr


def test_counter_data_is_sent_to_stat_report():
    assert "'dwell stat report' shows them" in Lab("amd64/stat").dwell("report").stderr
