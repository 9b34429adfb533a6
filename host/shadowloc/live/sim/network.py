"""A site's nodes and sink as emulated chips, whose links follow the simulated room."""

import secrets
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from shadowloc.emulator import Chip, Network
from shadowloc.files.keys import KEY_BYTES
from shadowloc.flashing.build import build_image
from shadowloc.flashing.images import read_node_program, sink_image
from shadowloc.live.sim.options import SimOptions
from shadowloc.live.sim.people import People
from shadowloc.recording import NOT_HEARD
from shadowloc.room.simulation import SENSITIVITY_DBM, SimulatedRoom
from shadowloc.site import Site

_BROKEN_ANTENNA_DB = 35
_LOOSE_ANTENNA_DB = 7.0  # rms
_FLAT_BATTERY_V = 2.1
_OLD_VERSION = "00000001"
_JAM_FRAME = bytes(20)
_JAM_FRAMES_PER_S = 320


class SimulatedNetwork:
    """The chips run the images that a user flashes, under a key that is thrown away."""

    def __init__(self, site: Site, options: SimOptions, model_block: bytes | None = None) -> None:
        self._options = options
        self._random = np.random.default_rng(options.seed)
        self._index = {node_id: index for index, node_id in enumerate(site.node_ids)}
        self._room = SimulatedRoom(replace(site, round_period_s=0.0), options.room, loss=0)
        self.people = People(site, options.people, options.seed, options.disobey)
        self.key = secrets.token_bytes(KEY_BYTES)
        self.air = Network(options.seed)
        self.air.loss = options.loss
        for channel in set(options.zigbee):
            self.air.add_foreign_network(channel)
        for channel in set(options.wifi):
            self.air.add_noise(channel)
        program = read_node_program(build_image("node"))
        for node_id in (*site.node_ids, *options.duplicate):
            key = secrets.token_bytes(KEY_BYTES) if node_id in options.wrong_key else self.key
            flashed = program.with_version(_OLD_VERSION) if node_id in options.outdated else program
            chip = self._add_chip(flashed.image(key, node_id))
            if node_id in options.flat:
                chip.supply_v = _FLAT_BATTERY_V
            if node_id in options.silent:
                chip.power_off()
        self.sink = self._add_chip(sink_image(build_image("sink"), self.key, model_block))
        self.air.follow(self._next_moment, site.radio_channels, self._room.round_s)

    def _add_chip(self, flash: bytes) -> Chip:
        return Chip(flash, self.air, clock_ppm=self._options.ppm * self._random.uniform(-1, 1))

    def _next_moment(self, time_s: float) -> NDArray[np.int8]:
        """Makes the faults of the coming round happen, and returns its links."""
        options = self._options
        if options.unplug and self.sink.powered == (options.unplug[0] <= time_s < options.unplug[1]):
            (self.sink.power_off if self.sink.powered else self.sink.power_on)()
        for channel in options.jam:
            bursts = self._random.poisson(_JAM_FRAMES_PER_S * self._room.round_s)
            for delay_s in np.sort(self._random.uniform(0, self._room.round_s, bursts)):
                self.air.inject(_JAM_FRAME, channel, rss_dbm=-40, delay_s=delay_s, good_crc=False)
        rss_dbm = self._room.rss_dbm(self.people.at(time_s + self._room.round_s / 2))
        if options.swap:
            place = np.arange(len(self._index))
            swapped = [self._index[node_id] for node_id in options.swap]
            place[swapped] = np.roll(swapped, -1)
            rss_dbm = rss_dbm[:, place][:, :, place]
        return self._with_bad_antennas(rss_dbm) if options.weak or options.noisy else rss_dbm

    def _with_bad_antennas(self, rss_dbm: NDArray[np.int8]) -> NDArray[np.int8]:
        gain_db = np.zeros(rss_dbm.shape[:2])
        gain_db[:, [self._index[node_id] for node_id in self._options.weak]] -= _BROKEN_ANTENNA_DB
        for node_id in self._options.noisy:
            gain_db[:, self._index[node_id]] += self._random.normal(0, _LOOSE_ANTENNA_DB, len(gain_db))
        changed_dbm = np.rint(rss_dbm + gain_db[:, :, None] + gain_db[:, None, :])
        lost = (rss_dbm == NOT_HEARD) | (changed_dbm < SENSITIVITY_DBM)
        return np.where(lost, NOT_HEARD, changed_dbm).astype(np.int8)
