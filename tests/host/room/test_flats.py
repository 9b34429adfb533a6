from dataclasses import replace

import numpy as np
import pytest
import shapely

from shadowloc.live.sim.people import People
from shadowloc.room.placement import suggested_nodes
from shadowloc.room.propagation import WALL_LOSS_DB
from shadowloc.room.reach import covering_links
from shadowloc.room.simulation import SimulatedRoom, SmallBody
from shadowloc.room.walks import come_and_go, random_walk
from shadowloc.site import Site, Zone
from shadowloc.truth import Span, Truth
from shadowloc.walls import room_at, walls_crossed, ways_in
from tests.flats import FLATS, box, flat


def ends_m(truth):
    return np.array([(span.from_m, span.to_m or span.from_m) for span in truth.spans]).transpose(1, 0, 2)


def crosses_a_wall(site, xy_m):
    return walls_crossed(site, xy_m[:-1], xy_m[1:]).any()


@pytest.mark.parametrize("name", FLATS)
def test_a_walk_reaches_every_room_by_the_doors(name):
    site = flat(name)
    from_m, to_m = ends_m(random_walk(site, 900, seed=1))
    assert not walls_crossed(site, from_m, to_m).any()
    assert (from_m[1:] == to_m[:-1]).all()
    assert set(room_at(site, to_m)) == set(range(len(site.rooms)))


def test_with_no_doors_a_walk_stays_in_its_room():
    site = replace(flat(), doors_m=())
    assert len(set(room_at(site, ends_m(random_walk(site, 60))[1]))) == 1


@pytest.mark.parametrize("name", FLATS)
def test_people_come_and_go_by_the_way_in(name):
    site = flat(name)
    truth = come_and_go(site, 90, seed=2, start_s=5)
    (from_m, to_m), (way,) = ends_m(truth), ways_in(site)
    assert tuple(from_m[0]) == tuple(to_m[-1]) == way.outside_m
    assert (truth.spans[0].start_s, truth.spans[-1].end_s) == (5, 95)
    assert not walls_crossed(site, from_m, to_m).any()
    assert np.linalg.norm(np.diff(truth.at(np.arange(5, 95.0)).xy_m[:, 0], axis=0), axis=1).max() < 0.91


def test_the_people_of_a_simulated_port_use_the_doors_when_led_too():
    site = flat()
    people = People(site, 1, seed=0)
    wandering_m = np.vstack([people.at(time_s) for time_s in np.arange(3.01, 240, 0.25)])
    assert not site.on_floor(wandering_m[0]) and not crosses_a_wall(site, wandering_m)
    people.follow(Truth((Span(0, 20, (1, 6), (9, 6)),)))
    led_m = np.vstack([people.at(time_s) for time_s in np.arange(0, 20, 0.25)])
    assert not crosses_a_wall(site, led_m) and room_at(site, led_m[[0, -1]]).tolist() == [2, 3]


def test_each_wall_weakens_a_link():
    site = flat()
    hall = replace(site, outline_m=tuple(map(tuple, site.floor_m)), rooms=(), doors_m=())
    loss_db = (SimulatedRoom(hall, loss=0).rss_dbm() - SimulatedRoom(site, loss=0).rss_dbm()).mean(axis=0)
    walls = walls_crossed(site, site.node_xy_m[:, None], site.node_xy_m)
    by_walls_db = [loss_db[walls == count].mean() for count in range(3)]
    assert np.diff(by_walls_db) == pytest.approx([WALL_LOSS_DB] * 2, abs=2.5)


@pytest.mark.parametrize("name", FLATS)
@pytest.mark.parametrize("count", [3, 16, 32])
def test_suggested_nodes_are_spread_along_the_walls_and_clear_of_the_doors(name, count):
    site = replace(flat(name), nodes=suggested_nodes(flat(name), count))
    points = shapely.points(site.node_xy_m)
    walls = shapely.union_all([shapely.Polygon(room.polygon_m).exterior for room in site.rooms])
    assert site.node_ids == tuple(range(1, count + 1))
    assert shapely.distance(points, walls).max() < 0.1
    assert shapely.distance(points, shapely.MultiLineString(site.doors_m)).min() > 0.39
    assert np.sort(shapely.distance(points[:, None], points))[:, 1].min() > 0.6


def test_places_suggested_for_the_walls_cover_a_house_better_than_an_even_spread(monkeypatch):
    rooms = [box(x_m, y_m, x_m + 4, y_m + 3) for x_m in (0, 4, 8, 12) for y_m in (0, 3, 6)]
    house = Site((), rooms=tuple(Zone(str(corners), corners) for corners in rooms))
    points_m = np.random.default_rng(0).uniform(0, (16, 9), (2000, 2))

    def blind_share():
        nodes_m = replace(house, nodes=suggested_nodes(house, 20)).node_xy_m
        return (covering_links(house, nodes_m, points_m) < 2).mean()

    adjusted = blind_share()
    monkeypatch.setattr("shadowloc.room.placement._ADJUSTING_M", 0)
    assert adjusted < 0.8 * blind_share()


def test_a_pet_moves_the_links_less_than_a_person_and_is_not_in_the_truth():
    site, empty = flat(), Truth((Span(0, 10),))
    walk = random_walk(site, 10)
    pet, person, nobody = (
        SimulatedRoom(site, loss=0).record(truth, others=others)
        for truth, others in ((empty, [SmallBody(walk, 0.3)]), (walk, []), (empty, []))
    )
    pet_db, person_db = (abs(each.rss_dbm - nobody.rss_dbm).mean() for each in (pet, person))
    assert pet_db / person_db == pytest.approx(0.3, abs=0.1) and pet.truth == empty
