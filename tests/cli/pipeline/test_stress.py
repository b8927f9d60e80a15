"""Every command meets damaged recordings, failed allocations and failed writes."""

import itertools
import random
import re
import resource

import pytest
from every_command import (
    BROWSINGS,
    COMMANDS,
    EFFORT,
    PROFILES,
    SAMPLES,
    Command,
    each,
    place,
    written,
)
from harness import WORKLOADS, is_sanitized, need, run

READ_WHAT_IS_LEFT = "the result holds only what is left"
LOADER_GAVE_UP = 127  # the status with which glibc ends a process inside dlopen()


def damaged(whole, chance):
    if chance.random() < 0.2:
        return whole[: chance.randrange(len(whole))]
    data = bytearray(whole)
    # The header and the features hold most of the sizes and counts.
    start, end = chance.choice([(0, 800), (-3000, 0), (0, len(data)), (0, len(data))])
    for _ in range(chance.choice([1, 4, 40, 400]) if end > 800 else chance.choice([1, 2, 8])):
        size = chance.choice([1, 1, 4, 8])
        at = chance.randrange(start, end) % len(data) // size * size
        values = [0, 1, 256**size - 1, 256**size // 2, chance.randrange(256**size)]
        data[at : at + size] = chance.choice(values).to_bytes(size, "little")
    return data


def assert_refused_cleanly(done, folder):
    assert done.returncode == 1 and done.stderr.strip(), f"{done.returncode}: {done.stderr}"
    assert {path.name for path in folder.iterdir()} <= {"perf.data", "out"}
    # A dataset's folders stay, for other writers, and its readers pass over hidden files.
    assert not [name for name in written(folder) if "/." not in name]


@each(COMMANDS + BROWSINGS)
def test_damage_never_crashes_or_hangs(command, tmp_path):
    chance = random.Random(command.words)
    for lab in itertools.islice(itertools.cycle(command.labs()), 16 * EFFORT):
        folder = place(tmp_path, damaged(lab.data.read_bytes(), chance))
        done = command.run(lab, folder, status=None, timeout=60)
        # What is left of a cut file is still read to its end.
        if done.returncode and not (done.returncode == 1 and READ_WHAT_IS_LEFT in done.stderr):
            assert_refused_cleanly(done, folder)


@each(COMMANDS)
def test_a_write_that_fails_anywhere_leaves_no_part(command, tmp_path):
    lab = command.labs()[0]
    folder = place(tmp_path, lab.data.read_bytes())
    sizes = [len(command.run(lab, folder).bytes), *map(len, written(folder).values())]
    chance = random.Random(command.words)
    for limit in [0, max(sizes) - 1, *(chance.randrange(max(sizes)) for _ in range(2 * EFFORT))]:
        folder = place(tmp_path, lab.data.read_bytes())

        def cap_files(limit=limit):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        with open(tmp_path / "stdout", "wb") as out:
            done = command.run(lab, folder, stdout=out, preexec_fn=cap_files, status=None)
        assert_refused_cleanly(done, folder)


@pytest.fixture(scope="module")
def failing_allocator(tmp_path_factory):
    if is_sanitized():
        pytest.skip("a sanitizer brings an allocator of its own")
    library = tmp_path_factory.mktemp("allocator") / "fail_allocation.so"
    run(need("cc"), "-shared", "-fPIC", WORKLOADS / "fail_allocation.c", "-o", library)
    return {"LD_PRELOAD": str(library)}


def fail_allocations_in_turn(command, tmp_path, allocator):
    lab = command.labs()[0]
    folder = place(tmp_path, lab.data.read_bytes())
    clean = command.run(lab, folder, env=allocator)
    wanted = (clean.stdout, written(folder))
    warnings, count = re.fullmatch(r"(.*)allocations: (\d+)\n", clean.stderr, re.S).groups()
    numbers = range(int(count))
    assert numbers
    for number in random.Random(command.words).sample(numbers, min(len(numbers), 20 * EFFORT)):
        folder = place(tmp_path, lab.data.read_bytes())
        done = command.run(lab, folder, env={**allocator, "FAIL_AT": str(number)}, status=None)
        if not done.returncode:
            is_right = (done.stdout, written(folder)) == wanted
            assert is_right or done.stderr != warnings, f"FAIL_AT={number}"
        elif done.returncode == LOADER_GAVE_UP:
            assert "out of memory" in done.stderr and not written(folder), f"FAIL_AT={number}"
        elif done.returncode != 1 or not wanted[1] or written(folder) != wanted[1]:
            assert_refused_cleanly(done, folder)


# What an interpreter does without memory is its own affair.
@each([command for command in COMMANDS + BROWSINGS if "script -s" not in command.words])
def test_a_failed_allocation_is_never_a_silent_wrong_answer(command, tmp_path, failing_allocator):
    fail_allocations_in_turn(command, tmp_path, failing_allocator)


@pytest.mark.parametrize(
    ("words", "function"),
    [
        ("inject -b -o out", "dwelf_elf_gnu_build_id"),
        ("report --stdio --sort srcline", "dwarf_getaranges"),
        ("report --stdio --sort srcline", "dwarf_tag"),
        ("data convert --to-sqlite out", "sqlite3_vfs_find"),
    ],
)
def test_libraries_that_hide_a_failed_allocation_or_crash_on_it(
    words, function, tmp_path, failing_allocator
):
    command = Command(words, SAMPLES if words.startswith("inject") else PROFILES)
    fail_allocations_in_turn(command, tmp_path, {**failing_allocator, "FAIL_WITHIN": function})


@pytest.mark.parametrize(
    ("words", "recording", "function"),
    [
        ("inject --jit -o out", "jitdump", "realpath"),
        ("report --html out", "source", "realpath"),
        ("report --html out", "source", "dlopen"),
    ],
)
def test_a_lack_of_memory_is_not_taken_for_a_missing_file(
    words, recording, function, tmp_path, failing_allocator
):
    command = Command(words, [recording])
    fail_allocations_in_turn(command, tmp_path, {**failing_allocator, "FAIL_WITHIN": function})
