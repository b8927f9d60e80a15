"""`kmem stat` and the weights of allocations, on recordings whose answers are known."""

import random
import re
from collections import Counter

import pytest
from harness import Lab, dwell
from kmem_data import (
    FLAGS,
    PAGE,
    SLAB,
    Allocations,
    at,
    orders,
    page_rows,
    slab_rows,
    summary,
)
from perfdata import RAW

LIVE, REUSED = "Live at the end", "Reallocated with no free seen"
MISSED, STRAY = "Free may have been missed", "Frees with no allocation seen"
ENABLE_ON_EXEC, FREQUENCY = 12, 10


def names(text):
    return [row.name.removesuffix("+10") for row in slab_rows(text)]


@pytest.fixture
def three_sites(tmp_path):
    """Each site leads by one measure: small by waste, large by bytes, often by hits."""
    made = Allocations(tmp_path)
    made.allocate(0x3000, 32, "small", requested=8)
    made.free(0x3000, cpu=1)
    made.allocate(0x1000, 4096, "large")
    for _ in range(3):
        made.allocate(0x2000, 64, "often", requested=60)
        made.free(0x2000)
    return made


def test_sites_are_sorted_by_bytes(three_sites):
    assert slab_rows(three_sites.stat("--caller")) == [
        ("large+10", 4096, 4096, 1, 0),
        ("often+10", 192, 180, 3, 0),
        ("small+10", 32, 8, 1, 1),
    ]


@pytest.mark.parametrize(
    "keys, order",
    [
        ("bytes", "large often small"),
        ("hit", "often large small"),
        ("frag", "small often large"),
        ("pingpong,hit", "small often large"),
        ("callsite", "often large small"),
        ("ptr", "small often large"),
    ],
)
def test_sort_keys(three_sites, keys, order):
    assert names(three_sites.stat("--caller", "--sort", keys)) == order.split()


def test_options_count_on_either_side_of_the_word_stat(three_sites):
    options = ["--slab", "--caller", "-s", "hit", "-l", "2", "--raw-ip", "--time", "3,", "--alloc"]
    after = three_sites.stat(*options)
    assert three_sites.dwell("kmem", *options, "stat").stdout == after
    assert names(after) == [hex(at("often")), hex(at("large")), "0x1000", "0x2000"]


def test_sort_and_lines_apply_to_the_table_before_them_or_else_to_all(three_sites):
    each = three_sites.stat("--caller", "-s", "hit", "-l", 1, "--alloc", "-s", "ptr", "--line", 2)
    assert names(each) == ["often", "0x3000", "0x2000"]
    assert each.count("\n ... ") == 2
    assert names(three_sites.stat("-s", "hit", "-l", 1, "--caller", "--alloc")) == [
        "often",
        "0x2000",
    ]
    assert "..." not in three_sites.stat("--caller", "-l", 3)


def test_live_tables_hold_only_what_was_not_freed(three_sites):
    assert names(three_sites.stat("--live", "--caller", "--alloc")) == ["large", "0x1000"]


def test_an_address_allocated_again_is_live_once(tmp_path):
    made = Allocations(tmp_path, SLAB + PAGE)
    made.allocate(0x1000, 32, "small")
    made.allocate(0x1000, 64, "large")
    made.allocate_pages(7)
    made.allocate_pages(7, order=1)
    slab = summary(made.stat("--slab"))
    assert (slab[LIVE], slab[REUSED], slab["Net total bytes allocated"]) == ([1, 64], [1, 32], [64])
    pages = made.stat("--page", "--live", "--caller")
    assert [(row.kb, row.hits) for row in page_rows(pages)] == [(8, 1)]
    assert summary(pages)[REUSED] == [1, 4]
    assert made.folded("live-bytes") == {"app;large": 64, "app;__alloc_frozen_pages_noprof": 8192}
    warnings = made.dwell("report", "--weight", "live-bytes").stderr
    assert "allocated again with no free seen: 2 of the allocations (4128 bytes)" in warnings


def test_unmatched_frees_are_disclosed_and_free_nothing(tmp_path):
    made = Allocations(tmp_path)
    made.allocate(0x1000)
    for pointer in (0x1000, 0x1000, 0x2000, 0, 16):  # The last two are no objects at all.
        made.free(pointer)
    figures = summary(made.stat())
    assert (figures["Total bytes freed"], figures[STRAY]) == ([64], [2])


def test_what_outlives_lost_events_is_no_leak(tmp_path):
    made = Allocations(tmp_path)
    made.allocate(0x1000, 32, "small")
    made.allocate(0x2000, 8, "often")
    made.lose()
    made.free(0x2000)
    made.allocate(0x3000, 64, "large")
    text = made.stat("--live", "--caller")
    assert (names(text), summary(text)[MISSED]) == (["large"], [1, 32])
    assert made.folded("live-bytes") == {"app;large": 64}
    assert sum(made.folded("alloc-bytes").values()) == 104
    warnings = made.dwell("report", "--weight", "live-bytes").stderr
    assert "may have been lost or not recorded: 1 of the allocations (32 bytes)" in warnings


def test_a_loss_that_only_the_final_count_tells_of_puts_all_in_doubt(tmp_path):
    made = Allocations(tmp_path)
    made.allocate(0x1000)
    made.side(13, made.pack("Q", 5), 0, 0, misc=0)  # LOST_SAMPLES
    figures = summary(made.stat())
    assert (figures[LIVE], figures[MISSED]) == ([0, 0], [1, 64])


def test_nothing_is_live_whose_free_was_not_recorded(tmp_path):
    made = Allocations(tmp_path, ["kmalloc"])
    made.allocate(0x1000)
    assert summary(made.stat())[MISSED] == [1, 64]
    assert made.folded("alloc-bytes") == {"app;small": 64}
    assert "not their frees" in made.dwell("report", "--weight", "live-bytes", status=1).stderr


@pytest.mark.parametrize(
    "command, is_partial",
    [
        ("", True),
        ("perf record -p 1", True),
        ("perf record -C0", True),
        ("kmem record -- ls -t", False),
    ],
)
def test_a_recording_of_some_tasks_claims_no_leaks(tmp_path, command, is_partial):
    made = Allocations(tmp_path)
    made.set_command_line(command)
    made.events[0].flags += [ENABLE_ON_EXEC] * (not command)
    made.allocate(0x1000)
    done = made.dwell("kmem", "stat")
    assert (LIVE not in done.stdout) == is_partial
    for warnings in (done.stderr, made.dwell("report", "--weight", "live-bytes").stderr):
        assert ("only some tasks or CPUs were recorded" in warnings) == is_partial


def test_frees_on_another_cpu_are_named_for_what_they_are(tmp_path):
    made = Allocations(tmp_path)
    for number in range(1000):
        made.allocate(0x1000)
        made.free(0x1000, cpu=number < 801)
    text = made.stat("--caller")
    assert summary(text)["Cross CPU frees"] == [801, 1000]
    assert summary(text)["Cross node allocations"] == [0, 1000]
    assert slab_rows(text)[0].pingpong == 801


@pytest.mark.parametrize("linux, suffix", [(5, "_node"), (6, ""), (7, "")])
@pytest.mark.parametrize("machine", [{}, {"order": ">"}, {"word": 4}])
def test_kernels_with_and_without_node_events(tmp_path, linux, suffix, machine):
    by_node = ["kmalloc_node", "kmem_cache_alloc_node"] * bool(suffix)
    made = Allocations(tmp_path, SLAB + by_node, linux, **machine)
    made.allocate(0x1000, 8)
    made.allocate(0x2000, 16, event=f"kmalloc{suffix}", node=1, cpu=2)
    made.allocate(0x3000, 32, event=f"kmem_cache_alloc{suffix}", node=1, cpu=1)
    made.allocate(0x4000, 64, event="kmem_cache_alloc")
    made.free(0x3000, "kmem_cache_free")
    assert "Cross node allocations: unknown" in made.stat()
    made.set_nodes("0-1", "2,3", "")
    figures = summary(made.stat())
    assert (figures["Cross node allocations"], figures[LIVE]) == ([1, 4], [3, 88])


@pytest.mark.parametrize("linux, named", [(5, []), (6, ["dentry"]), (7, ["dentry", "filp"])])
def test_caches_are_shown_where_the_kernel_names_them(tmp_path, linux, named):
    made = Allocations(tmp_path, linux=linux)
    made.allocate(0x1000, 128, event="kmem_cache_alloc", name="dentry")
    made.allocate(0x2000, 64, event="kmem_cache_alloc", name="filp")
    made.free(0x1000, "kmem_cache_free", name="dentry")
    text = made.dwell("report", "--weight", "alloc-bytes", "--sort", "call_site,cache").stdout
    assert re.findall(r"small\+0x10 +(\w+)", text) == named


def test_failures_allocate_nothing(tmp_path):
    made = Allocations(tmp_path, SLAB + PAGE, word=4)
    made.allocate(0, 1 << 20)
    made.allocate_pages(-1, order=9)
    made.allocate_pages(0)
    figures = summary(made.stat())
    assert (figures["Total bytes allocated"], figures["Allocation failures"]) == ([0], [1, 1 << 20])
    assert figures["Total allocation failures"] == [1, 2048]
    assert figures["Total alloc-only requests"] == [1, 4]
    assert sum(made.folded("alloc-bytes").values()) == 4096


def test_a_time_range_is_like_a_recording_of_that_time(tmp_path):
    made = Allocations(tmp_path)
    for pointer, size in [(0x1000, 8), (0x2000, 16), (0x3000, 32)]:
        made.allocate(pointer, size)
    for pointer in (0x1000, 0x2000, 0x3000, 0x4000):
        made.free(pointer)
    figures = summary(made.stat("--time", "1.5,5.5"))
    assert (figures["Total bytes freed"], figures[LIVE], figures[STRAY]) == ([16], [1, 32], [1])
    assert summary(made.stat("--time", "1.5,3.5 6.5,8"))[LIVE] == [0, 0]
    assert made.folded("alloc-bytes", "--time", "1.5,5.5") == {"app;small": 48}


@pytest.fixture
def pages(tmp_path):
    made = Allocations(tmp_path, PAGE, stacks=True)
    made.allocate_pages(10, order=12, site="large", migratetype=2, gfp=0xCD0)
    for _ in range(2):
        made.allocate_pages(9000, site="fault", migratetype=1, gfp=0x1108)
        made.free_pages(9000)
    made.allocate_pages(9000, site="small", gfp=0)
    return made


def test_pages_have_the_real_site_and_the_recorded_kernels_names(pages):
    text = pages.stat("--page", "--caller", "--alloc")
    callers = [
        (16384, 1, 12, "RECLAIM", "K|RC", "large"),
        (8, 2, 0, "MOVABLE", "M|NEW|0x1000", "fault"),
        (4, 1, 0, "UNMOVABL", "none", "small"),
    ]
    pfns = ["", "", "", "10", "9000", "9000"]
    assert page_rows(text) == [(pfn, *row) for pfn, row in zip(pfns, 2 * callers, strict=True)]
    assert "# 00001108: M|NEW|0x1000: __GFP_MOVABLE|__GFP_NEW|0x1000\n" in text
    assert orders(text) == {(0, "Unmovable"): 1, (0, "Movable"): 2, (12, "Reclaimable"): 1}
    assert orders(pages.stat("--live")) == {(0, "Unmovable"): 1, (12, "Reclaimable"): 1}
    assert page_rows(pages.stat("--caller", "--raw-ip", "-l", 1))[0].site == f"{at('large'):x}"


@pytest.mark.parametrize(
    "keys, order",
    [
        ("hit", "fault large small"),
        ("page", "fault small large"),
        ("order,callsite", "large fault small"),
        ("migtype", "large fault small"),
        ("gfp", "fault large small"),
    ],
)
def test_sort_keys_of_pages(pages, keys, order):
    assert [row.site for row in page_rows(pages.stat("--alloc", "-s", keys))] == order.split()


def test_an_old_kernel_has_its_own_migrate_types_and_no_frame_numbers(tmp_path):
    flags = FLAGS | {"__GFP_RECLAIMABLE": 0x80000}
    made = Allocations(tmp_path, PAGE, linux=3, stacks=True, flags=flags)
    made.allocate_pages(0xFFFFEA0000001000, migratetype=2)
    made.allocate_pages(0)
    text = made.stat("--alloc")
    assert page_rows(text) == [("ffffea0000001000", 4, 1, 0, "MOVABLE", "K", "fault")]
    assert summary(text)["Total allocation failures"] == [1, 4]


def test_pages_without_stacks_say_why_they_have_no_site(tmp_path):
    made = Allocations(tmp_path, PAGE)
    made.allocate_pages(1)
    assert "recorded without stacks" in made.dwell("kmem", "stat", "--caller").stderr


def test_stacks_run_from_the_site_into_user_code(tmp_path):
    made = Allocations(tmp_path, SLAB + PAGE, stacks=True)
    made.mmap(2, 1, 0x400000, 0x1000, "/no/program")
    made.allocate(0x1000, 64, user=[0x400123])
    made.allocate(0x2000, 32, "large", callers=[at("entry")])  # The unwinder missed the site.
    made.allocate_pages(1)
    weights = made.folded("alloc-bytes")
    assert weights.pop("app;entry;large") == 32 and weights.pop("app;entry;fault") == 4096
    [(path, size)] = weights.items()
    assert re.fullmatch(r"app;[^;]*program[^;]*;entry;small", path) and size == 64


@pytest.mark.parametrize("events, total", [(SLAB + PAGE, 64), (PAGE, 4096)])
def test_a_slabs_pages_do_not_count_on_top_of_its_objects(tmp_path, events, total):
    made = Allocations(tmp_path, events, stacks=True)
    made.allocate_pages(1, site="allocate_slab")
    if "kmalloc" in events:
        made.allocate(0x1000, 64)
    assert sum(made.folded("alloc-bytes").values()) == total
    assert [row.site for row in page_rows(made.stat("--page", "--caller"))] == ["allocate_slab"]


def test_an_event_recorded_twice_counts_once(tmp_path):
    made = Allocations(tmp_path)
    first = made.layouts["kmalloc"]
    second = made.tracepoint("kmem:kmalloc", [(*field, 0) for field in first[1]], '""')
    made.allocate(0x1000)
    made.layouts["kmalloc"] = second, first[1]
    made.allocate(0x1000)
    assert summary(made.stat())["Total bytes allocated"] == [64]


def test_a_name_stays_text_and_a_nameless_site_is_its_address(tmp_path):
    made = Allocations(tmp_path)
    made.allocate(0x1000, site="bad\x1b[2Jname")
    made.allocate(0x2000, 8, site=0xFFFFFFFFC0001234)
    assert names(made.stat("--caller")) == [r"bad\x1b[2Jname", "0xffffffffc0001234"]


def test_damaged_events_are_skipped_and_disclosed(tmp_path):
    made = Allocations(tmp_path, SLAB + PAGE)
    made.sample(made.events[0], 5, fields=made.pack("QQ", at("small"), 0x1000))
    made.allocate_pages(1, order=200)
    made.allocate_pages(2)
    done = made.dwell("kmem", "stat")
    assert "impossible: 2 of the allocator's events" in done.stderr
    assert summary(done.stdout)["Total allocation requests"] == [1, 4]


@pytest.mark.parametrize("seed", range(3))
def test_random_histories_agree_with_a_model(tmp_path, seed):
    chance = random.Random(seed)
    made = Allocations(tmp_path, stacks=True)
    held, allocated, fates = {}, Counter(), Counter()
    for step in range(12_000):
        pointer, size = 0x1000 + 8 * chance.randrange(400), 8 << chance.randrange(8)
        site = chance.choice(["small", "large", "often"])
        if step % 1000 == 0:
            made.round()
        if step == 11_700:
            made.lose()
            held = {pointer: (MISSED, *rest) for pointer, (_, *rest) in held.items()}
        elif chance.random() < 0.5:
            # Of the three sites, only one has frees that leave no trace.
            if pointer in held and held[pointer][1] != "often":
                made.free(pointer)
                fates["Total bytes freed"] += held.pop(pointer)[-1]
            made.allocate(pointer, size, site)
            allocated[site] += size
            fates[REUSED] += held.get(pointer, [0])[-1]
            held[pointer] = MISSED if site == "often" else LIVE, site, size
        else:
            made.free(pointer)
            fates[STRAY] += pointer not in held
            fates["Total bytes freed"] += held.pop(pointer, [0])[-1]
    live = Counter()
    for fate, site, size in held.values():
        fates[fate] += size
        live[f"app;entry;{site}"] += size * (fate == LIVE)
    text = made.stat("--caller", "--jobs", 4)
    assert {row.name.removesuffix("+10"): row.bytes for row in slab_rows(text)} == allocated
    assert {label: summary(text)[label][-1] for label in fates} == fates
    assert made.stat("--caller", "--jobs", 1) == text
    assert made.folded("live-bytes", "--jobs", 4) == +live


def test_a_pipe_is_read_like_a_file(three_sites):
    assert dwell("kmem", "stat", input=three_sites.pipe()).stdout == three_sites.stat()


@pytest.mark.parametrize(
    "words, message",
    [
        ("--caller", "say what to do"),
        ("stat more", "say what to do"),
        ("stat --page", "no page allocations; record them with 'dwell kmem record --page"),
        ("stat --caller -s order", "no sort key 'order'; --slab has bytes, hit, callsite, ptr"),
        ("stat -l 5", "--caller or --alloc"),
        ("stat --caller -l many", "not a whole number"),
        ("stat --loud", "no option --loud"),
    ],
)
def test_mistakes_are_named(three_sites, words, message):
    done = three_sites.dwell("kmem", *words.split(), status=1)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "words", ["kmem stat", "report --weight alloc-bytes", "report --weight live-bytes"]
)
def test_a_file_without_allocations_says_what_to_record(words):
    assert "dwell kmem record" in Lab("amd64/cpu-clock").dwell(*words.split(), status=1).stderr


def test_events_that_cannot_be_paired_are_refused(three_sites):
    three_sites.events[1].flags.append(FREQUENCY)
    assert "only a sample" in three_sites.dwell("kmem", "stat", status=1).stderr
    three_sites.events[1].flags.pop()
    three_sites.events[1].sample_type &= ~RAW
    assert "lacks the times or fields" in three_sites.dwell("kmem", "stat", status=1).stderr


@pytest.mark.parametrize("seen, is_doubted", [(0, True), (27, True), (28, False)])
def test_a_site_that_frees_with_no_trace_has_no_leaks(tmp_path, seen, is_doubted):
    made = Allocations(tmp_path)
    made.allocate(0x2000, 64, "large")
    for _ in range(seen):
        made.allocate(0x1000, 32)
        made.free(0x1000)
    for _ in range(4):
        made.allocate(0x1000, 32)
    figures = summary(made.stat())
    assert figures[MISSED] == [is_doubted, 32 * is_doubted]
    assert sum(made.folded("live-bytes").values()) == (64 if is_doubted else 96)


@pytest.mark.parametrize("freed", [[0], [5, 6, 7], [3, 0, 7], range(8)])
def test_a_split_block_is_freed_page_by_page(tmp_path, freed):
    made = Allocations(tmp_path, PAGE, stacks=True)
    made.allocate_pages(64, order=3)
    for page in freed:
        made.free_pages(64 + page)
    made.free_pages(72)
    text = made.stat("--caller")
    figures, kept = summary(text), 8 - len(freed)
    assert figures["Total allocation requests"] == [1, 32]
    assert [(row.kb, row.hits, row.order) for row in page_rows(text)] == [(32, 1, 3)]
    assert figures["Total alloc+freed requests"] == [len(freed), 4 * len(freed)]
    assert figures["Total free-only requests"] == [1, 4]
    assert figures["Total alloc-only requests"][1] == 4 * kept
    assert sum(made.folded("live-bytes").values()) == 4096 * kept
