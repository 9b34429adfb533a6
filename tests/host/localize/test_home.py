from dataclasses import replace

import numpy as np

from shadowloc.files.sites import read_site, write_site
from shadowloc.localize.link_model import effects
from shadowloc.localize.locator import Locator
from shadowloc.localize.model_file import load_model, save_model
from shadowloc.room.simulation import SmallBody
from shadowloc.room.walks import random_walk
from shadowloc.site import Zone
from shadowloc.truth import Span, Truth
from shadowloc.walls import room_at
from shadowloc_codegen.network import pair_nodes
from tests import rooms
from tests.flats import box, flat

FAN = Zone("fan", box(0, 0, 2, 3))


def test_a_model_keeps_its_rooms_doors_and_ignored_areas(tmp_path):
    model = rooms.small_room().model
    home = replace(
        model.site,
        rooms=(Zone("hall", box(0, 0, 2, 3)), Zone("den", box(2, 0, 4, 3))),
        doors_m=(((2, 1), (2, 2)),),
        ignored=(FAN,),
    )
    save_model(model.with_site(home), tmp_path / "home.model")
    assert load_model(tmp_path / "home.model").site == home


def test_a_belief_does_not_cut_through_a_wall_but_recovers_if_the_plan_is_wrong():
    room = rooms.room()
    halves = Zone("west", box(0, 0, 3, 6)), Zone("east", box(3, 0, 6, 6))
    walled = room.model.with_site(replace(room.site, rooms=halves, doors_m=(((3, 0.2), (3, 1)),)))
    along, through = room.record(Span(0, 20, (2.8, 2), (2.8, 5.5))), room.record(Span(0, 8, (1, 4), (5, 4)))
    free, kept = (np.mean(Locator(each).locate(along).xy_m[:, 0, 0] > 3) for each in (room.model, walled))
    assert kept < free / 2
    assert rooms.scored(walled, through[through.time_s > 6]).mean_m < 0.4


def test_the_link_model_knows_about_walls():
    site = flat()
    behind_m = np.array([[6.5, 0.5]])  # in the kitchen
    high, low = pair_nodes(len(site.nodes))
    in_living_room = room_at(site, site.node_xy_m) == 0
    walled, bare = (effects(each, behind_m)[-1, 0] for each in (site, replace(site, rooms=(), doors_m=())))
    assert np.median((walled / bare)[in_living_room[high] & in_living_room[low]]) < 0.7


def test_a_lower_sensitivity_leaves_out_a_small_body_and_keeps_a_person(tmp_path):
    room = rooms.room()
    write_site(replace(room.site, sensitivity=0.2), tmp_path / "site.toml")
    save_model(room.model.with_site(read_site(tmp_path / "site.toml")), tmp_path / "home.model")
    dull = load_model(tmp_path / "home.model")
    pet = room.simulation().record(Truth((Span(0, 30),)), 0.25, [SmallBody(random_walk(room.site, 30), 0.4)])
    assert rooms.scored(dull, pet).ghost_rate < rooms.scored(room.model, pet).ghost_rate - 0.3
    assert rooms.scored(dull, room.walk(30)).counted_rate > 0.95
