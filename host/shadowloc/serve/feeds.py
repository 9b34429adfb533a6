"""Where the rounds come from: a sink, or a recording played at its own pace."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Protocol

import numpy as np

from shadowloc.files.recordings import stream_recording
from shadowloc.recording import Recording, Source
from shadowloc.site import Site
from shadowloc.truth import Truth

if TYPE_CHECKING:
    from shadowloc.live.connect import Session

_PATIENCE_S = 2.5  # past the time at which a round is due
_MOST_LAG_S = 1.0


class Feed(Protocol):
    source: Source
    name: str
    recorded: bool  # if so, nobody in it can follow directions

    def rounds(self) -> Iterator[Recording | None]:
        """One round at a time, as each arrives, or None for a second without one."""

    def trouble(self, silent_s: float) -> str:
        """Why the data has stopped, given the time since the last round, or "" if it has not."""

    def supplies_v(self) -> dict[int, float]:
        """By node id, the last that each has told. Call it between rounds."""

    def follow(self, truth: Truth | None) -> None:
        """Moves the people of a simulated room, or lets them wander again."""

    def set_full_rate(self, full_rate: bool) -> None:
        """Runs rounds back to back, as a guided calibration needs, or at the site's pace again."""


class PortFeed:
    recorded = False

    def __init__(self, session: "Session", port: str = "") -> None:
        self._is_remote = "://" in port and session.source == "live"
        self._session, self._full_rate = session, False
        self.source: Source = session.source
        self.name = "an emulated network" if session.source == "simulated" else "the sink"

    def rounds(self) -> Iterator[Recording | None]:
        return self._session.rounds()

    def trouble(self, silent_s: float) -> str:
        overdue = silent_s > _PATIENCE_S + self._session.site.longest_period_s
        stopped = overdue or (silent_s > _PATIENCE_S and not self._session.sink.connected)
        check = "the network and the serial bridge" if self._is_remote else "its cable and power"
        return f"No data from the sink. Check {check}." if stopped else ""

    def supplies_v(self) -> dict[int, float]:
        health = self._session.sink.node_health
        return {node_id: node.last_supply_v for node_id, node in health.items() if node.last_supply_v}

    def follow(self, truth: Truth | None) -> None:
        self._session.follow(truth)

    def set_full_rate(self, full_rate: bool) -> None:
        period_s = self._session.site.round_period_s
        if period_s and full_rate != self._full_rate:
            self._full_rate = full_rate
            self._session.sink.set_round_period(0.0 if full_rate else period_s)


@contextmanager
def port_feed(port: str, site: Site, key: bytes | None) -> Iterator[PortFeed]:
    from shadowloc.live.connect import connect

    with connect(port, site, real_time=True, key=key) as session:
        yield PortFeed(session, port)


class Replay:
    recorded = True

    def __init__(self, path: Path, site: Site, speed: float = 1.0, loop: bool = False) -> None:
        self._path, self._site, self._speed, self._loop = path, site, speed, loop
        opening = next(stream_recording(path, site))
        self.source: Source = "simulated" if opening.source == "simulated" else "replayed"
        self.name = f"a replay of {path.name}"
        self._round_s = float(np.median(np.diff(opening.time_s))) if len(opening) > 1 else 1.0
        self._next_s: float | None = None  # the time of the next lap's first round
        self._again = Event()
        self.ended = False

    def rounds(self) -> Iterator[Recording | None]:
        start_s: float | None = None  # on the wall clock, of the recording's time 0
        for one_round in self._unpaced():
            due_s = float(one_round.time_s[0]) / self._speed
            # After the computer has slept, carry on from here rather than race to catch up.
            if start_s is None or time.monotonic() - (start_s + due_s) > _MOST_LAG_S:
                start_s = time.monotonic() - due_s
            while (wait_s := start_s + due_s - time.monotonic()) > 1:
                time.sleep(1)
                yield None
            if wait_s > 0:
                time.sleep(wait_s)
            yield one_round
        self._again.clear()
        self.ended = True

    def play_again(self) -> None:
        self._again.set()

    def wait_to_play_again(self) -> None:
        while not self._again.wait(1):  # a wait without end would not heed Ctrl-C everywhere
            pass
        self.ended = False

    def trouble(self, silent_s: float) -> str:
        if self.ended:
            return "The replay has ended."
        return "The recording has a gap here." if silent_s > _PATIENCE_S + self._round_s / self._speed else ""

    def supplies_v(self) -> dict[int, float]:
        return {}

    def follow(self, truth: Truth | None) -> None:
        """What is recorded cannot be moved."""

    def set_full_rate(self, full_rate: bool) -> None:
        """Nor can it be measured more often."""

    def _unpaced(self) -> Iterator[Recording]:
        """Each lap's times carry on from the last."""
        while True:
            offset_s = None
            for chunk in stream_recording(self._path, self._site):
                if offset_s is None:
                    offset_s = 0.0 if self._next_s is None else self._next_s - float(chunk.time_s[0])
                chunk = replace(chunk, time_s=chunk.time_s + offset_s)
                self._next_s = float(chunk.time_s[-1]) + self._round_s
                yield from (chunk[index : index + 1] for index in range(len(chunk)))
            if not self._loop:
                return
