"""What --html writes, and refuses to, seen without a browser."""

import random
import re
import stat

import pytest
from counterdata import BY_CPU, BY_THREAD, Counters
from harness import Lab, dwell
from page_data import (
    DEMO,
    choosing,
    data_in,
    folded,
    page_of,
    server,
    stacks_in,
    time_option,
    weight_of,
    write_page,
)
from perfdata import IP, TID, USUAL, Recording
from report_data import Stacks
from syscall_data import Calls

LAB = ["fp", "group", "family-dwarf", "kmem-slab", "switch-events", "trace-family", "sched-stat"]


def options_of(name):
    return DEMO if name == "demo" else Lab(f"amd64/{name}").options


@pytest.mark.parametrize("name", ["demo", *LAB])
def test_every_profile_has_the_stacks_of_report_in_all_and_in_a_range(name, tmp_path):
    options = options_of(name)
    data = data_in(write_page(tmp_path, "report", *options))
    slices = sorted(random.Random(name).sample(range(data["timeline"]["slices"]), 2))
    assert len(data["profiles"]) >= 2
    for profile in data["profiles"]:
        words = [*options, *choosing(profile)]
        assert stacks_in(data, profile) == folded(*words) != {}
        window = time_option(data, *slices)
        expected = folded(*words, *window)
        if profile["weight"] == "live-bytes":  # allocated in the range, and live at the very end
            first = window[1].split(",")[0]
            after = time_option(data, slices[1], slices[1] + 1)[1].split(",")[0]
            expected = folded(*words, "--time", f"{first},") - folded(*words, "--time", f"{after},")
        assert stacks_in(data, profile, *slices) == expected


def test_filters_cut_waits_and_keep_the_total(tmp_path):
    whole = data_in(write_page(tmp_path, "report", *DEMO))
    first, second = time_option(whole, 100, 200)[1], time_option(whole, 500, 700)[1]
    words = [*DEMO, "--time", f"{first} {second}", "--weight", "wall"]
    data = data_in(write_page(tmp_path, "report", *words, "-S", "do_nanosleep"))
    profile, length = data["profiles"][0], whole["timeline"]["sliceLength"]
    shown, hidden = stacks_in(data, profile), weight_of(profile["tallies"][0]["hidden"])
    assert shown == folded(*words, "-S", "do_nanosleep")
    assert hidden and shown.total() + hidden == 300 * length
    assert (data["timeline"]["slices"], data["timeline"]["sliceLength"]) == (600, length)
    assert not stacks_in(data, profile, 100, 400)


def test_a_lane_has_its_threads_states_and_system_calls(tmp_path):
    data = data_in(write_page(tmp_path, "report", *DEMO))
    [lane] = data["timeline"]["lanes"]
    times = {name: weight_of(series) for name, series in lane["tracks"].items()}
    assert times.pop("syscall") == folded(*DEMO, "--weight", "syscall-time").total()
    assert sum(times.values()) == folded(*DEMO, "--weight", "wall").total()
    assert sum(times.values()) - times["running"] == folded(*DEMO, "--weight", "off-cpu").total()


def test_weight_and_event_choose_what_opens(tmp_path):
    words = ["--weight", "field:id", "--event", "sys_exit"]
    profiles = data_in(write_page(tmp_path, "report", *DEMO, *words))["profiles"]
    assert profiles[0]["weight"] == "field:id"
    assert {profile["event"] for profile in profiles} == {"raw_syscalls:sys_exit", ""}


def test_a_weight_that_fails_late_is_left_out_unless_it_was_asked_for(tmp_path):
    options = options_of("sched-stat-injected")
    data = data_in(write_page(tmp_path, "report", *options))
    assert {profile["weight"] for profile in data["profiles"]} == {"period", "samples", "off-cpu"}
    assert any("lacks the weight wall" in text for text in data["recordings"][0]["warnings"])
    done = dwell("report", *options, "--weight", "wall", "--html", tmp_path / "no", status=1)
    assert "rewritten by inject" in done.stderr and not (tmp_path / "no").exists()


def test_it_is_the_same_for_any_jobs_and_from_a_pipe(tmp_path):
    options = options_of("sched-syscalls")
    pages = [write_page(tmp_path, "report", *options, "--jobs", n).read_bytes() for n in (1, 5)]
    assert pages[0] == pages[1]
    stacks = server(tmp_path)
    from_file = data_in(page_of(stacks))
    piped = write_page(tmp_path, "report", "-i", "-", "--symfs", tmp_path, input=stacks.pipe())
    assert data_in(piped)["profiles"] == from_file["profiles"]


def test_it_holds_no_stack_bytes_and_no_buffers(tmp_path):
    calls = Calls(named=["enter_write", "enter_openat"])
    event = calls.event("cpu-clock", USUAL | 1 << 13, user_stack=64)
    calls.sample(event, 5, tail=calls.pack("Q64sQ", 64, b"on-the-stack" * 5, 64))
    calls.open("/private/path", 3)
    calls.call("write", 3, b"in-a-buffer", 11, result=11)
    assert "in-a-buffer" in calls.trace(tmp_path)
    page = write_page(tmp_path, "report", "-i", tmp_path / "calls.data")
    assert [row["name"] for row in data_in(page)["syscalls"]["rows"]] == ["openat", "write"]
    assert not re.search("on-the-stack|in-a-buffer", page.read_text())


def test_it_is_no_more_readable_than_its_recordings_and_never_replaces_one(tmp_path):
    stacks = server(tmp_path)
    shared, private = stacks.save("shared"), stacks.save("private")
    private.chmod(0o600)
    for words in (["report", "-i", private], ["diff", shared, private], ["diff", private, shared]):
        assert stat.S_IMODE(write_page(tmp_path, *words).stat().st_mode) == 0o600
        assert "is not a page" in dwell(*words, "--html", private, status=1).stderr
    # With the page's name left out, the first recording would be taken for it.
    assert "is not a page" in dwell("diff", "--html", private, shared, status=1).stderr
    assert private.read_bytes() == shared.read_bytes()


@pytest.mark.parametrize(
    "words, message",
    [
        ("report --folded", "only one of"),
        ("report --stdio", "does not go with --stdio"),
        ("report --tui", "does not go with --html"),
        ("report --sort sym", "--html does not go with --sort"),
        ("report --weight wall", "does not show when threads ran"),
        ("report --event nothing", "has no event 'nothing'"),
        ("report --html -", "name of a file"),
        ("report --html no/such/folder", "No such file"),
        ("report -i counts --comms x", "holds counts"),
        ("stat report", "holds samples, not counts"),
        ("stat report -j", "cannot go with -x, -j"),
        ("stat -e task-clock", "stat report --html"),
        ("diff perf.data perf.data perf.data", "two recordings, not 3"),
        ("diff perf.data perf.data -c ratio", "options that shape the table"),
        ("diff perf.data other", "no event in common"),
    ],
)
def test_refusals_leave_the_old_page(words, message, tmp_path):
    server(tmp_path).save()
    other = Recording()
    other.sample(other.event("faults", config=2), 5)
    other.file(tmp_path / "other")
    Counters(["faults"]).begin().file(tmp_path / "counts")
    (tmp_path / "old").write_text("<old>")
    command, rest = re.match(r"(stat report|\w+) ?(.*)", words).groups()
    done = dwell(*command.split(), "--html", "old", *rest.split(), cwd=tmp_path, status=None)
    assert done.returncode and message in done.stderr
    assert (tmp_path / "old").read_text() == "<old>"


def test_samples_with_no_time_make_no_timeline(tmp_path):
    recording = Recording()
    recording.sample(recording.event(sample_type=IP | TID), 0)
    data = data_in(write_page(tmp_path, "report", "-i", recording.file(tmp_path / "x")))
    assert data["timeline"]["slices"] == 0
    assert stacks_in(data, data["profiles"][0]).total() == 1


def test_time_is_given_up_when_it_is_what_takes_the_room(tmp_path):
    calls = Calls()
    threads = range(1, 1201)
    for tid in threads:
        calls.comm(1, tid, f"t{tid}")
        calls.enter("poll", pid=tid)
    calls.now += 1_000_000
    for tid in threads:
        calls.leave("poll", after=0, pid=tid)
    words = ["-i", calls.file(tmp_path / "x"), "--weight", "syscall-time"]
    page = write_page(tmp_path, "report", *words)
    data = data_in(page)
    assert page.stat().st_size < 10**7 and data["timeline"]["slices"] < 512
    assert stacks_in(data, data["profiles"][0]) == folded(*words)
    assert [lane["threads"] for lane in data["timeline"]["lanes"]] == [1] * 199 + [1001]


def test_long_names_are_merged_to_fit_too(tmp_path):
    stacks = Stacks(tmp_path)
    for n in range(4000):
        stacks.add(["main", f"f{n}" + "x" * 3000], 1 + n)
    page = page_of(stacks)
    data = data_in(page)
    assert page.stat().st_size < 10**7 and data["profiles"][0]["tallies"][0]["merged"]
    assert stacks_in(data, data["profiles"][0]).total() == 4000 * 4001 // 2


def test_intervals_are_joined_to_fit_and_keep_their_sum(tmp_path):
    counters = Counters(["faults"]).begin(interval=1)
    for n in range(1, 5002):
        counters.reading(counters.events[0], n * n, enabled=n)
        counters.end_round(n * 10**6)
    shown = data_in(write_page(tmp_path, "stat", "report", "-i", "-", input=counters.pipe()))
    [line] = shown["counters"]["events"][0]["lines"]
    assert shown["counters"]["intervalsAPoint"] == 4
    assert line["counts"][:2] == [16, 64 - 16] and sum(line["counts"]) == line["total"] == 5001**2


@pytest.mark.parametrize(
    "words, places",
    [("stat report", ["CPU0", "CPU4"]), ("report", ["CPU0", "CPU4"]), ("stat report --aggr", [""])],
)
def test_counters_are_summed_as_stat_sums_them(words, places, tmp_path):
    counters = Counters(["faults"]).begin(cpus=(0, 4), mode=BY_CPU)
    for cpu in (0, 4):
        counters.reading(counters.events[0], 10 + cpu, cpu=cpu)
    counters.end_round(1000)
    data = data_in(write_page(tmp_path, *words.split(), "-i", "-", input=counters.pipe()))
    assert data["counters"]["places"] == places
    assert sum(line["total"] for line in data["counters"]["events"][0]["lines"]) == 24


def test_too_many_counts_at_a_time_are_refused(tmp_path):
    counters = Counters(["faults"] * 20)
    counters.begin(threads={tid: "t" for tid in range(1, 2001)}, mode=BY_THREAD)
    counters.reading(counters.events[0], 1)
    counters.end_round(1000)
    words = ["stat", "report", "-i", "-", "--html", tmp_path / "x"]
    assert "sum them with --aggr" in dwell(*words, input=counters.pipe(), status=1).stderr
