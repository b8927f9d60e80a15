"""Functions of one spelling, inlined or not, have the same distinct names in every output."""

import gzip
import json
import re

import pytest
from call_paths import folded
from harness import dwell, need, run
from sql_data import duckdb
from symbol_cases import Samples, examine, write

SPIN = "{ for (long i = 0; i < n; i++) total += i; }"
INLINE = "static inline __attribute__((always_inline))"
HEADER = f"extern volatile long total;\n{INLINE} void shared(long n) {SPIN}\n"
# The two helpers share a name, a line and a column.
UNIT = f"""#include "HEADER"
{INLINE} void helper(long n) {SPIN}
static __attribute__((noinline)) void work(long n) {SPIN}
void ENTRY(long n) {{ helper(n); shared(n); work(n); helper(n + 1); }}
void (*volatile ENTRY_pointer)(long) = helper;
"""
MAIN = """volatile long total;
void one(long), two(long);
extern void (*volatile one_pointer)(long);
int main(void) { one(15000000); two(15000000); one_pointer(15000000); return 0; }
"""
OVERLOADS = f"""volatile long total;
__attribute__((always_inline)) inline void add(int n) {SPIN}
__attribute__((always_inline)) inline void add(long n) {SPIN}
int main(int argc, char **) {{ add(argc * 30000000); add(argc * 30000000L); }}
"""
NAMES = {"helper [a.c]", "helper [b.c]", "work [a.c]", "work [b.c]", "shared"}


def record(folder, compiler, flags, sources):
    for name, text in sources.items():
        write(folder / name, text)
    files = [name for name in sources if not name.endswith(".h")]
    run(need(compiler), "-O1", "-g", *flags, "-o", "app", *files, cwd=folder)
    data = folder / "perf.data"
    dwell("record", "-e", "cpu-clock", "--call-graph", "dwarf", "-o", data, "--", folder / "app")
    return data


def record_units(folder, compiler="gcc", flags=(), first="a.c", second="sub/b.c"):
    sources = {
        "shared.h": HEADER,
        first: UNIT.replace("HEADER", "shared.h").replace("ENTRY", "one"),
        second: UNIT.replace("HEADER", "../shared.h").replace("ENTRY", "two"),
        "main.c": MAIN,
    }
    return record(folder, compiler, flags, sources)


def ours(names):
    return {name for name in names if re.match(r"(helper|work|shared|add)\b", name or "")}


def calls(data):
    return {stack[-2:] for stack in map(tuple, folded("-i", data, inline=True)) if ours(stack[-1:])}


def query(data, text):
    return dwell("sql", "-i", data, "--csv", text).stdout.splitlines()[1:]


@pytest.fixture(scope="module")
def units(tmp_path_factory):
    return record_units(tmp_path_factory.mktemp("units"))


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("gcc", []), ("gcc", ["-gdwarf-4", "-gz"]), ("gcc", ["-gsplit-dwarf"]), ("clang", [])],
)
def test_inlined_functions_go_by_their_declarations(tmp_path, compiler, flags):
    assert calls(record_units(tmp_path, compiler, flags)) == {
        ("one", "helper [a.c]"),
        ("main", "helper [a.c]"),
        ("two", "helper [b.c]"),
        ("one", "work [a.c]"),
        ("two", "work [b.c]"),
        ("one", "shared"),
        ("two", "shared"),
    }


def test_lambdas_go_by_their_lines(tmp_path):
    source = f"""volatile long total; int main() {{
auto a = [](long n) __attribute__((always_inline)) {SPIN};
auto b = [](long n) __attribute__((always_inline)) {SPIN};
a(30000000); b(30000000); }}
"""
    stacks = folded("-i", record(tmp_path, "g++", [], {"app.cc": source}), inline=True)
    names = {name for stack in stacks for name in stack if "operator" in name}
    assert names == {"operator() [app.cc:2]", "operator() [app.cc:3]"}


def test_a_header_under_two_roots_is_one(tmp_path):
    sources = {"old/lib/shared.h": HEADER, "new/lib/shared.h": HEADER, "main.c": MAIN}
    for root, entry in (("old", "one"), ("new", "two")):
        unit = UNIT.replace("HEADER", f"{root}/lib/shared.h")
        sources[f"{entry}.c"] = unit.replace("ENTRY", entry)
    assert {("one", "shared"), ("two", "shared")} <= calls(record(tmp_path, "gcc", [], sources))


def test_files_of_one_name(tmp_path):
    found = calls(record_units(tmp_path, second="sub/a.c"))

    assert len({name for caller, name in found if name.startswith("helper")}) == 2


def test_inlined_overloads(tmp_path):
    data = record(tmp_path, "g++", [], {"app.cc": OVERLOADS})
    assert calls(data) == {("main", "add(int)"), ("main", "add(long)")}
    table = dwell("report", "--stdio", "--children", "-g", "none", "-s", "sym", "-i", data).stdout
    assert sorted(re.findall(r"\] (add.*) \(inlined\)", table)) == ["add(int)", "add(long)"]


def test_sql(units):
    assert ours(query(units, "select function from frames")) == NAMES
    assert ours(query(units, "select leaf from stacks")) == NAMES
    either, one, other = (
        int(query(units, f"select count(*) from samples where stack_has(stack, '{name}')")[0])
        for name in ("helper", "helper [a.c]", "helper [b.c]")
    )
    assert one and other and either == one + other


def test_sql_names_early_samples_by_a_late_namesake(tmp_path):
    text = ".text\n.type work, @function\n.size work, 1\nwork: nop\n"
    files = [write(tmp_path / f"{name}.s", f'.file "{name}.c"\n{text}') for name in "ab"]
    run(need("gcc"), "-nostdlib", "-shared", "-Wl,--build-id", "-o", tmp_path / "app", *files)
    program = examine(tmp_path / "app")
    late = program.addresses["work"]
    data = Samples().within(program, *[late - 1] * 20000, late).file(tmp_path / "perf.data")
    counts = query(data, "select function, count(*) from samples group by 1 order by 1")
    assert counts == ["work [a.c],20000", "work [b.c],1"]
    dwell("data", "convert", "-i", data, "--to-parquet", tmp_path / "tables")
    (part,) = (tmp_path / "tables/samples").iterdir()
    read = duckdb(tmp_path, f"select function from '{part}'")
    assert read == [[("work [a.c]",)] * 20000 + [("work [b.c]",)]]


def test_timeline(units, tmp_path):
    dwell("data", "convert", "-i", units, "--to-trace-json", tmp_path / "out.json")
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    assert ours(name for each in events for name in each["args"].get("stack", [])) == NAMES


def test_pprof(units, tmp_path):
    dwell("data", "convert", "-i", units, "--to-pprof", tmp_path / "out.pb.gz")
    profile = gzip.decompress((tmp_path / "out.pb.gz").read_bytes())
    for name in NAMES:
        assert b"\x32" + bytes([len(name)]) + name.encode() in profile


def test_why(units):
    names = re.findall(r'"((?:work|helper)[^"]*)"', dwell("why", "-i", units, "--json").stdout)
    assert {"work [a.c]", "work [b.c]"} <= set(names) and "work" not in names
    assert "work [b.c]" in dwell("why", "-i", units).stdout
