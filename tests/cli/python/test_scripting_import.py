"""`import dwell`, from an ordinary Python."""

import ast
import textwrap
from collections import Counter

import pytest
from harness import Lab, dwell
from script_cases import Ticks, needs_language, plain_python

pytestmark = needs_language("python")


def evaluate(code, source, **options):
    """What `code` prints, with `r` the open recording: a Lab, or a path."""
    opening = f"r = dwell.open({str(source)!r})"
    if isinstance(source, Lab):
        paths = f"symfs={str(source.symfs)!r}, kallsyms={str(source.kallsyms)!r}"
        opening = f"r = dwell.open({str(source.data)!r}, {paths})"
    done = plain_python(f"import dwell\n{opening}\n{textwrap.dedent(code)}", **options)
    return ast.literal_eval(done.stdout)


@pytest.mark.parametrize("order", "<>")
def test_the_header_and_a_sample(tmp_path, order):
    data = Ticks(order=order)
    data.tick(-4, b"\xc3\xa9", period=9, chain=[0x77])
    code = """
        (s,) = r.samples()
        print([r.events, r.machine, r.hostname, "period" in r.weights, dwell.__version__,
               s._replace(stack=[f._asdict() for f in s.stack])._asdict()])
    """
    *header, version, sample = evaluate(code, data.file(tmp_path / "d"))
    assert header == [["demo:tick"], "x86_64", "test", True]
    assert version == dwell("version").stdout.split()[-1]
    frame = {"function": None, "module": "[unknown]", "path": "[unknown]", "address": 0x77}
    assert sample == {
        **{"event": "demo:tick", "time": 5 * 10**9 + 1, "pid": 10, "tid": 11, "cpu": 2},
        **{"comm": "worker", "period": 9, "ip": 0x1000, "addr": 0},
        "stack": [frame | {"is_kernel": False, "is_inlined": False}],
        "fields": {"label": "é", "count": -4, "mode": 3},
    }


def test_samples_are_those_that_perf_printed():
    lab = Lab("s390x/fp")
    code = "print([(s.tid, s.period, [f.function for f in s.stack]) for s in r.samples()])"
    samples = evaluate(code, lab)
    theirs = [text.splitlines() for text in lab.expected("script.stdout").strip().split("\n\n")]
    assert len(samples) == len(theirs) > 100
    for (tid, period, names), (head, *calls) in zip(samples, theirs, strict=True):
        assert {str(tid), str(period)} < set(head.split())
        wanted = [call.split()[1].split("+")[0] for call in calls]
        assert [name or "[unknown]" for name in names] == wanted if calls else len(names) == 1


@pytest.mark.parametrize(
    "recording, weight, unit",
    [
        ("amd64/fp", "period", "count"),
        ("amd64/sched-stat", "off-cpu", "nanoseconds"),
        ("amd64/trace", "syscall-time", "nanoseconds"),
        ("amd64/kmem-slab", "alloc-bytes", "bytes"),
    ],
)
def test_a_profile_weighs_what_the_report_does(recording, weight, unit):
    lab = Lab(recording)
    code = f"""
        p = r.profile({weight!r})
        assert {weight!r} in r.weights and p.total == sum(p.folded().values())
        print([p.unit, p.total, [(e.comm, e.weight) for e in p.entries]])
    """
    found_unit, total, entries = evaluate(code, lab)
    by_thread_name = Counter()
    for line in lab.dwell("report", "--weight", weight, "--folded").stdout.splitlines():
        by_thread_name[line.rsplit(" ", 1)[0].split(";")[0]] += int(line.split()[-1])
    assert (found_unit, total) == (unit, by_thread_name.total()) and total
    assert entries == sorted(entries, key=lambda entry: -entry[1])
    for comm, weighs in entries:
        by_thread_name[comm] -= weighs
    assert not +by_thread_name


def test_known_sleeps_and_their_labels():
    code = """
        p = r.profile("off-cpu", comms=["sleeper"])
        print([(e.weight, e.spans, e.labels["state"]) for e in p.entries
               if any(f.function == "slow_path" for f in e.stack)])
    """
    (time, spans, state), (delay, _, after) = evaluate(code, Lab("amd64/sched-stat"))
    assert after == "runnable" and time + delay < 105e6
    assert 100e6 < time < 105e6 and spans == 1 and "sleep" in state


def test_filters_and_options(tmp_path):
    data = Ticks(2)
    data.tick(7, pid=20, tid=21, cpu=0)
    code = """
        def counts(**filters):
            return [s.fields["count"] for s in r.samples(stacks=False, **filters)]
        short = dwell.open(r.path, max_stack=1, jobs=1, inline=False, demangle=False, force=True)
        print([counts(cpus=[0]), counts(pids=[10]), counts(tids="21"), counts(comms=["worker"]),
               counts(time="5.000000002,"), counts(dsos=["none"]), counts(symbols="none"),
               [len(s.stack) for s in short.samples()],
               r.profile("field:count", pids=[20]).entries[0].weight])
    """
    wanted = [[7], [0, 1], [7], [0, 1], [1, 7], [], [], [1, 1, 1], 7]
    assert evaluate(code, data.file(tmp_path / "d")) == wanted


@pytest.mark.parametrize(
    "recording, code, told",
    [
        ("amd64/fp", "dwell.open('/no/such')", "dwell.Error: /no/such: cannot open it"),
        ("amd64/fp", "dwell.open('/dev/null')", "Error: /dev/null can be read only once"),
        ("amd64/fp", "dwell.open(r.path, symfs='/no/such')", "/no/such"),
        ("amd64/fp", "dwell.open(r.path, sym='')", "TypeError: unexpected keyword argument 'sym'"),
        ("amd64/fp", "r.profile('syscall-time')", "holds no system calls"),
        ("amd64/fp", "r.profile(event='none')", "must be one of 'cpu-clock'"),
        ("amd64/fp", "next(r.samples(time='soon'))", "soon"),
        ("amd64/trace", "r.profile()", "must be one of 'raw_syscalls:sys_enter'"),
        ("amd64/stat", "next(r.samples())", "holds counts"),
    ],
)
def test_errors_name_their_cause(recording, code, told):
    opening = f"import dwell; r = dwell.open({str(Lab(recording).data)!r})"
    assert told in plain_python(f"{opening}; {code}", status=1).stderr.splitlines()[-1]


def test_gaps_are_warnings(tmp_path):
    data = Ticks(2)
    data.lost(data.now, 30)
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            list(r.samples(stacks=False)), r.profile()
        print([w.filename for w in caught
               if w.category is dwell.RecordingWarning and "lost" in str(w.message)])
    """
    assert evaluate(code, data.file(tmp_path / "d")) == ["<string>"] * 2


def test_readings_may_overlap_and_be_abandoned(tmp_path):
    code = """
        import threading
        same = all(a == b for a, b in zip(r.samples(), r.samples(), strict=True))
        for _ in range(20):
            next(r.samples())
        for thread in threading.enumerate():
            if thread is not threading.current_thread():
                thread.join()
        unfinished = r.samples()
        print([same, next(unfinished).period])
    """
    assert evaluate(code, Ticks(6000).file(tmp_path / "d")) == [True, 100]
