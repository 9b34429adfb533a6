"""What the residents of a flat do in a week. Time 0 is five in the afternoon, with nobody at home.

They come home with guests, who look round and leave. They sit, potter about, sleep side by side, turn over,
and get up in the night. Each morning they go out, but every other day one is soon back.
"""

import math
from itertools import pairwise

import numpy as np
import shapely

from shadowloc.room.paths import paths_of
from shadowloc.room.walks import PACE_M_PER_S, random_place, walkable
from shadowloc.truth import Span
from shadowloc.walls import ways_in

HOUR_S, DAY_S = 3600, 86400
COMPANY = 3  # with the guests
LOOKING_ROUND_S = 180
BEDTIME_S, RISING_S, LEAVING_S = 6 * HOUR_S, 14 * HOUR_S, 15.5 * HOUR_S
SITTING_S = 60, 3000
TURNING_EVERY_S = 900, 3600
TURN_M, TURN_S = 0.1, 2.0  # from the middle of their side of the bed
SEATS_APART_M = 0.8


class Resident:
    """`moves` has (start_s, end_s, is_a_walk) for each time that they walk or turn over."""

    def __init__(self, site, bed_m, seats_m, random):
        self._paths, self._floor, self._door_m = paths_of(site), walkable(site), ways_in(site)[0].outside_m
        self._bed_m, self._seats_m, self._random = bed_m, seats_m, random
        self._now_s, self._here_m = 0.0, self._door_m
        self.spans, self.moves = [], []

    def visit(self, from_s):
        self._now_s = from_s + self._random.uniform(0, 10)
        self._stroll(LOOKING_ROUND_S)

    def go_out(self):
        self._walk(self._door_m)

    def live(self, day_s, soon_back):
        uniform = self._random.uniform
        self.visit(day_s + 60)
        self._pass_time(day_s + BEDTIME_S + uniform(-1800, 1800))
        self._sleep(day_s + uniform(BEDTIME_S + 2 * HOUR_S, RISING_S - HOUR_S))
        self._stroll(1)
        self._stay(uniform(60, 180))
        self._sleep(day_s + RISING_S + uniform(-1800, 1800))
        self._pass_time(day_s + LEAVING_S + uniform(-900, 900))
        self.go_out()
        if soon_back:
            self._now_s += uniform(0.5, 1.5) * HOUR_S
            self._pass_time(day_s + DAY_S - uniform(1, 3) * HOUR_S)
            self.go_out()

    def _pass_time(self, until_s):
        random = self._random
        while self._now_s < until_s:
            self._stroll(random.uniform(1, 40))
            self._walk(self._near(random.choice(self._seats_m)))
            self._stay(min(math.exp(random.uniform(*np.log(SITTING_S))), max(until_s - self._now_s, 1)))

    def _sleep(self, until_s):
        self._walk(self._near(self._bed_m))
        while self._now_s + (lying_s := self._random.uniform(*TURNING_EVERY_S)) < until_s:
            self._stay(lying_s)
            self.moves.append((self._now_s, self._now_s + TURN_S, False))
            self._move(self._near(self._bed_m), TURN_S)
        self._stay(max(until_s - self._now_s, 1))

    def _stroll(self, seconds):
        until_s = self._now_s + seconds
        while self._now_s < until_s:
            if math.dist(there_m := random_place(self._floor, self._random), self._here_m) > 1.5:
                self._walk(there_m)
                self._stay(self._random.uniform(0.5, 3))

    def _walk(self, to_m):
        start_s, pace_m_per_s = self._now_s, self._random.uniform(*PACE_M_PER_S)
        for from_m, turn_m in pairwise(self._paths.between(self._here_m, to_m)):
            self._move(turn_m, max(math.dist(from_m, turn_m) / pace_m_per_s, 0.1))
        self.moves.append((start_s, self._now_s, True))

    def _stay(self, seconds):
        self._move(None, seconds)

    def _move(self, to_m, seconds):
        self.spans.append(Span(self._now_s, self._now_s + seconds, self._here_m, to_m))
        self._now_s, self._here_m = self._now_s + seconds, to_m or self._here_m

    def _near(self, place_m):
        return tuple((place_m + self._random.uniform(-TURN_M, TURN_M, 2)).tolist())


def _side_by_side_m(zone):
    """Two places: across a bed, and along anything else."""
    corners_m = np.array(zone.polygon_m)
    size_m = np.ptp(corners_m, axis=0)
    axis = size_m.argmin() if zone.name == "bed" else size_m.argmax()
    return corners_m.mean(axis=0) + np.outer([-0.5, 0.5], np.eye(2)[axis]) * SEATS_APART_M


def _seats_m(site, random):
    """(seats, two residents, 2): one in each zone but the bed, and one anywhere in each room."""
    seats_m = [_side_by_side_m(zone) for zone in site.zones if zone.name != "bed"]
    taken_m = [place_m for zone in site.zones for place_m in _side_by_side_m(zone)]
    for room in site.rooms:
        floor = walkable(site) & shapely.Polygon(room.polygon_m)
        for _ in range(2):
            free = floor - shapely.MultiPoint(taken_m).buffer(SEATS_APART_M)
            taken_m.append(random_place(floor if free.area < 0.05 else free, random))
        seats_m.append(taken_m[-2:])
    return np.array(seats_m)


def household(site, residents, days, seed):
    """The residents, then the guests. A day is the same however many days follow it."""
    (bed,) = (zone for zone in site.zones if zone.name == "bed")
    seats_m, people = _seats_m(site, np.random.default_rng(seed)), []
    for index in range(COMPANY):
        side, random = index % 2, np.random.default_rng([seed, index + 1])
        people.append(person := Resident(site, _side_by_side_m(bed)[side], seats_m[:, side], random))
        for day in range(days):
            if index < residents:
                person.live(day * DAY_S, soon_back=index == residents - 1 and day % 2)
            else:
                person.visit(day * DAY_S + 60)
                person.go_out()
    return people
