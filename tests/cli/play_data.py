"""Made-up threads that wake each other, with the truth kept beside the recording."""

import random
from bisect import bisect_right
from dataclasses import dataclass

from schedule_data import ASLEEP, Schedule

FIRST, START = 100, 1000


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
