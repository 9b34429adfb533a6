"""On made-up positions."""

import numpy as np
import pytest

from shadowloc.site import Zone
from shadowloc.stillness import Stillness
from shadowloc.track import Fix, Person, Status
from shadowloc.zones import ZoneWatcher

ROUND_S = 0.2
SHOWER, HALL = (
    Zone("shower", ((0, 0), (2, 0), (2, 2), (0, 2))),
    Zone("hall", ((2, 0), (6, 0), (6, 2), (2, 2))),
)
RESTING = 1.5, 1.0, 0.4, False


class Home:
    def __init__(self):
        self.stillness, self.time_s = Stillness(), 0.0
        self.watcher, self.shower_s, self.hall_s = ZoneWatcher([SHOWER, HALL], self.stillness), [], []

    def see(self, *people, seconds=ROUND_S, status=Status.OK):
        """A person's number is their place in the call. Returns the shower's time without moving."""
        listed = tuple(Person(number, *each) for number, each in enumerate(people, 1) if each)
        for _ in range(round(seconds / ROUND_S)):
            self.time_s += ROUND_S
            shower, hall = self.watcher.update(Fix(self.time_s, status, listed))
            self.shower_s.append(shower.still_s)
            self.hall_s.append(hall.still_s)
        return round(shower.still_s)


def walk(from_x_m, to_x_m):
    return [
        (x_m, 1.3, 0.4, True) for x_m in np.linspace(from_x_m, to_x_m, round(abs(to_x_m - from_x_m) / 0.14))
    ]


@pytest.fixture
def home():
    home = Home()
    assert home.see(RESTING, seconds=100) == 100
    return home


@pytest.mark.parametrize("meeting", ["apart", "swapped", "merged"])
def test_someone_who_passes_neither_resets_the_time_nor_carries_it_off(home, meeting):
    flickering = *RESTING[:3], True
    home.see(RESTING, (5.5, 1.3, 0.4, False), seconds=3)
    for other in walk(5.5, 1.3):
        home.see(flickering, other)
    home.see(flickering, None if meeting == "merged" else other, seconds=20)
    for other in walk(1.3, 5.5):
        home.see(*{"apart": (flickering, other), "swapped": (other, flickering), "merged": (other,)}[meeting])
    assert home.see(RESTING, other, seconds=5) == pytest.approx(home.time_s, abs=1)
    assert min(np.diff(home.shower_s)) >= 0 and max(home.hall_s) < 10


def test_the_time_waits_through_a_short_dropout_and_ends_with_a_long_one(home):
    assert home.see(seconds=30) == 100
    assert home.see(None, RESTING, seconds=10) == 140
    assert home.see(seconds=61) == home.stillness.all_still_s == 0
    assert home.see(RESTING, seconds=10) == 10


@pytest.mark.parametrize(("blind_s", "still_s"), [(200, 310), (301, 10)])
def test_the_time_outlasts_only_a_short_break(home, blind_s, still_s):
    home.see(seconds=blind_s, status=Status.TOO_FEW_LINKS)
    assert home.see(RESTING, seconds=10) == still_s


@pytest.mark.parametrize("other", [None, (5.5, 1.0, 0.4, True)])
def test_a_few_steps_and_back_start_it_again(home, other):
    home.see(RESTING, other, seconds=20)
    for place in walk(1.5, 3.5) + walk(3.5, 1.5):
        home.see(place, other)
    assert home.see(RESTING, other, seconds=10) < 13


def test_someone_who_gets_up_is_no_dropout_though_their_old_place_stays_listed_for_a_moment(home):
    for place in walk(1.5, 4.0):
        home.see(RESTING, place)
    for place in walk(4.0, 1.5):
        home.see(None, place)
    assert home.see(RESTING, seconds=10) < 13


def test_moving_on_the_spot_counts_while_nobody_else_moves(home):
    assert home.see((*RESTING[:3], True)) == 100
    assert home.see((*RESTING[:3], True), seconds=3) < 2


def test_a_neighbour_who_stands_near_sets_off_the_flag_to_no_effect(home):
    assert home.see((*RESTING[:3], True), (2.5, 1.5, 0.4, False), seconds=10) == 110


def test_the_time_since_anyone_moved_heeds_a_walker_but_no_stray(home):
    home.see(RESTING, (5, 1, 0.4, False))
    home.see(RESTING, seconds=10)
    assert round(home.stillness.all_still_s) == 110
    for other in walk(3, 6):
        home.see(RESTING, other)
    home.see(RESTING, seconds=20)
    assert 19 < home.stillness.all_still_s < 23


def test_a_visitor_who_stands_close_and_then_walks_off_leaves_the_time_with_the_sitter(home):
    for other in walk(5.5, 2.2):
        home.see(RESTING, other)
    home.see(RESTING, (2.2, 1.3, 0.4, False), seconds=8)
    for other in walk(1.6, 5.5):
        home.see(other)
    assert home.see(other, RESTING, seconds=5) == pytest.approx(home.time_s, abs=1)


def test_getting_up_is_seen_while_someone_in_another_room_is_missing(home):
    home.see(RESTING, (9.0, 6.0, 0.4, False), seconds=30)
    for place in walk(1.5, 3.5) + walk(3.5, 1.5):
        home.see(place)
    assert home.see(RESTING, seconds=10) < 13


def test_strollers_who_pause_at_one_place_in_turn_gather_no_time():
    home = Home()
    for _ in range(10):
        home.see(RESTING, (9.0, 1.3, 0.4, True), seconds=5)
        for place in walk(1.5, 5.5) + walk(5.5, 1.5):
            home.see(place)
    assert max(home.shower_s) < 8
