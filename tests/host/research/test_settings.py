import numpy as np
import pytest

import shadowloc as sl

SITE = sl.rectangle_site(4, 3, 8)


@pytest.fixture(scope="module")
def walk():
    truth = sl.Truth((sl.Span(0, 5), *sl.random_walk(SITE, 40, start_s=5).spans))
    return sl.SimulatedRoom(SITE).record(truth, round_s=0.4)


@pytest.mark.parametrize(
    "method, given",
    [
        ("map", {"lag_s": np.float64(0.3), "counts_rises": False}),
        ("map", {"variance": 2, "change_max_db": np.int64(9)}),
        ("pgfe", {"links": 5, "hidden": 20, "c": 3.0, "seed": 4}),
    ],
)
def test_given_settings_hold_and_a_models_own_make_it_again(walk, method, given):
    model = sl.train(SITE, [walk], method, **given)
    assert model.settings.items() >= given.items()
    assert sl.train(SITE, [walk], method, **model.settings).block == model.block
    assert sl.train(SITE, [walk], method).block != model.block
    assert model.validation.mean_m < 1


@pytest.mark.parametrize(
    "method, given, message",
    [
        ("map", {"hidden": 10}, "map ELM has no setting 'hidden'; it has .*lag_s"),
        ("pgfe", {"lag_s": 1}, "PGFE-ELM has no setting 'lag_s'; it has .*hidden"),
        ("map", {"variance": 0}, "variance"),
        ("map", {"lag_s": "long"}, "lag_s"),
    ],
)
def test_a_wrong_setting_is_named(walk, method, given, message):
    with pytest.raises(sl.ShadowlocError, match=message):
        sl.train(SITE, [walk], method, **given)
