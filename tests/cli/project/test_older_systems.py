"""What compat/ says of the kernel's ABI and of errno is what this system's headers say."""

import errno
import re

import pytest
from harness import ROOT, need, run

COMPAT = ROOT / "compat"


def test_every_field_and_constant_is_the_kernels(tmp_path):
    text = (COMPAT / "linux/perf_event.h").read_text()
    lines = [
        f'printf("{name} %lld\\n", (long long){name});'
        for name in re.findall(r"^#define (PERF_\w+)", text, re.M)
    ]
    for kind, body in re.findall(r"^((?:struct|union) \w+) \{(.*?)^\};", text, re.M | re.S):
        for field in re.findall(r"\b([a-z]\w+)(?: : \d+)?[,;]", body):
            lines.append(f'{{ {kind} x = {{ 0 }}; x.{field}--; show("{field}", &x, sizeof x); }}')
    source = f"""#include <linux/perf_event.h>
        #include <stdio.h>
        void show(char *name, void *at, int size) {{
            while (size--) printf("%02x", ((unsigned char *)at)[size]);
            puts(name);
        }}
        int main(void) {{ {" ".join(lines)} }}""".encode()

    def layout(*flags):
        words = [need("cc"), *flags, "-x", "c", "-", "-o", tmp_path / "show"]
        done = run(*words, input=source, status=0 if flags else None)
        if done.returncode:
            pytest.skip("this system's headers are older than Linux 6.1")
        return run(tmp_path / "show").stdout.splitlines()

    ours = layout("-I", COMPAT)
    assert len(ours) > 80 and ours == layout()


def test_every_errno_has_its_name():
    names = re.findall(r"NAME\((E\w+)\)", (COMPAT / "glibc.c").read_text())
    assert {getattr(errno, name, None) for name in names} >= set(errno.errorcode)
