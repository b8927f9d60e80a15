"""`dwell sql` as a command: its inputs, its forms of output, its functions and its messages."""

import csv
import io
import json
import os
import re
import resource
import statistics

import pytest
from harness import ROOT, Lab, dwell
from perfdata import Recording
from sql_data import COLUMNS, TOP, Kinds, answers, ask, random_kinds
from syscall_data import MS, Calls

KERNEL = 0xFFFFFFFF81000010
BY_TIME = "select name, count(*), sum(duration)/1e6 ms from syscalls group by 1 order by ms desc"


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    recording = Calls(named=["enter_openat"])
    recording.comm(0, 1, "app")
    recording.leave("poll")
    recording.open("/etc/passwd", 3, takes=2)
    recording.open("/missing", -2, takes=0.5)
    recording.call("read", 3, 2**64 - 1, 512, result=100, takes=10)
    recording.enter("futex", 0x1000)
    recording.now += 4
    recording.exit(recording.time(), 1)
    return recording.file(tmp_path_factory.mktemp("sql") / "perf.data")


def refusal(query, *options, **more):
    done = dwell("sql", *options, query, status=1, **more)
    assert not done.stdout
    return done.stderr


def test_a_table_is_aligned(calls):
    assert dwell("sql", BY_TIME, cwd=calls.parent).stdout == (
        "name    count(*)   ms\n"
        "------  --------  ---\n"
        "read           1   10\n"
        "openat         2  2.5\n"
    )


def test_a_long_table_has_one_heading(calls):
    count = "with recursive n(i) as (select 1 union all select i + 1 from n limit 10002) "
    lines = dwell("sql", "-i", calls, count + "select i from n").stdout.split()
    assert lines == ["i", "-----", *map(str, range(1, 10003))]


def test_calls_have_their_details(calls):
    query = "select name, duration, result, errno, file, arg1, arg5, comm from syscalls"
    assert ask(query, "-i", calls) == [
        ("openat", 2 * MS, 3, None, "/etc/passwd", 0x5000, None, "app"),
        ("openat", MS // 2, -2, "ENOENT", "/missing", 0x5000, None, "app"),
        ("read", 10 * MS, 100, None, "/etc/passwd", "0xffffffffffffffff", None, "app"),
    ]
    query = "select name, outcome, duration, result, arg0 from unpaired_syscalls"
    assert ask(query, "-i", calls) == [
        ("poll", "no entry", None, 0, None),
        ("futex", "still open", 4 * MS, None, 0x1000),
    ]


def test_threads_and_recordings(tmp_path):
    recording = Recording()
    event = recording.event()
    recording.features[11] = recording.pack("I", 2) + b"".join(map(recording.string, ["rec", "-g"]))
    for start, name in [(10, "first"), (30, "second")]:
        recording.fork(start, 1, 7)
        recording.comm(start + 1, 7, name)
        recording.sample(event, start + 2, pid=7, period=start)
        recording.exit(start + 3, 7)
    recording.lost(40, 5)
    threads, recordings = answers(
        "select t.comm, t.tid, parent_tid, fork_time, exit_time, period"
        " from samples join threads t using (thread) order by time;"
        "select host, kernel, arch, command, first_time, last_time, samples, lost from recordings",
        *("-i", recording.file(tmp_path / "data")),
    )
    assert threads == [("first", 7, 1, 10, 13, 10), ("second", 7, 1, 30, 33, 30)]
    assert recordings == [("test", "0.0", "x86_64", "rec -g", 10, 40, 2, 5)]


@pytest.mark.parametrize("order", "<>")
def test_fields_have_their_types(tmp_path, order):
    recording = random_kinds(1, 200, order=order)
    spelt = ", ".join(f"typeof({name}), {name} || ''" for name in COLUMNS.split(", "))
    rows = ask(f"select {spelt} from test__kinds", "-i", recording.file(tmp_path / "data"))
    types = {int: "integer", str: "text"}
    assert rows == [
        tuple(part for value in row for part in (types[type(value)], str(value)))
        for row in recording.rows
    ]


def test_a_field_keeps_its_name(tmp_path):
    recording = Recording()
    names = ["pid", "stack", "Order", "order"]
    event = recording.tracepoint("a:wake", [(f"int {name}", 4, 1) for name in names], '""')
    recording.sample(event, 1, pid=9, fields=recording.pack("4i", 1, 2, 3, 4))
    recording.sample(event, 2, pid=9)
    query = 'select common_pid, pid, stack, stack_, "order", order_ from wake'
    assert ask(query, "-i", recording.file(tmp_path / "data")) == [
        (9, 1, None, 2, 3, 4),
        (9, 0, None, None, None, None),
    ]


def test_kernels_with_other_fields_share_a_table(tmp_path):
    inputs = []
    for fields, payload in [
        ([("unsigned int size", 4, 0), ("int old", 4, 1)], ("Ii", 7, -1)),
        ([("u64 size", 8, 0), ("u64 old", 8, 0), ("int new", 4, 1)], ("QQi", TOP, 2, 3)),
    ]:
        recording = Recording()
        recording.sample(
            recording.tracepoint("a:b", fields, '""'), 1, fields=recording.pack(*payload)
        )
        inputs += ["-i", recording.file(tmp_path / str(len(inputs)))]
    rows = ask("select size, old, old_, new from b", *inputs)
    assert rows == [(7, -1, None, None), (hex(TOP), None, 2, 3)]


def test_a_short_name_that_two_tracepoints_have_is_neither_s(tmp_path):
    recording = Recording()
    for name in ("one:same", "two:same", "one:samples"):
        recording.sample(recording.tracepoint(name, [], '""'), 1)
    data = recording.file(tmp_path / "data")
    assert "the nearest is one__same" in refusal("select * from same", "-i", data)
    assert ask("select count(*) from samples", "-i", data) == [(3,)]


def test_unsigned_values_keep_their_meaning(tmp_path):
    recording = Kinds()
    for value in (KERNEL, 0x7F00, TOP, KERNEL + 0x20):
        recording.add(ptr=value, huge=value, ip=value)
    options = ("-i", recording.file(tmp_path / "data"))
    assert answers(
        "select ip from samples order by 1;"
        "select min(huge), max(huge) from kinds;"
        "select count(*) from kinds where ptr >= 0xffff800000000000;"
        f"select count(*) from kinds where huge in ({KERNEL}, 0x7F00, '{TOP:#x}');"
        "select u64_sub(max(ptr), 0xFFFFFFFF81000000), u64_and(max(ptr), ~0xff),"
        " u64_add(max(ptr), 1), u64_shr(max(ptr), 56), u64_hex(min(ptr)), u64_signed(max(ptr)),"
        " u64_hex(null), -1 & 0xffffffffffffff00, '0xFFFFFFFF81000000' from kinds",
        *options,
    ) == [
        [("0x7f00",), (hex(TOP),), (hex(KERNEL),), (hex(KERNEL + 0x20),)],
        [(0x7F00, hex(KERNEL + 0x20))],
        [(2,)],
        [(3,)],
        [
            (0x30, hex(KERNEL - 0x10), hex(KERNEL + 0x21), 0xFF, "0x7f00", KERNEL + 0x20 - 2**64)
            + (None, hex(2**64 - 256), "0xFFFFFFFF81000000")
        ],
    ]
    assert "take integers" in refusal("select u64_hex('word')", *options)


def test_percentiles(tmp_path):
    recording = random_kinds(2, 300)
    values = [row[0] * 1.5 + row[1] for row in recording.rows]
    cuts = [min(values), *statistics.quantiles(values, n=100, method="inclusive"), max(values)]
    wanted = ", ".join(f"percentile(v, {percent})" for percent in range(101))
    options = ("-i", recording.file(tmp_path / "data"))
    query = (
        f"select {wanted}, median(v), median(null) from (select small * 1.5 + wide v from kinds)"
    )
    [row] = ask(query, *options)
    assert row == pytest.approx((*cuts, statistics.median(values), None))
    for wrong in (
        "percentile(small, 101)",
        "percentile(small, small + 6)",
        "percentile(small, 'p')",
    ):
        assert "from 0 to 100" in refusal(f"select {wrong} from kinds", *options)
    assert "not text" in refusal("select median(word) from kinds", *options)


def test_text_is_no_formula_and_no_escape(tmp_path):
    recording = Kinds()
    notes = ["=1+1", "+a", "-a", "@a", "  =b", "\t=c", 'say "a, b"', "x;=1", "\x1b[2J\n", ""]
    for note in notes:
        recording.add(note=note, small=-5)
    options = ("-i", recording.file(tmp_path / "data"))
    query = 'select note "=name", small, null n, 0.1 r from kinds'
    text = dwell("sql", "--csv", *options, query).stdout
    safe = ["'=1+1", "'+a", "'-a", "'@a", "'  =b", "\\t=c", notes[6], "x;'=1", "\\x1b[2J\\n", ""]
    assert list(csv.reader(io.StringIO(text))) == [
        ["'=name", "small", "n", "r"],
        *([note, "-5", "", "0.1"] for note in safe),
    ]
    assert "\x1b" not in dwell("sql", *options, query).stdout
    assert [row[0] for row in ask(query, *options)] == notes


def test_json_loses_nothing(calls):
    query = "select 1 a, 2 a, 9007199254740993 b, x'00ff' c, 0.5 d; select 1 where 0"
    first, second = dwell("sql", "--json", "-i", calls, query).stdout.split("]\n", 1)
    wanted = {"a": 1, "a:2": 2, "b": "9007199254740993", "c": "00ff", "d": 0.5}
    assert (json.loads(first + "]"), second) == ([wanted], "[]\n")


SCRIPT = (
    "\ufeff-- it's 0xffffffff81000000\r\n\r\n"
    "create view slow as select * from syscalls where duration > 1e6;\r\n"
    "create table names as select name from slow;\r\n"
    "create table last(time not null); insert into last select max(time) from slow;\r\n"
    "select count(*) n from names;\r\nselect max(result) r from slow\r\n"
)


def test_statements_come_from_a_file_or_standard_input(calls, tmp_path):
    path = tmp_path / "query.sql"
    path.write_bytes(SCRIPT.encode())
    piped = SCRIPT.encode()
    for options, text in [(["-f", path], None), (["--file", "-"], piped), ([], piped)]:
        done = dwell("sql", "--csv", *options, input=text, cwd=calls.parent)
        assert done.stdout == "n\n2\n\nr\n100\n"
    path.write_bytes(SCRIPT.encode("utf-16"))
    assert "UTF-8" in dwell("sql", "-i", calls, "-f", path, status=1).stderr


def test_a_recording_has_one_id_however_it_comes(tmp_path):
    recording = random_kinds(3, 10)
    query = "select recording, count(*) from kinds"
    for data in (recording.file(tmp_path / "file").read_bytes(), recording.pipe()):
        (tmp_path / "copy").write_bytes(data)
        [(identity, count)] = ask(query, "-i", tmp_path / "copy")
        assert count == 10 and re.fullmatch("[0-9a-f]{16}", identity)
        assert ask(query, input=data) == ask(query, "-i", "-", input=data) == [(identity, 10)]


def test_ids_of_many_recordings_do_not_collide(tmp_path):
    inputs = []
    for number in range(40):
        recording = Calls(stacks=True)
        recording.call("read", chain=[2**64 - 512, 0x1000], takes=number + 1)
        inputs += ["-i", recording.file(tmp_path / str(number))]
    query = (
        "select count(*), count(distinct stack), count(distinct thread), sum(duration)"
        " from syscalls join stacks using (stack) join threads using (thread)"
    )

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))

    assert ask(query, *inputs, preexec_fn=few_descriptors) == [(40, 40, 40, 820 * MS)]
    twice = dwell("sql", "--csv", *inputs[:2], *inputs[:2], "select count(*) n from syscalls")
    assert twice.stdout == "n\n1\n" and "counts once" in twice.stderr


@pytest.mark.parametrize(
    "query, message",
    [
        ("select * from sycalls", "no such table: sycalls; the nearest is syscalls"),
        ('select * from "raw_syscalls:sys_exit"', "the nearest is raw_syscalls__sys_exit"),
        ("select dur from syscalls", "no such column: dur; the nearest is duration"),
        ("select s.nmae from syscalls s", "no such column: s.nmae; the nearest is name"),
        ("select x.name from syscalls", "x.name; name is a column of syscalls"),
        ('select 1 from syscalls where name = "read"', "text takes 'single quotes'"),
        ("select percentil(1, 2)", "no such function: percentil; the nearest is percentile"),
        ("create table mine(total); select totl from mine", "the nearest is total"),
        ("create view mine as select 1; select * from mien", "the nearest is mine"),
        ("select 1;\n\nselect\n from", 'line 4: near "from": syntax error'),
        ("select stack_has(name, 'a') from syscalls", "a column named stack"),
        ("create table t as select u64_hex('a'); select * from t", "take integers"),
        ("delete from syscalls", "may not be modified"),
        ("vacuum into 'copy'", "too many attached"),
        (" /* nothing */ ;", "the query is empty"),
    ],
)
def test_a_wrong_query_is_explained(calls, query, message):
    assert message in refusal(query, cwd=calls.parent)
    assert os.listdir(calls.parent) == ["perf.data"]


@pytest.mark.parametrize(
    "words, message",
    [
        (["--csv", "--json", "select 1"], "exclude each other"),
        (["select", "1"], "quote the query"),
        (["--schema", "select 1"], "only one of"),
        (["-i", "-"], "both the query and a recording"),
        (["-i", "-", "-i", "-", "select 1"], "only one recording"),
        (["-f", "absent.sql"], "cannot open absent.sql"),
        (["select 1"], "perf.data: cannot open"),
    ],
)
def test_a_wrong_command_is_explained(tmp_path, words, message):
    assert message in dwell("sql", *words, cwd=tmp_path, status=1).stderr


def test_an_empty_table_says_what_to_record(calls):
    query = "select count(*) from allocations"
    assert "dwell kmem record" in dwell("sql", "-i", calls, query).stderr
    assert not dwell("sql", "-q", "-i", calls, query).stderr


@pytest.mark.skipif(os.geteuid(), reason="only root can give a file away")
def test_force_reads_another_user_s_recording(tmp_path):
    data = random_kinds(4, 1).file(tmp_path / "data")
    os.chown(data, 1, 1)
    assert "--force" in refusal("select 1", "-i", data)
    assert ask("select count(*) from kinds", "-i", data, "--force") == [(1,)]


def test_only_what_the_query_uses_is_worked_on(tmp_path):
    """A lookup of names warns that the binary is missing, and a read that a record is damaged."""
    recording = Recording()
    event = recording.event()
    recording.mmap(0, 1, 0x1000, 0x1000, "/absent")
    recording.sample(event, 1)
    data = recording.file(tmp_path / "data")
    assert "/absent" in dwell("sql", "-i", data, "select function from samples").stderr
    assert not dwell("sql", "-i", data, "select ip from (select * from samples)").stderr
    recording.record(9, recording.pack("Q", event.id))
    data = recording.file(tmp_path / "data")
    assert ask("select host from recordings", "-i", data) == [("test",)]
    assert "damaged" in refusal("select count(*) from samples", "-i", data)
    assert "no such table" in refusal("select 1 from samples; select 1 from sample", "-i", data)


def test_the_schema_is_listed(calls, tmp_path):
    text = dwell("sql", "--schema", cwd=calls.parent).stdout
    assert "raw_syscalls__sys_exit, or sys_exit: each raw_syscalls:sys_exit\n" in text
    assert re.search(r"^  args5 +UNSIGNED +unsigned long\[6\]$", text, re.M)
    assert text.startswith(dwell("sql", "--schema", cwd=tmp_path).stdout)


def test_the_docs_have_the_schema(tmp_path):
    page = (ROOT / "docs/sql.md").read_text()
    shared = re.search(r"^\| in a thread \|.*", page, re.M)[0]
    for row in json.loads(dwell("sql", "--schema", "--json", cwd=tmp_path).stdout):
        line = re.search(rf"^\| `{row['table']}` \|.*", page, re.M)[0]
        line += shared * ("in a thread" in line)
        line += re.search(r"^\| `syscalls` \|.*", page, re.M)[0] * ("as `syscalls`" in line)
        assert row["column"] == "recording" or f"`{row['column']}`" in line, row


def test_the_examples_in_the_docs_run():
    examples = re.findall(r'dwell sql "(.*?)"', (ROOT / "docs/sql.md").read_text(), re.S)
    assert len(examples) > 3
    Lab("amd64/sched-syscalls").dwell("sql", ";".join(examples))


def test_options_for_stacks_and_names():
    lab = Lab("amd64/templates")
    query = "select max(frames), sum(cut = 'too deep') > 0 from stacks"
    assert ask(query, *lab.options, "--max-stack", "2") == [(2, 1)]
    query = "select count(*) > 0 from samples where function like '\\_Z%' escape '\\'"
    assert ask(query, *lab.options) + ask(query, *lab.options, "--no-demangle") == [(0,), (1,)]
