"""Each fuzz target takes its seeds, and every input that once broke it, without harm."""

import pytest
from harness import DWELL, ROOT, run

FUZZ = ROOT / "tests/fuzz"
NAMES = sorted(source.stem.removeprefix("fuzz_") for source in FUZZ.glob("fuzz_*.c"))


@pytest.mark.parametrize("name", NAMES)
def test_saved_inputs(name, tmp_path):
    if not (DWELL.parent / "build.ninja").exists():
        pytest.skip("the dwell under test is not in a build folder")
    target = f"tests/fuzz/fuzz_{name}"
    run(ROOT / "tools/build", DWELL.parent, target, timeout=1800)
    (tmp_path / "empty").touch()
    inputs = [tmp_path / "empty", *sorted(FUZZ.glob(f"*/{name}/*"))]
    done = run(DWELL.parent / target, *inputs, cwd=tmp_path)
    assert done.stderr.count("Running: ") == len(inputs)
