"""A sink on a serial port: its rounds, its own positions, and what the host can ask of it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import serial

from shadowloc.errors import ShadowlocError
from shadowloc.link import probes, transfers
from shadowloc.link._wire import lib
from shadowloc.link.config import network_config
from shadowloc.link.connection import Connection
from shadowloc.link.fixes import track_of
from shadowloc.link.handshake import greet
from shadowloc.link.node_health import NodeHealth
from shadowloc.link.status import Counters, SinkStatus
from shadowloc.link.stream import Stream
from shadowloc.link.survey import ChannelSurvey, survey
from shadowloc.link.update_call import Call, start_call
from shadowloc.link.wire import unpack
from shadowloc.recording import Recording, Source, check_fits, elapsed_ms
from shadowloc.site import Site
from shadowloc.track import Track

_GONE_AFTER_S = 2.0
_CALL_JOIN_S = 10.0
_JOIN_TRIES = 3  # a beacon admits one node, and some are lost


class Sink:
    """A context manager: it greets the sink, and in the end leaves it to itself and closes the port.

    `reopen` gives the port anew after it has failed. With `key`, a sink that holds another one is refused.
    """

    def __init__(
        self,
        port: serial.SerialBase,
        site: Site,
        model_block: bytes | None = None,
        reopen: Callable[[], serial.SerialBase] | None = None,
        source: Source = "live",
        key: bytes | None = None,
    ) -> None:
        self._connection = Connection(port, reopen)
        self._site = site
        self._model_block = model_block
        self._source = source
        self._key = key
        self._is_replaying = False
        self._replayed_s: float | None = None

    def __enter__(self) -> "Sink":
        try:
            status = greet(self._connection, self._key)
        except BaseException:
            self._connection.close()
            raise
        self._stream = Stream(self._connection, self._site, self._source, status)
        self._earlier_period_s = status.longest_period_s
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ShadowlocError):
            self._connection.send(lib.SERIAL_RELEASE)
        self._connection.close()

    @property
    def status(self) -> SinkStatus:
        return self._stream.status

    @property
    def counters(self) -> Counters:
        return replace(self.status.counters, serial_dropped=self._connection.decoder.dropped_frames)

    @property
    def connected(self) -> bool:
        """False while the port is gone or the sink does not answer. Only reading rounds updates it."""
        connection = self._connection
        return connection.is_open and connection.waited_s - connection.last_frame_s < _GONE_AFTER_S

    @property
    def runs_model(self) -> bool:
        """Whether the sink holds the model that was given, or pushed since."""
        block = self._model_block
        return block is not None and unpack("model_header_t", block).crc32 == self.status.model_crc

    @property
    def heard_dbm(self) -> dict[int, int]:
        """By node id, how strongly the sink heard its last report."""
        return self._stream.builder.heard_dbm

    @property
    def node_health(self) -> dict[int, NodeHealth]:
        """By node id, what each has said of itself since wait_for_nodes() returned."""
        return dict(sorted(self._stream.builder.health.items()))

    def rounds(self) -> Iterator[Recording | None]:
        """Runs the site's network for ever. Yields each round, and None for each second without one."""
        while True:
            yield self._next_round()

    def wait_for_nodes(self, timeout_s: float = 5.0) -> tuple[int, ...]:
        """Drops the rounds in which nodes are still joining. Returns the ids of those that never reported."""
        self.heard_dbm.clear()
        count = len(self._site.nodes)
        self._listen(timeout_s, until=lambda: len(self.heard_dbm) == count and not self._stream.is_gathering)
        self._stream.builder.health.clear()
        self._stream.fixes.clear()
        return tuple(node_id for node_id in self._site.node_ids if node_id not in self.heard_dbm)

    def set_round_period(self, seconds: float) -> None:
        """Another period restarts the network, so wait for the nodes afterwards."""
        self._earlier_period_s = max(self._earlier_period_s, self._site.longest_period_s)
        self._site = self._stream.site = replace(self._site, round_period_s=seconds)
        self._stream.restart()

    def roll_call(self, seconds: float = 3.0) -> dict[int, set[str]]:
        """By node id, the IEEE addresses of the boards that claim it. The nodes then join again."""
        self._stream.restart(roll_call=True)
        self._stream.addresses = {}
        self._listen(seconds, until=lambda: False)
        self._stream.restart()
        return {node_id: set(addresses) for node_id, addresses in sorted(self._stream.addresses.items())}

    def survey(self, seconds: float = 4.0) -> tuple[ChannelSurvey, ...]:
        """What else is on each of the 16 channels. It stops the network, so wait for the nodes afterwards."""
        self._is_replaying = False
        try:
            return survey(self._connection, seconds, network_config(self._site)["tx_power_half_dbm"])
        finally:
            self._stream.restart()

    @property
    def has_key(self) -> bool:
        return self._key is not None

    @contextmanager
    def call_nodes(self, join_s: float = _CALL_JOIN_S) -> Iterator[Call]:
        """Has those that report take the host's orders. It needs the key, and a network at the full rate.

        That stops the network, so wait for the nodes afterwards.
        """
        assert self._key and not self._site.round_period_s
        running = greet(self._connection, self._key)  # a sink that was left alone is back at its own period
        self._earlier_period_s = max(self._earlier_period_s, running.longest_period_s)
        self._stream.restart()
        self.wait_for_nodes(join_s)
        try:
            call = start_call(self._connection, self._stream, self._key, self.heard_dbm)
            yield call
            call.leave()
        finally:
            self._stream.restart()

    def probe(self) -> probes.Probes:
        """Has the sink measure its own chip. It stops the network, so wait for the nodes afterwards."""
        self._is_replaying = False
        try:
            return probes.probe(self._connection)
        finally:
            self._stream.restart()

    def count_lost_echoes(self) -> int:
        """Of probes.ECHOES patterns sent to the sink and back. Call it while no network runs."""
        return probes.count_lost_echoes(self._connection)

    def take_fixes(self) -> Track:
        """The sink's own positions since the last call. Each comes a little after its round."""
        fixes = self._stream.fixes
        track = track_of(np.array([time_s for time_s, _ in fixes]), [payload for _, payload in fixes])
        fixes.clear()
        return track

    def push(self, block: bytes, progress: Callable[[int], None] | None = None) -> None:
        """Stores a model. If this fails, the sink holds its old model or the new one, whole."""
        if not self.status.can_store:
            raise ShadowlocError(
                f"{self._connection.name}: the sink cannot store a model: {self.status.fault}"
            )
        network_config(self._site)  # refuses a site that no network can run
        self._is_replaying = False
        try:
            transfers.push(self._connection, block, progress)
        finally:
            self._stream.restart()
        self._model_block = block
        self._stream.status = greet(self._connection, self._key)

    def replay(self, recording: Recording) -> Track:
        """The sink's positions for rounds of its model's site. State is kept from call to call."""
        check_fits(self._site, recording)
        if not self._is_replaying:
            transfers.begin_replay(self._connection)
            self._stream.restart()
            self._is_replaying, self._replayed_s = True, None
        steps_ms = elapsed_ms(recording.time_s, self._replayed_s).tolist()
        payloads = [
            transfers.replay_round(self._connection, rss_dbm, step_ms)
            for rss_dbm, step_ms in zip(recording.rss_dbm, steps_ms, strict=True)
        ]
        if payloads:
            self._replayed_s = float(recording.time_s[-1])
        return track_of(recording.time_s, payloads)

    def _next_round(self) -> Recording | None:
        self._is_replaying = False
        return self._stream.next_round()

    def _listen(self, seconds: float, until: Callable[[], bool]) -> None:
        """For that long after the last new node, and longer where rounds are or were far apart."""
        site = self._site
        period_s, channels = max(self._earlier_period_s, site.round_period_s), len(site.radio_channels)
        leaving_s = period_s * (2 + math.ceil(lib.SCHEDULE_PATIENCE_BEFORE_PAUSE / channels))
        if leaving_s > lib.SCHEDULE_GATHERING_S - 1:  # they may miss it, and join at the rounds' own pace
            seconds += site.round_period_s * math.ceil(_JOIN_TRIES * len(site.nodes) / channels)
        deadline_s = self._connection.waited_s + seconds + leaving_s
        self._earlier_period_s = 0.0
        while not until() and self._connection.waited_s < deadline_s:
            heard = len(self.heard_dbm)
            self._next_round()
            if len(self.heard_dbm) > heard:  # nodes that have searched for long come one by one
                deadline_s = max(deadline_s, self._connection.waited_s + seconds)
