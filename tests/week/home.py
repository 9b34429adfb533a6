"""A flat that is lived in: its rounds over a week, and what the service makes of them."""

import math
import os
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import numpy as np

from shadowloc.link.airtime import as_new_site
from shadowloc.live.memory import RoomMemory
from shadowloc.localize.locator import Locator
from shadowloc.recording import Recording
from shadowloc.room import life
from shadowloc.room.simulation import readings_dbm
from shadowloc.track import Track, join_tracks
from shadowloc.truth import Span, Truth
from shadowloc.zones import ZoneWatcher
from tests.flats import flat
from tests.rooms import Room
from tests.week.household import HOUR_S, household

SWAY_S = 20 * math.pi  # after which everyone's sway repeats
DAILY_DB, DAILY_COMMON_DB = 1.0, 1.0  # amplitudes over a day: rms of each link's own, and of all links alike
WANDER_DB = 2.0  # rms after a week, of each link's random walk
RESTART_S = 40.0
_STEP_ROUNDS = 64  # keeps the arrays in the cache


class _Dice:
    """As a random generator, but each draw is a stretch of numbers made once, from a random start."""

    def __init__(self, random, size=1 << 20):
        self._random = random
        self._normal, self._even = random.standard_normal(size, np.float32), random.random(size, np.float32)

    def standard_normal(self, shape, dtype=None):
        return self._stretch(self._normal, shape)

    def random(self, shape, dtype=None):
        return self._stretch(self._even, shape)

    def _stretch(self, numbers, shape):
        first = self._random.integers(len(numbers) - math.prod(shape))
        return numbers[first : first + math.prod(shape)].reshape(shape)


@dataclass(frozen=True)
class Home:
    flat: str
    seed: int
    residents: int
    hours: float = 7 * 24

    def __str__(self):
        return f"{self.flat}, seed {self.seed}, {('one resident', 'two residents')[self.residents - 1]}"

    @cached_property
    def room(self):
        """It is calibrated at the full rate, and then runs at a new site's."""
        return Room(flat(self.flat), self.seed)

    @cached_property
    def site(self):
        return as_new_site(self.room.site)

    @cached_property
    def model(self):
        return self.room.model.with_site(self.site)

    @cached_property
    def people(self):
        return household(self.site, self.residents, math.ceil(self.hours / 24), self.seed)

    @cached_property
    def truth(self):
        return Truth((Span(0, self.hours * HOUR_S), *(span for each in self.people for span in each.spans)))

    @property
    def restarts_s(self):
        """One a day, each seven hours later than the last, so that they find people up, asleep and out."""
        hours = [24 * day + (2.5 + 7 * day) % 24 for day in range(math.ceil(self.hours / 24))]
        return [hour * HOUR_S for hour in hours if hour * HOUR_S + RESTART_S < self.hours * HOUR_S]

    def rounds(self, from_s, to_s):
        """Recordings of a few seconds each. While nobody moves the signal repeats, but not its noise."""
        site, simulation = self.site, self._simulation
        time_s = np.arange(from_s, to_s, site.round_period_s)
        people_m = self.truth.at(time_s).xy_m
        steps = round(SWAY_S / site.round_period_s / _STEP_ROUNDS)
        signals_dbm, resting_m = {}, None
        for step, first in enumerate(range(0, len(time_s), _STEP_ROUNDS)):
            now_s, now_m = time_s[first : first + _STEP_ROUNDS], people_m[first : first + _STEP_ROUNDS]
            if not np.array_equal(now_m, resting_m, equal_nan=resting_m is not None):
                signals_dbm, resting_m = {}, np.repeat(now_m[:1], _STEP_ROUNDS, axis=0)
            if step % steps not in signals_dbm:
                sway_s = (step % steps + np.arange(len(now_s)) / _STEP_ROUNDS) * SWAY_S / steps
                present = ~np.isnan(now_m).all(axis=(0, 2))
                signals_dbm[step % steps] = simulation.signal_dbm(sway_s, now_m[:, present])
            signal_dbm = signals_dbm[step % steps] + self._change_db(now_s[0])
            if not np.array_equal(now_m, resting_m, equal_nan=True):
                resting_m = None
            rss_dbm = readings_dbm(signal_dbm, simulation.loss, self._dice)
            yield Recording(now_s, rss_dbm, site.node_ids, site.radio_channels, "simulated")

    @cached_property
    def _simulation(self):
        return self.room.simulation()

    @cached_property
    def _dice(self):
        return _Dice(np.random.default_rng(self.seed))

    def _change_db(self, time_s):
        drift_db, furniture_db = self._hourly_db
        hour, share = divmod(time_s / HOUR_S, 1)
        before_db, after_db = drift_db[int(hour) : int(hour) + 2]
        return before_db + np.float32(share) * (after_db - before_db) + furniture_db[int(hour)]

    @cached_property
    def _hourly_db(self):
        """Drift, and the furniture that is moved each evening at nine."""
        site, random = self.site, np.random.default_rng([self.seed, 0, 1])
        angle = np.arange(math.ceil(self.hours) + 1)[:, None, None, None] * 2 * np.pi / 24
        daily_db = np.sin(angle) * (life.drift_db(site, random, DAILY_DB) + DAILY_COMMON_DB)
        steps_db = np.zeros((2, *daily_db.shape))
        for hour in range(1, len(angle)):
            steps_db[0, hour] = life.drift_db(site, random, WANDER_DB / math.sqrt(7 * 24))
            steps_db[1, hour] = life.furniture_db(site, random) if hour % 24 == 4 else 0
        wander_db, furniture_db = steps_db.cumsum(axis=1)
        return (daily_db + wander_db).astype(np.float32), furniture_db.astype(np.float32)


@dataclass(frozen=True)
class Served:
    """The rooms' figures are (rounds, rooms), as the page and MQTT would have them."""

    track: Track
    occupied: np.ndarray | None = None  # 1, 0, or NaN for unknown
    still_s: np.ndarray | None = None


@contextmanager
def state_folder():
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_STATE_HOME=folder):
        yield Path(folder)


def watch(site, stillness, track):
    """(rounds, rooms, 2): occupied, and the time without moving."""
    watcher, rooms = ZoneWatcher(site.rooms_and_zones, stillness, site.rooms), len(site.rooms)
    states = np.empty((len(track), rooms, 2), np.float32)
    for index, fix in enumerate(track):
        states[index] = [(room.occupied, room.still_s) for room in watcher.update(fix)[:rooms]]
    return states


def serve(home, rooms=True):
    """Each run starts from the files that the last one left. Without `rooms`, it only locates."""
    model, tracks, states = home.model, [], []
    starts_s = [0, *(stop_s + RESTART_S for stop_s in home.restarts_s)]
    with state_folder() as folder:
        for from_s, to_s in zip(starts_s, [*home.restarts_s, home.hours * HOUR_S], strict=True):
            memory = RoomMemory(folder / "home.model", model, "simulated")
            locator = Locator(memory.followed_model(model), memory.rests(model, from_s))
            stillness = memory.stillness(model, from_s)
            tracks.append(join_tracks([locator.locate(each) for each in home.rounds(from_s, to_s)]))
            if rooms:
                states.append(watch(home.site, stillness, tracks[-1]))
            memory.keep(model, locator.followed_model(), stillness, to_s, locator.rests)
    return Served(join_tracks(tracks), *(np.concatenate(states).transpose(2, 0, 1) if rooms else ()))
