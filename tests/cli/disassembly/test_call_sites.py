"""The places that --calls would probe, against objdump and readelf. Nothing is probed."""

import os
import random
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from harness import DWELL, WORKLOADS, need, run
from instructions import text_section, tool

LISTER = DWELL.parent / "tests/list_call_sites"
SOURCES = WORKLOADS / "sites"


def each_answer(program, *texts):
    """For each text, its lines by their first word. Offsets are numbers."""
    if not (DWELL.parent / "src/disassembly/disassembler.so").exists() or not LISTER.exists():
        pytest.skip("this dwell has no disassembler, or is not in its build folder")
    for paragraph in run(LISTER, program, *texts).stdout.split("\n\n")[:-1]:
        found = defaultdict(list)
        for kind, value in (line.split("\t") for line in paragraph.splitlines()):
            found[kind].append(int(value, 16) if value.startswith("0x") else value)
        yield found


def sites(program, text):
    return next(each_answer(program, text))


def refusal(program, text):
    (message,) = sites(program, text)["error"]
    return message


def code(path, symbol, arch="x86_64"):
    """objdump's instructions, by file offset."""
    address, offset, _ = text_section(arch, path)
    words = ["--no-show-raw-insn", f"--disassemble={symbol}", path]
    rows = re.findall(r"^ *(\w+):\t(.*)", run(tool(arch, "objdump"), *words).stdout, re.M)
    assert rows
    return {int(at, 16) - address + offset: " ".join(text.split()) for at, text in rows}


def where(instructions, pattern):
    return [at for at, text in instructions.items() if re.match(pattern, text)]


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    def build(arch):
        path = folder / arch
        if not path.exists():
            run(tool(arch, "gcc"), "-O2", "-g", "-o", path, *sorted(SOURCES.glob("*.c")))
        return path

    folder = tmp_path_factory.mktemp("shapes")
    return build


@pytest.fixture
def program(shapes):
    return shapes("x86_64")


@pytest.mark.parametrize("arch", ["x86_64", "arm64"])
def test_returns_and_tail_calls(shapes, arch):
    path = shapes(arch)
    names = ["has_switch", "only_jumps", "ends_in_unknown", "ends_in_pointer"]
    switch, jumps, library, pointer = each_answer(path, *names)
    assert set(switch["return"]) >= set(where(code(path, "has_switch", arch), "ret")) != set()
    assert not switch["maybe"]
    assert jumps["entry"] == list(code(path, "only_jumps", arch))
    assert jumps["callee"] == where(code(path, "leaf", arch), "ret")
    assert library["tail"] == where(code(path, "ends_in_unknown", arch), "(jmp|b) .*@plt")
    assert pointer["maybe"] == where(code(path, "ends_in_pointer", arch), r"jmp \*|br ")
    assert all(len(found["entry"]) == 1 for found in (switch, jumps, library, pointer))


def test_a_tail_call_is_followed_into_a_library_unless_it_only_releases(program):
    caller, callee, frees = each_answer(program, "ends_in_library", "puts", "ends_in_free")
    assert set(caller["elsewhere"]) == set(callee["path"]) and not caller["tail"]
    assert caller["callee elsewhere"] == sorted(callee["return"] + callee["callee"]) != []
    assert frees["return"] == where(code(program, "ends_in_free"), "jmp")
    assert "free@plt, whose time" in frees["warning"][0] and not frees["elsewhere"]


def test_a_cold_part_is_searched_with_or_without_its_name(program, tmp_path):
    returns = where(code(program, "has_cold_part") | code(program, "has_cold_part.cold"), "ret")
    assert sites(program, "has_cold_part")["return"] == sorted(returns)
    run(need("strip"), "-g", "-N", "has_cold_part.cold", "-o", tmp_path / "bare", program)
    found = sites(tmp_path / "bare", "has_cold_part")
    assert sorted(found["return"] + found["callee"]) == sorted(returns)


def test_odd_entries_and_exits(program):
    names = ["loops", "starts_locked", "pushes_late", "maybe_leaves", "runs_on"]
    loops, locked, late, leaves, runs_on = each_answer(program, *names)
    assert loops["loop"] == where(code(program, "loops"), "jne")
    assert locked["entry"] == where(code(program, "starts_locked"), "mov")
    assert late["entry"] == where(code(program, "pushes_late"), "push")
    assert leaves["maybe"] == where(code(program, "maybe_leaves"), "jne")
    assert runs_on["callee"] == where(code(program, "is_run_into"), "ret")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("holds_table", "may be data"),
        ("hides_code", "cannot be told from data"),
        ("is_empty", "leaves at its first instruction"),
        ("has_swich", "near it: 'has_switch'"),
        ("always_inside", "only ever inlined .* part of 'main'"),
        ("twin", "ambiguous .* 'twin@shapes.c', 'twin@twin.c'"),
        ("leaf,", "name is missing"),
        ("libnowhere:leaf", "cannot find a library .* 'libc.so.6'"),
        ("job__strt..job__done", "near it: 'job__start'"),
        ("shop:job__start..shop:job__don", "near it: 'job__done'"),
        ("job__start..job__start", "two different markers"),
        (f"{SOURCES}/twin.c:twin", "not an ELF"),
    ],
)
def test_refusals(program, text, words):
    assert re.search(words, refusal(program, text))


def test_clones_twins_and_inlined_copies(program):
    names = ["cloned", "twin@shapes.c", "twin@twin.c", "twin@all", "sometimes_inside", "leaf,leaf"]
    cloned, first, second, both, inlined, repeated = each_answer(program, *names)
    (clone,) = re.findall(r"cloned\.\S+", run("nm", program).stdout)
    assert (cloned["name"], cloned["return"]) == (["cloned"], where(code(program, clone), "ret"))
    assert both["entry"] == first["entry"] + second["entry"] and len(set(both["entry"])) == 2
    assert "also inlined in 'main'" in inlined["warning"][0] and not cloned["warning"]
    assert repeated["name"] == ["leaf"]


def test_markers_and_tracepoints(program):
    notes = re.findall(
        r"Name: (\w+)\s+Location: (\w+), Base: \w+, Semaphore: (\w+)",
        run("readelf", "-n", program).stdout,
    )
    data = re.search(r" \.data +\w+ +(\w+) +\w+ +(\w+)", run("objdump", "-h", program).stdout)
    address, offset, _ = text_section("x86_64", program)
    places, semaphores = defaultdict(list), []
    for name, at, semaphore in notes:
        places[name].append(int(at, 16) - address + offset)
        if int(semaphore, 16):
            semaphores.append(int(semaphore, 16) - int(data[1], 16) + int(data[2], 16))
    assert len(places["job__done"]) == 2
    prefixes = ["", "shop:", "sdt_shop:", f"{program}:", f"{program}:shop:", "x86_64:"]
    texts = [f"{prefix}job__start..job__done" for prefix in prefixes] + ["job-start..job-done"]
    for found in each_answer(program, *texts):
        assert (found["entry"], found["return"]) == (places["job__start"], places["job__done"])
        assert found["semaphore"] == semaphores
    assert sites(program, "a:enter..b:leave")["event"] == ["a:enter", "b:leave"]


def test_libraries_of_a_command_and_of_a_process(program, tmp_path):
    compiler = tool("x86_64", "gcc")
    for name in ("needed", "later"):
        source = f"int in_{name}(int value) {{ return value + 1; }}".encode()
        run(compiler, "-shared", "-xc", "-", "-o", tmp_path / f"lib{name}.so", input=source)
    user = tmp_path / "user"
    linking = [f"-L{tmp_path}", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lneeded"]
    run(compiler, "-xc", "-", "-o", user, *linking, input=b"int main(void) { return 0; }")
    needed, later, unloaded = each_answer(user, "in_needed", "liblater:in_later", "in_later")
    assert Path(needed["path"][0]).samefile(tmp_path / "libneeded.so")
    assert later["return"] == where(code(tmp_path / "liblater.so", "in_later"), "ret")
    assert unloaded["error"]
    if os.uname().machine != "x86_64":
        pytest.skip("the program is for x86-64")
    copy = tmp_path / "copy"
    run("cp", program, copy)
    with subprocess.Popen([copy, "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        copy.unlink()
        own, library = each_answer(child.pid, "leaf", "libc:puts")
    assert own["return"] == where(code(program, "leaf"), "ret")
    assert library["entry"] == sites(program, "puts")["entry"] != []


def test_cxx_names(tmp_path):
    path = tmp_path / "names.so"
    run(tool("x86_64", "g++"), "-O2", "-shared", "-fPIC", "-o", path, SOURCES / "names.cc")
    assert "'shop::price(int)', 'shop::price(int, char)'" in refusal(path, "shop::price")
    symbols = {
        "shop::price(int,char)": "_ZN4shop5priceEic",
        "shop::Cart::operator<": "_ZNK4shop4CartltERKS0_",
        f"{path}:shop::mix<int, long>": "_ZN4shop3mixIilEEiT_T0_",
        "total": "_ZN4shop4Cart5totalEi",
    }
    found = sites(path, ",".join(symbols))
    assert found["return"] == [
        at for one in symbols.values() for at in where(code(path, one), "ret")
    ]
    assert found["name"][-1] == "shop::Cart::total"


def test_rust_names(tmp_path):
    words = ["-O", "--crate-type=lib", "--emit=obj", "-o", tmp_path / "names.o"]
    run(need("rustc"), *words, SOURCES / "names.rs", env={"HOME": str(Path.home())})
    path = tmp_path / "names.so"
    run(need("cc"), "-shared", "-o", path, tmp_path / "names.o")
    (symbol,) = re.findall(r"\S+price\S*", run("nm", path).stdout)
    assert sites(path, "names::shop::price")["return"] == where(code(path, symbol), "ret")


def test_go_is_entered_after_its_stack_check(tmp_path):
    path = tmp_path / "grows"
    run(need("go"), "build", "-ldflags=-w", "-o", path, SOURCES / "grows.go")
    found, instructions = sites(path, "total"), code(path, "main.(*cart).total")
    check = where(instructions, "jbe")[0]
    assert found["entry"] == [min(at for at in instructions if at > check)]
    assert (found["name"], found["goroutine"]) == (["main.(*cart).total"], ["r14"])
    assert found["return"] == where(instructions, "ret") and not found["loop"]


@pytest.mark.parametrize("pattern", ["lib/postgresql/*/bin/postgres", "bin/redis-server"])
def test_installed_servers(pattern):
    path = next(Path("/usr").glob(pattern), None) or pytest.skip(f"there is no /usr/{pattern}")
    rows = (line.split() for line in run("nm", "-DS", "--defined-only", path).stdout.splitlines())
    large = [row[3] for row in rows if len(row) == 4 and row[2] == "T" and int(row[1], 16) > 200]
    names = [name.split("@")[0] for name in random.Random(1).sample(large, 4)]
    for name, found in zip(names, each_answer(path, *names), strict=True):
        instructions = code(path, name)
        assert found["return"] == where(instructions, "ret")
        assert found["entry"][0] in instructions
