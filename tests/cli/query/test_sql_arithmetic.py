"""Arithmetic on values from 2^63 up is exact or an error, and on all others it is SQLite's."""

import json
import random
import sqlite3
from contextlib import closing

import pytest
from harness import dwell
from perfdata import Recording
from sql_data import TOP, Kinds, answers, ask, duckdb, stored

BASE = 0xFFFF888004A01000
POINTERS = [BASE + 0x10, BASE + 0x2048, BASE + 0x50, 0x7F0000001234]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    recording = Kinds()
    for number, value in enumerate(POINTERS):
        recording.add(small=number, ptr=value)
    return recording.file(tmp_path_factory.mktemp("arithmetic") / "data")


def exact(rows):
    """With JSON's long numbers, and addresses, as numbers."""
    return [tuple(int(v, 0) if isinstance(v, str) else v for v in row) for row in rows]


KERNEL = "(select ptr p, small n from kinds where small < 3)"
FIRST = "(select ptr p from kinds where small = 0)"
CASES = {
    f"select max(p) - min(p), min(p) - max(p) from {KERNEL}": (0x2038, -0x2038),
    f"select p + 1, p / 16, p % 4096, p & ~0xfff, p | 1, p >> 12 << 12, ~p from {FIRST}": (
        *(BASE + 0x11, BASE // 16 + 1, 0x10, BASE, BASE + 0x11, BASE, 2**64 - 1 - BASE - 0x10),
    ),
    f"with k as {FIRST} select p - 0xffff888004a01000, p - {BASE}, (p) * 1 from k": (
        *(16, 16, BASE + 16),
    ),
    "create view v as select ptr a, ptr & 255 low from kinds; select sum(low), max(a) - 8 from v": (
        *(0x10 + 0x48 + 0x50 + 0x34, BASE + 0x2040),
    ),
    f"create table t as select * from {FIRST}; update t set p = p + 2; select p from t": (
        BASE + 18,
    ),
    f"select coalesce(p, 0) - 1, u64_hex(16) + 1, (select p) - 1, p / 1e6 from {FIRST}": (
        *(BASE + 15, 17, BASE + 15, (BASE + 16) / 10**6),
    ),
    f"select sum(p), avg(p - {BASE}), sum(distinct p >> 12 & 15) from {FIRST}": (BASE + 16, 16, 1),
    f"select max(d) from (select p - lag(p) over (order by n) d from {KERNEL})": (0x2038,),
    "select max(c) from (select count(*) over (order by ptr range unbounded preceding) c,"
    " count(*) over (partition by small order by ptr rows 1 preceding) from kinds)": (4,),
    "select count(*) from kinds where ptr & 0x8000000000000000": (3,),
    "select count(*) from kinds where ptr >= 1 << 63 and (ptr) and not not ptr": (3,),
    "select count(*) from kinds a join kinds b on a.ptr + 0x40 = b.ptr and b.ptr": (1,),
    "select count(*) filter (where ptr), sum(ptr is true), sum(iif(ptr, 1, 0)),"
    " sum(case when ptr then 1 end), sum(case ptr when ptr then 1 end) from kinds": (4,) * 5,
    f"select printf('0x%x', p), printf('%*s%s', 0, '', p), -{TOP} from {FIRST}": (
        *(BASE + 16, BASE + 16, -TOP),
    ),
    f"select {' + '.join(['1'] + ['small'] * 200)} + ptr from kinds where small = 1": (
        BASE + 0x2048 + 201,
    ),
}


@pytest.mark.parametrize("query", CASES, ids=range(len(CASES)))
def test_exact_values(data, query):
    assert exact(ask(query, "-i", data)) == [CASES[query]]


@pytest.mark.parametrize(
    "term",
    [
        *("sum(p)", "avg(p)", "total(p)", "p + p", "-p", "p << 1", "p * 1.0", "p & 1.5"),
        *("p + 'a'", "cast(p as integer)", "cast(p as real)", "abs(p)", "round(p)"),
        *("printf('%d', p)", "count(*) over (order by p range 64 preceding)"),
        "(select count(*) over (w range 64 preceding) from kinds window w as (order by ptr))",
    ],
)
def test_what_has_no_exact_value_is_an_error(data, term):
    done = dwell("sql", "-i", data, f"select {term} from {KERNEL}", status=1)
    assert "no exact result" in done.stderr and not done.stdout


def test_columns_keep_their_names(data):
    query = (
        'select *, "ptr+1" - 1, -- a comment\n "ptr+1" % 2 odd from'
        " (select distinct ptr+1, 'a\"' || (small *\n2) from kinds where small = 1)"
    )
    [row] = json.loads(dwell("sql", "--json", "-i", data, query).stdout)
    assert list(row) == ["ptr+1", "'a\"' || (small *\n2)", '"ptr+1" - 1', "odd"]


def test_an_array_s_addresses_are_exact(tmp_path):
    recording = Recording()
    event = recording.tracepoint("a:stack", [("unsigned long caller[17]", 136, 0)], '""')
    recording.sample(event, 1, fields=recording.pack("17Q", *range(BASE, BASE + 17)))
    query = f"select sum(value - {BASE}) from stack, json_each(caller)"
    assert ask(query, "-i", recording.file(tmp_path / "data")) == [(sum(range(17)),)]


def test_duckdb_agrees(tmp_path):
    pick = random.Random(1)
    recording = Kinds()
    for _ in range(40):
        recording.add(ptr=BASE + pick.getrandbits(30), huge=pick.getrandbits(64), wide=12)
    data = recording.file(tmp_path / "data")
    dwell("data", "convert", "-i", data, "--to-parquet", tmp_path / "set")

    def term(depth):
        if not depth:
            return pick.choice("ab")
        a, b = term(depth - 1), term(depth - 1)
        forms = [f"{a} & {b}", f"{a} | {b}", f"{a} >> w << w", f"{a} % ({b} | w)", f"{a} / w * w"]
        forms += [f"({a} | {b}) - {b}", f"({a} >> w) + ({b} >> w)", f"{a} & ~{b}"]
        return f"({pick.choice(forms)})"

    terms = ", ".join(f"{term(pick.randint(1, 3))} c{n}" for n in range(60))
    query = f"select {terms} from (select ptr a, huge b, wide w, time from TABLE) order by time"
    table = f"'{tmp_path}/set/test__kinds/*.parquet'"
    [theirs] = duckdb(tmp_path, query.replace(" / ", " // ").replace("TABLE", table))
    ours = exact(ask(query.replace("TABLE", "kinds"), "-i", data))
    assert [tuple(map(stored, row)) for row in ours] == theirs and len(ours) == 40


LEAVES = ["a", "t.b", '"c"', "[by]", "offset", "0", "3", "0x1e", "2.5", "1e-1", ".5", "null"]
LEAVES += ["'7'", "'1.5x'", "'it''s'", "x'31'"]
INFIXES = [*"+-*/%&|+-*=<", "||", "!=", ">=", "and", "or", "is", "like"]
INFIXES += ["is not", "is not distinct from", "not glob", "/* - */ +", "-- *\n-"]
FORMS = ["- {}", "+{}", "~{}", "not {}", "({})", "({})", "{} isnull", "{} not null", "{} is true"]
FORMS += ["{} between ({}) and {}", "{} not between 1+a and {}", "{} in ({}, {})", "{} not in ()"]
FORMS += ["case when {} then {} else {} end", "case {} when {} then {} end", "{} collate nocase"]
FORMS += ["cast({} as integer)", "cast({} as varchar(9))", "abs({})", "round({}, 1)", "({} >> 1)"]
FORMS += ["iif({}, {}, {})", "(select {} where {})", "exists (select {})", "printf('%d', {})"]
FORMS += ["(({}, {}) = (1, a))", "{} like 'a' escape '-' and {}", "(({}) % 9 << 2)"]


def random_term(pick, depth):
    """Mostly with no brackets, so that precedence decides."""
    if not depth:
        return pick.choice(LEAVES)
    form = pick.choice([pick.choice(FORMS), f"{{}} {pick.choice(INFIXES)} {{}}"])
    return form.format(*(random_term(pick, pick.randrange(depth)) for _ in range(3)))


def test_other_values_get_sqlite_s_answers(data, tmp_path):
    pick = random.Random(2)
    setup = (
        "create table t (a integer default -1 check (a + 1 < 99), b, c text, by, offset,"
        " foreign key (b) references t (a) on delete set null);"
        "create unique index i on t (a * 2) where a;"
        "insert into t values (1, -2, '3', 0, 1.5), (4+1, null, 'x', -7, 0), (0, 2.5, '', 2, 3)"
        " on conflict do update set a = a + 1;"
    )
    shapes = [
        "select {}, {} x from t where {} order by rowid",
        "select sum({}), total({}), avg({}) from t group by a > 0 order by a > 0",
        "select sum({}) over (order by a rows between 2-1 preceding and current row) from t",
        "select {} from t join (select 1) on {} order by -a limit 1+1 offset ~-2",
    ]
    queries = [
        pick.choice(shapes).format(*(random_term(pick, 4) for _ in range(3))) for _ in range(1500)
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(setup)
        expected = {query: database.execute(query).fetchall() for query in queries}
    (tmp_path / "queries").write_text(setup + ";".join(expected))
    ours = answers(tmp_path / "queries", "-i", data, "-f")
    for (query, theirs), rows in zip(expected.items(), ours, strict=True):
        for row, their_row in zip(rows, theirs, strict=True):
            spelt = [value.hex() if isinstance(value, bytes) else value for value in their_row]
            assert list(row) == pytest.approx(spelt, rel=1e-12), query
