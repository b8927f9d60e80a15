"""The text and JSON of `dwell why`, on made-up recordings whose every millisecond is known."""

import json
import random
import re
from collections import Counter

import pytest
from harness import DWELL, Lab, dwell, need_recording, run
from perfdata import CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, KERNEL, USUAL
from report_data import CODE, FUNCTION_SIZE, Stacks
from schedule_data import ASLEEP, INHERIT_FLAG, PREEMPTED, Schedule, ns

MS, FIRST, KERNEL_CODE = 1_000_000, 100, 0xFFFFFFFF81000000
FORK, READ, ARGUMENTS, OF_PROGRAM = 7, 8, 0x1380, 1
COMMAND_LINE, ENABLE_ON_EXEC_FLAG = 11, 12


class Story(Schedule):
    """Threads that each have a CPU. A path is functions from root to leaf, between spaces."""

    def __init__(self, folder, command, is_command=True, has_wakeups=True):
        super().__init__()
        if not has_wakeups:
            self.events.remove(self.wakeups)
        self.clock = self.event("cpu-clock", USUAL | CALLCHAIN)
        self.folder, self.now, self.functions, self.pids = folder, 1000 * MS, {}, {FIRST: FIRST}
        words = ["dwell", "why", *(["--", *command.split(" ")] if is_command else ["-p", "100"])]
        self.features[COMMAND_LINE] = self.pack("I", len(words)) + b"".join(map(self.string, words))
        for event in self.events:
            event.flags += [INHERIT_FLAG, ENABLE_ON_EXEC_FLAG] * is_command
        self.become(FIRST, command, is_command)
        self.switch(self.now, 0, 0, FIRST)
        if has_wakeups:  # so that it is seen
            self.emit(self.wakeups, FIRST, "main", fields=self.pack("i", 1))

    def become(self, pid, command, is_exec=True):
        words = command.split(" ")
        self.comm(self.now, pid, words[0].split("/")[-1][:15], is_exec=is_exec)
        self.mmap(self.now, pid, CODE, 0x1000000, "//anon")
        text = "".join(word + "\0" for word in words).encode()
        body = self.pack("II24xIHHQII", pid, pid, 1, OF_PROGRAM, 1, 0, 0, len(text)) + text
        self.side(READ, body + bytes(-len(body) % 8), self.now, pid, misc=ARGUMENTS)

    def emit(self, event, tid, path, **more):
        at = self.functions
        chain = [at.setdefault(name, CODE + FUNCTION_SIZE * len(at)) for name in path.split()[::-1]]
        more |= {"ip": chain[0] + 8, "chain": [CONTEXT_USER, *(ip + 8 for ip in chain)]}
        self.sample(event, self.now, self.pids[tid], tid, **more)

    def start(self, parent, command=None, name=None):
        """A process, or with no command a thread."""
        tid = FIRST + len(self.pids)
        self.pids[tid] = tid if command else self.pids[parent]
        body = self.pack("iiiiQ", self.pids[tid], self.pids[parent], tid, parent, self.now)
        self.side(FORK, body, self.now, self.pids[parent], parent, misc=0)
        self.switch(self.now, 0, 0, tid)
        if command:
            self.become(tid, command)
        elif name:
            self.comm(self.now, self.pids[tid], name, tid)
        return tid

    def work(self, length, paths):
        """For this many milliseconds, each thread runs in its path."""
        for _ in range(length):
            self.now += MS
            for tid, path in paths.items():
                self.emit(self.clock, tid, path, period=MS)

    def wait(self, tid, path, state=ASLEEP):
        self.emit(self.switches, tid, path, fields=self.pack("qi", state, 0))

    def resume(self, waker, tid):
        if waker:
            self.emit(self.wakeups, waker, "wake", fields=self.pack("i", tid))
        self.switch(self.now, 0, 0, tid)
        self.now += 1

    def step(self, command, length, paths=("main compile",)):
        """The first process runs a command, and waits for it."""
        child = self.start(FIRST, command)
        self.wait(FIRST, "main reap")
        for path in paths:
            self.work(length // len(paths), {child: path})
        self.resume(child, FIRST)
        self.exit(self.now, child)

    def end(self):
        self.now += 1
        self.exit(self.now, FIRST)

    def save(self, name="perf.data"):
        (self.folder / "tmp").mkdir(exist_ok=True)
        lines = "".join(f"{at:x} {FUNCTION_SIZE:x} {name}\n" for name, at in self.functions.items())
        for pid in set(self.pids.values()):
            (self.folder / f"tmp/perf-{pid}.map").write_text(lines)
        return self.file(self.folder / name)

    def why(self, *words, name="perf.data"):
        """The lines of the text, and the JSON, once both are checked against the report."""
        words = ["why", "-i", self.save(name).name, "--symfs", ".", *words]
        done = dwell(*words, cwd=self.folder)
        lines = done.stdout.splitlines()
        answer = json.loads(dwell(*words, "--json", cwd=self.folder).stdout)
        assert not done.stderr and len(lines) <= 24
        assert all(len(line) <= 100 for line in lines[:-1]), done.stdout
        assert lines[-1].startswith("Browse: dwell report -i ")
        check_figures(answer, self.folder)
        return lines, answer


def browse(answer, folder):
    """Runs the printed command in a shell. Its rows are dicts by sort key, with a time."""
    command = f'dwell() {{ "$0" "$@" --no-children -g none -t "|"; }}; {answer["browse"]}'
    text = run("sh", "-c", command, DWELL, cwd=folder).stdout
    keys = answer["browse"].split("--sort ")[-1].split(",")
    rows = [line.split("|") for line in text.splitlines() if line and not line.startswith("#")]
    return [
        dict(zip(keys, map(str.strip, row[-len(keys) :]), strict=True), time=ns(row[1]))
        for row in rows
    ]


def is_of(row, finding):
    was_woken = row.get("waker", "-") not in ("", "-", "[none]")
    thread = row.get("waker_thread" if was_woken else "tid")
    return (
        row["cause"] == finding["cause"]
        and (thread is None or int(thread.split(":")[0]) in finding["tids"])
        and (finding["comm"] or "") in row["waker" if was_woken else "comm"]
    )


def check_figures(answer, folder):
    """The report has each figure as a sum of rows, and no row counts twice."""
    rows = browse(answer, folder)
    near = {"rel": 0.002, "abs": 1000}
    assert sum(row["time"] for row in rows) == pytest.approx(answer["total_ns"], **near)
    assert sum(f["time_ns"] for f in answer["findings"]) + answer["rest_ns"] == answer["total_ns"]
    for finding in answer["findings"]:
        taken = [row for row in rows if is_of(row, finding)]
        if finding["cause"] == "unknown" and finding["functions"]:
            taken = [
                r for r in taken if r.get("own_sym", "").endswith(finding["functions"][0])
            ] or taken
        if finding["cause"] == "CPU" and len(finding["tids"]) == 1:
            word = finding["name"].split()[-1]
            taken = [row for row in taken if word in row.get("arguments", "")] or taken
        assert sum(row["time"] for row in taken) == pytest.approx(finding["time_ns"], **near)
        rows = [row for row in rows if row not in taken]


def compiler(name):
    return f"/usr/lib/gcc/cc1 -quiet -I include src/{name}.c -O2 -o /tmp/cc{name}.s"


def words_of(line):
    return " ".join(line.split())


def build(folder):
    story = Story(folder, "make -j2")
    for i in range(10):
        story.step(compiler(f"small{i}"), 20)
    passes = [f"main compile optimize_function pass{i}" for i in range(9)]
    story.step(compiler("parser"), 700, [*passes, "main compile parse"])
    story.step("ld -plugin /usr/lib/plugin.so -o build/app a.o b.o", 100, ["main write_output"])
    story.end()
    return story


def test_a_build_names_its_long_step_and_adds_up_the_short_ones(tmp_path):
    lines, answer = build(tmp_path).why()
    text = words_of(" ".join(lines))
    assert lines[0] == "make -j2 took 1.00 s. What it was waiting for:"
    assert words_of(lines[1]).startswith("700 ms 70% running cc1 parser.c")
    assert "90% under optimize_function < compile < main" in text
    assert "200 ms 20% running cc1 (10 processes) under compile" in text
    assert "100 ms 10% running ld app under write_output" in text
    assert "(20.0 ms), cc1 parser.c (700 ms), ld app (100 ms)." in text
    assert (answer["version"], answer["kind"]) == (1, "path")
    assert answer["findings"][0]["function_ns"] == pytest.approx(630 * MS, rel=0.01)
    focused = browse(
        {"browse": answer["browse"].replace(" -i ", " --focus optimize_f -i ")}, tmp_path
    )
    assert [row["time"] for row in focused] == [pytest.approx(630 * MS, rel=0.001)]


def test_filters_reach_the_printed_command(tmp_path):
    story = build(tmp_path)
    filters = [
        "--focus",
        "optimize_function|write_(out)put",
        "--ignore",
        "pass[12]",
        "-c",
        "cc1,ld",
    ]
    lines, answer = story.why(*filters, "--exclude-comms", "ld", name="it's $HOME.data")
    assert lines[0] == "make -j2 took 1.00 s. The filters leave 490 ms of that:"
    assert [finding["name"] for finding in answer["findings"]] == ["cc1"]
    lines, _ = story.why("--time", "1.25,1.35")
    assert lines[0] == "make -j2 took 1.00 s. The filters leave 100 ms of that:"
    lines, _ = story.why("--focus", "no_such_function")
    assert lines[0].endswith("The filters leave none of it.") and "--focus" in lines[1]


def test_unnamed_threads_go_by_where_they_began_and_work_beside_the_path_is_told(tmp_path):
    story = Story(tmp_path, "app")
    packer, scrubber = story.start(FIRST), story.start(FIRST)
    story.wait(FIRST, "main await_pack")
    story.work(300, {packer: "run_packer deflate", scrubber: "run_scrubber scrub"})
    story.wait(scrubber, "run_scrubber rest")
    story.resume(packer, FIRST)
    story.wait(packer, "run_packer rest")
    story.work(100, {FIRST: "main print"})
    story.end()
    lines, _ = story.why()
    assert [words_of(line) for line in lines[1:4]] == [
        "300 ms 75% running run_packer (tid 101) under deflate",
        "100 ms 25% running app (tid 100) under print < main",
        "Beside that path: 300 ms of work in 2 threads, "
        "100% of it in run_scrubber (tid 102) under scrub.",
    ]


def test_a_command_whose_main_thread_only_waits_is_a_server(tmp_path):
    story = Story(tmp_path, "app")
    worker = story.start(FIRST, name="worker")
    story.wait(FIRST, "main await_signal")
    story.work(100, {worker: "serve render"})
    story.resume(0, FIRST)
    story.work(1, {FIRST: "main"})
    story.exit(story.now, FIRST, worker)
    story.end()
    lines, answer = story.why()
    assert answer["kind"] == "work" and answer["findings"][0]["name"] == "worker"
    assert "Its main thread only waited, so it is taken for a server." in lines
    assert story.why("--focus", "render")[1]["findings"] == answer["findings"][:1]


def test_the_cost_of_being_recorded_is_not_the_programs(tmp_path):
    story, traced = Story(tmp_path, "app"), KERNEL_CODE + 0x108
    story.kernel_map(KERNEL_CODE, 0x200)
    names = ["_text", "perf_trace_sys_enter", "_etext"]
    lines = (f"{KERNEL_CODE + 0x100 * i:x} T {name}\n" for i, name in enumerate(names))
    (tmp_path / "kallsyms").write_text("".join(lines))
    story.work(40, {FIRST: "main parse"})
    for _ in range(60):
        story.now += MS
        more = {"ip": traced, "misc": KERNEL, "chain": [CONTEXT_KERNEL, traced]}
        story.sample(story.clock, story.now, FIRST, period=MS, **more)
    story.end()
    text = dwell("why", "-i", story.save(), "--symfs", ".", "--kallsyms", "kallsyms", cwd=tmp_path)
    lines = [words_of(line) for line in text.stdout.splitlines()]
    assert lines[1] == "40.0 ms 40% running app under parse < main"
    assert lines[2].startswith("60.0 ms 60% the cost of being recorded")


def test_time_without_a_cpu_is_one_line(tmp_path):
    story = Story(tmp_path, "make")
    for name, length in ("cc1", 300), ("as", 100):
        child = story.start(FIRST, name)
        story.wait(FIRST, "main reap")
        story.work(10, {child: "main"})
        story.wait(child, "main", PREEMPTED)
        story.work(length, {})
        story.resume(0, child)
        story.resume(child, FIRST)
        story.exit(story.now, child)
    story.end()
    assert words_of(story.why()[0][1]).startswith("400 ms 95% no free CPU mostly cc1")


def test_an_outside_wait_and_a_loss_each_have_a_note(tmp_path):
    story = Story(tmp_path, "client")
    story.work(5, {FIRST: "main"})
    story.lost(story.now, 7, FIRST)
    story.work(5, {FIRST: "main"})
    story.wait(FIRST, "main ask")
    story.work(90, {})
    story.resume(0, FIRST)
    story.end()
    lines, answer = story.why()
    assert "waker not seen, under ask < main" in lines[1]
    assert answer["findings"][0]["stops_at"] == "[waker not observed]"
    assert any(re.match(r"Note: 7 events were lost .*\(-m\)", line) for line in lines)
    assert any("ended from outside; 'dwell why -a'" in note for note in answer["notes"])
    assert not story.why("-q")[1]["notes"]


def test_a_server_has_one_root_cause_under_its_chain(tmp_path):
    story = Story(tmp_path, "shop", is_command=False)
    compactor, loader = story.start(FIRST, name="compactor"), story.start(FIRST, name="loader")
    workers = [FIRST, story.start(FIRST)]
    story.wait(loader, "run_loader read_store")
    for worker in workers:
        story.wait(worker, "serve get_price")
    story.work(200, {compactor: "run_compactor verify_pages"})
    story.resume(compactor, loader)
    for worker in workers:
        story.resume(loader, worker)
    story.work(1, dict.fromkeys(workers, "serve"))
    lines, answer = story.why("--show-idle")
    assert [words_of(line) for line in lines[1:5]] == [
        "801 ms 100% running compactor under verify_pages < run_compactor",
        "400 ms: shop (2 threads) waited in get_price < serve",
        "for loader, which waited in read_store < run_loader",
        "for compactor, which was running",
    ]
    assert answer["kind"] == "work" and len(answer["findings"][0]["chains"]) == 1
    focused = story.why("--show-idle", "--focus", "get_price")[1]["findings"]
    assert [(f["name"], f["chains"][0]["hops"][0]["tids"]) for f in focused] == [
        ("compactor", workers)
    ]


@pytest.mark.parametrize("depth", [3, 60])
def test_a_convoy_is_one_entry_whatever_its_depth(tmp_path, depth):
    story = Story(tmp_path, "db", is_command=False)
    queue = [FIRST] + [story.start(FIRST) for _ in range(depth)]
    for waiter in queue[1:]:
        story.wait(waiter, "serve lock_row")
    for _ in range(2 * depth):
        story.work(2, {queue[0]: "serve commit"})
        story.resume(queue[0], queue[1])
        story.wait(queue[0], "serve lock_row")
        queue = queue[1:] + queue[:1]
    lines, answer = story.why("--show-idle")
    (chain,) = answer["findings"][0]["chains"]
    assert answer["findings"][0]["functions"] == ["commit", "serve"]
    assert [hop["functions"][0] for hop in chain["hops"]] == ["lock_row"]
    assert "in a queue, for db" in lines[3]


@pytest.mark.parametrize("seed", range(4))
def test_any_schedule_fits_the_screen_and_adds_up(tmp_path, seed):
    chance = random.Random(seed)
    story = Story(tmp_path, "app", is_command=seed % 2)
    running = [FIRST] + [story.start(FIRST, name=f"{i}" * 15) for i in range(8)]
    asleep = []

    def path():
        return " ".join(f"{'long_' * 9}{chance.randrange(3)}_{depth}" for depth in range(4))

    for _ in range(80):
        story.work(chance.randrange(1, 4), {tid: path() for tid in running})
        if len(running) > 1 and chance.random() < 0.6:
            asleep.append(running.pop(chance.randrange(len(running))))
            story.wait(asleep[-1], path())
        elif asleep:
            story.resume(chance.choice(running), asleep[0])
            running.append(asleep.pop(0))
    for tid in asleep:
        story.resume(running[0], tid)
    story.end()
    assert story.why("--show-idle")[1]["findings"]


def test_names_stay_text(tmp_path):
    story = Story(tmp_path, "\x1b[2Jmake")
    story.step("\x1b]0;x\x07 \nBrowse:", 20, ["main \x1b[31m"])
    story.end()
    words = ["why", "-i", story.save(), "--symfs", tmp_path]
    text = dwell(*words).stdout
    assert "\\x1b[31m" in text and text.count("\nBrowse:") == 1
    assert not re.search("[\x00-\x09\x0b-\x1f]", text + dwell(*words, "--json").stdout)


def test_samples_alone_give_the_hottest_functions(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main hash", 3)
    stacks.add("main parse", 1)
    stacks.save()
    lines = dwell("why", "--symfs", ".", cwd=tmp_path).stdout.splitlines()
    assert [words_of(line) for line in lines[1:3]] == ["75.0% app hash", "25.0% app parse"]
    assert "shows no waits; 'dwell why COMMAND'" in lines[3]


def test_a_hot_function_with_no_name_has_only_its_own_samples():
    lab, selves = Lab("amd64/fp"), Counter()
    for line in lab.dwell("report", "--folded", "--no-inline").stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        selves[stack.split(";")[-1]] += int(weight)
    hot = re.findall(r"([\d.]+)%  burn +(\[\S+\+0x\w+\])", lab.dwell("why").stdout)
    assert hot and hot == [(f"{100 * selves[name] / selves.total():.1f}", name) for _, name in hot]


def test_a_pipe_gives_what_its_file_does(tmp_path):
    story = build(tmp_path)
    lines, _ = story.why()
    piped = dwell("why", "-i", "-", "--symfs", tmp_path, input=story.pipe()).stdout
    assert piped.splitlines()[:-1] == lines[:-1]


def test_a_recording_of_perfs_is_answered_alike_by_any_number_of_jobs():
    lab = Lab("amd64/sched-syscalls")
    one, many = (json.loads(lab.dwell("why", "--json", "--jobs", n).stdout) for n in (1, 4))
    assert one == many and one["total_ns"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "there is no perf.data here"),
        ("-o x", "need something to record"),
        ("-i x true", "goes with no command"),
        ("-o - true", "needs a regular file"),
        ("--focus ( true", "--focus"),
    ],
)
def test_misuse_is_explained_and_records_nothing(tmp_path, words, message):
    assert message in dwell("why", *words.split(), cwd=tmp_path, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_command_keeps_its_streams_its_status_and_its_recording(tmp_path):
    need_recording()
    words = ["why", "-o", "kept", "-m", "1M", "sh", "-c", "echo out; exit 3"]
    done = dwell(*words, cwd=tmp_path, status=3)
    assert done.stdout == "out\n" and done.stderr.startswith("sh -c 'echo out; exit 3' took ")
    again = dwell("why", "-i", "kept", cwd=tmp_path).stdout
    assert again.splitlines()[:2] == done.stderr.splitlines()[:2]
