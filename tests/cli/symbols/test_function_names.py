"""One name, one function: newer manglings, namesakes, folded functions, and code with no name."""

import re
from pathlib import Path

import pytest
from call_paths import folded
from harness import dwell, need, run
from symbol_cases import BASE, PID, Samples, build, examine, function, write

NEWER_NAMES = {
    "_ZN3geo4fillIiQ5SmallIT_EEEvv": "geo::fill<int>",
    "_ZN3geo4stepITk7NumericiEEvT_": "geo::step<int>",
    "_ZN3geo4pickILi3ETnNSt9enable_ifIXgtT_Li0EEiE4typeELi0EEEvv": "geo::pick<3, 0>",
    "_ZNH3geo4Grid3getERKS0_": "geo::Grid::get",
}


def assemble(path, *sources):
    files = [
        write(path.with_name(f"{name}.s"), f'.file "{name}.c"\n.text\n{text}')
        for name, text in zip("abc", sources, strict=False)
    ]
    run(need("gcc"), "-nostdlib", "-shared", "-Wl,--build-id", "-o", path, *files)
    return examine(path)


def starts_of(program, name):
    found = re.findall(rf"^(\w+) \w {name}$", run("nm", program.path).stdout, re.M)
    return sorted(int(start, 16) for start in found)


def rows(data, *options):
    return perfs_rows(data, "--by-function", *options)


def perfs_rows(data, *options):
    table = dwell("report", "--stdio", "-n", "-s", "sym", "-i", data, *options).stdout
    found = re.findall(r"^ +\S+% +(\d+) +\[\.\] (.*?) *$", table, re.M)
    assert len({name for _, name in found}) == len(found)
    return {name: int(count) for count, name in found}


def leaves(data):
    return {stack[-1]: count for stack, count in folded("-i", data).items()}


def test_newer_manglings(tmp_path):
    archives = Path("/usr/lib").glob("llvm-*/lib/libLLVMDemangle.a")
    if not any(int(path.parts[3][5:]) >= 18 for path in archives):
        pytest.skip("needs the demangler of LLVM 18 or later")
    # Each back reference doubles the text.
    numbers = "123456789ABCDEFGHIJKLMNOPQRSTUV"
    endless = "_Z1fITk1C1AIiE" + "".join(f"S1_IS{n}_S{n}_E" for n in numbers[1:]) + "Evv"
    names = {**NEWER_NAMES, endless: endless, "f": "f"}
    program = assemble(tmp_path / "app", "".join(function(name, 8) for name in names))
    assert Samples().within(program, *names).names(tmp_path) == list(names.values())


def test_namesakes_are_told_apart_by_as_little_as_will_do(tmp_path):
    rust = [f"_ZN3app4sort17h{digits}E" for digits in ("0123456789abcdef", "fedcba9876543210")]
    mangled = ["_Z3addi", "_Z3addd", "_Z3subi", "_Z3subd", *rust]
    first = "".join(function(name, 8) for name in ["work", *mangled])
    program = assemble(tmp_path / "app", first, function("work", 8))
    one, other = starts_of(program, "work")
    places = [one, other, other + 1, "_Z3addi", "_Z3addd", "_Z3subi", *rust]
    names = Samples().within(program, *places).names(tmp_path)
    assert names == ["work"] * 3 + ["add", "add", "sub", "app::sort", "app::sort"]
    expected = {"work [a.c]": 1, "work [b.c]": 2, "add(int)": 1, "add(double)": 1, "sub": 1}
    expected |= {f"app::sort [+{program.offset(name):#x}]": 1 for name in rust}
    data = tmp_path / "perf.data"
    assert rows(data) == leaves(data) == expected
    assert rows(data, "-S", "work") == {"work [a.c]": 1, "work [b.c]": 2}
    assert rows(data, "-S", "work [b.c],add(int)") == {"work [b.c]": 2, "add(int)": 1}


def test_diff_matches_namesakes_across_builds(tmp_path):
    sides = []
    for side, order in (("old", ["_Z3addi", "_Z3addd"]), ("new", ["_Z3addd", "_Z3addi"])):
        program = assemble(tmp_path / side / "app", "".join(function(name, 8) for name in order))
        places = order if side == "old" else ["_Z3addd"]
        sides.append(Samples().within(program, *places).file(tmp_path / side / "perf.data"))
    table = dwell("diff", *sides).stdout
    assert len(re.findall(r"\[\.\] add", table)) == 2
    assert re.search(r"50\.00% +\+50\.00% .* add\(double\)", table)


def test_folded_stacks_keep_two_files_functions_apart(tmp_path):
    one = assemble(tmp_path / "one/one.so", function("work", 8) + function("alone", 8))
    two = assemble(tmp_path / "two/two.so", function("work", 16))
    samples = Samples().within(one, "work", "alone").within(two, "work", "work")
    expected = {"work [one.so]": 1, "alone": 1, "work [two.so]": 2}
    assert leaves(samples.file(tmp_path / "perf.data")) == expected


TWINS = """
volatile long total;
__attribute__((noinline)) LINKAGE void apples(long n) { while (n--) total += n; }
__attribute__((noinline)) LINKAGE void pears(long n) { while (n--) total += n; }
int main(int argc, char **argv) { apples(argc); pears(argc); return 0; }
"""


@pytest.mark.parametrize(
    "flags",
    [
        ["-DLINKAGE=", "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all"],
        ["-DLINKAGE=", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"],
    ],
    ids=["gold", "lld"],
)
def test_folded_functions_go_by_all_their_names(tmp_path, flags):
    program = build(tmp_path / "app", *flags, source=TWINS)
    assert program.addresses["apples"] == program.addresses["pears"]
    assert Samples().within(program, "pears", "main").names(tmp_path) == ["apples", "main"]
    data = tmp_path / "perf.data"
    assert rows(data) == leaves(data) == {"apples or pears": 1, "main": 1}
    assert rows(data, "-S", "pears") == {"apples or pears": 1}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({"__GI___libc_write": "local", "__write": "weak", "write": "weak"}, "write"),
        ({"__libc_free": "globl", "cfree": "globl", "free": "globl"}, "free"),
        ({"__strchr": "globl", "index": "weak", "strchr": "globl"}, "strchr"),
        ({"__map_pages": "globl", "mmap64": "weak", "mmap": "weak"}, "mmap"),
        ({"work": "globl", "work.localalias": "local"}, "work"),
        ({"_ZN1AC1Ev": "weak", "_ZN1AC2Ev": "weak"}, "A::A"),
        ({"_Z1fv": "weak", "_Z1gv": "weak"}, "f or g"),
        (dict.fromkeys("fedcba", "local"), "a or b or c or d or 2 more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_which_of_several_names(tmp_path, names, expected):
    source = "".join(
        f".{binding} {name}\n.type {name}, @function\n.size {name}, 8\n{name}:\n"
        for name, binding in names.items()
    )
    program = assemble(tmp_path / "app", source + ".fill 8, 1, 0x90\n")
    data = Samples().within(program, next(iter(names))).file(tmp_path / "perf.data")
    assert rows(data) == {expected: 1}


@pytest.mark.parametrize("lto", ["-fno-lto", "-flto"])
def test_static_twins_are_folded_but_a_hidden_alias_is_not(tmp_path, lto):
    source = (
        TWINS
        + """
#define HIDDEN __attribute__((visibility("hidden"), used))
HIDDEN void seek(void) { total = 7; }
HIDDEN void seek64(void) __attribute__((alias("seek")));
"""
    )
    flags = ["-O2", "-DLINKAGE=static", "-shared", "-fPIC", lto]
    program = build(tmp_path / "app", *flags, source=source)
    samples = Samples().within(program, "seek").within(program, "pears")
    assert rows(samples.file(tmp_path / "perf.data")) == {"seek64": 1, "apples or pears": 1}


@pytest.mark.parametrize("compiler", ["gcc", "s390x-linux-gnu-gcc"])
def test_nameless_code_adds_up_by_function(tmp_path, compiler):
    body = ".cfi_startproc\n.fill 16, 1, 7\n.cfi_endproc\n"
    source = f".text\nfirst: {body}second: {body}bare: .fill 16, 1, 7\n"
    flags = ["-nostdlib", "-static", "-Wl,-e,0"]
    program = build(
        tmp_path / "app", *flags, source=source, compiler=compiler, language="assembler"
    )
    run(compiler.replace("gcc", "strip"), program.path)
    first, second, bare = (program.offset(name) for name in ("first", "second", "bare"))
    samples = Samples()
    samples.mmap(1, PID, BASE, 1 << 24, program.path, 0, program.id)
    places = [first + 2, first + 8, first + 15, second, second + 4, bare, bare + 4]
    data = samples.at(*(BASE + place for place in places)).file(tmp_path / "perf.data")
    expected = {first: 3, second: 2, bare: 1, bare + 4: 1}
    assert rows(data) == {f"{start:#018x}": count for start, count in expected.items()}
    assert leaves(data) == {f"[app+{first:#x}]": 3, f"[app+{second:#x}]": 2, "[app]": 2}
    assert rows(data, "-S", f"{first:#x}") == {f"{first:#018x}": 3}
    assert rows(data, "--perf-symbols") == {f"{place:#018x}": 1 for place in places}
    assert perfs_rows(data) == rows(data, "--perf-symbols")
