"""The rules of tracking and of the baseline, each in a simulated room where it is needed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from shadowloc.localize.locator import Locator
from shadowloc.room import life
from shadowloc.room.walks import random_walk
from shadowloc.track import Status
from shadowloc.truth import Span
from tests import rooms
from tests.benchmarks.bench_simulated import SIXTEEN, THIRTY, strolling
from tests.rooms import Night, Room, scored

ROOM = Room(SIXTEEN, seed=1)
CHANGES = list(rooms.lasting_changes(SIXTEEN, nodes=[5]))
each_change = pytest.mark.parametrize(
    "change_db", [change for _, change in CHANGES], ids=[kind for kind, _ in CHANGES]
)


@cache
def night(others):
    return Night.of(ROOM, 2400, others)


def located(recording, model=None):
    return Locator(model or ROOM.model).locate(recording)


def test_three_people_are_counted_and_followed():
    homes = ROOM, Room(SIXTEEN, seed=2), Room(SIXTEEN, seed=3)
    results = [scored(room.model, strolling(room, 3)) for room in homes]
    assert np.mean([result.mean_m for result in results]) < 0.36
    assert np.mean([result.counted_rate for result in results]) > 0.85


def test_a_fifth_person_makes_the_room_crowded():
    room = Room(THIRTY, seed=1)
    four, six = (located(strolling(room, people, 20), room.model) for people in (4, 6))
    assert np.mean(four.status == Status.CROWDED) < 0.2 < np.mean(six.status == Status.CROWDED)
    assert set(six.count[six.status == Status.CROWDED]) == {4}


def test_no_change_to_an_empty_room_leaves_a_ghost():
    empty = ROOM.record(Span(0, 60), round_s=0.5)
    changes_db = [change_db for _, change_db in rooms.lasting_changes(SIXTEEN)]
    changes_db.append(life.door_db(SIXTEEN, (0, 3), np.random.default_rng(0)))
    assert (
        max(rooms.last_ghost_s(ROOM.model, empty, each, at_s) for each in changes_db for at_s in (-1, 10))
        < 30
    )


@each_change
def test_the_baseline_follows_a_change_while_someone_walks(change_db):
    walk, locator = life.changed(ROOM.walk(150), change_db, 20), Locator(ROOM.model)
    result = rooms.score(locator.locate(walk), walk.truth)
    assert result.mean_m < 0.3
    assert result.counted_rate > 0.9
    if np.min(change_db) < 0:  # a rise is no shadow in this room, and is followed once it is empty
        moved_db = locator.followed_model().links.baseline_dbm.astype(int) - ROOM.model.links.baseline_dbm
        assert np.mean(moved_db[np.broadcast_to(change_db, moved_db.shape) <= -3]) < -0.5


@each_change
@pytest.mark.parametrize("others", [0, 2])
def test_a_sleeper_is_not_absorbed_as_the_room_drifts(others, change_db):
    assert night(others).outcome(change_db, over_s=1200)[0] > 0.98


@each_change
def test_a_sleeper_leaves_no_ghost_where_the_room_drifted(change_db):
    assert night(0).outcome(change_db, over_s=1200)[1] < 30


def test_passers_by_put_little_noise_into_the_baseline():
    locator = Locator(ROOM.model)
    locator.locate(night(2).recording[night(2).asleep])
    assert np.std(locator.followed_model().links.baseline_dbm.astype(int) - ROOM.model.links.baseline_dbm) < 1


@pytest.mark.parametrize("round_s", [None, 7.0])
def test_someone_who_stands_there_from_the_start_is_found_at_once(round_s):
    track = located(ROOM.record(Span(0, 30, (2, 4)), round_s=round_s))
    assert set(track.count) == {1}
    assert np.linalg.norm(track.xy_m[:, 0] - (2, 4), axis=1).mean() < 0.5


def test_people_keep_their_numbers_over_a_gap():
    first, second = (
        ROOM.record(Span(0, 8, (1.5, 1), (1.5, 3)), Span(at_s, 8, (4.5, 5), (4.5, 3))) for at_s in (3, 0)
    )
    locator = Locator(ROOM.model)
    before, after = (
        locator.locate(first),
        locator.locate(replace(second[-3:], time_s=second.time_s[-3:] + 60)),
    )
    assert before.xy_m[-1, 0, 0] < 3 < before.xy_m[-1, 1, 0]
    assert after.xy_m[-1, 0, 0] < 3 < after.xy_m[-1, 1, 0]


def test_moving_tells_a_walker_from_someone_who_stands():
    track = located(ROOM.record(Span(0, 8, (1, 1), (4, 4)), Span(8, 30, (4, 4))))
    assert track.moving[(track.time_s > 2) & (track.time_s < 8), 0].all()
    assert track.moving[track.time_s > 11, 0].mean() < 0.1


def test_the_radius_holds_the_person_about_nine_times_in_ten():
    assert 0.8 < rooms.radius_holds(ROOM.model, ROOM.walk(90)) < 0.98


@pytest.mark.parametrize("pair", [(0, 1), (3, 11)])
def test_swapped_nodes_are_a_mismatch_and_are_not_followed_away(pair):
    walk = ROOM.record(Span(0, 200), *random_walk(SIXTEEN, 60, start_s=200).spans, round_s=0.5)
    track = located(rooms.swapped(walk, *pair))
    assert set(track.status) == {Status.MISMATCH}
    assert not track.count.any()


def test_another_rooms_model_is_a_mismatch_until_the_right_room_is_back():
    locator, walk = Locator(ROOM.model), ROOM.walk(20)
    assert set(locator.locate(Room(SIXTEEN, seed=2).walk(10)).status) == {Status.MISMATCH}
    assert set(locator.locate(replace(walk, time_s=walk.time_s + 10)).status[walk.time_s > 5]) == {Status.OK}


def test_one_wild_round_is_no_mismatch():
    walk = ROOM.record(Span(0, 60, (2, 4)), round_s=2.0)
    walk.rss_dbm[10] = Room(SIXTEEN, seed=2).walk(1).rss_dbm[0]
    assert Status.MISMATCH not in located(walk).status
