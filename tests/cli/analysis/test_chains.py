"""--weight wait-chain and critical-path, on made-up schedules, against a walk of each moment."""

import random
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass

import pytest
from harness import dwell
from schedule_data import ASLEEP, Schedule, folded, weights

FIRST, START = 100, 1000
WHOLE_LIVES = ["--show-idle"]


@dataclass
class Stretch:
    start: int
    state: str
    end: int = 0
    waker: int = 0


class Play:
    """Threads that each have a CPU. It writes the recording, and keeps the truth beside it."""

    def __init__(self, count, names=None):
        self.recording, self.now = Schedule(), START
        self.lives = {FIRST + i: [Stretch(START, "running")] for i in range(count)}
        for i, tid in enumerate(self.lives):
            self.recording.comm(0, tid, names[i] if names else "worker")
        for tid in self.lives:
            self.recording.switch(START, 0, 0, tid)
            self.recording.wake(START, tid, 1)  # so that it is seen

    def enter(self, tid, state):
        self.lives[tid][-1].end = self.now
        self.lives[tid].append(Stretch(self.now, state))

    def after(self, time):
        self.now += time
        return self

    def sleep(self, tid, at=0xA0):
        self.recording.switch(self.now, tid, ASLEEP, 0, at)
        self.enter(tid, "asleep")

    def wake(self, waker, tid):
        """By an interrupt, if `waker` is 0."""
        self.recording.wake(self.now, waker, tid)
        self.lives[tid][-1].waker = waker
        self.enter(tid, "runnable")

    def run(self, tid):
        self.recording.switch(self.now, 0, 0, tid)
        self.enter(tid, "running")

    def pass_on(self, giver, taker):
        self.after(3).wake(giver, taker)
        self.after(1).sleep(giver)
        self.after(1).run(taker)

    def those(self, state):
        return [tid for tid, life in self.lives.items() if life[-1].state == state]

    def save(self, folder):
        self.recording.wake(self.after(1).now, 0, 1)
        for life in self.lives.values():
            life[-1].end = self.now
        return self.recording.file(folder / "perf.data")

    def stretch_at(self, tid, time):
        life = self.lives[tid]
        return life[bisect_right(life, time, key=lambda stretch: stretch.start) - 1]

    def chains(self, start, end):
        """Yields the first thread, the last, and its state, for each nanosecond of each thread."""
        for time in range(start, end):
            ends = {}

            def end_of(tid, time=time, ends=ends):
                if tid not in ends:
                    stretch = self.stretch_at(tid, time)
                    ends[tid] = end_of(stretch.waker) if stretch.waker else (tid, stretch.state)
                return ends[tid]

            for tid in self.lives:
                yield tid, *end_of(tid)

    def path(self, tid, end):
        for time in reversed(range(START, end)):
            while (stretch := self.stretch_at(tid, time)).waker:
                tid = stretch.waker
            yield tid, stretch.state


def random_play(seed):
    """Few threads run at once, so that chains are deep. Odd seeds mostly wake in turn."""
    chance = random.Random(seed)
    play = Play(chance.choice([2, 5, 60]))
    for _ in range(1500):
        play.after(chance.randint(1, 3))
        running, runnable, asleep = map(play.those, ["running", "runnable", "asleep"])
        asleep.sort(key=lambda tid: play.lives[tid][-1].start)
        if runnable and chance.random() < 0.7:
            play.run(chance.choice(runnable))
        elif running and (not asleep or len(running + runnable) > chance.choice([1, 1, 1, 3])):
            play.sleep(chance.choice(running))
        elif asleep:
            waker = chance.choice(running) if running and chance.random() < 0.995 else 0
            in_turn = seed % 2 and chance.random() < 0.97
            play.wake(waker, asleep[0] if in_turn else chance.choice(asleep))
    return play


def seconds(time):
    return f"0.{time:09}"


@pytest.mark.parametrize("seed", range(12))
def test_each_moment_of_each_thread_goes_to_the_end_of_its_chain(tmp_path, seed):
    play = random_play(seed)
    data = play.save(tmp_path)
    start, end, window = START, play.now, []
    if seed % 3 == 0:
        start, end = start + 700, end - 500
        window = ["--time", f"{seconds(start)},{seconds(end)}"]
    chains = Counter(play.chains(start, end))
    by_thread, by_state = Counter(), Counter()
    for (first, last, state), time in chains.items():
        by_thread[f"{first}:worker {'-' if last == first else f'{last}:worker'} {state}"] += time
        by_state[f"{first}:worker {state}"] += time
    options = [*window, *WHOLE_LIVES]
    assert weights(data, "wait-chain", "tid,waker_thread,state", *options) == by_thread
    assert weights(data, "wait-chain", "tid,state", *options) == by_state
    lives = weights(data, "wall", "tid", *window)
    assert weights(data, "wait-chain", "tid", *options) == lives
    assert sum(folded("-i", data, "--weight", "wait-chain", *options).values()) == sum(
        lives.values()
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_critical_path_has_each_moment_once(tmp_path, seed):
    play = random_play(seed)
    data = play.save(tmp_path)
    last = random.Random(seed).choice(list(play.lives))
    for end, weight in [(play.now, last), (play.now - 900, f"{last}@{seconds(play.now - 900)}")]:
        expected = Counter(f"{tid}:worker {state}" for tid, state in play.path(last, end))
        assert weights(data, f"critical-path:{weight}", "tid,state") == expected
    assert sum(weights(data, "critical-path", "tid").values()) == play.now - START


def three_threads():
    play = Play(3, ["request", "loader", "compactor"])
    request, loader, compactor = play.lives
    play.after(10).sleep(loader)
    play.after(10).sleep(request)
    play.after(500).wake(compactor, loader)
    play.after(1).run(loader)
    play.after(30).wake(loader, request)
    play.after(1).run(request)
    return play


def hand_overs(stack):
    return [frame for frame in stack.split(";") if " by " in frame or "hand-overs" in frame]


def test_a_folded_line_has_a_frame_for_each_hand_over(tmp_path):
    data = three_threads().save(tmp_path)
    stacks = folded("-i", data, "--weight", "wait-chain", "-c", "request", *WHOLE_LIVES)
    longest = max(stacks, key=stacks.get)
    assert hand_overs(longest) == ["[woken by loader]", "[woken by compactor]"]
    assert longest.startswith("request;") and stacks[longest] == 500


def test_the_path_may_end_at_a_thread_by_name(tmp_path):
    data = three_threads().save(tmp_path)
    assert weights(data, "critical-path:loader", "comm") == {"compactor": 520, "loader": 33}


@pytest.mark.parametrize(
    ("end", "message"),
    [("nobody", "has no thread 'nobody'"), ("loader@soon", "is not a thread's id or name")],
)
def test_a_bad_end_of_the_path_is_named(tmp_path, end, message):
    data = three_threads().save(tmp_path)
    words = ["report", "--stdio", "-i", data, "--weight", f"critical-path:{end}"]
    assert message in dwell(*words, status=1).stderr


def test_a_chain_stops_at_a_loss(tmp_path):
    play = Play(2, ["waiter", "holder"])
    play.after(10).sleep(FIRST)
    play.recording.lost(play.after(100).now, 5)
    play.after(100).wake(FIRST + 1, FIRST)
    play.after(1).run(FIRST)
    stacks = folded("-i", play.save(tmp_path), "--weight", "wait-chain", "-c", "waiter")
    assert not any(map(hand_overs, stacks))
    assert max(stacks, key=stacks.get).endswith(";[waiting or running]")


def test_a_chain_says_when_its_waker_was_not_observed(tmp_path):
    play = Play(2, ["waiter", "bystander"])
    play.after(10).sleep(FIRST)
    play.after(100).run(FIRST)
    data = play.save(tmp_path)
    for weight in ["wait-chain", "critical-path:waiter"]:
        stacks = folded("-i", data, "--weight", weight, "-c", "waiter")
        assert max(stacks, key=stacks.get).endswith(";[waker not observed]")


def test_wakers_that_wait_for_each_other_end_the_walk(tmp_path):
    play = Play(2)
    play.after(10).sleep(FIRST)
    play.sleep(FIRST + 1)
    play.after(100).wake(FIRST, FIRST + 1)
    play.wake(FIRST + 1, FIRST)
    play.after(1).run(FIRST)
    play.run(FIRST + 1)
    data = play.save(tmp_path)
    assert sum(weights(data, "critical-path", "tid").values()) == play.now - START
    assert weights(data, "wait-chain", "tid", *WHOLE_LIVES) == weights(data, "wall", "tid")


@pytest.mark.parametrize("is_named", [False, True])
def test_a_chain_of_a_thousand_has_short_stacks_and_the_true_end(tmp_path, is_named):
    names = [f"relay{i}" if is_named else "relay" for i in range(999)]
    play = Play(1000, [*names, "source"])
    *relays, source = play.lives
    for tid in relays:
        play.after(1).sleep(tid)
    play.after(50_000)
    for giver in range(source, FIRST, -1):
        play.pass_on(giver, giver - 1)
    data = play.save(tmp_path)
    stacks = folded("-i", data, "--weight", "wait-chain", "--tid", FIRST, *WHOLE_LIVES)
    longest = max(stacks, key=stacks.get)
    assert hand_overs(longest)[-2:] == ["[more hand-overs]", "[woken by source]"]
    assert len(hand_overs(longest)) == (34 if is_named else 4)
    assert stacks[longest] > 50_000
