import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import shadowloc as sl
from shadowloc.localize import pgfe_layer
from shadowloc.track import Status, join_tracks

SITE = sl.rectangle_site(4, 3, 8, (11, 26))
STAND = sl.Span(20, 45, (1.0, 1.0))
TRUTH = sl.Truth(
    (
        sl.Span(0, 18),
        STAND,
        *sl.random_walk(SITE, 50, start_s=45).spans,
        sl.Span(100, 120, (1.0, 2.0)),
        sl.Span(100, 120, (3.0, 1.0)),
        sl.Span(120, 122),
    )
)


@pytest.fixture(scope="module")
def walk():
    return sl.SimulatedRoom(SITE).record(TRUTH, round_s=0.4)


@pytest.fixture(scope="module")
def model(walk):
    return sl.train(SITE, [walk], counts_rises=True, lag_s=0, variance=0.8)


@pytest.fixture(scope="module")
def data(model, walk):
    return sl.features(model, [walk, walk[:200]])


def test_each_cue_is_in_its_pairs_column(model):
    rss_dbm = np.repeat(model.links.baseline_dbm[None], 4, axis=0)
    rss_dbm[1:, :, [1, 5], [5, 1]] -= 8
    rss_dbm[3, :, [0, 2], [2, 0]] = 127
    data = sl.features(model, [sl.Recording(0.4 * np.arange(4), rss_dbm, SITE.node_ids, SITE.channels)])
    changed, unheard = (data.pairs.tolist().index(ids) for ids in ([6, 2], [3, 1]))
    assert np.argwhere(data.shadow > 0).tolist() == [[1, changed], [2, changed], [3, changed]]
    assert np.argwhere(data.motion > 0).tolist() == [[1, changed]]
    assert 4 <= data.shadow[1, changed] ** 2 <= 16  # links weigh from a half to two
    assert data.change_db[1, changed] == pytest.approx(8, abs=0.3)
    assert np.argwhere(np.isnan(data.shadow)).tolist() == [[3, unheard]]
    assert np.isnan(data.motion[0]).all() and np.isfinite(data.cues).all()
    assert (data.count == -1).all()

    x_m, y_m, change_db = data.pgfe(1, scaled=False)[1]
    for node_m in SITE.node_xy_m[[1, 5]]:
        assert node_m[0] / x_m + node_m[1] / y_m == pytest.approx(1, abs=1e-3)
    assert change_db == pytest.approx(8, abs=0.3)


def test_labels_and_stretches(data, walk):
    first = data[data.recording == 0]
    assert len(first) == len(walk) and len(data) == len(walk) + 200

    def during(start_s, end_s):
        return first[(first.time_s >= start_s) & (first.time_s < end_s)]

    assert set(during(0, 18).count) == {0} and len(set(during(0, 18).stretch)) == 3
    assert set(during(18, 20).count) == {-1}
    assert (during(20, 45).xy_m == STAND.from_m).all()
    assert (during(100, 120).people_xy_m == [(1, 2), (3, 1)]).all() and np.isnan(during(100, 120).xy_m).all()
    assert len(set(during(20, 45).stretch)) == len(set(during(100, 120).stretch)) == 1
    for stretch in set(data.stretch):
        rows = data[data.stretch == stretch]
        assert len(set(zip(rows.count, rows.recording, strict=True))) == 1


def test_the_transformer_gives_what_the_kernels_pgfe_elm_takes(model, walk):
    pgfe = sl.train(SITE, [walk], "pgfe", links=4)
    data = sl.features(pgfe, [walk])
    np.testing.assert_array_equal(data.cues, sl.features(model, [walk]).cues)
    rows = sl.PgfeTransformer(SITE, links=4).fit_transform(data.change_db)
    np.testing.assert_array_equal(rows, data.pgfe(4))

    learnt = pgfe.learnt
    network = pgfe_layer.pgfe_network(SITE, pgfe.links, learnt.layer, 100, learnt._presence, True)
    xy_m = network.grid.origin_m + pgfe_layer.hidden(network.weights, network.bias, rows) @ network.beta_m
    track = join_tracks([sl.Locator(pgfe).locate(walk[n : n + 1]) for n in range(len(walk))])  # with no drift
    seen = track.status == Status.OK
    assert seen.sum() > 150
    assert np.median(np.hypot(*(xy_m - track.xy_m[:, 0])[seen].T)) < 0.01


def test_the_transformer_keeps_to_scikit_learns_ways(data):
    transformer, frame = sl.PgfeTransformer(SITE), pd.DataFrame(data.change_db).add_prefix("pair ")
    with pytest.raises(NotFittedError):
        transformer.transform(frame)
    fitted = pickle.loads(pickle.dumps(clone(transformer).set_params(links=1).fit(frame)))
    table = fitted.set_output(transform="pandas").transform(frame)
    assert list(table) == ["x_intercept_1", "y_intercept_1", "change_1"]
    np.testing.assert_array_equal(table, data.pgfe(1))
    with pytest.raises(ValueError, match="feature names"):
        fitted.transform(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match="56 columns, and the site 28 pairs"):
        transformer.fit(data.cues)
    with pytest.raises(sl.ShadowlocError, match="cannot take 29 links"):
        sl.PgfeTransformer(SITE, 29).fit(frame)


@pytest.mark.parametrize("by", ["stretch", "place", "recording"])
@pytest.mark.parametrize("slower", [1, 10])
def test_no_split_leaks(data, by, slower):
    data = replace(data, time_s=slower * data.time_s)
    data = data[data.alone] if by == "place" else data
    data = data[np.random.default_rng(0).permutation(len(data))]
    folds = sl.splits(data, by)
    assert sorted(np.concatenate([tested for _, tested in folds])) == list(range(len(data)))
    for learnt, tested in ((data[each] for each in fold) for fold in folds):
        apart_s = abs(learnt.time_s[:, None] - tested.time_s)[learnt.recording[:, None] == tested.recording]
        assert apart_s.min(initial=np.inf) > max(1, 0.41 * slower)
        assert len(learnt) > 0.2 * len(data)
        if by == "place":
            assert np.linalg.norm(learnt.xy_m[:, None] - tested.xy_m, axis=-1).min() > 0.3
        else:
            assert not set(getattr(learnt, by)) & set(getattr(tested, by))


@pytest.mark.parametrize(
    "rows, options, message",
    [
        (slice(None), {"by": "round"}, "no split by 'round'"),
        (slice(None), {"by": "place"}, "one person in every row"),
        (slice(100), {"by": "recording"}, "more than one recording"),
        (slice(100), {"gap_s": 500}, "no row to train on"),
        (slice(None), {"folds": 1}, "2 or more folds"),
    ],
)
def test_a_split_that_cannot_be_made(data, rows, options, message):
    with pytest.raises(sl.ShadowlocError, match=message):
        sl.splits(data[rows], **options)


def test_own_methods_see_no_truth_and_may_pass(model, walk):
    class Peeker:
        def fit(self, rows, xy_m):
            assert (rows == xy_m).all()
            return self

        def predict(self, rows):
            return rows

    def half_the_time(recording):
        assert recording.truth is None
        return np.where(np.arange(len(recording))[:, None] % 2, np.nan, STAND.from_m)

    own = {"peeker": sl.Regressor(Peeker(), lambda features: features.xy_m), "half": half_the_time}
    _, peeker, half = sl.compare(model, [walk], [walk[:110]], own, rivals=False).entries
    assert peeker.located_share == 0
    assert half.located_share == 0.5 and not half.error_m.any()
    with pytest.raises(sl.ShadowlocError, match=r"flat: gave an array of shape \(110,\)"):
        sl.compare(model, [], [walk[:110]], {"flat": lambda recording: recording.time_s}, rivals=False)
