"""What is asked of DEBUGINFOD_URLS, and when, against a mock on the loopback address."""

import contextlib
import ctypes.util
import http.server
import os
import pty
import threading

import pytest
from harness import dwell
from script_cases import needs_language, plain_python
from symbol_cases import (
    KERNEL_BASE,
    UNKNOWN,
    Samples,
    build,
    examine,
    kallsyms,
    kernel_samples,
    split_debug,
    write,
)

PATIENT = {"DEBUGINFOD_TIMEOUT": "100"}
HASTY = {"DEBUGINFOD_TIMEOUT": "1"}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        _, _, identity, kind = self.path.split("/")
        self.server.asked.append((identity, kind))
        self.server.before_answer(identity)
        content = self.server.files.get((identity, kind), b"")
        with contextlib.suppress(OSError):
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *words):
        pass


@pytest.fixture
def server(tmp_path):
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.asked, mock.files, mock.before_answer = [], {}, lambda identity: None
        mock.released = threading.Event()
        mock.env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{mock.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "client"),
            "no_proxy": "127.0.0.1",
            **PATIENT,
        }
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.released.set()
        mock.shutdown()


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    """Five stripped programs that export `exported`. The bytes of each one's debug file are its
    `debug`."""
    folder = tmp_path_factory.mktemp("stripped")
    first = build(folder / "app", "-rdynamic")
    programs = []
    for number in range(5):
        image = first.path.read_bytes().replace(first.id, first.id[:-1] + bytes([number]))
        program = examine(write(folder / f"app{number}", image))
        program.debug = split_debug(program, folder / f"debug{number}").read_bytes()
        programs.append(program)
    return programs


def key(program):
    return program.id.hex(), "debuginfo"


def serve(server, *programs):
    server.files |= {key(program): program.debug for program in programs}


def test_only_a_file_with_a_nameless_address_is_asked_for(tmp_path, server, stripped):
    serve(server, *stripped)
    samples = Samples().within(stripped[0], "exported").within(stripped[1], "exported", "hidden")
    assert samples.within(stripped[2]).names(tmp_path, env=server.env)[1:] == ["exported", "hidden"]
    assert server.asked == [key(stripped[1])]
    assert "warning" not in samples.warnings


def test_the_kernels_debug_file_is_fetched_for_lines_only_on_request(tmp_path, server):
    samples, identity = kernel_samples().at(KERNEL_BASE + 0x100), bytes(range(1, 21))
    samples.build_id("[kernel.kallsyms]", identity)
    words = ["data", "convert", "-i", samples.file(tmp_path / "perf.data"), "--kallsyms"]
    words += [write(tmp_path / "kallsyms", kallsyms()), "--to-pprof"]
    dwell(*words, tmp_path / "plain", env=server.env)
    assert server.asked == []
    dwell(*words, tmp_path / "asked", "--debuginfod", env=server.env)
    assert server.asked == [(identity.hex(), "debuginfo")]


@pytest.mark.parametrize("command", ["script", "data convert --to-pprof profile"])
def test_files_are_fetched_together(tmp_path, server, stripped, command):
    """The server answers nobody until all have asked, though thousands of samples lie between."""
    serve(server, *stripped)
    together, samples = threading.Barrier(len(stripped)), Samples()
    server.before_answer = lambda identity: together.wait(30)
    for program in stripped:
        samples.within(program, *["hidden" if command == "script" else "exported"] * 1500)
    samples.file(tmp_path / "perf.data")
    done = dwell(*command.split(), "--jobs", 1, env=server.env, cwd=tmp_path)
    assert not together.broken
    assert sorted(server.asked) == sorted(map(key, stripped))
    assert command != "script" or done.stdout.count(" hidden") == 1500 * len(stripped)


def test_a_silent_server_is_given_up_and_remembered(tmp_path, server, stripped):
    serve(server, *stripped)
    assert Samples().within(stripped[0], "hidden").names(tmp_path, env=server.env) == ["hidden"]
    server.before_answer = lambda identity: server.released.wait()
    samples = Samples()
    for program in stripped:
        samples.within(program, "hidden")
    for _ in range(2):
        server.asked.clear()
        assert samples.names(tmp_path, env=server.env | HASTY) == ["hidden"] + [UNKNOWN] * 4
        assert samples.warnings.count("DEBUGINFOD_URLS did not answer in time, so") == 1
    assert server.asked == []
    server.released.set()
    assert samples.names(tmp_path, "--debuginfod", env=server.env) == ["hidden"] * 5


def test_a_miss_is_remembered(tmp_path, server, stripped):
    samples = Samples().within(stripped[0], "hidden")
    for _ in range(2):
        assert samples.names(tmp_path, env=server.env) == [UNKNOWN]
        assert "or set DEBUGINFOD_URLS" not in samples.warnings
    assert server.asked == [key(stripped[0])]


def test_a_wait_is_shown(tmp_path, server, stripped):
    """The server answers only once the terminal has named the file."""
    serve(server, stripped[0])
    screen, device = pty.openpty()

    def watch_screen(identity):
        shown = b""
        while b"asking DEBUGINFOD_URLS for app0 (0 of 1 files" not in shown:
            shown += os.read(screen, 1000)

    server.before_answer = watch_screen
    samples = Samples().within(stripped[0], "hidden")
    try:
        assert samples.names(tmp_path, env=server.env, stderr=device, timeout=30) == ["hidden"]
    finally:
        os.close(device)
        os.close(screen)


COMMANDS = ["script", "report", "diff perf.data perf.data", "archive", "data convert --to-pprof p"]


@pytest.mark.parametrize("command", COMMANDS)
def test_servers_can_be_turned_off(tmp_path, server, stripped, command):
    Samples().within(stripped[0], "hidden").file(tmp_path / "perf.data")
    dwell(*command.split(), "--no-debuginfod", env=server.env, cwd=tmp_path)
    assert server.asked == []


def test_servers_can_be_named(tmp_path, server, stripped):
    serve(server, stripped[0])
    option = f"--debuginfod={server.env.pop('DEBUGINFOD_URLS')}"
    samples = Samples().within(stripped[0], "hidden")
    assert samples.names(tmp_path, option, env=server.env) == ["hidden"]


def test_a_table_with_no_names_asks_for_nothing(tmp_path, server, stripped):
    data = Samples().within(stripped[0], "hidden").file(tmp_path / "perf.data")
    assert "app0" in dwell("report", "-i", data, "--sort", "comm,dso", env=server.env).stdout
    assert server.asked == []


@needs_language("python")
def test_python_can_turn_servers_off(tmp_path, server, stripped):
    data = Samples().within(stripped[0], "hidden").file(tmp_path / "perf.data")
    for options, asked in [("debuginfod=False", []), ("", [key(stripped[0])])]:
        plain_python(f"""
            import dwell, os
            os.environ.update({server.env})
            list(dwell.open("{data}", {options}).samples())
        """)
        assert server.asked == asked
