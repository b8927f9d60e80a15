"""What `./dev package --static` made. `./dev portability` builds it and runs these."""

import contextlib
import http.server
import re
import ssl
import threading

import pytest
from guest import run_tool
from harness import ROOT, need, run
from symbol_cases import Samples, build, split_debug

HERE = ROOT / "tests/portability"
PACKAGE = ROOT / "build-package"
NAPS = ["-i", "demo/naps.data", "--symfs", "demo/symfs", "--kallsyms", "demo/kallsyms"]


@pytest.mark.parametrize(
    ("arch", "name", "cpu"), [("amd64", "dwell", "x86_64"), ("arm64", "dwell-arm64", "aarch64")]
)
def test_it_works_in_a_bare_guest(arch, name, cpu, tmp_path):
    driver, out = tmp_path / "in_terminal", tmp_path / "out"
    run(f"{cpu}-linux-gnu-gcc", "-static", HERE / "in_terminal.c", "-o", driver)
    flags = ["-static", "-g", "-O2", "-fno-optimize-sibling-calls"]
    run(f"{cpu}-linux-gnu-gcc", *flags, ROOT / "lab/workloads/burn.c", "-o", tmp_path / "burn")
    files = [PACKAGE / name, driver, tmp_path / "burn"]
    words = ["--arch", arch, "--with", *files, HERE / "bare-guest.sh", out]
    run_tool(ROOT / "lab/guest", *words, timeout=1800)

    assert re.search(r"%.* burn .* heavy", (out / "report.txt").read_text())
    assert re.search(r"\bretq?\b", (out / "annotate.txt").read_text())
    assert (out / "page.html").read_text().rstrip().endswith("</html>")
    assert int((out / "count.txt").read_text().split()[-1]) > 0
    assert "nanosleep" in (out / "trace.txt").read_text()
    before, _, on_screen = (out / "browser.txt").read_text().partition("\033[?1049h")
    assert "heavy" in on_screen and "heavy" not in before


def single(*words, **options):
    return run(PACKAGE / "dwell", *words, cwd=ROOT, **options)


def test_it_needs_no_loader():
    assert "INTERP" not in run("readelf", "-l", PACKAGE / "dwell").stdout


@pytest.mark.parametrize(
    "line",
    [
        "report --stdio --weight syscall-time",
        "annotate --stdio --weight syscall-time poll_queue",
        "script -F comm,tid,time,event,ip,sym,srcline",
    ],
)
def test_it_answers_as_the_ordinary_build(line):
    words = [*line.split(), *NAPS]
    assert single(*words).stdout == run(ROOT / "build/dwell", *words, cwd=ROOT).stdout != ""


def test_a_script_is_refused_with_the_reason():
    done = single("script", "-s", "x.py", *NAPS, status=None)
    assert done.returncode and "has neither Python nor Perl" in done.stderr


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stripped")
    built = build(folder / "app")
    built.debug = split_debug(built, folder / "debug").read_bytes()
    return built


class Handler(http.server.BaseHTTPRequestHandler):
    """The first part of the path says how to answer."""

    def do_GET(self):
        _, manner, rest = self.path.split("/", 2)
        content = self.server.content
        self.send_response({"moved": 302, "lacking": 404, "broken": 500}.get(manner, 200))
        self.send_header("Location", f"/whole/{rest}")
        if manner != "unmeasured":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(content[: len(content) - (manner == "cut")])

    def log_message(self, *words):
        pass


@contextlib.contextmanager
def serving(content, tls=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.content = content
        if tls:
            mock.socket = tls.wrap_socket(mock.socket, server_side=True)
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        try:
            yield mock.server_port
        finally:
            mock.shutdown()


def fetched(program, folder, urls, **variables):
    """Whether the function was named, and what the cache then holds of the file."""
    data = Samples().within(program, "hidden").file(folder / "perf.data")
    env = {"DEBUGINFOD_URLS": urls, "DEBUGINFOD_CACHE_PATH": str(folder / "cache")}
    env |= {"DEBUGINFOD_TIMEOUT": "100", "no_proxy": "127.0.0.1,localhost"} | variables
    done = single("script", "-i", data, "-F", "ip,sym", env=env)
    kept = folder / "cache" / program.id.hex() / "debuginfo"
    return "hidden" in done.stdout, kept.read_bytes() if kept.exists() else None


@pytest.mark.parametrize("manners", ["whole", "whole/", "moved", "unmeasured", "lacking cut whole"])
def test_a_debug_file_is_fetched(program, tmp_path, manners):
    with serving(program.debug) as port:
        urls = " ".join(f"http://localhost:{port}/{manner}" for manner in manners.split())
        assert fetched(program, tmp_path, urls) == (True, program.debug)


@pytest.mark.parametrize(
    ("manners", "kept"), [("cut", None), ("lacking", b""), ("broken lacking", None)]
)
def test_only_a_true_miss_is_remembered(program, tmp_path, manners, kept):
    with serving(program.debug) as port:
        urls = " ".join(f"http://127.0.0.1:{port}/{manner}" for manner in manners.split())
        assert fetched(program, tmp_path, urls) == (False, kept)


def test_a_folder_can_be_the_server(program, tmp_path):
    place = tmp_path / "buildid" / program.id.hex()
    place.mkdir(parents=True)
    (place / "debuginfo").write_bytes(program.debug)
    assert fetched(program, tmp_path, f"file://{tmp_path}") == (True, program.debug)


@pytest.mark.parametrize(
    ("name", "is_trusted", "is_fetched"),
    [("localhost", True, True), ("localhost", False, False), ("other.invalid", True, False)],
)
def test_https_checks_the_certificate(program, tmp_path, name, is_trusted, is_fetched):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    words = ["req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}"]
    run(need("openssl"), *words, "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(program.debug, tls) as port:
        trust = {"SSL_CERT_FILE": str(certificate)} if is_trusted else {}
        found = fetched(program, tmp_path, f"https://localhost:{port}/whole", **trust)
    assert found == ((True, program.debug) if is_fetched else (False, None))
