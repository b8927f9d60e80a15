"""Scripts print what they print under perf; where perf fails, they print what is right."""

import re
import struct
from collections import Counter
from pathlib import Path

import pytest
from harness import ROOT, Lab, dwell, need, public, run
from perfdata import Recording
from script_cases import fixture, futex_waits, needs_language, perfs, write

pytestmark = [needs_language("python"), needs_language("perl")]

NO_NAMES = re.compile(r"Install the audit-libs.*?etc\.\n\n", re.S)
NEED_MORE = {
    "arm-cs-trace-disasm.py": "hardware trace",
    "intel-pt-events.py": "hardware trace",
    "libxed.py": "hardware trace",
    "export-to-postgresql.py": "Qt",
    "export-to-sqlite.py": "Qt",
    "exported-sql-viewer.py": "a GUI",
    "sched-migration.py": "a GUI",
}


def options_for(name):
    if "/" not in name:
        return ["-i", fixture(name)]
    return Lab(name).options


def under_perf(options, script, *arguments, **more):
    # perf writes to freed memory if Perl's stack grows during an event, so grow it beforehand.
    more["env"] = {"PERL5OPT": "-M5;{my@room=(0)x1e6}"} | more.get("env", {})
    done = run(need("perf"), "script", "-f", *options, "-s", script, *arguments, **more)
    return NO_NAMES.sub("", done.stdout)


def under_dwell(options, script, *arguments, **more):
    return dwell("script", *options, "-s", script, *arguments, **more).stdout


def both(options, script, *arguments, **more):
    # Some scripts print in the order of a hash.
    more["env"] = {"PERL_HASH_SEED": "1", "PERL_PERTURB_KEYS": "0"} | more.get("env", {})
    return [run_it(options, script, *arguments, **more) for run_it in (under_dwell, under_perf)]


def hypercalls():
    data = Recording(machine="ppc64le")
    fields = [("unsigned long opcode", 8, 0), ("long retval", 8, 1)]
    entry = data.tracepoint("powerpc:hcall_entry", fields[:1], '""')
    leave = data.tracepoint("powerpc:hcall_exit", fields, '""')
    for start, opcode in [(100, 4), (300, 4), (900, 0xE0)]:
        data.sample(entry, start, fields=struct.pack("Q", opcode))
        data.sample(leave, 2 * start, fields=struct.pack("Qq", opcode, 0))
    return data


MADE = {"hypercalls": hypercalls, "futex-waits": futex_waits}
SAME = [
    ("compaction-times.py", "compaction", "-- -pv -m"),
    ("flamegraph.py", "amd64/cpu-clock", "-- -f json -o -"),
    ("futex-contention.py", "futex-waits", ""),
    ("mem-phys-addr.py", "physical", ""),
    ("powerpc-hcalls.py", "hypercalls", ""),
    ("stackcollapse.py", "s390x/fp", "-- --kernel --include-tid"),
    ("stat-cpi.py", "arm64/stat-cpi", ""),
    ("failed-syscalls.pl", "amd64/trace", ""),
    ("rw-by-file.pl", "read-write", "dd"),
    ("rw-by-pid.pl", "read-write", ""),
    ("wakeup-latency.pl", "amd64/sched-syscalls", ""),
]


@pytest.mark.parametrize("script, recording, arguments", SAME)
def test_perfs_scripts_print_the_same(tmp_path, script, recording, arguments):
    if recording in MADE:
        options = ["-i", MADE[recording]().file(tmp_path / "made.data")]
    else:
        options = options_for(recording)
    ours, theirs = both(options, perfs(script), *arguments.split())
    assert ours == theirs and re.search(r"\d", ours)


def test_each_of_perfs_scripts_is_run_here():
    here = Path(__file__).read_text()
    installed = {path.name for path in perfs("stat-cpi.py").parents[1].glob("*/*.p[ly]")}
    assert not [name for name in installed if f'"{name}"' not in here]


def test_event_analyzing_sample(tmp_path):
    # Its database would be /dev/shm/perf.db, which others may be using.
    redirect = (
        "import sqlite3\nreal = sqlite3.connect\nsqlite3.connect = lambda _: real(':memory:')"
    )
    (tmp_path / "sitecustomize.py").write_text(redirect)
    script, env = perfs("event_analyzing_sample.py"), {"PYTHONPATH": str(tmp_path)}
    ours, theirs = both(options_for("amd64/cpu-clock"), script, env=env)
    assert ours == theirs and "burn" in ours


def test_check_perf_trace_in_perl():
    """Its %p prints where Perl keeps a number."""
    outputs = both(options_for("kmalloc"), perfs("check-perf-trace.pl"))
    ours, theirs = (re.sub(r"(site|ptr)=\w+", "", output) for output in outputs)
    assert ours == theirs and "vec=RCU" in ours and "__GFP_IO | __GFP_FS" in ours


def test_rwtop(tmp_path):
    """It prints by the clock as well as at the end, so its alarm is taken away."""
    (tmp_path / "NoAlarm.pm").write_text("*CORE::GLOBAL::alarm = sub { }; 1")
    env = {"PERL5OPT": f"-I{tmp_path} -MNoAlarm"}
    ours, theirs = both(options_for("read-write"), perfs("rwtop.pl"), env=env)
    assert ours == theirs and " dd " in ours


def test_sctop(tmp_path):
    """It prints from a thread of its own. This holds the end back until that shows all calls."""
    (tmp_path / "sitecustomize.py").write_text(
        "import _thread, atexit, threading, time\n"
        "start, shown = _thread.start_new_thread, threading.Event()\n"
        "def at_the_end(*job): atexit.register(lambda: (start(*job), shown.wait()))\n"
        "_thread.start_new_thread = at_the_end\n"
        "time.sleep = lambda _: (shown.set(), threading.Event().wait())\n"
    )
    options = options_for("amd64/trace")
    ours = under_dwell(options, perfs("sctop.py"), env={"PYTHONPATH": str(tmp_path)})
    assert counts_in(ours) == calls_in(options)


def counts_in(text):
    totals = Counter()
    for name, count in re.findall(r"^ *(\w+) +(\d+)$", text, re.M):
        totals[name] += int(count)
    return totals


def calls_in(options):
    """By the kernel's own header, and not by dwell's table."""
    header = Path("/usr/include/x86_64-linux-gnu/asm/unistd_64.h")
    if not header.exists():
        pytest.skip("the x86-64 kernel headers are not installed")
    names = {number: name for name, number in re.findall(r"__NR_(\w+) (\d+)", header.read_text())}
    text = run(need("perf"), "script", "-f", *options, "-F", "event,trace").stdout
    return Counter(names.get(n, n) for n in re.findall(r"sys_enter: NR (\d+)", text))


@pytest.mark.parametrize("script", ["syscall-counts.py", "syscall-counts-by-pid.py"])
def test_system_calls_have_names_without_the_audit_module(script):
    options = options_for("amd64/sched-syscalls")
    ours, theirs = both(options, perfs(script))
    assert counts_in(ours) == calls_in(options)
    assert [line.split()[1:] for line in ours.split("\n")] == [
        line.split()[1:] for line in theirs.split("\n")
    ]


def test_failed_calls_have_names_without_the_audit_module():
    ours = under_dwell(options_for("amd64/trace"), perfs("failed-syscalls-by-pid.py"))
    rows = re.findall(r"syscall: (\w+) *\n +err = (\w+) +(\d+)", ours)
    known = [("close", "EBADF", "2"), ("mkdirat", "EEXIST", "1"), ("999", "ENOSYS", "1")]
    assert set(known) < set(rows)
    assert ("clock_nanosleep", "ERESTART_RESTARTBLOCK", "1") in rows


def test_check_perf_trace_in_python_survives_a_new_field():
    ours = under_dwell(options_for("kmalloc"), perfs("check-perf-trace.py"))
    text = dwell("script", *options_for("kmalloc")).stdout
    pattern = r"bytes_req=(\d+),? bytes_alloc=(\d+)"
    assert re.findall(pattern, ours) == re.findall(pattern, text) != []
    assert re.findall(r"vec=(\w+)", ours) == re.findall(r"action=(\w+)", text)


def test_netdev_times_survives_a_new_field():
    ours = under_dwell(options_for("network"), perfs("netdev-times.py"))
    text = dwell("script", *options_for("network")).stdout
    queued = re.findall(r"([\d.]+): +net:net_dev_queue: dev=(\w+) \S+ len=(\d+)", text)
    rows = re.findall(r"(\w+) +(\d+) +([\d.]+)sec", ours)
    assert len(rows) >= 4 and {(time, dev, size) for dev, size, time in rows} <= set(queued)


def test_net_dropmonitor_survives_a_new_field():
    ours = under_dwell(options_for("network"), perfs("net_dropmonitor.py"))
    places = Counter(
        re.findall(r"kfree_skb:.* location=(\S+)", dwell("script", *options_for("network")).stdout)
    )
    assert [int(row.split()[-1]) for row in ours.splitlines()[3:]] == list(places.values()) != []


def test_stackcollapse_takes_tracepoints():
    ours = under_dwell(options_for("amd64/sched-stat-injected"), perfs("stackcollapse.py"))
    assert re.search(r"^sleeper;.*;fast_path;.*schedule 10$", ours, re.M)


def test_stackcollapse_names_the_plt_entry_that_perf_does_not():
    lab = Lab("amd64/fp")
    ours = under_dwell(lab.options, perfs("stackcollapse.py"))
    theirs = lab.expected("script-s-stackcollapse.py.stdout")
    assert sorted(re.sub(r"\w+@plt", "@plt", ours).split("\n")) == sorted(theirs.split("\n"))


def test_unwound_stacks_are_perfs_but_for_a_frame_at_no_address():
    lab = Lab("amd64/sched-stat-dwarf-injected")
    *ours, our_last = under_dwell(lab.options, ROOT / "lab/recipes/periods.py").splitlines()
    *theirs, their_last = lab.expected("script-s-periods.py.stdout").splitlines()
    assert ours == theirs and len(ours) == 14
    assert our_last.startswith("perf 497 200850074 ?;poll;entry_SYSCALL_64_after_hwframe;")
    assert their_last == our_last.replace(" ?;", " ?;?;")

    # The frame that perf adds is at 0 - 1, where no code can be.
    fields = "comm,tid,cpu,time,period,event,ip,sym,dso"
    our_text = lab.dwell("script", "-F", fields).stdout
    their_text = lab.expected(f"script-F-{fields.replace(',', '-')}.stdout")
    caller = ["9de81", "[unknown]", "(/usr/bin/perf)"]
    assert our_text.split()[-3:] == caller
    assert their_text.split()[-6:] == [*caller, "f" * 16, "[unknown]", "([unknown])"]


PYTHON_DUMP = """
    def show(*things):
        for thing in things:
            if isinstance(thing, dict) and "attr" in thing:
                thing["attr"] = thing["attr"][:48]  # Its size is the reader's.
                if thing.get("dso") == "[kernel.kallsyms]":
                    del thing["dso_map_end"]  # perf moves it to the last symbol.
                if thing["ev_name"] == "page-faults":  # With -d, maps lie within their likes.
                    for part in (thing, thing["sample"]):
                        for key in [key for key in part if "_map_" in key]:
                            part[key] = 0
        print(things)
    def trace_unhandled(name, context, fields, event): show(name, fields, event)
    def process_event(event): show(event)
    def sched__sched_switch(name, context, *rest): show(name, *rest)
    def context_switch(*all): show(*all)
"""
PERL_DUMP = r"""
    use Data::Dumper;
    $Data::Dumper::Sortkeys = 1;
    $Data::Dumper::Indent = 0;
    sub show { delete $_->{sym_off} for @{ $_[7] }; print Dumper(@_[0, 2 .. $#_]), "\n" }
    sub sched::sched_switch { &show }
    sub raw_syscalls::sys_enter { &show }
    sub kmem::kmalloc { &show }
    sub process_event { print join(" ", unpack("LSS", $_[0]), unpack("LLQ4", $_[1]),
        unpack("QLLQ5", $_[2]), unpack("H*", $_[3])), "\n" }
"""
DUMPED = ["sched-stat-task", "trace", "page-faults", "group", "switch-events"]


def lines_alike(ours, theirs):
    ours, theirs = (re.sub(r"\w*@plt", "@plt", text) for text in (ours, theirs))
    ours, theirs = ours.splitlines(), theirs.replace("<NULL>", "0").splitlines()
    assert len(ours) == len(theirs) > 0
    for our, their in zip(ours, theirs, strict=True):
        assert our == their


@pytest.mark.parametrize("recording", [*DUMPED, "kmem-slab"])
def test_every_argument_is_perfs_in_python(tmp_path, recording):
    lines_alike(*both(options_for(f"amd64/{recording}"), write(tmp_path, PYTHON_DUMP, "py")))


@pytest.mark.parametrize("recording", DUMPED)
def test_every_argument_is_perfs_in_perl(tmp_path, recording):
    lines_alike(*both(options_for(f"amd64/{recording}"), write(tmp_path, PERL_DUMP, "pl")))


def test_branches_are_perfs(tmp_path):
    options = ["-i", public("perf_data_converter/perf.data.branch-4.14"), "--symfs", tmp_path]
    lines_alike(*both(options, write(tmp_path, PYTHON_DUMP, "py")))


def test_user_registers_which_perf_leaves_empty(tmp_path):
    lab = Lab("amd64/sched-stat-dwarf")
    script = write(tmp_path, "def process_event(event): print(event['uregs'])", "py")
    printed = lab.dwell("script", "-F", "uregs", "-G").stdout
    assert under_dwell(lab.options, script).split() == printed.split() != []
