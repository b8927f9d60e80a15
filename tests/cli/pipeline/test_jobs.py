"""Output is the same for any number of threads. CI runs this file under ThreadSanitizer too."""

import functools

import crowds
from every_command import CALLS, COMMANDS, EFFORT, UNWOUND, WAITS, each, place, written


@functools.cache
def crowd():
    """Many more batches than any of the lab's recordings has."""
    return crowds.threads(4000).pipe()


@each([command for command in COMMANDS if command.takes_symbols])
def test_any_number_of_jobs_gives_the_same(command, tmp_path):
    labs = sorted(command.labs(), key=lambda lab: -lab.data.stat().st_size)
    chosen = labs[:EFFORT] + [lab for lab in labs if str(lab.folder).endswith(UNWOUND[0])]
    inputs = [(lab, lab.data.read_bytes()) for lab in chosen]
    if {CALLS[0], WAITS[0]} & set(command.recordings):
        inputs.append((labs[0], crowd()))
    for lab, data in inputs:
        results = []
        for jobs in (1, 5):
            folder = place(tmp_path, data)
            results.append((command.run(lab, folder, "--jobs", jobs).stdout, written(folder)))
        assert results[0] == results[1]
