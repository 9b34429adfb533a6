import numpy as np
import pytest

from shadowloc.evaluate.rivals import rival
from shadowloc.evaluate.rivals.learners import BPNN, SVM, WKNN
from shadowloc.evaluate.rivals.search import Race, best_settings
from shadowloc.evaluate.rivals.tomography import ATTENUATION, VARIANCE, Tomograph
from shadowloc.evaluate.rivals.windows import recent_mean
from shadowloc.localize.scoring import position_error_m
from shadowloc.recording import NOT_HEARD, Recording
from shadowloc.room.layouts import rectangle_site

SITE = rectangle_site(6, 6, 16, [11])
BASELINE_DBM = np.where(np.eye(16, dtype=bool), NOT_HEARD, -60).astype(np.int8)[None]


def usual(options):
    return {name: values[0] for name, values in options.items()}


def with_crossed_links_changed(xy_m, changes_db):
    """A round for each change, which only the links that pass within 0.3 m of the point get."""
    offsets_m = SITE.node_xy_m - xy_m
    crosses = offsets_m[:, None, 0] * offsets_m[:, 1] - offsets_m[:, None, 1] * offsets_m[:, 0]
    crossed = abs(crosses) < 0.3 * np.linalg.norm(offsets_m[:, None] - offsets_m, axis=-1)
    rss_dbm = (BASELINE_DBM + np.multiply.outer(changes_db, crossed)[:, None]).astype(np.int8)
    return Recording(0.5 * np.arange(len(changes_db)), rss_dbm, SITE.node_ids, SITE.channels)


@pytest.mark.parametrize("options, changes_db", [(ATTENUATION, [-6] * 4), (VARIANCE, [-4, 4, -4, 4])])
@pytest.mark.parametrize("xy_m", [(1.2, 4.1), (3.9, 2.2)])
def test_tomography_finds_where_the_changed_links_cross(options, changes_db, xy_m):
    tomograph, settings = Tomograph(SITE, BASELINE_DBM), usual(options)
    measures = tomograph.measures(with_crossed_links_changed(xy_m, changes_db), settings)
    assert position_error_m(tomograph.brightest_m(measures, settings)[-1], xy_m) < 0.3


@pytest.mark.parametrize("settings, expected", [({"smoothing_s": 2}, 3), ({"window_s": 2}, 2)])
def test_a_lost_reading_is_no_signal(settings, expected):
    recording = with_crossed_links_changed((3, 3), [-2, 0, -4])
    recording.rss_dbm[1] = NOT_HEARD
    measures = Tomograph(SITE, BASELINE_DBM).measures(recording, {"channel_share": 1, **settings})
    assert set(measures[-1].round(6)) == {0, expected}


def test_a_window_looks_only_back_and_not_across_a_pause():
    means = recent_mean(np.array([[2.0], [4], [9], [1]]), np.array([0, 1, 2, 60.0]), 1.5)
    assert means.ravel().tolist() == [2, 3, 6.5, 1]


def test_steps_give_the_same_positions_as_one_pass(monkeypatch):
    recording = with_crossed_links_changed((3, 3), np.random.default_rng(0).integers(-9, 9, 50))

    def positions_m(part):
        return recent_mean(part.rss_dbm[:, 0, 0, 7:9].astype(float), part.time_s, 4)

    monkeypatch.setattr(rival, "_READINGS_A_STEP", 7 * 256)
    assert rival.Rival({}, positions_m).locate(recording) == pytest.approx(positions_m(recording))


def test_the_search_comes_back_to_a_setting_and_tries_nothing_twice():
    tried = []

    def error_of(settings):
        tried.append((settings["a"], settings["b"]))
        return abs(settings["a"] - settings["b"]) + 3 * abs(settings["b"] - 2)

    assert best_settings({"a": [0, 1, 2], "b": [0, 1, 2]}, error_of) == {"a": 2, "b": 2}
    assert len(tried) == len(set(tried)) < 9


def test_a_race_gives_up_only_on_a_trial_that_is_well_behind():
    race, hopeless = Race(), iter([15, 0, 0, 0])
    assert race.total([10, 10, 10, 10]) == 40
    assert race.total(hopeless) == np.inf and list(hopeless) == [0, 0, 0]
    assert race.total([10.5, 9, 9, 9]) == 37.5
    assert race.total([10, 9, 9, 9.6]) == np.inf


@pytest.mark.parametrize("learner", [WKNN, SVM, BPNN], ids=lambda learner: learner.name)
def test_a_learner_does_not_mind_units_or_origin(learner):
    xy_m = np.random.default_rng(0).uniform(0, 6, (300, 2)) + 1000
    rows = 5000 + 300 * xy_m @ [[1, 1, 0], [1, -1, 1]]
    predict = learner.fit(rows[:250], xy_m[:250], usual(learner.options))
    assert position_error_m(predict(rows[250:]), xy_m[250:]).mean() < 0.25
