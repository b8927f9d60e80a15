"""perf's shell tests, run where Debian installs them, in a copy of a tree that has them."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from lab import HERE, install, run_in_guest

TESTS = "usr/lib/perf-core/tests/shell"
# These test hardware trace, guests, BPF, perf's own insides, or commands that dwell refuses.
OTHER_KINDS = re.compile(
    "amd-ibs|arm_|^attr|bpf|btf|c2c|daemon|data_symbol|data_type|dlfilter|drm_|ftrace|intel|junit"
    "|kvm|kwork|python-use|timechart"
)
UNNEEDED = ["var/cache", "var/lib/apt", "usr/share/locale", "usr/share/doc", "usr/share/man"]
# What dwell's scripting engines load on a Debian 12 host.
ENGINE_FOLDERS = [
    "usr/lib/python3.11",
    "usr/share/perl/5.36",
    "usr/share/perl/5.36.0",
    "usr/lib/x86_64-linux-gnu/perl/5.36",
    "usr/lib/x86_64-linux-gnu/perl/5.36.0",
]


def add_libraries(prefix: Path, tree: Path, root: Path) -> None:
    """Copies to `root` the libraries that dwell needs and the tree lacks."""
    programs = [prefix / "bin/dwell", *prefix.rglob("*.so")]
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    folder = Path("usr/lib/x86_64-linux-gnu")
    (root / folder).mkdir(parents=True)
    for name, path in re.findall(r"(\S+) => (/\S+)", listing):
        if not (tree / folder / name).exists():
            shutil.copy(path, root / folder / name)


def compare(tree: Path, names: list[str]) -> int:
    names = names or sorted(
        path.stem for path in (tree / TESTS).glob("*.sh") if not OTHER_KINDS.search(path.stem)
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        add_libraries(install(scratch / "added"), tree, scratch / "added")
        parts = ["-C", str(tree), ".", "-C", f"{scratch}/added", "usr", "-C", "/", *ENGINE_FOLDERS]
        left_out = [f"--exclude=./{name}" for name in UNNEEDED]
        subprocess.run(["tar", "-cf", scratch / "tree.tar", *left_out, *parts], check=True)
        (scratch / "runs").write_text("".join(f"{name}\n" for name in names))
        files = [scratch / "tree.tar", scratch / "runs", HERE / "stand-in.sh"]
        run_in_guest("guest-shell-tests.sh", files)
    return 0
