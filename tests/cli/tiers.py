"""Which tests the quick tier has, and in what order and groups the workers take tests."""

import math
from collections import Counter, defaultdict

from guest import scripts_of

QUICK_CASES = 2
THIN_CASES = 4
OF_DAMAGE = {"test_stress", "test_bad_input", "test_fuzz_corpus"}
# Each takes two seconds of CPU time or so, or far more.
SLOW = {
    "test_a_bomb_that_would_fill_memory",
    "test_a_bomb_that_would_take_hours",
    "test_a_hundred_thousand_threads_and_mappings_stay_cheap",
    "test_against_binutils",
    "test_against_llvm",
    "test_axe_finds_nothing_in_light_or_dark",
    "test_event_ids",
    "test_mappings",
    "test_names_and_controls_are_in_sight_at_every_width",
    "test_node",
    "test_only_tables_follow_the_locale",
    "test_parity",
    "test_row_groups_have_dictionaries_and_true_statistics",
    "test_stops_before_the_disk_is_full",
    "test_tab_reaches_every_control_and_shows_where_it_is",
    "test_the_package_holds_a_dwell_that_runs",
    "test_threads",
}
# These start first, so that no worker is left alone with one at the end.
LONGEST_GROUPS = [
    "amd64",
    "arm64",
    "s390x",
    "test_stress",
    "test_limits",
    "test_convert",
    "test_record",
    "test_waits",
    "test_unwind",
    "firefox",
    "test_page_access",
]


def quick(items):
    """The first cases of each test that needs no guest or Firefox, and is not slow."""
    seen, kept = Counter(), []
    for item in items:
        test = item.path, item.originalname
        seen[test] += 1
        is_slow = item.originalname in SLOW or item.get_closest_marker("guest")
        if seen[test] <= QUICK_CASES and not is_slow and group_of(item) != "firefox":
            kept.append(item)
    return kept


def thinned(items):
    """Of each test that is not slow, a few cases spread evenly; of damaged input, all."""
    cases = defaultdict(list)
    for item in items:
        if item.originalname not in SLOW:
            cases[item.path, item.originalname].append(item)
    return [
        item
        for (path, _), alike in cases.items()
        for item in alike[:: 1 if path.stem in OF_DAMAGE else math.ceil(len(alike) / THIN_CASES)]
    ]


def group_of(item):
    """One worker takes a whole group, whose tests share a guest, Firefox or a file's fixtures."""
    if hasattr(item, "callspec") and item.callspec.params.get("browser") == "firefox":
        return "firefox"
    return next((script.arch for script in scripts_of(item)), item.path.stem)


def rank(item):
    group = group_of(item)
    return LONGEST_GROUPS.index(group) if group in LONGEST_GROUPS else len(LONGEST_GROUPS)
