"""A shell command in a tmux server of its own, to press keys in and to look at."""

import os
import shlex
import tempfile
import time
from pathlib import Path

from harness import DWELL, need, run

PATIENCE = 60


def command(*words):
    """dwell with these arguments, for a shell. It leaves its process id in the file `pid`."""
    return shlex.join(["sh", "-c", 'echo $$ >pid; exec "$@"', "-", *map(str, [DWELL, *words])])


class Tmux:
    def __init__(self, script, width=100, height=24):
        # Not under pytest's folder, whose path may be too long for a socket.
        self.scratch = tempfile.TemporaryDirectory(prefix="dwell-tmux-")
        self.folder = Path(self.scratch.name)
        (self.folder / "script").write_text(
            "ulimit -c 0; trap : INT QUIT; unset NO_COLOR; export TERM=screen PAGER=cat\n"
            f"stty -g >before\n{script}\n"
            "status=$?; stty -g >after; echo; echo ended with $status; exec cat\n"
        )
        size = ["-x", width, "-y", height]
        self.tmux("new-session", "-d", *size, "-c", self.folder, "sh", "script")

    def tmux(self, *words):
        server = [need("tmux"), "-u", "-f", os.devnull, "-S", self.folder / "socket"]
        return run(*server, *words, env={"LC_ALL": "C.UTF-8", "TMUX": ""}).stdout

    def close(self):
        self.tmux("kill-server")
        self.scratch.cleanup()

    def press(self, *keys):
        """Each is a name that tmux has for a key, or else text to type."""
        self.tmux("send-keys", *keys)
        return self

    def lines(self, *options):
        return self.tmux("capture-pane", "-p", *options).splitlines()

    def until(self, look, wanted):
        """Waits until `look` gives what is wanted."""
        deadline = time.monotonic() + PATIENCE
        while (found := look()) != wanted and time.monotonic() < deadline:
            time.sleep(0.02)
        assert found == wanted, "\n".join(self.lines())
        return self

    def shows(self, text, is_shown=True):
        return self.until(lambda: text in "\n".join(self.lines()), is_shown)

    def pid(self):
        return int((self.folder / "pid").read_text())

    def ends_with(self, status):
        """Waits for the command to end, and checks that the terminal is as it was before."""
        self.shows("ended with").shows(f"ended with {status}\n")
        modes = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"
        assert self.tmux("display-message", "-p", modes) == "0 1 0\n"
        assert (self.folder / "after").read_text() == (self.folder / "before").read_text()
        return self
