"""People at rest, and their signatures, in a simulated room."""

import numpy as np
import pytest

from shadowloc.evaluate.emulated_sink import EmulatedSink
from shadowloc.localize.locator import Locator
from shadowloc.room import life
from shadowloc.track import Status
from shadowloc.truth import Span
from tests import rooms
from tests.host.localize.test_lived_in import ROOM, located

DOOR, BED = (0.5, 3.0), (4.0, 4.0)
LYING_DOWN = Span(0, 5, DOOR, BED), Span(5, 60, BED)


def at(track, time_s):
    return track[track.time_s >= time_s]


def test_turning_over_is_moving_and_not_a_second_person():
    turned = 4.25, 4.15
    track = located(ROOM.record(*LYING_DOWN, Span(60, 61, BED, turned), Span(61, 120, turned)))
    assert set(at(track, 2).count) == {1}
    assert track.moving[(track.time_s > 60) & (track.time_s < 63), 0].any()
    assert at(track, 65).moving[:, 0].mean() < 0.05
    assert np.linalg.norm(track.xy_m[-1, 0] - turned) < 0.5


def test_whoever_gets_up_keeps_their_number_and_leaves_no_signature_on_the_host_and_the_sink():
    recording = ROOM.record(*LYING_DOWN, Span(60, 65, BED, DOOR), Span(65, 75), round_s=0.5)
    locator = Locator(ROOM.model)
    track = locator.locate(recording)
    assert set(track.person[:, 0]) == {0, 1}
    assert not track.person[:, 1].any()
    assert set(at(track, 70).status) == {Status.NOBODY}
    moved_db = locator.followed_model().links.baseline_dbm.astype(int) - ROOM.model.links.baseline_dbm
    assert moved_db.std() < 0.5
    assert list(EmulatedSink(ROOM.model).locate(recording)) == list(track)


def test_whoever_is_gone_without_a_walk_is_missed_at_once():
    assert not at(located(ROOM.record(*LYING_DOWN, Span(60, 90))), 63).count.any()


def test_whoever_is_suddenly_elsewhere_is_found_there():
    track = at(located(ROOM.record(*LYING_DOWN, Span(60, 70, (2.5, 3.0)))), 64)
    assert set(track.count) == {1}
    assert np.linalg.norm(track.xy_m[-1, 0] - (2.5, 3.0)) < 0.5


@pytest.mark.parametrize("by_db", [3.0, -3.0])
def test_a_step_on_all_links_is_followed_at_once_under_a_sleeper(by_db):
    locator = Locator(ROOM.model)
    track = locator.locate(life.changed(ROOM.record(*LYING_DOWN), by_db, 55))
    assert set(at(track, 2).count) == {1}
    moved_db = locator.followed_model().links.baseline_dbm.astype(int) - ROOM.model.links.baseline_dbm
    assert abs(np.median(moved_db) - by_db) <= 1


def test_after_a_long_gap_the_first_round_is_free_of_the_old_signature():
    before, after = ROOM.record(*LYING_DOWN), ROOM.record(Span(120, 121, (3.2, 4.0)))
    for engine in Locator(ROOM.model), EmulatedSink(ROOM.model):
        engine.locate(before[::3])
        track = engine.locate(after)
        assert set(track.count) == {1}
        assert np.linalg.norm(track.xy_m[0, 0] - (3.2, 4.0)) < 0.4


@pytest.mark.parametrize("place_m", [BED, None])
def test_a_new_locator_carries_on_with_those_at_rest_if_they_are_still_there(place_m):
    first = Locator(ROOM.model)
    was_m = first.locate(ROOM.record(*LYING_DOWN)).xy_m[-1, 0]
    track = Locator(first.followed_model(), first.rests).locate(ROOM.record(Span(100, 110, place_m)))
    assert set(track.count) == {1 if place_m else 0}
    assert (track.xy_m[:, 0] == was_m).all() == bool(place_m)


def test_rests_of_another_size_are_left_out():
    assert not Locator(ROOM.model, b"damaged").locate(ROOM.record(Span(0, 2))).count.any()


def test_someone_who_creeps_is_not_taken_to_rest():
    room = rooms.room()
    assert rooms.scored(room.model, room.record(Span(0, 30, (2, 2), (5, 4)))).mean_m < 0.25
