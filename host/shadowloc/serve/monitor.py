"""Turns each round into a snapshot, and notices when the rounds stop."""

import logging
import time
from collections import deque
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from threading import Lock

import numpy as np
from msgspec import structs

from shadowloc.localize.locator import Locator
from shadowloc.localize.model import Model
from shadowloc.recording import Recording, join_recordings
from shadowloc.serve.feeds import Feed, Replay
from shadowloc.serve.health import HealthMeter
from shadowloc.serve.snapshot import Heat, Located, Occupancy, Snapshot
from shadowloc.site import Site, Zone
from shadowloc.stillness import Stillness
from shadowloc.track import Fix, Person, Status
from shadowloc.zones import LOST_AFTER_S, ZoneState, ZoneWatcher

# People and zones take a moment to be found. Until then the counts are unknown, which is not the same as 0.
SETTLING_S = 1.5
_RECENT_ROUNDS = 40
_REASONS = {
    Status.TOO_FEW_LINKS: "Too few links are heard to tell who is here. Check the power of the nodes.",
    Status.CROWDED: (
        "More people seem to be here than are shown, so no zone can be called empty. "
        "If nobody else is here, calibrate again."
    ),
    Status.MISMATCH: (
        "The model does not fit what the radios hear. Check that each node is in its place. "
        "If furniture has moved, measure the empty room again; if a node has, calibrate afresh."
    ),
}

log = logging.getLogger(__name__)


class Monitor:
    """Any thread may call it. Listeners are called in order under its lock, so they must not wait."""

    def __init__(self, site: Site, model: Model | None, feed: Feed) -> None:
        self.site, self.feed = site, feed
        self.listeners: list[Callable[[Snapshot], None]] = []
        self._lock = Lock()
        self._locator = Locator(model) if model else None
        self._stored_model = model  # the locator's may have a later baseline
        self._last_round_at = time.monotonic()
        self._warned = False
        self._stillness = Stillness()
        self._start_run()
        self.snapshot = self._unavailable("Waiting for the first round.")

    @property
    def model(self) -> Model | None:
        return self._locator.model if self._locator else None

    @property
    def _replay_ended(self) -> bool:
        return isinstance(self.feed, Replay) and self.feed.ended

    def followed_model(self) -> Model | None:
        """With today's baseline. This takes a while, so it does not hold the lock."""
        locator = self._locator
        return locator.followed_model() if locator else None

    def resume(self, followed: Model, rests: bytes, stillness: Stillness) -> None:
        """Before the first round: carries on from an earlier run."""
        with self._lock:
            self._locator, self._stillness = Locator(followed, rests), stillness
            self._forget_people()

    def state_to_keep(self) -> tuple[Model, Model, Stillness, float, bytes] | None:
        """The model as stored and as followed, the timers, their Unix time, and the rests."""
        with self._lock:
            model, locator, stillness = self._stored_model, self._locator, deepcopy(self._stillness)
            time_s = time.time() - (time.monotonic() - self._last_round_at)
            rests = locator.rests if locator else b""
        return (model, locator.followed_model(), stillness, time_s, rests) if model and locator else None

    def take(self, one_round: Recording) -> None:
        with self._lock:
            if not self._recent_rounds:
                self._stillness.skip(time.monotonic() - self._last_round_at)
            self._last_round_at = time.monotonic()
            if self._warned:
                self._warned = False
                log.info("The data is back.")
            self._recent_rounds.append(one_round)
            time_s, health = (
                round(float(one_round.time_s[0]), 3),
                self._health.update(one_round, self.feed.supplies_v()),
            )
            snapshot = Snapshot(self.feed.source, "uncalibrated", self._unknown(), "", time_s, health=health)
            if self._locator:
                (fix,) = self._locator.locate(one_round)
                snapshot = self._with_fix(snapshot, fix, self._locator)
            self._publish(snapshot)

    def check_feed(self) -> None:
        """Call it a few times a second, from a thread that the feed cannot block."""
        with self._lock:
            reason = self.feed.trouble(time.monotonic() - self._last_round_at)
            if reason and reason != self.snapshot.reason:
                log.log(logging.INFO if self._replay_ended else logging.WARNING, "%s", reason)
                self._warned = True
                self._start_run()
                self._publish(self._unavailable(reason))

    def start_over(self) -> None:
        """For a replay that is played again, so that it gives the same positions."""
        with self._lock:
            self._locator = Locator(self._locator.model) if self._locator else None
            self._last_round_at, self._warned = time.monotonic(), False
            self._stillness = Stillness()
            self._start_run()

    def use(self, model: Model) -> None:
        """The new model first sees the last few rounds, so that nobody vanishes at the change."""
        locator = Locator(model)
        with self._lock:
            if self._recent_rounds:
                locator.locate(join_recordings(self._recent_rounds))
            self._locator, self._stored_model = locator, model

    def set_zones(self, zones: tuple[Zone, ...]) -> None:
        with self._lock:
            self.site = replace(self.site, zones=zones)
            self._watcher.set_zones(self.site.rooms_and_zones)
            if self.snapshot.status == "unavailable":
                self._publish(self._unavailable(self.snapshot.reason))

    def _start_run(self) -> None:
        """Nothing from before a break may show after it, but the timers of those who have not moved."""
        self._health = HealthMeter(self.site)
        self._recent_rounds: deque[Recording] = deque(maxlen=_RECENT_ROUNDS)
        self._forget_people()

    def _forget_people(self) -> None:
        self._watcher = ZoneWatcher(self.site.rooms_and_zones, self._stillness, self.site.rooms)
        self._first_fix_s = 0.0
        self._last_fix_s: float | None = None

    def _with_fix(self, snapshot: Snapshot, fix: Fix, locator: Locator) -> Snapshot:
        joining = fix.status is Status.TOO_FEW_LINKS and snapshot.health and snapshot.health.joining_nodes
        reason = "The nodes are joining the network." if joining else _REASONS.get(fix.status, "")
        snapshot = structs.replace(snapshot, status=fix.status.label, reason=reason)
        zones = tuple(map(_occupancy, self._watcher.update(fix)))
        if fix.status.is_unknown:
            if self._last_fix_s is not None and fix.time_s - self._last_fix_s <= LOST_AFTER_S:
                last = self.snapshot
                return structs.replace(snapshot, count=last.count, zones=last.zones, still_s=last.still_s)
            if self._last_fix_s is not None:
                self._forget_people()
            return snapshot
        if self._last_fix_s is None:
            self._first_fix_s = fix.time_s
        self._last_fix_s = fix.time_s
        if fix.time_s - self._first_fix_s >= SETTLING_S:
            still_s = int(self._stillness.all_still_s)
            snapshot = structs.replace(snapshot, count=len(fix.people), zones=zones, still_s=still_s)
        people = tuple(_located(person, self._watcher) for person in fix.people)
        return structs.replace(snapshot, people=people, heat=_heat(locator) if people else None)

    def _unknown(self) -> tuple[Occupancy, ...]:
        return tuple(Occupancy(zone.name) for zone in self.site.rooms_and_zones)

    def _unavailable(self, reason: str) -> Snapshot:
        return Snapshot(self.feed.source, "unavailable", self._unknown(), reason, ended=self._replay_ended)

    def _publish(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        for listener in self.listeners:
            listener(snapshot)


def _occupancy(zone: ZoneState) -> Occupancy:
    return (
        Occupancy(zone.name) if zone.occupied is None else Occupancy(zone.name, zone.count, int(zone.still_s))
    )


def _located(person: Person, watcher: ZoneWatcher) -> Located:
    radius_m = person.radius_m and round(person.radius_m, 2)
    zone, still_s = watcher.zone_of(person.number), int(watcher.still_s_of(person.number))
    return Located(person.number, person.x_m, person.y_m, zone or None, radius_m, person.moving, still_s)


def _heat(locator: Locator) -> Heat:
    grid, scores = locator.model.grid, locator.score_map()
    return Heat(grid.min_m, grid.max_m, scores.shape[1], (255 * scores).astype(np.uint8).tobytes())
