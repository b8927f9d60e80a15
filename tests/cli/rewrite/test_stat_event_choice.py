"""The flags of `stat` that choose events: metrics, kinds of core, boxes and groups."""

import json

import pytest
from counterdata import counts, rows
from harness import dwell, need_recording
from other_machines import HYBRID, INTEL_CORE, SERVER, Machine


def listed(*names):
    return {f"events/{name}": f"event=0,umask={0x80 + i}" for i, name in enumerate(names)}


FIRST = ["topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"]
SECOND = ["topdown-heavy-ops", "topdown-br-mispredict", "topdown-fetch-lat", "topdown-mem-bound"]
OLD = ["total-slots", "slots-retired", "slots-issued", "fetch-bubbles", "recovery-bubbles"]
SLOTS = {"events/slots": "event=0,umask=4"}


def core(files):
    return {"cpu": INTEL_CORE | {"type": 4} | files}


def names(done):
    return [row[2].removesuffix(":u") for row in rows(done.stderr) if row[2]]


def test_metrics_by_name_are_kept_in_a_recording():
    need_recording()
    words = ["-x,", "-M", "PAGE_faults_per_second", "--metrics", "CPUs_utilized"]
    live = dwell("stat", "record", "-o", "perf.data", *words, "true")
    assert names(live) == ["task-clock", "page-faults"]
    clock, faults = rows(live.stderr)
    assert (clock[-1], faults[-1]) == ("CPUs  CPUs_utilized", "faults/sec  page_faults_per_second")
    assert float(faults[-2]) == pytest.approx(1e9 * int(faults[0]) / int(clock[3]), rel=0.05)
    assert dwell("stat", "report", "-x,").stderr == live.stderr
    only = json.loads(dwell("stat", "report", "-j", "--metric-only").stderr)
    assert only == {clock[-1]: clock[-2], faults[-1]: faults[-2]}


@pytest.mark.parametrize(
    "words, cause",
    [
        (["-M", "nothing"], "no metric or group 'nothing'"),
        (["-M", "TopdownL2"], "lists no events for TopdownL2"),
        (["--topdown"], "lists no events for TopdownL1"),
        (["--td-level", "1"], "needs --topdown"),
        (["--topdown", "--td-level", "3"], "1 or 2"),
        (["-n", "--metric-only"], "gives no metrics"),
        (["--cputype", "123"], "no kind of core '123'"),
        (["--pmu-filter", "none"], "no PMU 'none'"),
    ],
)
def test_refusals(tmp_path, words, cause):
    env = {"SYSFS_PATH": str(tmp_path)}
    assert cause in dwell("stat", *words, "true", env=env, status=1).stderr


def test_topdown(tmp_path):
    machine = Machine(tmp_path, core(SLOTS | listed(*FIRST, *SECOND)))
    # The shim's events count on CPU 0 alone.
    done = machine.dwell("stat", "--topdown", "-x,", "taskset", "-c", "0", "true")
    headings, values = rows(done.stderr)
    assert headings[:2] == ["Retiring", "Bad Speculation"] and len(headings) == 13
    assert sum(map(float, values[:4])) == pytest.approx(100, abs=0.3)
    assert machine.opened()[0].config == 0x400
    words = ["--topdown", "--td-level", "1", "--no-metric-only", "-x,", "true"]
    assert names(machine.dwell("stat", *words)) == ["slots", *FIRST]
    assert "TopdownL1 TopdownL2" in machine.dwell("list", "--raw-dump", "metricgroups").stdout


def test_topdown_on_each_kind_of_core(tmp_path):
    machine = Machine(tmp_path, {pmu: files | listed(*FIRST) for pmu, files in HYBRID.items()})
    done = machine.dwell("stat", "-M", "TopdownL1", "--metric-only", "-j", "true")
    assert {"%  tma_retiring (" + pmu for pmu in HYBRID} <= {
        key.split("/")[0] for key in json.loads(done.stderr)
    }


def test_slots_of_a_whole_core_are_not_one_threads(tmp_path):
    files = listed(*(f"topdown-{name}" for name in OLD))
    files |= {"format/any": "config:21", "events/topdown-total-slots": "event=0x3c,any=1"}
    done = Machine(tmp_path, core(files)).dwell("stat", "--topdown", "true", status=1)
    assert "both threads of a core" in done.stderr


def test_transactions_and_groups(tmp_path):
    machine = Machine(tmp_path, core(listed("cycles-t", "cycles-ct", "tx-start")))
    done = machine.dwell("stat", "-T", "-x,", "true")
    assert names(done) == ["cycles", "cycles-t", "cycles-ct", "tx-start"]

    def groups(*words):
        machine.dwell("stat", "record", "-o", "perf.data", *words, "true")
        return dwell("report", "--header-only").stdout.count("# group:")

    assert groups("-M", "insn_per_cycle") == groups("--group", "-e", "cycles,faults") == 1
    assert groups("-M", "insn_per_cycle", "--metric-no-group") == 0


def test_kinds_of_core(tmp_path):
    machine = Machine(tmp_path, HYBRID)
    words = ["-x,", "-e", "{cycles:u,faults:u},task-clock:u", "true"]
    for flag in ("--cputype=atom", "--cputype=cpu_atom", "--pmu-filter=cpu_atom"):
        done = machine.dwell("stat", flag, *words)
        assert names(done) == ["cpu_atom/cycles/u", "faults", "task-clock"]
    done = machine.dwell("stat", "--hybrid-merge", "-x,", "-e", "cycles:u", "true")
    assert names(done) == ["cycles"] and counts(done.stderr)["cycles:u"] > 0
    assert {request.config >> 32 for request in machine.opened()} == {4, 10}


def test_boxes_apart(tmp_path):
    """With an event of the command's own, nothing is opened for a whole CPU."""
    machine = Machine(tmp_path, SERVER)
    words = ["--no-merge", "-x,", "-e", "faults,uncore_imc/clockticks/,cas_count_read", "true"]
    assert [row[2] for row in rows(machine.dwell("stat", *words).stderr) if row[2:]][1:] == [
        *(f"uncore_imc_{box}/clockticks/" for box in (0, 1)),
        *(f"cas_count_read [uncore_imc_{box}]" for box in (0, 1)),
    ]


def test_verbose_shows_the_readings():
    need_recording()
    lines = dwell("stat", "-v", "-x,", "-e", "faults:u", "true").stderr.splitlines()
    value, _, _, running = lines[-1].split(",")[:4]
    assert lines[-2] == f"faults:u: {value} {running} {running}"
