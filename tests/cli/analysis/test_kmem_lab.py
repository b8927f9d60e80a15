"""`kmem stat` against what perf printed in the lab, and the known answer of `allocs`."""

import re
from collections import Counter

from harness import Lab
from kmem_data import folded_in, folding, orders, page_rows, slab_rows, summary

SLAB_TABLES, PAGE_TABLES = "kmem-caller-alloc-stat.stdout", "kmem-page-caller-alloc-stat.stdout"


def without_pingpong(text):
    """The tables' lines in any order. perf's Ping-pong also counts frees of what was freed."""
    lines = text[: text.index("SUMMARY")].splitlines()
    return sorted(re.sub(r"\| +\d+ (\| +[\d.]+%)$", r"\1", line) for line in lines)


def test_slab_tables_are_perfs():
    lab = Lab("amd64/kmem-slab")
    ours, perfs = lab.dwell("kmem", "--caller", "--alloc", "stat").stdout, lab.expected(SLAB_TABLES)
    assert without_pingpong(ours) == without_pingpong(perfs)
    for label in ("Total bytes requested", "Total bytes allocated", "Internal fragmentation"):
        assert summary(ours)[label] == summary(perfs)[label]


def test_perfs_order_is_there_for_the_asking():
    def ranks(text):
        return [(row.requested / row.bytes, row.hits, row.bytes) for row in slab_rows(text)]

    lab = Lab("amd64/kmem-slab")
    ours = lab.dwell("kmem", "stat", "--caller", "--raw-ip", "-s", "frag,hit,bytes").stdout
    assert ranks(ours) == ranks(lab.expected("kmem-caller-raw-ip-stat.stdout"))


def test_frees_agree_with_the_events_that_perf_script_shows():
    lab = Lab("amd64/kmem-slab")
    event = r"\[(\d+)\].* kmem:(\w+): .*?ptr=(0x\w+)(?: bytes_req=\d+ bytes_alloc=(\d+))?"
    held, freed, elsewhere = {}, [], 0
    for cpu, name, pointer, size in re.findall(event, lab.expected("script.stdout")):
        if "alloc" in name:
            held[pointer] = cpu, int(size)
        elif pointer in held:
            elsewhere += held[pointer][0] != cpu
            freed.append(held.pop(pointer)[1])
    figures = summary(lab.dwell("kmem", "stat").stdout)
    assert figures["Total bytes freed"] == [sum(freed)]
    assert figures["Cross CPU frees"] == [elsewhere, len(freed)] and elsewhere
    assert figures["Live at the end"] == [len(held), sum(size for _, size in held.values())]


def test_page_tables_are_perfs_but_for_movable_pages_and_sites():
    def totals(text):
        pages = Counter()
        for row in page_rows(text):
            pages[row.pfn, row.order, row.type, row.gfp, "KB"] += row.kb
            pages[row.pfn, row.order, row.type, row.gfp, "hits"] += row.hits
        return pages

    def words(text):
        return {line for line in text.splitlines() if not re.match(r" +\d", line)}

    lab = Lab("amd64/kmem-page")
    ours = lab.dwell("kmem", "--page", "--caller", "--alloc", "stat").stdout
    perfs = lab.expected(PAGE_TABLES)
    assert totals(ours) == totals(perfs.replace("RECLAIM", "MOVABLE"))
    assert words(perfs) <= words(ours)
    assert orders(ours)[0, "Movable"] == orders(perfs)[0, "Reclaimable"]
    assert not page_rows(lab.dwell("kmem", "--page", "--live", "--caller", "stat").stdout)


def test_fifty_pipes_and_a_site_inside_the_loop_module():
    lab = Lab("amd64/kmem-slab")
    rows = slab_rows(lab.dwell("kmem", "stat", "--caller").stdout)
    assert [row.hits for row in rows if row.name.startswith("alloc_pipe_info+")] == [50, 50]
    assert [row.hits for row in rows if row.name.startswith("loop_add+")] == [3]
    report = lab.dwell("report", "--weight", "alloc-bytes", "--sort", "dso,call_site").stdout
    assert re.search(r"\[loop\] +loop_add\+0x", report)


def test_two_hundred_pages_under_the_function_that_touched_them():
    lab = Lab("amd64/kmem-page")
    weights = folded_in(lab.dwell("report", *folding("alloc-bytes")).stdout)
    touched = [size for path, size in weights.items() if re.search("touch_pages.*mm_fault$", path)]
    assert touched == [200 * 4096]
    largest = page_rows(lab.dwell("kmem", "stat", "--caller").stdout)[0]
    assert (largest.type, largest.site) == ("MOVABLE", "__handle_mm_fault")


def test_report_and_script_name_call_sites():
    lab = Lab("amd64/kmem-slab")
    for command in ("report --sort trace", "script"):
        assert "call_site=alloc_pipe_info+0x" in lab.dwell(*command.split()).stdout
