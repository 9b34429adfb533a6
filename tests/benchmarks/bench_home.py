"""Whole flats of 70 m² with 24 nodes, in the simulated room: the figures of docs/simulation.md."""

from functools import partial

import numpy as np

from shadowloc.calibrate.routes import make_route
from shadowloc.localize.locator import Locator
from shadowloc.localize.scoring import score
from shadowloc.walls import room_at
from shadowloc.zones import ZoneWatcher
from tests.benchmarks.figures import Figure
from tests.flats import FLATS, flat
from tests.rooms import Room
from tests.week.judging import steady

SEEDS = (1, 2, 3)
WALK_S = 120

simulated = partial(Figure, basis="simulated room")


def occupancy_right(site, track, truth):
    """For each room, the share of rounds in which the page and MQTT would have its occupancy right."""
    watcher, time_s = ZoneWatcher(site.rooms_and_zones, rooms=site.rooms), track.time_s
    said = np.array([[state.occupied for state in watcher.update(fix)] for fix in track])  # None is wrong
    counts = (room_at(site, truth.at(time_s).xy_m)[..., None] == np.arange(len(site.rooms))).sum(axis=1)
    for room, count in enumerate(counts.T):
        judged = steady(time_s, count)
        yield (said[judged, room] == (count[judged] > 0)).mean()


def one_home(site, seed):
    home = Room(site, seed)
    one, three = (home.walk(WALK_S, range(10 * seed, 10 * seed + people), empty_s=5) for people in (1, 3))
    alone, together = (Locator(home.model).locate(walk) for walk in (one, three))
    labels = one.truth.at(one.time_s)
    true_room = room_at(site, labels.xy_m[:, 0])
    same_room = room_at(site, alone.xy_m[:, 0]) == true_room
    scores = score(together, three.truth)
    return (
        score(alone, one.truth).mean_m,
        100 * same_room[labels.count == 1].mean(),
        100 * same_room[(labels.count == 1) & steady(one.time_s, true_room)].mean(),
        scores.mean_m,
        100 * scores.counted_rate,
        100 * min(occupancy_right(site, together, three.truth)),
    )


def run(data_dir):
    for name in FLATS:
        site = flat(name)
        yield simulated(f"{name}: calibration", make_route(site).seconds / 60, "min", at_most=8)
        one_m, right_room, away_from_doors, three_m, counted, occupancy = np.mean(
            [one_home(site, seed) for seed in SEEDS], axis=0
        )
        yield simulated(f"{name}: one person", one_m, "m")
        yield simulated(f"{name}: one person in the right room", right_room, "%", at_least=99)
        yield simulated(f"{name}: the same, outside 2 s round a crossing", away_from_doors, "%")
        yield simulated(f"{name}: three people", three_m, "m", at_most=0.35)
        yield simulated(f"{name}: three people counted right", counted, "%", at_least=85)
        yield simulated(f"{name}: three people, the worst room's occupancy", occupancy, "%", at_least=97)
