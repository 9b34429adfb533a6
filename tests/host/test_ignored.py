import io
from dataclasses import replace

import numpy as np
import pytest

from shadowloc.evaluate.emulated_sink import EmulatedSink
from shadowloc.files.positions import PositionsWriter
from shadowloc.localize.locator import Locator
from shadowloc.localize.training import train
from shadowloc.site import Zone
from shadowloc.track import Status, Track
from shadowloc.walls import is_ignored
from tests.flats import box, flat
from tests.rooms import small_room

FAN, NOBODY = (0.5, 0.5), (np.nan, np.nan)
TRACK = Track(
    np.arange(4.0),
    np.array([Status.OK, Status.OK, Status.CROWDED, Status.MISMATCH]),
    np.array([[1, 2], [1, 0], [1, 0], [0, 0]]),
    np.array([[FAN, (8, 2)], [FAN, NOBODY], [FAN, NOBODY], [NOBODY, NOBODY]]),
    radius_m=np.array([[0.3, 0.4], [0.3, np.nan], [0.3, np.nan], [np.nan, np.nan]]),
    moving=np.array([[False, True], *[[False, False]] * 3]),
)


@pytest.mark.parametrize("method", ["map", "pgfe"])
def test_whoever_is_in_an_ignored_area_is_left_out_on_the_host_and_the_sink(method):
    room = small_room()
    model, walk = train(room.site, [room.calibration], method), room.walk(20)[::5]
    # One reaches far off the floor, and the two overlap.
    areas = Zone("fan", ((-500, -500), (2, 0.1), (1, 2), (-500, 2))), Zone("cat", box(1, 1, 3, 1.6))
    ignoring = model.with_site(replace(room.site, ignored=areas))
    everyone, others = Locator(model).locate(walk), Locator(ignoring).locate(walk)
    nudges_m = 0.003 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])  # right on an edge, either is right
    around = is_ignored(ignoring.site, everyone.xy_m[:, :1] + nudges_m)
    inside, outside = around.all(axis=1), ~around.any(axis=1)
    assert 0.1 < inside.mean() < 0.9
    assert set(others.status[inside]) == {Status.NOBODY}
    assert list(others[outside]) == list(everyone[outside])
    assert list(EmulatedSink(ignoring).locate(walk)) == list(others)


def test_positions_end_with_the_room():
    PositionsWriter(text := io.StringIO(), "live", flat().rooms_and_zones, flat()).write(TRACK)
    rooms = [line.rpartition(",")[2] for line in text.getvalue().splitlines()]
    assert rooms == ["room", "living room", "kitchen", "living room", "living room", ""]
