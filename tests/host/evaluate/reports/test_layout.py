from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from shadowloc.errors import ShadowlocError
from shadowloc.evaluate.coverage import Coverage
from shadowloc.evaluate.reports.layout import plot_layout
from shadowloc.room.layouts import rectangle_site
from shadowloc.site import FloorPlan, Node, Site, Zone
from tests.flats import box

ROOM = rectangle_site(6, 6, 16)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB")).astype(int)


def pink_share(path):
    red, green, blue = np.moveaxis(pixels(path), -1, 0)
    return ((red > 230) & (red - green > 40) & (red - blue > 40)).mean()


def test_a_well_covered_room_has_no_blind_spot(tmp_path):
    plot_layout(ROOM, tmp_path / "room.png")
    assert Coverage.of(ROOM).blind_spots == []
    assert pink_share(tmp_path / "room.png") == 0


def test_an_alcove_without_nodes_is_blind(tmp_path):
    site = replace(ROOM, outline_m=((0, 0), (9, 0), (9, 2), (6, 2), (6, 6), (0, 6)))
    plot_layout(site, tmp_path / "room.png")
    (spot,) = Coverage.of(site).blind_spots
    assert spot.xy_m == pytest.approx((7.7, 1), abs=0.3)
    assert 4 < spot.area_m2 < 6
    assert f"{spot.area_m2:.1f} m²" in spot.words()
    assert pink_share(tmp_path / "room.png") > 0.02


def test_links_through_many_walls_cover_nothing():
    hall = Site((Node(1, 0, 0), Node(2, 14, 0), Node(3, 14, 1), Node(4, 0, 1)), outline_m=box(0, 0, 14, 1))
    divided = replace(hall, rooms=tuple(Zone(str(x_m), box(x_m, 0, x_m + 2, 1)) for x_m in range(0, 14, 2)))
    assert Coverage.of(hall).blind_spots == []
    assert Coverage.of(divided).blind_spots[0].area_m2 > 12


def test_names_are_drawn_as_text_whatever_they_hold(tmp_path, recwarn):
    zone = Zone(r"$\bed^$ 客厅", ((1, 1), (2, 1), (2, 2)))
    plot_layout(replace(ROOM, name="$x^$ <b> " * 40, zones=(zone,)), tmp_path / "room.png")
    assert pixels(tmp_path / "room.png").shape[1] < 1500
    assert not recwarn.list


def test_nodes_in_one_line_can_be_drawn(tmp_path):
    plot_layout(Site(tuple(Node(number, number, 0) for number in range(1, 5))), tmp_path / "line.png")
    assert pixels(tmp_path / "line.png").min() < 100


def test_the_floor_plan_is_drawn_and_a_missing_one_is_noted(tmp_path, caplog):
    site = replace(ROOM, plan=FloorPlan(str(tmp_path / "plan.png"), (0, 0), (6, 6)))
    plot_layout(site, tmp_path / "without.png")
    assert "plan.png: the floor plan is left out" in caplog.text
    Image.new("RGB", (20, 20), "black").save(tmp_path / "plan.png")
    plot_layout(site, tmp_path / "with.png")
    assert pixels(tmp_path / "with.png").mean() < pixels(tmp_path / "without.png").mean() - 10


def test_a_picture_is_never_written_over_another_kind_of_file(tmp_path):
    with pytest.raises(ShadowlocError, match=r"must end in \.png"):
        plot_layout(ROOM, tmp_path / "site.toml")
    assert not list(tmp_path.iterdir())
