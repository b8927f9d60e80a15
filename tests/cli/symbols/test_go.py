"""Go programs with no symbols and no DWARF: names, lines, inlined calls and stacks."""

import random
import re
import struct

import pytest
from call_paths import CUT, folded
from go_data import BASE, MODULE, TABLE, TEXT, go_program
from harness import WORKLOADS, dwell, need, need_recording, run
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording

REGS_USER, STACK_USER = 1 << 12, 1 << 13
BP_SP_AND_IP, ABI_64 = 7 << 6, 2
STACK, STACK_SIZE = 0x7FFC_0000_0000, 512


def sample_each(data, program, base, samples, chain=()):
    """A sample is an address, a frame pointer and the words on the stack."""
    recording = Recording()
    kind = USUAL | CALLCHAIN | REGS_USER | STACK_USER
    event = recording.event(sample_type=kind, user_registers=BP_SP_AND_IP, user_stack=STACK_SIZE)
    recording.mmap(1, 1, base, 1 << 24, program)
    for time, (ip, frame, words) in enumerate(samples, 2):
        stack = struct.pack(f"<{len(words)}Q", *words).ljust(STACK_SIZE, b"\0")
        tail = recording.pack("5Q", ABI_64, frame, STACK, ip, STACK_SIZE)
        tail += stack + recording.pack("Q", STACK_SIZE)
        recording.sample(event, time, ip=ip, chain=chain, tail=tail)
    return recording.file(data)


def sites_at(folder, program, base, addresses):
    """For each address, (function, file:line) from the innermost call out."""
    data = sample_each(folder / "perf.data", program, base, [(ip, 0, []) for ip in addresses])
    text = dwell("script", "-i", data, "-F", "ip,sym,srcline").stdout
    site = re.compile(r"^\s+[0-9a-f]+ (.*?)(?: \(inlined\))?\n +(\S+)", re.M)
    return [site.findall(sample) for sample in text.strip("\n").split("\n\n")]


@pytest.mark.parametrize("is_relocated", [False, True])
@pytest.mark.parametrize("release", [16, 18, 20, 26])
def test_each_layout(tmp_path, release, is_relocated):
    program = tmp_path / "program"
    program.write_bytes(go_program(release, is_relocated=is_relocated))
    assert sites_at(tmp_path, program, BASE, [TEXT + 15, TEXT + 16]) == [
        [("main.host", "host.go:3")],
        [("main.guest", "guest.go:7"), ("main.host", "host.go:3")],
    ]


def test_a_damaged_table_loses_no_sample(tmp_path):
    chance = random.Random(1)
    for attempt in range(12):
        image = bytearray(go_program(chance.choice([16, 18, 26])))
        for _ in range(6):
            image[chance.randrange(TABLE, MODULE) - BASE] = chance.choice([0, 1, 0x7F, 0xFF])
        program = tmp_path / f"program{attempt}"
        program.write_bytes(image)
        assert len(sites_at(tmp_path, program, BASE, range(TEXT, TEXT + 32))) == 32


class GoProgram:
    """A build with its symbols and DWARF, and a stripped copy."""

    def __init__(self, folder):
        self.full, self.stripped = folder / "full", folder / "stripped"
        self.env = {"GOCACHE": str(folder / "cache"), "GOPROXY": "off", "GOTOOLCHAIN": "local"}
        run(need("go"), "build", "-o", self.full, WORKLOADS / "go_calls.go", env=self.env)
        run("strip", "-o", self.stripped, self.full)
        self.base = int(
            re.search(r"LOAD +0x0+ (\w+)", run("readelf", "-lW", self.full).stdout)[1], 16
        )
        listing = re.findall(r"^(\w+) (\w+) [Tt] (.*)", run("nm", "-S", self.full).stdout, re.M)
        self.functions = {}
        # Where assembly code has a wrapper of the same name, this keeps the former.
        for start, size, name in sorted(listing, key=lambda row: row[2].endswith(".abi0")):
            first = int(start, 16)
            self.functions[name.removesuffix(".abi0")] = range(first, first + int(size, 16))

    def after(self, function, pattern):
        """The address after the function's first instruction that matches."""
        code = self.functions[function]
        bounds = f"--start-address={code.start}", f"--stop-address={code.stop}"
        listing = run("objdump", "-d", "--no-show-raw-insn", *bounds, self.full).stdout
        return int(re.search(rf"\t{pattern}.*\n +(\w+):", listing)[1], 16)


@pytest.fixture(scope="module")
def go(tmp_path_factory):
    if run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the samples are made for x86-64")
    return GoProgram(tmp_path_factory.mktemp("go"))


def test_the_table_agrees_with_dwarf_and_with_go(tmp_path, go):
    chance = random.Random(1)
    addresses = [*go.functions["main.churn"]]
    addresses += [chance.choice(code) for code in go.functions.values() if len(code) > 200]
    ours = sites_at(tmp_path, go.stripped, go.base, addresses)
    assert ["main.mix", "main.twice", "main.churn"] in [[name for name, _ in at] for at in ours]

    request = "".join(f"{address:#x}\n" for address in addresses).encode()
    answers = run("go", "tool", "addr2line", go.full, input=request, env=go.env).stdout.splitlines()
    by_go = zip(answers[::2], (place.split("/")[-1] for place in answers[1::2]), strict=True)
    assert [(sites[-1][0], sites[0][1]) for sites in ours] == list(by_go)

    by_dwarf = sites_at(tmp_path, go.full, go.base, addresses)
    for address, our, their in zip(addresses, ours, by_dwarf, strict=True):
        # Go's DWARF leaves out what was inlined in the wrappers that the compiler makes.
        if not our[-1][1].startswith("<autogenerated>"):
            assert (our[:-1], our[-1][1]) == (their[:-1], their[-1][1]), hex(address)


def stack_of(folder, go, ip, frame, words, chain=()):
    data = sample_each(folder / "perf.data", go.stripped, go.base, [(ip, frame, words)], chain)
    (stack,) = folded("-i", data)
    return stack


@pytest.mark.parametrize(
    ("function", "call", "above"),
    [
        ("runtime.mcall", r"call +\*", ()),
        ("runtime.morestack", "call.*newstack", ()),
        ("runtime.systemstack", r"call +\*", (CUT,)),
        ("runtime.nanotime1", r"call +\*", (CUT,)),
    ],
)
def test_what_lies_on_the_threads_stack_is_no_caller(tmp_path, go, function, call, above):
    stale = [go.after("main.outer", "call.*churn")] * 32
    words = [go.after(function, call), *stale]
    stack = stack_of(tmp_path, go, go.functions["main.churn"].start, 0xC0_0000_0000, words)
    assert stack == (*above, function, "main.churn")


def test_the_clock_is_read_on_the_threads_own_stack(tmp_path, go):
    stale = [go.after("main.outer", "call.*churn")] * 8
    words = [*stale, 0, go.after("runtime.mstart", "call")]
    ip = go.after("runtime.nanotime1", r"call +\*")
    stack = stack_of(tmp_path, go, ip, STACK + 8 * len(stale), words)
    assert stack == ("runtime.mstart", "runtime.nanotime1")


def test_the_kernels_chain_leads_across_a_switch(tmp_path, go):
    ip, root = go.after("runtime.nanotime1", r"call +\*"), go.functions["runtime.goexit"].start + 1
    caller, other = (
        go.after("runtime.main", "call.*nanotime1"),
        go.after("main.outer", "call.*churn"),
    )

    def stack(*callers):
        return stack_of(tmp_path, go, ip, 0xC0_0000_0000, [], [CONTEXT_USER, ip, *callers])

    assert stack(caller, root) == ("runtime.goexit", "runtime.main", "runtime.nanotime1")
    assert stack(other, root) == stack(caller, 0x10) == (CUT, "runtime.nanotime1")


def test_a_call_from_c_goes_on_in_its_goroutine(tmp_path, go):
    planted, root = (
        go.functions[f"runtime.{name}"].start for name in ("systemstack_switch", "goexit")
    )
    if len(go.functions["runtime.systemstack_switch"]) > 1:
        pytest.skip("from Go 1.21 on, the planted address lies within an ordinary frame")
    stack = stack_of(tmp_path, go, go.functions["main.churn"].start, 0, [planted, root + 1])
    assert stack == ("runtime.goexit", "runtime.systemstack_switch", "main.churn")


def test_preempted_code_made_no_call(tmp_path, go):
    words = [go.functions["main.churn"].start, go.functions["runtime.goexit"].start + 1]
    stack = stack_of(tmp_path, go, go.functions["runtime.asyncPreempt"].start, 0, words)
    assert stack == ("runtime.goexit", "main.churn", "runtime.asyncPreempt")


def test_a_chain_of_frame_pointers_ends_at_the_scheduler(tmp_path, go):
    recording = Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN)
    recording.mmap(1, 1, go.base, 1 << 24, go.stripped)
    chain = [go.functions[name][4] for name in ("runtime.park_m", "runtime.mcall", "main.outer")]
    recording.sample(event, 2, ip=chain[0], chain=[CONTEXT_USER, *chain])
    stacks = folded("-i", recording.file(tmp_path / "perf.data"))
    assert stacks == {("runtime.mcall", "runtime.park_m"): 1}


def test_a_recording_carries_the_names(tmp_path, go):
    need_recording()
    program, data = tmp_path / "program", tmp_path / "perf.data"
    run("cp", go.stripped, program)
    dwell("record", "-N", "-e", "cpu-clock:u", "--call-graph", "unwind", "-o", data, "--", program)
    program.unlink()
    assert "exclude_callchain_user" not in dwell("evlist", "-v", "-i", data).stdout
    stacks = {stack for stack in folded("-i", data) if stack[-1] == "main.churn"}
    assert stacks == {("runtime.goexit", "runtime.main", "main.main", "main.outer", "main.churn")}
