"""The simulated room: what a site's radios would report with people in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shadowloc.arrays import Floats
from shadowloc.errors import ShadowlocError
from shadowloc.recording import NOT_HEARD, Recording
from shadowloc.room.life import furniture_db
from shadowloc.room.propagation import Propagation
from shadowloc.site import Site
from shadowloc.truth import Truth

LOSS_AT_1_M_DB = 52.0  # free space, and two small antennas
CLUTTER_DB_PER_M = 1.0  # beyond free space, up to CLUTTER_DB
CLUTTER_DB = 10.0
ANTENNA_SPREAD_DB = 3.0  # rms, of a pair: antennas are not alike in all directions
RADIO_SPREAD_DB = 1.3  # rms, of each node's transmitter and of its receiver
NOISE_DB = 0.3  # rms, on a strong signal
NOISE_FLOOR_DBM = -102.0
SENSITIVITY_DBM = -97.0
SWAY_M = 0.012  # nobody stands quite still
SWAY_RAD_PER_S = np.array([[0.9, 1.3], [2.3, 1.7]])
_READINGS_A_STEP = 200_000  # keeps the arrays in the cache


@dataclass(frozen=True)
class SmallBody:
    """Something that moves and is no person, such as a pet or a fan."""

    moves: Truth
    size: float  # the share of a person's loss, delay and scattering


class SimulatedRoom:
    """The seed fixes the room's furniture and radios, and all of its noise.

    `loss` is the share of readings that go missing, singly or as whole reports. Signals below the radio's
    sensitivity go missing too, except that at a loss of 0 every reading arrives.
    """

    def __init__(self, site: Site, seed: int = 0, loss: float = 0.02):
        self.site = site
        self.loss = loss
        self._random = np.random.default_rng(seed)
        self._propagation = Propagation(site, site.radio_channels, self._random)
        nodes, channels = len(site.nodes), len(site.radio_channels)
        sends_db, hears_db = self._random.normal(0, RADIO_SPREAD_DB, (2, nodes))
        level_dbm = site.tx_power_dbm - LOSS_AT_1_M_DB + hears_db[:, None] + sends_db
        apart_m = np.linalg.norm(site.node_xy_m[:, None] - site.node_xy_m, axis=-1)
        antennas_db = np.triu(self._random.normal(0, ANTENNA_SPREAD_DB, (nodes, nodes)), 1)
        level_dbm += antennas_db + antennas_db.T - np.minimum(CLUTTER_DB_PER_M * apart_m, CLUTTER_DB)
        self._level_dbm = np.tile(level_dbm, (channels, 1, 1)).astype(np.float32)
        self._clock_s = 0.0

    @property
    def round_s(self) -> float:
        """About how long the network takes over a round: a slot a node, which grows with its report."""
        nodes = len(self.site.nodes)
        cycle_s = nodes * (0.845e-3 + 28.8e-6 * nodes)
        return max(self.site.round_period_s, round(cycle_s * len(self.site.radio_channels), 3))

    def rss_dbm(self, people_xy_m: ArrayLike = ()) -> NDArray[np.int8]:
        """The next round, (channel, receiver, sender), with people at these places, (people, 2)."""
        self._clock_s += self.round_s
        people_m = np.asarray(people_xy_m, dtype=float).reshape(1, -1, 2)
        rss_dbm: NDArray[np.int8] = self._rounds(np.array([self._clock_s]), people_m)[0]
        return rss_dbm

    def record(
        self, truth: Truth, round_s: float | None = None, others: Sequence[SmallBody] = ()
    ) -> Recording:
        """The rounds from the truth's start to its end. Where it says nothing, the room is empty."""
        if not truth.spans:
            raise ShadowlocError("there is nothing to simulate: the truth has no spans")
        if any(span.people for span in truth.spans):
            raise ShadowlocError("to be simulated, each person needs a position, and not only a count")
        start_s, end_s = min(span.start_s for span in truth.spans), max(span.end_s for span in truth.spans)
        time_s = np.arange(start_s, end_s, round_s or self.round_s, dtype=float).round(6)
        time_s = time_s[time_s < end_s]
        people_m = truth.at(time_s).xy_m
        others_m = [other.moves.at(time_s).xy_m[:, :1] for other in others]
        sizes = [1.0] * people_m.shape[1] + [other.size for other in others]
        bodies_m = np.hstack([people_m, *others_m])
        rss_dbm = np.empty((len(time_s), *self._level_dbm.shape), np.int8)
        step = _READINGS_A_STEP // self._level_dbm.size
        for first in range(0, len(time_s), step):
            rounds = slice(first, first + step)
            rss_dbm[rounds] = self._rounds(time_s[rounds], bodies_m[rounds], sizes)
        site = self.site
        return Recording(
            time_s, rss_dbm, site.node_ids, site.radio_channels, "simulated", truth, "the simulated room"
        )

    def move_furniture(self, links: int = 4, step_db: float = 5.0) -> None:
        """A lasting step of about this size, up or down by channel, on both ways of some random links."""
        self._level_dbm += furniture_db(self.site, self._random, links, step_db)

    def signal_dbm(self, time_s: Floats, people_m: Floats, sizes: Sequence[float] = ()) -> Floats:
        """(rounds, channel, receiver, sender): what arrives, with people at (rounds, places, 2) or NaN."""
        each_s = time_s[:, None] + 7.0 * np.arange(people_m.shape[1])  # people sway out of step
        sway_m = SWAY_M * np.sin(each_s[..., None, None] * SWAY_RAD_PER_S).sum(axis=-1)
        sizes = sizes or [1.0] * people_m.shape[1]
        signal_dbm: Floats = self._level_dbm + self._propagation.power_db(
            people_m + sway_m, sizes, self._random
        )
        return signal_dbm

    def _rounds(self, time_s: Floats, people_m: Floats, sizes: Sequence[float] = ()) -> NDArray[np.int8]:
        return readings_dbm(self.signal_dbm(time_s, people_m, sizes), self.loss, self._random)


def readings_dbm(signal_dbm: Floats, loss: float, random: np.random.Generator) -> NDArray[np.int8]:
    """What the radios report of a signal: noisy, in whole decibels, and with some readings missing."""
    weakness = np.exp((NOISE_FLOOR_DBM - signal_dbm) * np.float32(np.log(10) / 20))
    noise_db = (NOISE_DB + 4 * np.minimum(weakness, 1)) * random.standard_normal(signal_dbm.shape, np.float32)
    read_dbm = np.rint(signal_dbm + noise_db)
    rss_dbm: NDArray[np.int8] = np.clip(read_dbm, SENSITIVITY_DBM, 0).astype(np.int8)
    if loss:
        chance = 1 - (1 - loss) ** 0.5
        rss_dbm[(read_dbm < SENSITIVITY_DBM) | (random.random(rss_dbm.shape, np.float32) < chance)] = (
            NOT_HEARD
        )
        rss_dbm[random.random(rss_dbm.shape[:-1]) < chance] = NOT_HEARD
    np.einsum("...ii->...i", rss_dbm)[:] = NOT_HEARD
    return rss_dbm
