"""Keeps the sink running a site's network, and turns its frames into rounds."""

from collections import deque

import numpy as np

from shadowloc.errors import ShadowlocError
from shadowloc.link._wire import lib
from shadowloc.link.assembler import RoundBuilder
from shadowloc.link.config import network_config
from shadowloc.link.connection import Connection
from shadowloc.link.status import SinkStatus, read_status
from shadowloc.link.wire import Frame, pack, unpack
from shadowloc.recording import Recording, Source
from shadowloc.site import Site

_REMIND_EVERY_S = 0.5  # START again keeps the sink streaming, and restarts a sink that was reset
_QUIET_S = 1.0
_CLOCK_WRAP_MS = 2**32
_FIXES_KEPT = 10_000


class Stream:
    def __init__(self, connection: Connection, site: Site, source: Source, status: SinkStatus) -> None:
        self.status = status
        self.builder = RoundBuilder(site)
        self.fixes: deque[tuple[float, bytes]] = deque(maxlen=_FIXES_KEPT)  # time_s and payload
        self.addresses: dict[int, set[str]] = {}  # by node id, from join requests
        self.is_gathering = False  # the network is still leaving out its pauses, for nodes to join
        self.epoch = b""  # as the sink last told it, when it called the nodes
        self._connection = connection
        self.site = site
        self._source = source
        self._config: dict[str, int] | None = None  # None until the sink has been told
        self._roll_call = False
        self._is_confirmed = False
        self._reminded_s = 0.0
        self._reminded_ms = 0
        self._time_ms = 0  # of the last round, and always rising
        self._sink_ms: int | None = None  # the same moment on the sink's clock, which wraps and resets
        self._round_waited_s = 0.0

    def restart(self, roll_call: bool = False) -> None:
        """Ignores all that comes until the sink has confirmed the config again."""
        self._config, self._roll_call, self._is_confirmed = None, roll_call, False
        self._connection.frames.clear()
        self.builder.discard()

    def next_round(self) -> Recording | None:
        """None if none came for a second."""
        connection = self._connection
        deadline_s = connection.waited_s + _QUIET_S
        while True:
            self._remind()
            while connection.frames:
                if one_round := self._take(connection.frames.popleft()):
                    return one_round
            if connection.waited_s >= deadline_s:
                connection.drop_if_stale()
                return None
            connection.receive()

    def _remind(self) -> None:
        """By either clock: a reader that has fallen behind hardly waits for the port."""
        since_s = max(
            self._connection.waited_s - self._reminded_s, (self._time_ms - self._reminded_ms) / 1000
        )
        if self._config is None or since_s >= _REMIND_EVERY_S:
            self._config = self._config or network_config(self.site)
            idle_period = round(1000 * self.site.slowed_period_s / lib.MODEL_IDLE_STEP_MS)
            start = pack(
                "serial_start_t", config=self._config, roll_call=self._roll_call, idle_period=idle_period
            )
            self._connection.send(lib.SERIAL_START, start)
            self._reminded_s, self._reminded_ms = self._connection.waited_s, self._time_ms

    def _take(self, frame: Frame) -> Recording | None:
        if frame.type == lib.SERIAL_STATUS:
            self._take_status(frame.payload)
        elif not self._is_confirmed:
            pass
        elif frame.type == lib.SERIAL_REPORT:
            self.builder.add_report(frame.payload)
        elif frame.type == lib.SERIAL_ROUND:
            return self._take_round(frame.payload)
        elif frame.type == lib.SERIAL_FIX:
            self._take_fix(frame.payload)
        elif frame.type == lib.SERIAL_JOIN:
            self._take_join(frame.payload)
        elif frame.type == lib.SERIAL_EPOCH:
            self.epoch = frame.payload
        return None

    def _take_status(self, payload: bytes) -> None:
        self.status = read_status(payload)
        if self.status.fault:
            raise ShadowlocError(
                f"{self._connection.name}: the sink cannot run a network: {self.status.fault}"
            )
        self._is_confirmed = self.status.config == pack("config_t", **(self._config or {}))

    def _take_round(self, payload: bytes) -> Recording:
        end = unpack("serial_round_t", payload)
        step_ms = (end.time_ms - (self._sink_ms or 0)) % _CLOCK_WRAP_MS
        if self._sink_ms is not None and not 0 < step_ms < _CLOCK_WRAP_MS // 2:
            # The sink was reset, so only the wait for it tells how long it was away.
            step_ms = max(1, round(1000 * (self._connection.waited_s - self._round_waited_s)))
        self._time_ms += step_ms
        self.is_gathering = bool(end.is_gathering)
        self._sink_ms, self._round_waited_s = end.time_ms, self._connection.waited_s
        return Recording(
            np.array([self._time_ms / 1000]),
            self.builder.finish(end.round)[None],
            self.site.node_ids,
            self.site.radio_channels,
            self._source,
            name=self._connection.name,
        )

    def _take_fix(self, payload: bytes) -> None:
        """Leaves out one whose round did not arrive."""
        if self._sink_ms is None:
            return
        age_ms = (self._sink_ms - unpack("serial_fix_t", payload).time_ms) % _CLOCK_WRAP_MS
        if age_ms < _CLOCK_WRAP_MS // 2:
            self.fixes.append(((self._time_ms - age_ms) / 1000, payload))

    def _take_join(self, payload: bytes) -> None:
        join = unpack("serial_join_t", payload)
        if join.rank < len(self.site.nodes):
            address = bytes(join.address)[::-1].hex(":").upper()
            self.addresses.setdefault(self.site.node_ids[join.rank], set()).add(address)
