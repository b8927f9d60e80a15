"""What a released dwell wrote still opens, whole. Each recording is of three writes of 2 bytes."""

import pytest
from harness import FIXTURES, dwell, unpacked


def stored(name):
    return unpacked(FIXTURES / "format-1" / f"{name}.data")


@pytest.mark.parametrize("name", ["whole", "compressed", "pipe", "killed"])
def test_samples(name):
    lines = dwell("script", "-G", "-F", "comm,event,trace", "-i", stored(name)).stdout.splitlines()
    assert len(lines) == 3
    for line in lines:
        assert line.split()[:4] == ["sh", "syscalls:sys_enter_write:", "fd:", "0x00000001,"]
        assert line.endswith("count: 0x00000002")
    assert "# hostname : lab\n" in dwell("script", "--header-only", "-i", stored(name)).stdout


def test_counts():
    text = dwell("stat", "report", "-x,", "-i", stored("counts")).stderr
    assert text.startswith("3,,syscalls:sys_enter_write,")


def test_a_later_version_is_refused_by_number(tmp_path):
    later = stored("whole").read_bytes().replace(b"DWELLEXT\1\0\0\0", b"DWELLEXT\2\0\0\0")
    (tmp_path / "perf.data").write_bytes(later)
    assert "format version 2" in dwell("script", cwd=tmp_path, status=1).stderr
