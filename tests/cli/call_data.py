"""Timed calls, for made-up recordings."""


class Timer:
    """Adds the events of `record --calls` to a recording."""

    def __init__(self, recording, *names, is_go=False):
        self.recording, self.events, marks = recording, {}, {}
        self.fields = ["sp", "ret", "g", "top"] if is_go else ["sp", "ret"]
        for number, name in enumerate(names):
            for role, word in enumerate(["entry", "return"]):
                fields = [(f"u64 {field}", 8, 0) for field in self.fields]
                event = self.events[name, word] = recording.tracepoint(
                    f"{word}:{name}", fields, '""'
                )
                marks[event.id] = 0xD3E13 << 40 | 1 << 32 | role << 24 | number
        plain = recording.attr
        recording.attr = lambda event: (
            plain(event)[:64] + recording.pack("Q", marks[event.id]) + plain(event)[72:]
            if event.id in marks
            else plain(event)
        )

    def step(self, name, word, time, tid, depth=0, goroutine=0, pid=None):
        values = [0x8000 - 64 * depth, 0x1234, goroutine, 0x9000][: len(self.fields)]
        fields = self.recording.pack(f"{len(values)}Q", *values)
        self.recording.sample(self.events[name, word], time, pid or tid, tid, fields=fields)

    def call(self, name, start, end, tid, **more):
        self.step(name, "entry", start, tid, **more)
        self.step(name, "return", end, tid, **more)
