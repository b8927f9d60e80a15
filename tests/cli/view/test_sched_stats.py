"""`sched stats report` and `diff`. Recording watches the whole system, so nothing here does."""

import random
import re

import pytest
from harness import FIXTURES, dwell
from perfdata import Recording

CPU = None
SUMMARY = "<ALL CPUS SUMMARY>"
CPU_NAMES = ["yld_count", "array_exp", "sched_count", "sched_goidle", "ttwu_count", "ttwu_local"]
CPU_NAMES += ["rq_cpu_time", "run_delay", "pcount"]


def domain_names(version):
    """In the order of the kernel's sched-stats.rst."""
    kinds = ["idle", "busy", "newidle"] if version == 15 else ["busy", "idle", "newidle"]
    imbalances = ["_load", "_util", "_task", "_misfit"] if version == 17 else [""]
    fields = ["count", "balanced", "failed", *(f"imbalance{kind}" for kind in imbalances)]
    fields += ["gained", "hot_gained", "nobusyq", "nobusyg"]
    others = """alb_count alb_failed alb_pushed sbe_count sbe_balanced sbe_pushed sbf_count
        sbf_balanced sbf_pushed ttwu_wake_remote ttwu_move_affine ttwu_move_balance"""
    return [f"{kind}_lb_{field}" for kind in kinds for field in fields] + others.split()


def write(path, *readings, version=17, order="<", names=None, jiffies=100):
    """A reading maps (cpu, level) to counters by name, and `names` maps it to a domain's name."""
    data = Recording(order)
    for number, reading in enumerate(readings):
        for (cpu, level), counters in reading.items():
            head = data.pack("QIHH", 5000 + number * jiffies, cpu, version, level or 0)
            fields = CPU_NAMES if level is CPU else domain_names(version)
            values = [counters.get(name, 0) for name in fields]
            if level is CPU:
                data.record(85, head + data.pack("6I3Q", *values))
            else:
                data.record(86, head + data.pack(f"{len(values)}I", *values).ljust(184, b"\0"))
    cpus = sorted({cpu for cpu, _ in readings[-1]})
    data.features[7] = data.pack("II", len(cpus), len(cpus))
    data.features[32] = data.pack("II", version, 2)
    for cpu in cpus:
        levels = [level for own, level in readings[-1] if own == cpu and level is not CPU]
        data.features[32] += data.pack("II", cpu, len(levels))
        for level in levels:
            texts = [(names or {}).get((cpu, level), "MC")] * (version == 17) + ["3", "0-1"]
            data.features[32] += data.pack("I", level) + b"".join(map(data.string, texts))
    return data.file(path)


def rising(path, rises, **options):
    return write(path, dict.fromkeys(rises, {}), rises, **options)


def tables(text):
    """By heading and then by row, the figures."""
    return {
        part.partition("\n")[0]: {
            name: re.findall(r"-?[\d.]+|-", figures)
            for name, figures in re.findall(r"^(\S.*?) +: (.*)", part, re.M)
        }
        for part in text.split("\nCPU: ")[1:]
    }


def report(path, *words, **options):
    return dwell("sched", "stats", "report", "-i", path, *words, **options)


@pytest.mark.parametrize("version", [15, 17])
def test_each_cpus_tables_are_perfs(version):
    ours = report(FIXTURES / f"sched-stats/v{version}.data").stdout
    theirs = (FIXTURES / f"sched-stats/v{version}.txt").read_text()
    assert list(tables(ours)) == list(tables(theirs))
    # Where there is nothing to divide by, perf prints a zero.
    ours = re.sub(r"    -(?= \))", "0.00%", re.sub(r"   -(?= \$|\n)", "0.00", ours))
    assert ours[ours.index("CPU: 0\n") :] == theirs[theirs.index("CPU: 0\n") :]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("version", [15, 16, 17])
def test_every_counter_rises_by_what_was_planted_even_if_it_wraps(version, order, tmp_path):
    chance = random.Random(version)
    before, after, planted = {}, {}, {}
    for level, names in (CPU, CPU_NAMES), (0, domain_names(version)):
        before[0, level], after[0, level] = {}, {}
        for name in names:
            bits = 64 if name in CPU_NAMES[6:] else 32
            planted[name] = chance.randrange(2 ** (bits - 20))
            before[0, level][name] = start = 2**bits - chance.randrange(1, 4000)
            after[0, level][name] = (start + planted[name]) % 2**bits
    done = report(write(tmp_path / "data", before, after, version=version, order=order, jiffies=0))
    *_, cpu, domain = tables(done.stdout).values()
    shown = [(name, int(row[0])) for name, row in (cpu | domain).items() if name[0] != "*"]
    assert (shown, done.stderr) == (list(planted.items()), "")


def test_a_summary_is_the_mean_of_domains_of_one_name(tmp_path):
    rises = {
        (0, CPU): {"sched_count": 3, "sched_goidle": 1},
        (0, 0): {"idle_lb_count": 50},
        (0, 1): {"idle_lb_count": 7, "idle_lb_failed": 5, "idle_lb_gained": 3},
        (1, CPU): {"sched_count": 2},
        (1, 0): {"idle_lb_count": 1},
    }
    path = rising(tmp_path / "data", rises, names={(0, 0): "S\x1bMT"})
    found = tables(report(path).stdout)
    assert found[SUMMARY]["sched_goidle"] == ["0", "20.00"]
    assert found[SUMMARY]["ttwu_local"] == ["0", "-"]
    assert found[rf"{SUMMARY} | DOMAIN: S\x1bMT"]["idle_lb_count"] == ["50", "2.00"]
    assert found[f"{SUMMARY} | DOMAIN: MC"]["idle_lb_count"] == ["4", "25.00"]
    assert found[f"{SUMMARY} | DOMAIN: MC"]["*idle_lb_avg_pulled"] == ["1.00"]

    found = tables(report(path, "--cpu", "1", "--verbose").stdout)
    assert list(found)[2:] == ["1", "1 | DOMAIN: MC | DOMAIN_CPUS: 0-1"]
    assert found[SUMMARY]["times that the scheduler chose a task"] == ["2"]


@pytest.mark.parametrize("later", [{}, {(1, CPU): {}, (1, 0): {"busy_lb_count": 2}}])
def test_what_went_or_started_again_is_left_out(later, tmp_path):
    before = {(0, CPU): {}, (1, CPU): {}, (1, 0): {"busy_lb_count": 900}}
    done = report(write(tmp_path / "data", before, {(0, CPU): {}} | later))
    assert "DOMAIN" not in done.stdout and "are left out" in done.stderr


def test_diff_matches_counters_across_versions(tmp_path):
    old = {(0, CPU): {"pcount": 40}, (0, 0): {"idle_lb_count": 10, "idle_lb_imbalance": 9}}
    new = {(0, CPU): {"pcount": 30, "yld_count": 1}, (0, 0): {"idle_lb_count": 25}}
    rising(tmp_path / "perf.data.old", old, version=15)
    rising(tmp_path / "perf.data", new)
    text = dwell("sched", "stats", "diff", cwd=tmp_path).stdout
    cpu, domain = tables(text).values()
    assert (cpu["pcount"], cpu["yld_count"]) == (["40", "30", "-25.00"], ["0", "1", "-"])
    assert domain["idle_lb_count"] == ["10", "25", "150.00", "10.00", "4.00"]
    assert domain["idle_lb_imbalance"] == ["9", "-", "-"]
    for files in ["perf.data"], ["perf.data.old", "perf.data"]:
        assert dwell("sched", "stats", "diff", *files, cwd=tmp_path).stdout == text


@pytest.mark.parametrize(
    ("readings", "version", "words", "complaint"),
    [
        (1, 17, "report", "only one reading"),
        (3, 17, "report", "more than two readings"),
        (2, 14, "report", "of version 14"),
        (2, 17, "report --cpu 5", "none of these CPUs"),
        (2, 17, "report --output x", "-o is for"),
        (2, 17, "diff a b c", "two recordings, not 3"),
    ],
)
def test_refusals(readings, version, words, complaint, tmp_path):
    write(tmp_path / "perf.data", *[{(0, CPU): {}}] * readings, version=version)
    assert complaint in dwell("sched", "stats", *words.split(), cwd=tmp_path, status=1).stderr


def test_other_recordings_and_short_records_are_refused(tmp_path):
    data = Recording()
    data.event()
    data.round()
    assert "no readings" in report(data.file(tmp_path / "data"), status=1).stderr
    data.record(85, bytes(24))
    assert "too short" in report(data.file(tmp_path / "data"), status=1).stderr


def test_other_commands_open_the_file():
    assert "SCHEDSTAT_CPU" in dwell("report", "-D", "-i", FIXTURES / "sched-stats/v15.data").stdout
