"""The host's part of the alert, on the residents' true places with a tracker's jitter."""

from dataclasses import replace

import numpy as np
import pytest

from shadowloc.stillness import Stillness
from shadowloc.track import Status, Track
from tests.week.home import Home, Served, watch
from tests.week.judging import judge


def true_track(home):
    time_s = np.arange(0, home.hours * 3600, home.site.round_period_s)
    xy_m = home.truth.at(time_s).xy_m
    person = ~np.isnan(xy_m[..., 0]) * np.arange(1, xy_m.shape[1] + 1)
    moving = np.linalg.norm(np.diff(xy_m, axis=0, prepend=xy_m[:1]), axis=2) > 0
    jitter_m = np.random.default_rng(0).normal(0, 0.1, xy_m.shape)
    return Track(
        time_s, np.where(person[:, 0], Status.OK, Status.NOBODY), person, xy_m + jitter_m, moving=moving
    )


def judged(home, track):
    return judge(home, Served(track, *watch(home.site, Stillness(), track).transpose(2, 0, 1)))


@pytest.fixture(scope="module")
def home():
    return Home("four rooms", seed=1, residents=2, hours=1.2)


def test_true_places_meet_every_target(home):
    figures, faults = judged(home, true_track(home))
    assert not faults and not any(figure.missed for figure in figures)
    assert next(figure for figure in figures if "on time" in figure.what).value >= 3


def test_a_position_that_sticks_is_a_ghost_a_loss_and_wrong_alerts(home):
    track = true_track(home)[:8000]
    xy_m = track.xy_m.copy()
    xy_m[1200:, :2] = (1, 6), (9, 1)
    _, faults = judged(home, replace(track, xy_m=xy_m, moving=np.zeros_like(track.moving)))
    assert {fault.kind for fault in faults} >= {"ghost", "loss", "missed alert", "false alert"}
