"""Samples as objects, with the registers of Intel's PEBS records where the raw data is one."""

import struct

EVTYPE_GENERIC, EVTYPE_PEBS, EVTYPE_PEBS_LL, EVTYPE_IBS = range(4)

_PEBS_SIZE, _LOAD_LATENCY_SIZE = 144, 176


class PerfEvent:
    event_num = 0  # how many have been made

    def __init__(
        self,
        name: str,
        comm: str,
        dso: str,
        symbol: str,
        raw_buf: bytes,
        ev_type: int = EVTYPE_GENERIC,
    ) -> None:
        PerfEvent.event_num += 1
        self.name, self.comm, self.dso, self.symbol = name, comm, dso, symbol
        self.raw_buf, self.ev_type = raw_buf, ev_type

    def show(self) -> None:
        where = f"symbol={self.symbol:>24}, comm={self.comm:>8}, dso={self.dso:>12}"
        print(f"PMU event: name={self.name:>12}, {where}")


class PebsEvent(PerfEvent):
    pebs_num = 0

    def __init__(
        self,
        name: str,
        comm: str,
        dso: str,
        symbol: str,
        raw_buf: bytes,
        ev_type: int = EVTYPE_PEBS,
    ) -> None:
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        PebsEvent.pebs_num += 1
        self.flags, self.ip, *registers = struct.unpack_from("<10Q", raw_buf)
        self.ax, self.bx, self.cx, self.dx, self.si, self.di, self.bp, self.sp = registers


class PebsNHM(PebsEvent):
    """From Nehalem on, a record goes on with a load's address, data source and latency."""

    pebs_nhm_num = 0

    def __init__(
        self,
        name: str,
        comm: str,
        dso: str,
        symbol: str,
        raw_buf: bytes,
        ev_type: int = EVTYPE_PEBS_LL,
    ) -> None:
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        PebsNHM.pebs_nhm_num += 1
        self.status, self.dla, self.dse, self.lat = struct.unpack_from("<4Q", raw_buf, _PEBS_SIZE)


def create_event(name: str, comm: str, dso: str, symbol: str, raw_buf: bytes) -> PerfEvent:
    """Only its size tells what the raw data is."""
    kinds: dict[int, type[PerfEvent]] = {_PEBS_SIZE: PebsEvent, _LOAD_LATENCY_SIZE: PebsNHM}
    return kinds.get(len(raw_buf), PerfEvent)(name, comm, dso, symbol, raw_buf)
