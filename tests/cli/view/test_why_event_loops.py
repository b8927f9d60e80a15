"""A task that awaits is on no stack, and `why` says so; one that blocks its thread is named."""

import json

import pytest
from harness import dwell, need, need_recording, run

PYTHON = """
import asyncio, sys, time
async def doze():
    if sys.argv[1] == "awaits":
        await asyncio.sleep(0.5)
    else:
        time.sleep(0.5)
asyncio.run(doze())
"""
NODE = """
async function doze() {
  if (process.argv[2] == "awaits") await new Promise((done) => setTimeout(done, 500));
  else require("child_process").execSync("sleep 0.5");
}
setImmediate(doze);
"""
GO = """
package main
import ("os"; "syscall"; "time")
//go:noinline
func doze() {
	if os.Args[1] == "awaits" {
		time.Sleep(500 * time.Millisecond)
	} else {
		syscall.Nanosleep(&syscall.Timespec{Nsec: 5e8}, nil)
	}
}
func main() { doze() }
"""


def python(folder):
    ask = "import sysconfig; print(sysconfig.get_config_var('PY_HAVE_PERF_TRAMPOLINE'))"
    if run(need("python3"), "-c", ask).stdout != "1\n":
        pytest.skip("python3 is older than 3.12")
    (folder / "app.py").write_text(PYTHON)
    return ["python3", "app.py"]


def node(folder):
    (folder / "app.js").write_text(NODE)
    return [need("node"), "app.js"]


def go(folder):
    (folder / "app.go").write_text(GO)
    env = {"GOCACHE": str(folder / "cache"), "CGO_ENABLED": "0"}
    run(need("go"), "build", "-o", "app", "app.go", cwd=folder, env=env)
    return ["./app"]


@pytest.mark.parametrize(
    ("prepare", "loop"),
    [(python, "asyncio's event loop"), (node, "Node's event loop"), (go, "Go's scheduler")],
)
def test_only_an_idle_loop_gets_the_note(tmp_path, prepare, loop):
    need_recording("sched:sched_switch")
    command = prepare(tmp_path)

    def notes(way):
        done = dwell("why", "--json", "--", *command, way, cwd=tmp_path)
        return " ".join(json.loads(done.stderr.splitlines()[-1])["notes"])

    assert f"is {loop} with nothing to run" in notes("awaits")
    assert "nothing to run" not in notes("blocks")
