"""Running one of this folder's scripts in a guest."""

import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"


def install(root: Path) -> Path:
    """Installs dwell under `root`, and returns its prefix there."""
    subprocess.run(["meson", "install", "-C", BUILD, "--quiet", "--destdir", root], check=True)
    return root / "usr/local"


def run_in_guest(script: str, files: list[Path]) -> Path:
    """Returns the folder with what the script left."""
    out = BUILD / "compat" / Path(script).stem
    shutil.rmtree(out, ignore_errors=True)
    subprocess.run(
        [ROOT / "lab/guest", "--with", *files, HERE / script, out],
        env=os.environ | {"LAB_MEMORY": "6G", "LAB_TIMEOUT": "7200"},
        check=True,
    )
    print(f"What each run printed is in {out}")
    return out
