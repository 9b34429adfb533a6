"""The doctor's measure of link health over the last few seconds, and which nodes have yet to join."""

from collections import deque
from collections.abc import Mapping

import numpy as np
from msgspec import structs

from shadowloc.arrays import Bools
from shadowloc.doctor.boards import LOW_SUPPLY_V
from shadowloc.doctor.figures import ENOUGH_ROUNDS, measure_links
from shadowloc.doctor.health import judge_links
from shadowloc.recording import NOT_HEARD, Recording, join_recordings
from shadowloc.serve.snapshot import Health
from shadowloc.site import Site

_MEMORY_S = 8.0
_LEAST_MEMORY_ROUNDS = 2 * ENOUGH_ROUNDS
_JUDGE_EVERY_S = 1.0
_LEVEL_ROUNDS = 4  # before a link that was not heard counts as weak
_SILENT_S = 3.0
_SILENT_ROUNDS = 2
# Joining is over when no node has joined for this long. A node first gives up on the network before.
_JOINING_S = 4.0
_JOINING_ROUNDS = 12
_RENEWED_SUPPLY_V = (
    LOW_SUPPLY_V + 0.2
)  # a failing battery wavers, and must not raise its alarm again and again


class HealthMeter:
    """Follows one run of rounds."""

    def __init__(self, site: Site) -> None:
        self._ids = np.array(site.node_ids)
        self._period_s = site.round_period_s
        self._longest_period_s = site.longest_period_s
        self._low_supply: set[int] = set()
        self._rounds: deque[Recording] = deque()
        self._heard_s = np.full(len(self._ids), -np.inf)  # when each was last
        self._present = self._silent = np.zeros(len(self._ids), bool)
        self._joining = ~self._present
        self._time_s = self._joined_s = self._judged_s = -np.inf
        self._health: Health | None = None

    def update(self, one_round: Recording, supplies_v: Mapping[int, float] = {}) -> Health:
        time_s = float(one_round.time_s[0])
        heard = (one_round.rss_dbm[0] != NOT_HEARD).any(axis=0)
        was_silent = self._silent
        self._follow_nodes(time_s, heard.any(axis=0) | heard.any(axis=1))
        self._rounds.append(one_round)
        while len(self._rounds) > _LEAST_MEMORY_ROUNDS and time_s - self._rounds[0].time_s[0] > _MEMORY_S:
            self._rounds.popleft()
        if (
            not self._health
            or time_s >= self._judged_s + _JUDGE_EVERY_S
            or (self._silent != was_silent).any()
        ):
            self._health, self._judged_s = self._judge(), time_s
        self._low_supply = {
            node_id
            for node_id, supply_v in supplies_v.items()
            if supply_v < (_RENEWED_SUPPLY_V if node_id in self._low_supply else LOW_SUPPLY_V)
        }
        return structs.replace(
            self._health,
            joining_nodes=self._ids[self._joining].tolist(),
            low_supply_nodes=sorted(self._low_supply) if supplies_v else None,
        )

    def _follow_nodes(self, time_s: float, present: Bools) -> None:
        silent_s = max(_SILENT_S, _SILENT_ROUNDS * max(self._longest_period_s, self._round_s()))
        # After a gap, or when most nodes go at once, the sink has started the network anew.
        restarted = time_s - self._time_s > silent_s or 2 * present.sum() < self._present.sum()
        if restarted:
            self._joining = ~self._silent
        if restarted or (self._joining & present).any():
            self._joined_s, self._health = time_s, None
            self._rounds.clear()
        waiting = time_s - self._joined_s <= _JOINING_S + _JOINING_ROUNDS * self._period_s
        self._joining = self._joining & ~present & waiting
        self._time_s, self._present, self._heard_s[present] = time_s, present, time_s
        self._silent = ~self._joining & (time_s - self._heard_s > silent_s)

    def _round_s(self) -> float:
        rounds = self._rounds
        return float(rounds[-1].time_s[0] - rounds[0].time_s[0]) / (len(rounds) - 1) if len(rounds) > 1 else 0

    def _judge(self) -> Health:
        recent = join_recordings(self._rounds)
        recent.rss_dbm[:, :, self._silent] = recent.rss_dbm[:, :, :, self._silent] = NOT_HEARD
        figures, round_s = measure_links(recent), self._round_s()
        links, has_levels = judge_links(figures), len(recent) >= _LEVEL_ROUNDS
        return Health(
            rounds_per_s=round(1 / round_s, 2) if round_s else None,
            heard=round(float(figures.delivered[:, ~np.eye(len(self._ids), dtype=bool)].mean()), 2),
            silent_nodes=self._ids[self._silent].tolist(),
            joining_nodes=[],
            patchy_nodes=sorted(links.patchy + links.unreported) if figures.is_long_enough else [],
            weak_nodes=sorted(links.weak + links.unheard) if has_levels else [],
            noisy_nodes=list(links.noisy),
            poor_links=list(links.weak_links) if has_levels else [],
        )
