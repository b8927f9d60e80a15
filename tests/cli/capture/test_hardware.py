"""`stat` and `record` on hybrid CPUs, big.LITTLE and uncore PMUs, as other_machines.py has them."""

import os
import platform
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from counterdata import counted, counts, readings, rows
from harness import dwell, need, need_recording, run
from other_machines import BIG_LITTLE, HYBRID, SERVER, Machine
from recording import ordinary_user, running, workload

MACHINES = {
    "hybrid": (HYBRID, "new"),
    "big.LITTLE": (BIG_LITTLE, "new"),
    "big.LITTLE before Linux 6.6": (BIG_LITTLE, "old"),
}
MS = 1e6


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=MACHINES)
def two_kinds(request, tmp_path):
    pmus, linux = MACHINES[request.param]
    return Machine(tmp_path, pmus, linux), list(pmus)


@pytest.fixture
def hybrid(tmp_path):
    return Machine(tmp_path, HYBRID)


@pytest.fixture
def server(tmp_path):
    return Machine(tmp_path, SERVER)


def on_both_kinds(first=30, second=60):
    """At least that many milliseconds on each."""
    spin = f"{workload()} spin"
    return "sh", "-c", f"taskset -c 0 {spin} {first}; taskset -c 1 {spin} {second}"


def stat(machine, *words, **options):
    return machine.dwell("stat", "-x,", *words, stdout=subprocess.DEVNULL, **options).stderr


def metrics(text):
    return {row[2]: (float(row[5]), row[6]) for row in rows(text) if row[5]}


def samples(data):
    """How many each event has on each CPU."""
    lines = dwell("script", "-i", data, "-F", "cpu,event").stdout.splitlines()
    return Counter((event.rstrip(":"), int(cpu[1:-1])) for cpu, event in map(str.split, lines))


def test_the_kinds_of_core_add_up_and_each_has_its_ratios(two_kinds):
    machine, kinds = two_kinds
    text = stat(machine, *on_both_kinds())
    plain = text.replace(":u", "").replace("/u,", "/,")
    found, ratios = counts(plain), metrics(plain)
    cycles = [found[f"{kind}/cycles/"] for kind in kinds]
    assert cycles[0] > 25 * MS and cycles[1] > 50 * MS
    assert sum(cycles) == pytest.approx(found["task-clock"] * MS, rel=0.05)
    for kind in kinds:
        assert ratios[f"{kind}/cycles/"] == (pytest.approx(1, rel=0.05), "GHz")
        assert ratios[f"{kind}/instructions/"] == (pytest.approx(1, rel=0.05), "insn per cycle")
        assert ratios[f"{kind}/branch-misses/"] == (pytest.approx(100, rel=0.05), "of all branches")


def test_an_older_kernel_is_asked_for_arms_own_codes(tmp_path):
    machine = Machine(tmp_path, BIG_LITTLE, "old")
    found = counts(stat(machine, "-e", "instructions:u,L1-dcache-loads:u,LLC-loads:u", "true"))
    assert [request[:2] for request in machine.opened()] == [(8, 8), (9, 8), (8, 4), (9, 4)]
    assert found["armv8_cortex_a72/LLC-loads/u"] == "<not supported>"


def test_a_name_keeps_its_own_code_where_other_terms_add_bits(hybrid):
    stat(hybrid, "-e", "cpu_atom/cpu-cycles/u,cpu_atom/cpu-cycles,cmask=2/u", "true")
    assert [request[:2] for request in hybrid.opened()] == [(0, 10 << 32), (10, 0x200003C)]


def test_a_kind_of_core_that_is_off_is_left_out(tmp_path):
    machine = Machine(tmp_path, HYBRID | {"cpu_atom": HYBRID["cpu_atom"] | {"cpus": ""}})
    text = stat(machine, "-e", "cycles:u,topdown-retiring:u", "true")
    assert [row[2] for row in rows(text)] == ["cycles:u", "topdown-retiring:u"]


def test_the_mean_of_runs_has_a_zero_for_each_on_another_kind_of_core(hybrid):
    move_dwell = "if [ -e ran ]; then cpu=1; else cpu=0; fi; : >ran; taskset -pc $cpu $PPID"
    words = "-r2", "-e", "task-clock:u,cycles:u", "--pre", move_dwell, workload(), "spin", 30
    found = counts(stat(hybrid, *words))
    assert min(found.values()) > 0
    cycles = found["cpu_core/cycles/u"] + found["cpu_atom/cycles/u"]
    assert cycles == pytest.approx(found["task-clock:u"] * MS, rel=0.05)


def test_a_process_that_is_counted_on_chosen_cpus_is_not_scaled_up():
    """The kernel calls a thread's counter for one CPU enabled while it runs on another."""
    need_recording()
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("it takes CPUs 0 and 1")
    os.mkfifo("go")
    os.mkfifo("done")
    touch = f"{counted()} faults"
    work = f"read _ <go; taskset -c 0 {touch} 5000; taskset -c 1 {touch} 5000; echo >done"
    with running("sh", "-c", work) as child:
        words = "-x,", "-e", "faults:u", "-p", child.pid, "-C", "0,1"
        text = dwell("stat", *words, "sh", "-c", "echo >go; read _ <done").stderr
    assert 10_000 <= counts(text)["faults:u"] < 11_000


def test_a_group_is_counted_on_each_kind_of_core(two_kinds):
    machine, kinds = two_kinds
    text = stat(machine, "-e", "task-clock:u,{cycles,instructions}:u", *on_both_kinds())
    found = counts(text)
    names = [f"{kind}/{event}/" for kind in kinds for event in ("cycles", "instructions")]
    assert list(found) == ["task-clock:u", *names]
    total = found[names[1]] + found[names[3]]
    assert total == pytest.approx(found["task-clock:u"] * MS, rel=0.05)


def test_a_group_is_sampled_on_each_kind_of_core(two_kinds):
    machine, kinds = two_kinds
    words = "-e", "{cycles,instructions,faults}:u", "-c", 500_000, "--sample-cpu"
    machine.dwell("record", "-N", "-o", "data", *words, *on_both_kinds())
    events = ("cycles", "instructions")
    expected = {(f"{kind}/{event}/", cpu) for cpu, kind in enumerate(kinds) for event in events}
    assert set(samples("data")) == expected
    groups = run(need("perf"), "evlist", "-g", "-i", "data").stdout.split()
    assert groups == [f"{{{kind}/cycles/,{kind}/instructions/,faults}}" for kind in kinds]


@pytest.mark.parametrize("cpu", [0, 1])
@pytest.mark.parametrize("events", [[], ["-e", "cycles"], ["-e", "{cycles,faults}"]])
def test_recording_on_cpus_of_one_kind(hybrid, cpu, events):
    with running("taskset", "-c", cpu, workload(), "threads", 600_000) as child:
        child.stdout.readline()
        words = *events, "--all-user", "-C", cpu, "-p", child.pid, "sleep", 0.01
        assert "cpu-clock" not in hybrid.dwell("record", "-N", "-o", "data", *words).stderr
    assert {request.config >> 32 for request in hybrid.opened()} == {(4, 10)[cpu]}
    assert {request.cpu for request in hybrid.opened()} - {-1} == {cpu}


def test_counting_on_cpus_of_one_kind(hybrid):
    text = stat(hybrid, "-C", 1, "-e", "cycles:u,{instructions,faults}:u", "true")
    assert list(counts(text)) == ["cpu_atom/cycles/u", "cpu_atom/instructions/", "faults"]
    assert "not supported" not in text
    with running("sleep", 600) as child:
        words = "record", "-o", "data", "-e", "slots:u", "-C", 1, "-p", child.pid
        assert "none of the chosen CPUs" in hybrid.dwell(*words, status=1).stderr


@pytest.mark.parametrize("stacks, precise", [("fp", 3), ("dwarf", 0)])
def test_the_default_event_is_precise_unless_stacks_are_copied(hybrid, stacks, precise):
    hybrid.dwell("record", "-N", "-o", "data", "--call-graph", stacks, "true")
    assert {request.precise for request in hybrid.opened()} == {precise}


@pytest.mark.parametrize(
    "events, lines",
    [
        ("uncore_imc/cas_count_read/", 1),
        ("cas_count_read,cas_count_read", 2),
        ("{uncore_imc/cas_count_read/,uncore_imc/clockticks/}", 2),
        ("{cas_count_read,clockticks}", 2),
    ],
)
def test_the_boxes_of_a_pmu_are_summed(server, events, lines):
    shown = rows(stat(server, "record", "-o", "data", "-a", "-e", events, "true"))
    assert [row[2] for row in shown] == events.strip("{}").split(",")
    assert Counter((request.type, request.cpu) for request in server.opened()) == {
        (21, 0): lines,
        (22, 0): lines,
    }
    boxes = [reading[2] for reading in readings(dwell("script", "-i", "data").stdout)]
    assert len(boxes) == 2 * lines and min(boxes) > 0
    assert sum(int(row[0]) for row in shown) == sum(boxes)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the names are Intel's")
@pytest.mark.parametrize(
    "name, boxes", [("UNC_M_CAS_COUNT.RD", [21, 22]), ("skx_unc_imc0::UNC_M_CAS_COUNT:RD", [21])]
)
def test_a_vendors_uncore_event_is_counted_once_for_each_socket(server, name, boxes):
    text = stat(server, "-a", "-e", name, "true", env={"LIBPFM_FORCE_PMU": "skx_unc_imc0"})
    assert [row[2] for row in rows(text)] == [name]
    assert [request[:4] for request in server.opened()] == [(box, 0x304, -1, 0) for box in boxes]


def test_energy_is_counted_while_a_command_runs(server):
    text = server.dwell("stat", "-e", "power/energy-pkg/,duration_time", "true").stderr
    assert "for 'system wide'" in text and re.search(r"\d Joules power/energy-pkg/", text)
    assert [request[:4] for request in server.opened()] == [(20, 2, -1, 0)]


def test_a_command_is_never_widened_to_the_system_for_its_own_events(server):
    text = server.dwell("stat", "-e", "power/energy-pkg/,faults", "true").stderr
    assert "power/energy-pkg/ counts only for whole CPUs: use -a" in text
    assert all(request.pid > 0 for request in server.opened())


def test_any_cpu_of_a_socket_can_read_its_uncore(server):
    socket = "/sys/devices/system/cpu/cpu{}/topology/physical_package_id"
    if len({Path(socket.format(cpu)).read_text() for cpu in (0, 1)}) > 1:
        pytest.skip("CPUs 0 and 1 are in two sockets")
    assert counts(stat(server, "-C", 1, "-e", "power/energy-pkg/", "true"))["power/energy-pkg/"] > 0
    assert [request.cpu for request in server.opened()] == [1]


@pytest.mark.parametrize("level", [3, 4])
@pytest.mark.parametrize("command", ["stat", "record"])
def test_debians_strictest_level_is_lifted_only_by_cap_sys_admin(tmp_path, level, command):
    machine = Machine(tmp_path, SERVER, "strict")
    (machine.sysfs / "paranoid").write_text(f"{level}\n")
    message = machine.dwell(command, "-o", "data", "true", status=1).stderr
    assert f"CAP_SYS_ADMIN or 'sysctl kernel.perf_event_paranoid=2'; it is now {level}" in message
    assert "CAP_PERFMON" not in message


def test_switches_that_a_user_may_not_see_are_not_called_none():
    with ordinary_user() as (as_user, _):
        found = counts(as_user("stat", "-x,", "-e", "{cs,faults},migrations", "sleep", 0.01).stderr)
    assert found["cs:u"] == found["migrations:u"] == "<not counted>" and found["faults:u"] > 0


@pytest.mark.parametrize("level, event", [([], "cpu_core/cycles/"), (["--all-user"], "cpu-clock")])
def test_waits_are_recorded_with_a_clock_if_a_level_is_left_out(hybrid, level, event):
    need_recording("cpu-clock:k")
    hybrid.dwell("record", "-N", "-o", "data", "--off-cpu", *level, "true")
    assert dwell("evlist", "-i", "data").stdout.startswith(event)
