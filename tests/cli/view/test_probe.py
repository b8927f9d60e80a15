"""`dwell probe`, against perf and against a program whose arguments are known."""

import os
import platform
import re
import uuid
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import DWELL, NO_LAST_SECOND, WORKLOADS, dwell, need, need_recording, run

SOURCE = WORKLOADS / "probed_arguments.c"
DEFINITIONS = Path("/sys/kernel/tracing/uprobe_events")
MANY = 'a=-1 b=0xc8 c=-3 d=4000000000 text_string="hello" f=0x6 g=-7 h=8'

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86's registers")
kernel = guest_fixture(Path(__file__).with_name("kernel_probes.sh").read_text())


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line)


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("probed") / "shop"
    run(need("gcc"), "-g", request.param, SOURCE, "-o", path)
    return path


@pytest.fixture
def group():
    """A group of this test's own, whose probes are removed however it ends."""
    if not os.access(DEFINITIONS, os.W_OK):
        pytest.skip("defining uprobes takes root and a kernel that has them")
    name = f"test_{uuid.uuid4().hex[:8]}"
    yield name
    for event in set(re.findall(rf"^\w+:({name}/\w+)", DEFINITIONS.read_text(), re.M)):
        # Python's append mode would seek, which this file refuses.
        definitions = os.open(DEFINITIONS, os.O_WRONLY | os.O_APPEND)
        os.write(definitions, f"-:{event}".encode())
        os.close(definitions)


def each(option, values):
    return [word for value in values for word in (option, value)]


def hits(tool, group, program, tmp_path):
    """The fields of each hit of each event, in a run of the program."""
    need_recording()
    data = tmp_path / "hits.data"
    quick = [] if tool == DWELL else ["-N", "-B", NO_LAST_SECOND]
    run(tool, "record", *quick, "-e", f"{group}:*", "-o", data, "--", program)
    found = {}
    text = run(tool, "script", "-i", data, "-F", "event,trace").stdout
    for event, fields in re.findall(rf"{group}:(\w+): +\(.*?\) ?(.*)", text):
        found.setdefault(event, []).append(fields)
    return found


def test_the_numbered_lines_are_those_that_can_be_probed(program):
    def probe(*words, **options):
        return dwell("probe", "-x", program, *words, **options)

    heading, *lines = probe("-L", "many").stdout.splitlines()
    assert heading == f"<many@{SOURCE}:0>"
    assert "return a - d" in lines[5] and len(lines) <= 7
    assert lines[3] == "      3  \tnote(d + text[0]); /* second */"
    for number, line in enumerate(lines):
        probe("-D", f"many:{number}", status=int(line[:7] != f"{number:7}"))
    second = line_of("second")
    assert probe("--line", f"{SOURCE.name}:{second}+1").stdout.splitlines()[1:] == [
        f"{second:7}{lines[3][7:]}"
    ]
    assert probe("-L", "many:3-4").stdout.splitlines()[1:] == lines[3:5]
    assert "/* inlined */" in probe("-L", "folded").stdout


def test_sources_that_have_moved(program, tmp_path):
    (tmp_path / SOURCE.name).write_text(SOURCE.read_text().replace("second */", "moved */"))
    assert "moved */" in dwell("probe", "-x", program, "--source", tmp_path, "-L", "many").stdout


def test_variables_are_perfs(program):
    words = ["probe", "-x", program, "--vars", "many", "--externs", "--filter", "![a-c]"]
    assert dwell(*words).stdout == run(need("perf"), *words).stdout
    assert dwell("probe", "-x", program, "-V", "folded").stdout.count("\tlong int\tamount\n") == 2


def test_definitions_are_perfs(program):
    asked = each(
        "-D",
        [
            "many",
            "many a b c d text:string f g h",
            "many $params",
            "many%return $retval",
            "many@probed_arguments.c",
            "g:e=many %di x=%si:u8 +0(%r8):string $stack1",
            "folded amount",
            "tw*",
        ],
    )
    ours = dwell("probe", "-x", program, *asked).stdout
    assert ours == run(need("perf"), "probe", "-x", program, *asked).stdout
    assert len(ours.splitlines()) == 9


@pytest.mark.parametrize("tool", ["dwell", "perf"])
def test_fetched_values_are_true(tool, program, group, tmp_path):
    definitions = [
        "entry=many a b c d text:string f g h",
        "mixed=many a raw=%si:u8 level",
        "left=many%return value=$retval:s64",
        f"line={SOURCE.name}:{line_of('second')} d h",
        "relative=many:3 d",
        "loop=spin turns",
        "aligned=aligned count",
        f"realigned={SOURCE.name}:{line_of('realigned')} count",
        f"copies={SOURCE.name}:{line_of('inlined')} amount",
        "inlined=folded n=amount:u",
        "marker=%sdt_shop:sale",
    ]
    dwell("probe", "-x", program, *each("--add", [f"{group}:{text}" for text in definitions]))
    assert hits(DWELL if tool == "dwell" else need("perf"), group, program, tmp_path) == {
        # perf 6.1 prints a negative 16-bit field as unsigned.
        "entry": [MANY if tool == "dwell" else MANY.replace("c=-3", "c=65533")],
        "mixed": ["a=-1 raw=200 level=77"],
        "left__return": ["value=-4000000001"],
        "line": ["d=4000000000 h=8"],
        "relative": ["d=4000000000"],
        "loop": ["turns=3"],
        "aligned": ["count=12"],
        "realigned": ["count=12"],
        "copies": ["amount=21", "amount=22"],
        "inlined": ["n=21", "n=22"],
        "marker": ["arg1=-1 arg2=99 arg3=-41 arg4=5"],
    }


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_clangs_files_and_globals_are_found(level, group, tmp_path):
    program = tmp_path / "shop"
    run(need("clang"), "-g", level, SOURCE, "-o", program)
    definitions = [
        "entry=many g level",
        "line=many:3 d",
        f"copies={SOURCE.name}:{line_of('inlined')} amount",
    ]
    dwell("probe", "-x", program, *each("-a", [f"{group}:{text}" for text in definitions]))
    assert hits(DWELL, group, program, tmp_path) == {
        "entry": ["g=-7 level=77"],
        "line": ["d=4000000000"],
        "copies": ["amount=21", "amount=22"],
    }


def test_adding_listing_and_removing_read_as_perfs(program, group):
    steps = [
        ["-x", program, "-a", f"{group}:e=many %di", "-a", f"{group}:r=many%return $retval"],
        ["-x", program, "-f", f"{group}:e=note", "x=%di:s64"],
        ["--list", f"{group}:*"],
        ["--del", f"{group}:e*"],
        ["-l", f"{group}:*"],
        ["-d", f"{group}:*"],
    ]

    def transcript(tool):
        return [(done.stdout, done.stderr) for done in (run(tool, "probe", *s) for s in steps)]

    ours = transcript(DWELL)
    assert f"{group}:e_1 " in ours[2][0]
    assert ours == transcript(need("perf"))


def test_a_failure_or_a_dry_run_changes_nothing(program, group):
    def probe(*words, status=0):
        return dwell("probe", "-x", program, *words, status=status).stderr

    assert probe("-q", f"{group}:kept=many") == ""
    assert "already exists" in probe(f"{group}:kept=spin", status=1)
    both = each("-a", [f"{group}:good=many", f"{group}:bad=many %nothing"])
    assert "the kernel refused" in probe(*both, status=1)
    assert "Added new event:" in probe("--dry-run", f"{group}:dry=many")
    assert "Removed event" in probe("-n", "-d", f"{group}:kept")
    assert "does not hit any event" in probe("-d", f"{group}:other", status=1)
    assert re.findall(rf"{group}/(\w+)", DEFINITIONS.read_text()) == ["kept"]


def test_each_spelling_of_a_marker_finds_its_semaphore(program):
    spellings = ["%sdt_shop:sale", "sdt_shop:sale", "%sale", "%shop:s*"]
    lines = dwell("probe", "--exec", program, *each("--definition", spellings)).stdout.splitlines()
    assert lines == dwell("probe", "-D", f"%sdt_shop:sale@{program}").stdout.splitlines() * 4
    perfs = run(need("perf"), "probe", "-x", program, "-D", spellings[0]).stdout
    assert lines[0] == rf"{perfs.strip()} arg4=\5:s32"


def test_offsets_are_those_of_objdumps_instructions(program):
    listing = run(need("objdump"), "--disassemble=many", "--no-show-raw-insn", program).stdout
    starts = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, re.M)]
    for offset in range(1, 7):
        done = dwell("probe", "-x", program, "-D", f"many+{offset}", status=None)
        if starts[0] + offset in starts:
            assert done.stdout.endswith(f":{starts[0] + offset:#x}\n")
        else:
            assert done.returncode == 1 and "instruction" in done.stderr


def test_functions_are_filtered(program):
    def functions(*words):
        return dwell("probe", "-x", program, *words).stdout.split()

    assert {"main", "many", "note"} <= set(functions("-F")) and "_start" not in functions("--funcs")
    assert functions("-F", "--filter", "(m*|_start) & !main") == ["_start", "many"]
    assert functions("-F", "sp*") == ["spin"]


def test_a_kernel_image_gives_symbols_and_offsets(program):
    line = dwell("probe", "--vmlinux", program, "-D", "many:3 d level").stdout
    assert re.fullmatch(r"p:probe/many_L3 many\+\d+ d=\S+:s64 level=@level:s32\n", line)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-D", "mny"], "Probe point 'mny' not found"),
        (["--no-inlines", "-D", "folded"], "not found"),
        (["-D", "many nothing"], "no variable has that name"),
        (["-D", "many a:string"], "no string"),
        (["-D", "many text->first"], "no members"),
        (["-D", "many%return a"], "gone at %return"),
        (["-D", "many $retval"], "only at %return"),
        (["-D", "many+9999"], "past the function's end"),
        (["-D", "many:11"], "no line 11"),
        (["-D", f"{SOURCE.name}:2"], "the next that has is"),
        (["-D", "many;note*"], "lazy matching"),
        (["-D", "1st=many"], "bad name"),
        (["-D", "%sdt_shop:theft"], "not found"),
        (["-F", "(a"], "no filter"),
        (["-L", "many:2-1"], "is not a range of lines"),
        (["-V", "many%return"], "more than a function or a line"),
        ([], "takes one of"),
    ],
)
def test_errors_name_their_cause(words, cause, program):
    assert cause in dwell("probe", "-x", program, *words, status=1).stderr


def test_a_module_narrows_the_functions(kernel):
    names = (kernel / "in-module").read_text().split()
    assert "lo_ioctl" in names and "vfs_read" not in names
    assert (kernel / "module-probe").read_text().split() == ["p:probe/lo_ioctl", "loop:lo_ioctl"]
    assert "'vfs_read' not found in loop" in (kernel / "outside-module").read_text()
    assert "no module named 'x' is loaded" in dwell("probe", "-m", "x", "-F", status=1).stderr


def test_functions_are_listed_mangled_on_request(tmp_path):
    path = tmp_path / "mangled"
    source = "void _ZN4shop4sellEv(void) {} int main(void) {}"
    run(need("gcc"), "-xc", "-", "-o", path, input=source.encode())
    words = "probe", "-x", path, "-F", "*sell*"
    assert dwell(*words, "--demangle", "--demangle-kernel").stdout == "shop::sell\n"
    assert dwell(*words, "--no-demangle").stdout == "_ZN4shop4sellEv\n"


def test_kernel_probes(kernel):
    assert "probe:vfs_write      (on vfs_write with size=%dx:u64)" in (kernel / "added").read_text()
    assert (kernel / "listed").read_text() == (
        "  probe:vfs_write      (on vfs_write with size)\n"
        "  probe:vfs_write__return (on vfs_write%return with done)\n"
    )
    written = (kernel / "written").read_text()
    assert written.count("size=4321") == written.count("done=4321") == 3
    assert "the kernel refused" in (kernel / "refused").read_text()
    assert (kernel / "removed").read_text().count("Removed event: probe:vfs_write") == 2
    assert (kernel / "left").read_text() == ""
