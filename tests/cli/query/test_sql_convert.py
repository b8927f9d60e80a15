"""data convert --to-sqlite and --to-parquet. DuckDB is the reader of Parquet."""

import os
import random
import resource
import sqlite3
import stat
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from counterdata import Counters
from harness import Lab, dwell
from perfdata import Recording
from sql_data import COLUMNS, ask, duckdb, random_kinds, stored

TYPES = {
    "INTEGER": "BIGINT",
    "UNSIGNED": "UBIGINT",
    "ADDRESS": "UBIGINT",
    "REAL": "DOUBLE",
    "TEXT": "VARCHAR",
}


def convert(form, target, *options, **more):
    return dwell("data", "convert", f"--to-{form}", target, *options, **more)


def select(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_forms_agree(folder, *options):
    """Returns the tables that have rows."""
    convert("sqlite", folder / "db", *options)
    convert("parquet", folder / "set", *options)
    assert select(folder / "db", "pragma integrity_check") == [("ok",)]
    tables = [
        n for (n,) in select(folder / "db", "select name from sqlite_schema where type='table'")
    ]
    assert sorted(tables) == sorted(os.listdir(folder / "set"))
    scans = [f"from '{folder}/set/{table}/*.parquet'" for table in tables]
    shapes = [f"select column_name, column_type from (describe {scan})" for scan in scans]
    read = duckdb(folder, *scans, *shapes)
    for table, rows, shape in zip(tables, read, read[len(tables) :], strict=False):
        columns = select(folder / "db", f"select name, type from pragma_table_info('{table}')")
        assert shape == [(name, TYPES[kind]) for name, kind in columns]
        assert rows == select(folder / "db", f'select * from "{table}"'), table
    return {table for table, rows in zip(tables, read, strict=False) if rows}


@pytest.mark.parametrize(
    "name, tables",
    [
        ("amd64/sched-syscalls", "threads syscalls unpaired_syscalls waits sched__sched_switch"),
        ("amd64/kmem-slab", "allocations kmem__kmalloc"),
        ("amd64/stat-interval", "counters recordings"),
        ("arm64/cycles-fp", "samples stacks frames"),
        ("s390x/fp", "samples stacks frames"),
    ],
)
def test_duckdb_agrees_with_sqlite_on_the_lab_s_recordings(tmp_path, name, tables):
    assert assert_forms_agree(tmp_path, *Lab(name).options) >= set(tables.split())


@pytest.mark.parametrize("count", [1, 2, 129, 8192, 8322])
def test_duckdb_agrees_with_sqlite_at_the_edges_of_pages_and_types(tmp_path, count):
    recording = random_kinds(count, count)
    assert_forms_agree(tmp_path, "-i", recording.file(tmp_path / "data"))
    assert select(tmp_path / "db", f"select {COLUMNS} from kinds") == recording.rows


def test_a_page_of_nulls_may_lie_between_others(tmp_path):
    recording = Recording()
    event = recording.event()
    for row in range(2 * 8192 + 10):
        recording.sample(event, row + 1, cpu=2**32 - 1 if row // 8192 == 1 else row % 3)
    assert "samples" in assert_forms_agree(tmp_path, "-i", recording.file(tmp_path / "data"))
    assert select(tmp_path / "db", "select count(cpu) from samples") == [(8202,)]


def test_row_groups_have_dictionaries_and_true_statistics(tmp_path):
    """`late` repeats for two pages, and then outgrows its dictionary."""
    pick, recording, rows = random.Random(1), Recording(), []
    fields = [("u64 late", 8, 0), ("s64 walk", 8, 1), ("char word[8]", 8, 0)]
    event = recording.tracepoint("a:b", fields, '""')
    for row in range(270_000):
        late = pick.getrandbits(3 if row < 16384 else row // 4096 % 64 + 1)
        rows.append((late, row - 1000, f"w{row % 70000}"))
        recording.sample(
            event, row + 1, fields=recording.pack("Qq8s", *rows[-1][:2], rows[-1][2].encode())
        )
    convert("parquet", tmp_path / "set", "-i", recording.file(tmp_path / "data"))
    files = f"'{tmp_path}/set/a__b/*.parquet'"
    read, chunks, found = duckdb(
        tmp_path,
        f"select late, walk, word from {files}",
        "select path_in_schema, compression, encodings, stats_min_value, stats_max_value,"
        f" stats_null_count from parquet_metadata({files})"
        " where path_in_schema in ('late', 'walk', 'word', 'stack')"
        " order by row_group_id, column_id",
        f"select count(*) from {files} where late >= {2**63} or word = 'w9999' or walk < 0",
    )
    assert read == [(stored(late), walk, word) for late, walk, word in rows]
    assert found == [(sum(a >= 2**63 or c == "w9999" or b < 0 for a, b, c in rows),)]
    assert {chunk[1] for chunk in chunks} == {"ZSTD"}
    for group, part in [(chunks[:4], rows[: 2**18]), (chunks[4:], rows[2**18 :])]:
        assert group[0][3:] == (None, None, len(part))
        for chunk, values in zip(group[1:], zip(*part, strict=True), strict=True):
            assert chunk[3:] == (str(min(values)), str(max(values)), 0)
    assert [("DELTA" in chunk[2], "DICTIONARY" in chunk[2]) for chunk in chunks[1:4]] == [
        (True, True),
        (True, False),
        (False, True),
    ]


def test_bounds_of_reals_admit_both_zeros_and_count_nans(tmp_path):
    recording = Counters(["faults"]).begin()
    recording.reading(recording.events[0], 0)
    recording.end_round(1000)
    convert("parquet", tmp_path / "set", "-i", recording.file(tmp_path / "data"))
    (part,) = (tmp_path / "set/counters").iterdir()
    bounds = "select stats_min_value, stats_max_value from parquet_metadata"
    assert duckdb(tmp_path, f"{bounds}('{part}') where path_in_schema = 'value'") == [
        [("-0.0", "0.0")]
    ]
    # DuckDB does not show nan_count: three fields after the minimum, an i64 of 0, then the end.
    assert struct.pack("<d", -0.0) + b"\x36\0\0" in part.read_bytes()


def test_a_dataset_grows_and_counts_each_recording_once(tmp_path):
    inputs = [random_kinds(seed, 10 + seed).file(tmp_path / str(seed)) for seed in range(6)]
    (tmp_path / "copy").write_bytes(inputs[0].read_bytes())
    target = tmp_path / "set"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda data: convert("parquet", target, "-i", data), sorted(inputs * 2)))
    (target / "notes.txt").write_text("mine")
    before = files_under(target)
    convert("parquet", target, "-i", tmp_path / "copy", "--force")
    convert("parquet", target, input=inputs[0].read_bytes())
    after = files_under(target)
    [(identity,)] = ask("select recording from recordings", "-i", inputs[0])
    assert after.keys() == before.keys() and len(after) == 1 + 6 * 14
    changed = [path for path in after if after[path] != before[path]]
    assert changed == [target / f"recordings/{identity}.parquet"]
    query = (
        f"select count(*), count(distinct recording) from '{target}/test__kinds/*.parquet'"
        f" join (select thread from '{target}/threads/*.parquet') using (thread)"
    )
    assert duckdb(tmp_path, query) == [[(sum(range(10, 16)), 6)]]


@pytest.mark.parametrize("form", ["sqlite", "parquet"])
def test_the_bytes_are_the_same_for_any_number_of_jobs(tmp_path, form):
    outputs = []
    for jobs in "14":
        (tmp_path / jobs).mkdir()
        convert(form, tmp_path / jobs / "out", *Lab("amd64/sched-stat").options, "--jobs", jobs)
        outputs.append(sorted(files_under(tmp_path / jobs).values()))
    assert outputs[0] and outputs[0] == outputs[1]


@pytest.mark.parametrize("form", ["sqlite", "parquet"])
def test_output_is_private_and_whole_or_absent(tmp_path, form):
    recording, folder = random_kinds(1, 3000), tmp_path / "out"
    data = recording.file(tmp_path / "data")
    data.chmod(0o600)
    folder.mkdir()

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (15000, 15000))

    failed = convert(form, folder / "target", "-i", data, status=1, preexec_fn=little_room)
    assert "File too large" in failed.stderr and not files_under(folder)
    convert(form, folder / "target", "-i", data)
    written = files_under(folder)
    assert {stat.S_IMODE(path.stat().st_mode) for path in written} == {0o600}

    recording.record(9, recording.pack("Q", recording.kinds.id))
    damaged = recording.file(tmp_path / "damaged")
    assert "damaged" in convert(form, folder / "target", "-fi", damaged, status=1).stderr
    assert "--time" in convert(form, folder / "target", "-fi", data, "--time=0,1", status=1).stderr
    assert files_under(folder) == written


def test_targets_that_are_refused(tmp_path):
    data = random_kinds(1, 1).file(tmp_path / "data")
    (tmp_path / "open.db-wal").write_text("log")
    (tmp_path / "old.db").write_text("old")
    before = files_under(tmp_path)
    for form, target, options, message in [
        ("sqlite", data, ["-f"], "the recording itself"),
        ("sqlite", tmp_path / "old.db", [], "--force"),
        ("sqlite", tmp_path / "open.db", [], "open.db-wal exists"),
        ("sqlite", os.devnull, [], "regular file"),
        ("parquet", data, ["-f"], "is not a folder"),
        ("parquet", tmp_path / "no/such", [], "No such file"),
    ]:
        assert message in convert(form, target, "-i", data, *options, status=1).stderr
    assert files_under(tmp_path) == before


def test_names_from_a_recording_are_neither_paths_nor_statements(tmp_path):
    recording = Recording()
    for name in ("../..:../x", 'sqlite_a:b";drop', "_a:" + "b" * 300):
        recording.sample(recording.tracepoint(name, [("int select", 4, 1)], '""'), 1)
    tables = assert_forms_agree(tmp_path, "-i", recording.file(tmp_path / "data"))
    assert tables >= {"t__________x", "tsqlite_a__b__drop", "t_a__" + "b" * 100}


def test_there_may_be_more_tracepoints_than_descriptors(tmp_path):
    recording = Recording()
    for number in range(50):
        recording.sample(recording.tracepoint(f"a:b{number}", [], '""'), 1)

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))

    data = recording.file(tmp_path / "data")
    convert("parquet", tmp_path / "set", "-i", data, preexec_fn=few_descriptors)
    assert len(list((tmp_path / "set").glob("a__b*/*.parquet"))) == 50
