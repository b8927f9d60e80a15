"""What the recorder reads of real processes: their arguments, descriptors and sockets."""

import functools
import gzip
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, dwell, need, need_recording, run
from page_data import data_in
from recording import record, running, wait_for
from script_cases import needs_language, plain_python
from sql_data import ask, duckdb
from syscall_data import files_written

SECRET = "hunter2"
WORDS = ["two words", "it's", "", f"--password={SECRET}", "é"]
BUSY = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"


def query(data, text):
    return ask(text, "-i", data)


def is_in(path, text):
    return path.exists() and text.encode() in path.read_bytes()


@functools.cache
def with_a_secret():
    """A recording of a shell, which is busy once its arguments are in the file. No "--"."""
    need_recording()
    data = Path(SCRATCH.name) / "secret.data"
    words = ["sh", "-c", f"read line; {BUSY}", *WORDS]
    with running(DWELL, "record", "-g", "-o", data, *words, stdin=subprocess.PIPE) as recorder:
        wait_for(lambda: is_in(data, "two words\0it's"))
        recorder.communicate("\n")
    return data, words


def test_arguments_are_a_sort_key_and_a_column():
    data, words = with_a_secret()
    ((text,),) = query(data, "select arguments from threads where comm = 'sh'")
    assert shlex.split(text) == words
    assert text in dwell("report", "-i", data, "--stdio", "--sort", "arguments").stdout
    assert "sh" in run(need("perf"), "script", "-F", "comm", "-i", data).stdout.split()


@needs_language("python")
def test_arguments_in_python():
    data, words = with_a_secret()
    code = f"import dwell\n(p,) = dwell.open({str(data)!r}).programs()\nprint(p.comm, p.arguments)"
    assert shlex.split(plain_python(code).stdout) == ["sh", *words]


def holds_secret(path):
    files = [each for each in path.rglob("*") if each.is_file()] if path.is_dir() else [path]
    contents = (each.read_bytes() for each in files)
    plain = (gzip.decompress(each) if each[:2] == b"\x1f\x8b" else each for each in contents)
    return any(SECRET.encode() in each for each in plain)


@pytest.mark.parametrize("to", ["ctf", "pprof", "json", "trace-json", "sqlite"])
def test_an_export_has_arguments_only_if_asked(tmp_path, to):
    data, _ = with_a_secret()
    dwell("data", "convert", "-i", data, f"--to-{to}", tmp_path / "plain")
    dwell("data", "convert", "-i", data, f"--to-{to}", tmp_path / "asked", "--arguments")
    assert not holds_secret(tmp_path / "plain")
    assert holds_secret(tmp_path / "asked")


@pytest.mark.parametrize(
    "recorder",
    [
        "perf record -g -e cpu-clock -o DATA",
        "perf record -o DATA --",
        "perf stat record -o DATA",
        "dwell stat record -o DATA",
    ],
)
def test_any_stored_command_line_has_arguments_only_if_asked(tmp_path, recorder):
    need_recording()
    program, *words = recorder.replace("DATA", str(tmp_path / "data")).split()
    run(DWELL if program == "dwell" else need(program), *words, "true", SECRET, "--", SECRET)
    for name, options in [("plain", []), ("asked", ["--arguments"])]:
        dwell("data", "convert", "-i", tmp_path / "data", "--to-sqlite", tmp_path / name, *options)
        assert holds_secret(tmp_path / name) == bool(options)
    assert is_in(tmp_path / "plain", " true ...")


def test_parquet_has_arguments_only_if_asked(tmp_path):
    data, _ = with_a_secret()
    for name, options in [("plain", []), ("asked", ["--arguments"])]:
        dwell("data", "convert", "-i", data, "--to-parquet", tmp_path / name, *options)
        for table in ["threads", "recordings"]:
            rows = duckdb(tmp_path, f"from '{tmp_path / name / table}/*.parquet'")
            assert (SECRET in str(rows)) == bool(options)


@pytest.mark.parametrize("command", ["report", "diff"])
def test_a_page_has_arguments_only_if_asked(tmp_path, command):
    data, _ = with_a_secret()
    inputs = ["-i", data] if command == "report" else [data, data]
    for options in [[], ["--arguments"]]:
        dwell(command, "--html", tmp_path / "page.html", *options, *inputs)
        assert (SECRET in str(data_in(tmp_path / "page.html"))) == bool(options)


def test_a_chain_of_execs_never_has_another_programs_arguments(tmp_path):
    script = 'for i in $(seq 60); do env env "N=$i" true "$i"; done'
    data = record(tmp_path, "-e", "page-faults", "-c", 1, "--", "sh", "-c", script).data
    text = dwell("report", "-i", data, "--stdio", "-q", "-t", "|", "-s", "comm,arguments").stdout
    rows = [[cell.strip() for cell in line.split("|")[1:]] for line in text.splitlines() if line]
    assert {"env", "true"} <= {comm for comm, _ in rows}
    for comm, arguments in rows:
        assert arguments == "[unknown]" or arguments.startswith(f"{comm} ")


def test_a_program_that_was_gone_says_so(tmp_path):
    """It runs while the recorder is stopped, and the shell then becomes another program."""
    stopped = "until grep -q '^State:.T' /proc/$PPID/status; do :; done"
    script = f"kill -STOP $PPID; {stopped}; env true one; kill -CONT $PPID"
    data = record(tmp_path, "--", "sh", "-c", script).data
    found = query(data, "select arguments from threads where comm = 'true'")
    assert found == [("true [too short to be read]",)]


def test_arguments_on_attach(tmp_path):
    with running("sh", "-c", "echo; read line", "early", stdin=subprocess.PIPE) as child:
        child.stdout.readline()
        data = record(tmp_path, "-p", child.pid, "true").data
    found = query(data, f"select arguments from threads where tid = {child.pid}")
    assert found == [("sh -c 'echo; read line' early",)]


OPENS = """
import os, socket, sys
def make():
    server = socket.create_server(("127.0.0.1", 0))
    tcp = socket.create_connection(server.getsockname())
    accepted = server.accept()[0]
    bound, udp = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
    bound.bind(("127.0.0.1", 0))
    udp.connect(bound.getsockname())
    listener, unix = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    listener.bind("s")
    listener.listen()
    unix.connect("s")
    pipes = [open(os.pipe()[1], "wb") for _ in range(2)]
    port = lambda each: each.getsockname()[1]
    return {
        server: f"[tcp listening on 127.0.0.1:{port(server)}]",
        tcp: f"[tcp 127.0.0.1:{port(server)}]",
        accepted: f"[tcp 127.0.0.1:{port(tcp)}]",
        bound: f"[udp on 127.0.0.1:{port(bound)}]",
        udp: f"[udp 127.0.0.1:{port(bound)}]",
        listener: "[unix listening on s]",
        unix: "[unix s]",
        listener.accept()[0]: f"[unix pid {os.getpid()} on s]",
        **{pipe: f"[pipe {os.fstat(pipe.fileno()).st_ino}]" for pipe in pipes},
        open("last", "w"): os.path.realpath("last"),
    }
if sys.argv[1] == "later":
    print(flush=True)
    input()
files = make()
print(*files.values(), sep="|", flush=True)
input()
for file in files:
    try:
        os.fsync(file.fileno())
    except OSError:
        pass
"""


@pytest.mark.parametrize("when", ["before", "later", "in a namespace"])
def test_sockets_pipes_and_files_have_names(tmp_path, when):
    need_recording("raw_syscalls:sys_enter")
    data, words, code = tmp_path / "perf.data", [], OPENS
    if when == "in a namespace":
        words = [need("unshare"), "--net"]
        if subprocess.run([*words, "true"], capture_output=True, check=False).returncode:
            pytest.skip("this user cannot make a network namespace")
        code = "import fcntl, socket, struct\n"
        code += f"fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))\n{OPENS}"
    words += [sys.executable, "-S", "-c", code, when]
    with running(*words, stdin=subprocess.PIPE, cwd=tmp_path, bufsize=1) as child:
        names = child.stdout.readline()
        with running(DWELL, "trace", "record", "-o", data, "-p", child.pid) as recorder:
            wait_for(lambda: is_in(data, "[pipe "))
            if when == "later":
                child.stdin.write("\n")
                names = child.stdout.readline()
            names = names.strip().split("|")
            wait_for(lambda: all(is_in(data, name) for name in names[:-1]))
            child.communicate("\n")
            recorder.communicate()
    found = query(data, "select file from syscalls where name = 'fsync' order by time")
    assert [name for (name,) in found][:-1] == names[:-1]
    if when != "later":
        assert found[-1] == (names[-1],)


@pytest.mark.parametrize("options", [[], ["--no-paths"]], ids=str)
def test_a_command_has_the_descriptors_that_it_inherits(tmp_path, options):
    need_recording("raw_syscalls:sys_enter")
    out = tmp_path.resolve() / "out"
    script = f"{shlex.join([str(DWELL), 'trace', '-e', 'write', *options])} echo hello > {out}"
    assert files_written(run("sh", "-c", script).stderr) == [None if options else str(out)]
