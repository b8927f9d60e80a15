"""A small made-up recording with timed calls, locks, a deadlock and dwell's own records."""

from call_data import Timer
from perfdata import CALLCHAIN, CONTEXT_USER, RAW, USUAL, padded
from schedule_data import ASLEEP
from syscall_data import MS, Calls

READ, STATE = 8, 1 << 7
SCHEDSTAT, SNAPSHOT, LOCK, ARGUMENTS, DESCRIPTORS = 0x1000, 0x1200, 0x1210, 0x1300, 0x1308
END_MARK, EARLIER_WAIT, PAUSE = 0x1500, 0x1510, 0x1600
DESCRIPTORS_ARE_TOLD, OWNED_MUTEX = 0xD3E12, 2
PRIVATE_WAIT, PRIVATE_WAKE, WORD = 0x80, 0x81, 0x7000
PID, CLIENT, HOLDER, SLEEPER = 100, 100, 101, 102
WITH_STACKS = USUAL | RAW | CALLCHAIN
STACK = [CONTEXT_USER, 0x100100, 0x100200]


class Server(Calls):
    def __init__(self):
        super().__init__(stacks=True)
        states = '"%s", __print_flags(REC->prev_state, "|", {1,"S"})'
        fields = [("pid_t prev_pid", 4, 1), ("pid_t next_pid", 4, 1), ("long prev_state", 8, 1)]
        fields.append(("char next_comm[8]", 8, 0))
        self.switches = self.tracepoint("sched:sched_switch", fields, states, WITH_STACKS)
        self.wakeups = self.tracepoint("sched:sched_waking", [("pid_t pid", 4, 1)], '""')
        fields = [("void * lock_addr", 8, 0), ("unsigned int flags", 4, 0)]
        self.begins = self.tracepoint("lock:contention_begin", fields, '""', WITH_STACKS)
        self.ends = self.tracepoint("lock:contention_end", [fields[0], ("int ret", 4, 1)], '""')
        self.timer = Timer(self, "serve")

    def attr(self, event):
        plain = super().attr(event)
        return plain[:64] + self.pack("Q", DESCRIPTORS_ARE_TOLD) + plain[72:]

    def tick(self):
        self.now += 1
        return round(self.now * MS)

    def fire(self, event, tid, layout, *values):
        where = {"pid": tid and PID, "tid": tid, "cpu": tid % 2, "ip": STACK[1], "chain": STACK}
        self.sample(event, self.tick(), fields=self.pack(layout, *values), **where)

    def switch(self, previous, state, following):
        self.fire(self.switches, previous, "iiq8s", previous, following, state, b"sleeper")

    def own(self, misc, tid, payload, key=0):
        head = self.pack("ii3QIHHQ", PID, tid, 0, 0, 0, 1, 0, 0, key)
        self.side(READ, head + payload + bytes(-len(payload) % 8), self.tick(), PID, tid, misc=misc)

    def futex(self, tid, operation, value, word=WORD):
        self.tick()
        self.enter("futex", word, operation, value, pid=PID, tid=tid, chain=STACK)

    def begin(self):
        for tid in CLIENT, HOLDER, SLEEPER:
            self.comm(0, PID, "sleeper", tid)
        self.mmap(0, PID, 0x100000, 0x1000, "/lab/libc.so.6")
        self.switch(SLEEPER, ASLEEP, 0)
        self.own(EARLIER_WAIT | STATE, SLEEPER, self.records.pop(), key=self.switches.id)
        self.own(ARGUMENTS | STATE, PID, self.pack("II", 0, 10) + b"server\0-v\0")
        self.own(DESCRIPTORS, PID, self.pack("QIHH", self.tick(), 3, 1, 4) + b"/log" + bytes(8))
        facts = self.pack("Qq6QHHI", self.tick(), 0, 3, *[0] * 5, ord("S"), 0, 2)
        frames = self.pack("2Q", *STACK[1:]) + b"/log" + bytes(6) + padded("schedule\nread [fs]\n")
        self.own(SNAPSHOT | STATE, SLEEPER, facts + frames)

    def request(self, wait):
        """The client waits for the holder's mutex, and then for a lock of the kernel's."""
        self.timer.step("serve", "entry", self.tick(), CLIENT, pid=PID)
        self.futex(CLIENT, PRIVATE_WAIT, 2)
        self.switch(CLIENT, ASLEEP, 0)
        self.call("write", 3, takes=wait, pid=PID, tid=HOLDER, chain=STACK)
        self.futex(HOLDER, PRIVATE_WAKE, 1)
        self.fire(self.wakeups, HOLDER, "i", CLIENT)
        self.leave("futex", 1, pid=PID, tid=HOLDER)
        self.switch(0, 0, CLIENT)
        self.leave("futex", pid=PID, tid=CLIENT)
        for event in self.begins, self.ends:
            self.fire(event, CLIENT, "QI", 0xFFFF888000001000, event is self.begins)
        self.timer.step("serve", "return", self.tick(), CLIENT, pid=PID)
        reading = self.pack("ii7Q", PID, CLIENT, 0, 0, 0, 1, wait * 1000, 0, 0)
        self.side(READ, reading, self.tick(), PID, misc=SCHEDSTAT)

    def pause(self):
        for is_off in 1, 1, 0:
            self.own(PAUSE | STATE, PID, self.pack("Q", is_off))

    def deadlock(self):
        for tid in CLIENT, HOLDER:
            self.futex(tid, PRIVATE_WAIT, 2, WORD + 8 * tid)
            self.switch(tid, ASLEEP, 0)
        for tid, holder in (CLIENT, HOLDER), (HOLDER, CLIENT):
            self.own(LOCK | STATE, tid, self.pack("QIHH", WORD + 8 * tid, holder, OWNED_MUTEX, 0))
        self.now += 5000
        self.own(END_MARK, PID, b"")


def server(waits=(1, 2, 3, 2, 1, 90)):
    recording = Server()
    recording.begin()
    recording.request(1)
    recording.pause()
    for wait in waits:
        recording.request(wait)
    recording.deadlock()
    return recording
