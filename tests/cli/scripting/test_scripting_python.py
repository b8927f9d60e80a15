"""Python's handlers, on recordings whose contents are known."""

import ast
import contextlib
import os
import random
import signal
import subprocess

import pytest
from counterdata import BY_CPU, Counters
from harness import DWELL, Lab, dwell
from perfdata import SWITCH, USER, Recording
from recording import running
from script_cases import COMMON, Ticks, needs_language, python, write

pytestmark = needs_language("python")

THROTTLE, UNTHROTTLE = 5, 6


def printed(done):
    return [ast.literal_eval(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("order", "<>")
def test_a_handler_gets_the_common_arguments_and_the_fields(tmp_path, order):
    script = f"""
        def trace_begin(): print(["begin"])
        def trace_end(): print(["end"])
        def demo__tick({COMMON}, label, count, mode):
            print([name, cpu, secs, nsecs, pid, comm, callchain, label, count, mode])
    """
    data = Ticks(order=order)
    data.tick(-7)
    chain = [{"ip": 0x1000}, {"ip": 0x2000}]
    tick = ["demo__tick", 2, 5, 1, 11, "worker", chain, "tock", -7, 3]
    assert printed(python(tmp_path, script, data)) == [["begin"], tick, ["end"]]


@pytest.mark.parametrize(
    "handler",
    [
        f"demo__tick({COMMON}, label, count, mode, event): s = event['sample']",
        "trace_unhandled(name, context, fields, event): s = event['sample']",
        "trace_unhandled(name, context, fields): s = fields['sample']",
        "trace_unhandled(name, context, fields): s = fields.get('sample')",
        "trace_unhandled(name, context, fields): s = common_sample(context)['sample']",
        "process_event(event): s = event['sample']",
    ],
)
def test_every_way_to_the_sample(tmp_path, handler):
    script = f"""
        from perf_trace_context import *
        def {handler}; print([s[key] for key in ("period", "pid", "tid", "cpu", "ip")])
    """
    assert printed(python(tmp_path, script)) == [[p, 10, 11, 2, 0x1000] for p in (100, 101, 102)]


def test_what_a_context_tells(tmp_path):
    script = """
        from perf_trace_context import *
        def trace_unhandled(name, c, fields):
            print([common_period(c), common_time(c), common_tgid(c), common_tid(c), common_cpu(c),
                   common_ip(c), common_addr(c), common_callchain(c), common_pc(c), common_flags(c),
                   common_lock_depth(c), common_field(c, "count"), common_field(c, "none"),
                   perf_sample_srcline(c), c is perf_script_context])
        def trace_end():
            common_period(perf_script_context)
    """
    data = Ticks()
    data.tick(-2, period=9, chain=[0x77])
    done = python(tmp_path, script, data, status=1)
    where = [9, 5 * 10**9 + 1, 10, 11, 2, 0x1000, 0, [{"ip": 0x77}]]
    assert printed(done) == [[*where, 0, 0, 0, -2, None, (None, 0), True]]
    assert "RuntimeError: a context stands for the sample being handled" in done.stderr


def test_the_sample_is_hidden_among_the_fields_and_stays_with_them(tmp_path):
    script = """
        import copy, json, pickle
        kept = []
        def trace_unhandled(name, context, fields):
            assert isinstance(fields, dict) and fields.get("none", 5) == 5
            assert "sample" not in [*fields, *json.loads(json.dumps(fields))]
            assert "sample" not in repr(fields)
            for other in (pickle.loads(pickle.dumps(fields)), copy.deepcopy(fields)):
                assert type(other) is dict and other == fields
            try:
                fields["none"]
            except KeyError as error:
                kept.append(fields)
        def trace_end():
            print([(fields["count"], fields["sample"]["period"], len(fields)) for fields in kept])
    """
    assert printed(python(tmp_path, script)) == [[(0, 100, 9), (1, 101, 9), (2, 102, 9)]]


MEDDLER = """
    import random, sys
    chance, kept = random.Random(1), []
    def parts(thing):
        if isinstance(thing, (dict, list, bytearray)):
            yield thing
        if isinstance(thing, (dict, list)):
            for item in thing.values() if isinstance(thing, dict) else thing:
                yield from parts(item)
    def spoil(part):
        if not part or chance.random() < 0.3:
            part.update(more=1) if isinstance(part, dict) else part.append(1)
            return
        key = chance.choice(list(part) if isinstance(part, dict) else range(len(part)))
        old = part.pop(key)
        if chance.random() < 0.7:
            new = chance.choice([old, 7])
            part.update({key: new}) if isinstance(part, dict) else part.insert(0, new)
    def trace_unhandled(name, context, fields, event):
        print(repr([fields, event]))
        if sys.argv[1:] == ["meddle"]:
            found = [*parts(fields), *parts(event)]
            numbers = [fields["common_ns"], event["sample"]["time"], fields["count"]]
            for part in chance.sample(found, chance.randrange(3)):
                spoil(part)
            found += numbers
            for part in chance.sample(found, chance.randrange(4)):
                kept.append((part, repr(part)))
        else:
            kept.append(((fields, event), repr((fields, event))))
    def trace_end():
        assert all(repr(part) == was for part, was in kept) and len(kept) > 500
"""


def test_keeping_and_changing_objects_touches_no_other_call(tmp_path):
    chance, data = random.Random(2), Ticks()
    for _ in range(1500):
        chain = [chance.randrange(1, 4) for _ in range(chance.choice([0, 2, 2, 2, 5]))]
        label = chance.choice([b"a", b"b", b"\1\2\3", b"\4\5\6"])
        period = chance.choice([1, 256, 257, 2**30 - 1, 2**30, 2**60 - 1, 2**60, 2**64 - 1])
        data.tick(chance.randrange(3), label, chain=chain, period=period)
    all_new = python(tmp_path, MEDDLER, data).stdout
    assert all_new.count("\n") == 1500 and "bytearray" in all_new
    assert python(tmp_path, MEDDLER, data, "meddle").stdout == all_new


def test_two_fields_of_one_name(tmp_path):
    data = Recording()
    event = data.tracepoint("demo:twins", [("u32 twin", 4, 0)] * 2, '""')
    for time in (1, 2, 3):
        data.sample(event, time, fields=data.pack("II", 1000 + time, 2000))
    script = "def trace_unhandled(name, context, fields): print(fields['twin'])"
    assert python(tmp_path, script, data).stdout == "2000\n" * 3


@pytest.mark.parametrize(
    "parameters, values",
    [
        (f"{COMMON}, mode, label", [3, "tock"]),
        (f"{COMMON}", []),
        (f"{COMMON}, a, b, c", ["tock", 0, 3]),
        (f"{COMMON}, count, gone=5", [0, 5]),
        (f"{COMMON}, *rest", [("tock", 0, 3)]),
        ("name, context, cpu, secs, nsecs, pid, comm, label, count, mode", [0, 3]),
    ],
)
def test_fields_go_by_name_when_the_counts_differ(tmp_path, parameters, values):
    script = f"def demo__tick({parameters}): print(list(locals().values())[8:])"
    assert printed(python(tmp_path, script, Ticks(1))) == [values]


def test_a_handler_that_fits_neither_way_is_shown_both_lists(tmp_path):
    done = python(tmp_path, f"def demo__tick({COMMON}, label, size): pass", status=1)
    assert "callchain, label, size)" in done.stderr
    assert "common_callchain, label, count, mode)" in done.stderr


def test_fields_out_of_order_are_passed_as_perf_would_with_a_warning(tmp_path):
    done = python(tmp_path, f"def demo__tick({COMMON}, count, label, mode): print(count)")
    assert done.stdout == "tock\n" * 3
    assert done.stderr.count("'count' does not get its own") == 1


def test_handlers_may_be_any_callable_and_may_change(tmp_path):
    script = """
        import functools
        class Methods:
            def second(self, name, context, fields, event):
                global demo__tick
                print("second", event["sample"]["period"])
                demo__tick = functools.partial(lambda word, *rest: print(word, rest[-2]), "third")
        def trace_unhandled(name, context, fields):
            global trace_unhandled
            print("first")
            trace_unhandled = Methods().second
    """
    assert python(tmp_path, script).stdout == "first\nsecond 101\nthird 2\n"


def test_a_name_cut_inside_a_character_can_be_printed(tmp_path):
    data = Ticks()
    data.comm(2, 10, "aé€".encode()[:-1], tid=11)
    data.tick(0, "aé€".encode()[:-1])
    script = "def trace_unhandled(name, context, f): print(f['common_comm'], f['label'])"
    done = python(tmp_path, script, data, env={"PYTHONIOENCODING": "utf-8:strict"})
    assert done.stdout == "aé\\xe2\\x82 aé\\xe2\\x82\n"


def test_flags_symbols_and_names(tmp_path):
    script = """
        from Core import *
        from Util import *
        print([flag_str("demo__tick", "mode", 5), flag_str("demo__tick", "mode", 8),
               symbol_str("demo__tick", "count", -1), symbol_str("no", "such", 1),
               trace_flag_str(0), trace_flag_str(9), nsecs_str(5 * 10**9 + 7),
               strerror(-2), strerror(512), strerror(9999), syscall_name(999), syscall_name(2**70)])
    """
    flags = ["READ | EXEC", "", "MINUS_ONE", "", "NONE", "IRQS_OFF | HARDIRQ", "    5.000000007"]
    names = ["ENOENT", "ERESTARTSYS", "Unknown 9999 errno", "999", str(2**70)]
    assert printed(python(tmp_path, script)) == [flags + names]


@pytest.mark.parametrize(
    "machine, name", [("x86_64", "uname"), ("aarch64", "read"), ("s390x", "dup2")]
)
def test_system_calls_are_the_recorded_architectures(tmp_path, machine, name):
    script = "import Util; print(Util.syscall_name(63))"
    assert python(tmp_path, script, Ticks(1, machine=machine)).stdout == f"{name}\n"


def test_a_scripts_own_modules_come_before_dwells(tmp_path):
    (tmp_path / "Core.py").write_text("def define_flag_value(*row): print(row)")
    (tmp_path / "later").mkdir()
    (tmp_path / "later/Util.py").write_text("print(['mine'])")
    script = f"import sys; sys.path.append('{tmp_path}/later'); import Util; from Core import *"
    assert printed(python(tmp_path, script))[:2] == [["mine"], ("demo__tick", "mode", 1, "READ")]


def test_switches_and_throttling(tmp_path):
    data = Recording()
    data.event()
    data.side(SWITCH, b"", 10, 4, 5, cpu=1, misc=USER | 3 << 13)
    data.side(THROTTLE, data.pack("QQQ", 20, 100, 101), 20, 4, 5, cpu=1)
    data.side(UNTHROTTLE, data.pack("QQQ", 30, 100, 101), 30, 4, 5, cpu=1)
    script = """
        def context_switch(*all): print(all)
        def throttle(*all): print(all)
        def unthrottle(time, id): print((time, id))
    """
    assert printed(python(tmp_path, script, data)) == [
        (10, 1, 4, 5, -1, -1, -1, True, True, 0, -1),
        (20, 100, 101, 1, 4, 5),
        (30, 100),
    ]


def test_counters_with_hyphens_and_colons_get_each_intervals_share(tmp_path):
    data = Counters(["task-clock", "cycles:u"]).begin([3], mode=BY_CPU, interval=100)
    for step in (1, 3):
        for event in data.events:
            data.reading(event, 10 * step, 1000 * step, cpu=3)
        data.end_round(step)
    script = """
        def stat__task_clock(*all): print(("clock", *all))
        def stat__cycles_u(*all): print(("cycles", *all))
        def stat__interval(time): print(time)
    """
    first, second = (3, -1, 1, 10, 1000, 1000), (3, -1, 3, 20, 2000, 2000)
    assert printed(python(tmp_path, script, data)) == [
        *[("clock", *first), ("cycles", *first), 1],
        *[("clock", *second), ("cycles", *second), 3],
    ]


def test_sleep_times_from_an_injected_file(tmp_path):
    script = """
        def trace_unhandled(name, context, fields):
            if fields["common_comm"] == "sleeper":
                print(fields["sample"]["period"])
    """
    lab = Lab("amd64/sched-stat-injected")
    periods = lab.dwell("script", "-c", "sleeper", "-F", "period", "-G").stdout.split()
    assert python(tmp_path, script, lab.data).stdout.split() == periods
    assert 140e6 < sum(map(int, periods)) < 160e6


def test_filters_and_stack_options_apply(tmp_path):
    script = "def process_event(e): print((e['sample']['period'], len(e['callchain'])))"
    words = ["--time", "5.000000002,", "--max-stack", "1", "--no-inline"]
    assert printed(python(tmp_path, script, None, *words)) == [(101, 1), (102, 1)]


def test_the_output_is_the_same_for_any_jobs(tmp_path):
    script = write(tmp_path, "def process_event(e): print(e['sample'], e['callchain'])", "py")
    lab = Lab("amd64/sched-stat")
    outputs = {lab.dwell("script", "-s", script, "--jobs", jobs).stdout for jobs in (1, 4)}
    assert len(outputs) == 1 and "'name': 'slow_path'" in outputs.pop()


def test_arguments_and_surroundings(tmp_path):
    script = """
        import atexit, os, sys
        folder = os.environ["PERF_EXEC_PATH"] + "/scripts/python/Perf-Trace-Util/lib/Perf/Trace"
        has_core = os.path.exists(folder + "/Core.py")
        atexit.register(print, [sys.argv[1:], __name__, __file__ == sys.argv[0], has_core])
    """
    for words, argv in [(["a", "-i", "b"], ["a", "-i", "b"]), (["--", "-x"], ["-x"])]:
        assert printed(python(tmp_path, script, None, *words)) == [[argv, "__main__", True, True]]


def test_a_script_from_windows(tmp_path):
    (tmp_path / "s.py").write_bytes(b"\xef\xbb\xbf\r\ndef trace_end():\r\n\r\n    print(1)\r\n")
    data = Ticks(1).file(tmp_path / "d")
    assert dwell("script", "-i", data, "-s", tmp_path / "s.py").stdout == "1\n"


@pytest.mark.parametrize("where", ["trace_begin()", "process_event(event)", "trace_end()"])
def test_a_handler_that_raises(tmp_path, where):
    script = f"def trace_end(): print('end')\ndef {where}:\n    print('before')\n    1 / 0\n"
    done = python(tmp_path, script, status=1)
    assert done.stdout == "before\n"
    assert (
        done.stderr.startswith("Traceback") and f"line 4, in {where.split('(')[0]}" in done.stderr
    )
    assert done.stderr.endswith("ZeroDivisionError: division by zero\n")


def test_a_script_that_does_not_compile(tmp_path):
    done = python(tmp_path, "def (", status=1)
    assert "SyntaxError" in done.stderr and "_dwell" not in done.stderr


@pytest.mark.parametrize("code, status, told", [("", 0, ""), ("7", 7, ""), ("'why'", 1, "why\n")])
def test_a_handler_that_exits(tmp_path, code, status, told):
    done = python(tmp_path, f"def process_event(e): print(1); exit({code})", status=status)
    assert (done.stdout, done.stderr) == ("1\n", told)


@pytest.mark.parametrize("handler", ["process_event(e)", "trace_end()"])
@pytest.mark.parametrize("size", [1, 100_000])
def test_a_closed_output_is_a_quiet_end_and_a_full_one_is_not(tmp_path, handler, size):
    script = f"def {handler}: print('x' * {size})"
    reader, writer = os.pipe()
    os.close(reader)
    assert python(tmp_path, script, stdout=writer).stderr == ""
    os.close(writer)
    assert python(tmp_path, script, preexec_fn=lambda: os.close(1)).stderr == ""
    with open("/dev/full", "w") as full:
        assert "No space left" in python(tmp_path, script, stdout=full, status=1).stderr


def test_ctrl_c_skips_to_the_end(tmp_path):
    script = """
        import os, signal
        count = 0
        def process_event(event):
            global count
            count += 1
            if count == 1:
                os.kill(os.getpid(), signal.SIGINT)
        def trace_end(): print(count)
    """
    assert 0 < int(python(tmp_path, script, Ticks(5000)).stdout) < 5000


def test_a_second_ctrl_c_ends_a_script_that_never_returns(tmp_path):
    script = write(tmp_path, "print(flush=True)\nwhile True: pass", "py")
    with running(DWELL, "script", "-i", Ticks(1).file(tmp_path / "d"), "-s", script) as child:
        child.stdout.readline()
        while child.poll() is None:
            child.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(0.05)
        assert child.returncode == -signal.SIGINT
