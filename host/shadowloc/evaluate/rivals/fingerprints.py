"""A learner on a model's own pair features, with or without PGFE, and with validated settings."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from shadowloc.arrays import Floats
from shadowloc.evaluate.rivals.learners import Learner
from shadowloc.evaluate.rivals.rival import Rival, as_recording
from shadowloc.evaluate.rivals.search import LINK_COUNTS, Race, Settings, best_settings
from shadowloc.evaluate.rivals.windows import SMOOTHINGS_S, recent_mean
from shadowloc.localize import pgfe_layer, validation
from shadowloc.localize.examples import Examples
from shadowloc.localize.locator import pair_features
from shadowloc.localize.model import Model
from shadowloc.recording import Recording

_CENTRINGS = (0.5, 0, 1)
_PGFE_SCALE = pgfe_layer.LINK_WEIGHT**0.5
_SEARCH_THINNING = 5  # the search makes many fits, so it keeps fewer rows for each


def train_fingerprints(learner: Learner, model: Model, examples: Examples, pgfe: bool) -> Rival:
    """`model` lends its site, baseline and features, and nothing that it has learnt."""
    site, recording = model.site, as_recording(model.site, examples)
    features, radios = pair_features(model, recording), model.links.radios(model.site)
    shaping = "links" if pgfe else "centring"
    shapes = [links for links in LINK_COUNTS if links <= features.shape[1]] if pgfe else _CENTRINGS

    def rows_of(features: Floats, time_s: Floats, smoothing_s: float, shape: float) -> Floats:
        smooth = recent_mean(features, time_s, smoothing_s)
        if pgfe:
            published = pgfe_layer.published_features(site, radios, smooth * _PGFE_SCALE, int(shape))
        rows = pgfe_layer.inputs(site, published) if pgfe else unit_rows(smooth, shape)
        return rows.astype(np.float32)  # in which BPNN trains in half the time

    @lru_cache(maxsize=4)
    def example_rows(smoothing_s: float, shape: float) -> Floats:
        return rows_of(features, recording.time_s, smoothing_s, shape)

    sampled = validation.sample(examples)
    folds = list(validation.folds(examples[sampled]))
    quick, race = replace(learner, most_rows=learner.most_rows // _SEARCH_THINNING), Race()

    def held_out_error_m(settings: Settings) -> float:
        rows = example_rows(settings["smoothing_s"], settings[shaping])
        return race.total(quick.fold_errors_m(rows[sampled], examples.xy_m[sampled], folds, settings))

    best = best_settings({**learner.options, shaping: shapes, "smoothing_s": SMOOTHINGS_S}, held_out_error_m)
    chosen = best["smoothing_s"], best[shaping]
    predict = learner.fit(example_rows(*chosen), examples.xy_m, best)

    def positions_m(recording: Recording) -> Floats:
        return predict(rows_of(pair_features(model, recording), recording.time_s, *chosen))

    return Rival(best, positions_m)


def unit_rows(features: Floats, centring: float) -> Floats:
    """Partly centred and of unit length."""
    rows = features - centring * features.mean(axis=1, keepdims=True)
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return unit
