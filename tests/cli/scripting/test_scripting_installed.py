"""An installed dwell finds its modules and scripts wherever its tree is, and however it is run."""

import shutil
import site

import pytest
from harness import DWELL, need, run
from script_cases import Ticks, needs_language, plain_python, write

pytestmark = [needs_language("python"), needs_language("perl")]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    staged, moved = tmp_path_factory.mktemp("staged"), tmp_path_factory.mktemp("moved") / "a b"
    run(need("meson"), "install", "--no-rebuild", "-C", DWELL.parent, "--destdir", staged)
    return staged.rename(moved)


def program_in(tree):
    return next(tree.rglob("bin/dwell"))


@pytest.mark.parametrize("is_installed", [False, True])
def test_through_a_symbolic_link(tmp_path, tree, is_installed):
    link, data = tmp_path / "perf", Ticks(2).file(tmp_path / "d")
    link.symlink_to(program_in(tree) if is_installed else DWELL)
    script = write(tmp_path, "import Util, dwell; print(Util.__file__, dwell.__file__)", "py")
    files = run(link, "script", "-i", data, "-s", script).stdout
    assert files.count(str(tree if is_installed else DWELL.parent)) == 2
    assert "demo::tick" in run(link, "script", "-i", data, "-s", "event-totals").stdout
    assert "stat-cpi.py" in run(link, "script", "-l").stdout


def test_the_python_package_is_installed_with_its_types(tmp_path, tree):
    (package,) = (marker.parent for marker in tree.rglob("*-packages/dwell/py.typed"))
    if program_in(tree) == tree / "usr/local/bin/dwell":
        assert f"/{package.parent.relative_to(tree)}" in site.getsitepackages()
    code = "import dwell, sys; print(dwell.open(sys.argv[1]).profile().total)"
    assert plain_python(code, Ticks(2).file(tmp_path / "d"), path=package.parent).stdout == "201\n"


def test_a_build_without_a_language_says_so_only_when_it_is_needed(tmp_path, tree):
    copy, data = (
        shutil.copytree(tree, tmp_path / "copy", symlinks=True),
        Ticks(1).file(tmp_path / "d"),
    )
    next(copy.rglob("perl.so")).unlink()
    done = run(program_in(copy), "script", "-i", data, "-s", "event-totals", status=1)
    assert "built without Perl: install libperl-dev" in done.stderr
    script = write(tmp_path, "print(1)", "py")
    assert run(program_in(copy), "script", "-i", data, "-s", script).stdout == "1\n"


def test_the_program_alone_needs_no_interpreter(tmp_path):
    alone, data = shutil.copy(DWELL, tmp_path), Ticks(1).file(tmp_path / "d")
    libraries = run("ldd", alone).stdout
    assert "libpython" not in libraries and "libperl" not in libraries
    assert "demo:tick" in run(alone, "script", "-i", data).stdout
    done = run(alone, "script", "-i", data, "-s", "stat-cpi", status=1)
    assert "files that are installed with dwell" in done.stderr
