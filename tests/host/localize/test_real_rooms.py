"""What happens in a room that people live in, on simulated rooms of several sizes and shapes."""

from dataclasses import replace

import numpy as np
import pytest

from shadowloc.localize.locator import Locator
from shadowloc.localize.training import train
from shadowloc.localize.updating import take_baseline
from shadowloc.recording import NOT_HEARD, join_recordings
from shadowloc.room.walks import random_walk
from shadowloc.track import Status, join_tracks
from shadowloc.truth import Span, Truth
from tests import rooms
from tests.rooms import scored


@pytest.fixture(params=list(rooms.SITES))
def room(request):
    return rooms.room(request.param)


def test_one_person_is_found_and_nobody_is_invented(room):
    result = scored(room.model, room.walk(empty_s=60))
    assert result.mean_m < 0.35
    assert result.ghost_rate <= 0.01
    assert result.counted_rate >= 0.97


def test_the_empty_room_alone_gives_a_rough_model(room):
    result = scored(train(room.site, [rooms.only_empty(room.calibration)]), room.walk(empty_s=30))
    assert result.mean_m < 0.6
    assert result.ghost_rate <= 0.01
    assert result.counted_rate >= 0.95


def test_the_baseline_follows_drift(room):
    walk = room.walk(30)
    before, after = rooms.after_drift(room.model, room.record(Span(0, 60), round_s=0.5), walk)
    assert not before.count.any()
    assert after.mean_m < scored(room.model, walk).mean_m + 0.05


def test_drift_that_came_while_switched_off_is_no_lasting_ghost(room):
    walk = room.walk(30)
    before, after = rooms.after_drift(room.model, room.record(Span(0, 60), round_s=0.5), walk, 2, 300, 1e-3)
    assert not before.count[before.time_s > 120].any()
    assert after.mean_m < scored(room.model, walk).mean_m + 0.05


def test_someone_who_sits_still_stays_seen(room):
    for span in random_walk(room.site, 30, seed=3).spans[:3]:
        stand = room.record(Span(0, 30, span.from_m), round_s=1.0)
        track = Locator(room.model).locate(rooms.repeated(stand, 3600))
        assert track.count.all()
        assert np.mean(track.count == 1) > 0.98
        error_m = np.linalg.norm(track.xy_m[-30:, 0] - span.from_m, axis=1).mean()
        assert error_m < (0.4 if len(room.site.nodes) >= 12 else 0.8)


def test_moved_furniture_leaves_no_lasting_ghost(room):
    simulation = room.simulation()
    simulation.move_furniture(links=4, step_db=8)
    empty = simulation.record(Truth((Span(0, 400),)), round_s=0.5)
    assert not Locator(room.model).locate(empty).count[empty.time_s > 200].any()
    assert not Locator(take_baseline(room.model, empty[:40])).locate(empty).count.any()


def test_a_dead_node_costs_little_and_nothing_once_it_is_back(room):
    walk = room.walk(40)
    whole = Locator(room.model).locate(walk)
    half = len(walk) // 2
    assert scored(room.model, rooms.silenced(walk, 2)).mean_m < scored(room.model, walk).mean_m + 0.1
    returned = Locator(room.model).locate(rooms.silenced(walk, 2, slice(half)))
    later = walk.time_s > walk.time_s[half] + 2
    assert np.linalg.norm(returned.xy_m[later, 0] - whole.xy_m[later, 0], axis=1).mean() < 0.03


@pytest.mark.parametrize("name", ["6 x 6 m, 16 nodes", "8 x 8 m, 30 nodes"])
def test_two_people_are_counted_and_keep_their_numbers(name):
    room = rooms.room(name)
    crossings = [room.crossing(seed) for seed in range(10)]
    results = [scored(room.model, crossing) for crossing in crossings]
    assert np.mean([result.mean_m for result in results]) < 0.3
    assert np.mean([result.counted_rate for result in results]) > 0.9
    assert sum(rooms.keeps_numbers(room.model, crossing) for crossing in crossings) >= 8


def test_the_one_who_stays_keeps_their_number():
    room = rooms.room()
    recording = room.record(Span(0, 12, (1, 1), (2, 2)), Span(4, 20, (5, 5), (4, 3)), Span(20, 26))
    track = Locator(room.model).locate(recording)
    numbers = [track.person[np.searchsorted(track.time_s, at_s)].tolist() for at_s in (3, 10, 18, 25)]
    assert numbers == [[1, 0, 0, 0], [1, 2, 0, 0], [2, 0, 0, 0], [0, 0, 0, 0]]


def test_with_too_few_links_no_old_position_is_repeated():
    room = rooms.small_room()
    walk = room.walk(10)
    deaf = walk.rss_dbm.copy()
    deaf[100:150, :, 2:] = deaf[100:150, :, :, 2:] = NOT_HEARD
    track = Locator(room.model).locate(replace(walk, rss_dbm=deaf))
    assert set(track.status[100:150]) == {Status.TOO_FEW_LINKS}
    assert np.isnan(track.xy_m[100:150]).all()
    assert set(track.status[150:]) == {Status.OK}


def test_chunks_of_any_size_give_the_same_track():
    room = rooms.small_room()
    walk, locator = room.walk(5, empty_s=8), Locator(room.model)
    parts = [walk[:1], walk[1:1], walk[1:77], walk[77:]]
    assert list(join_tracks([locator.locate(part) for part in parts])) == list(
        Locator(room.model).locate(join_recordings(parts))
    )


def test_the_score_map_peaks_at_the_person():
    room = rooms.room()
    locator, grid = Locator(room.model), room.model.grid
    locator.locate(room.record(Span(0, 3, (1.5, 4.2))))
    row, column = np.unravel_index(locator.score_map().argmax(), grid.shape)
    assert np.linalg.norm(grid.origin_m + np.array([column, row]) * grid.cell_m - (1.5, 4.2)) < 0.5


@pytest.mark.parametrize("name", ["6 x 6 m, 16 nodes", "8 x 8 m, 30 nodes"])
def test_when_one_of_two_leaves_the_other_is_not_split_in_two(name):
    room = rooms.room(name)
    shares = []
    for seed in range(8):
        spans = random_walk(room.site, 10, seed).spans + random_walk(room.site, 30, seed + 50).spans
        track = Locator(room.model).locate(room.record(*spans))
        shares.append(np.mean(track.count[track.time_s > 20] == 1))
    assert np.mean(shares) > 0.95


def test_with_half_the_room_deaf_a_person_there_is_not_called_nobody():
    room = rooms.room()
    walk = room.walk(30)
    for index in range(7):
        walk = rooms.silenced(walk, index)
    assert set(Locator(room.model).locate(walk).status) == {Status.OK, Status.TOO_FEW_LINKS}
