"""The PGFE paper's four methods at its settings, and one trial of a method."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from shadowloc.arrays import Floats
from shadowloc.elm.solver import NormalEquations
from shadowloc.evaluate.rivals.entry import timed
from shadowloc.evaluate.rivals.learners import BPNN, SVM, WKNN, Learner
from shadowloc.evaluate.rivals.search import Settings, best_settings
from shadowloc.localize import pgfe_layer
from shadowloc.localize.scoring import position_error_m
from shadowloc.localize.validation import FOLDS

PAPER_LINKS = 3


class _PublishedElm:
    """The network of `host train --method pgfe`, in floating point and on any rows."""

    def __init__(self, settings: Settings, rows: Floats) -> None:
        self._settings = settings

    def fit(self, rows: Floats, targets: Floats) -> Self:
        self._layer = pgfe_layer.draw_layer(rows, int(self._settings["L"]), int(self._settings["seed"]))
        sums = NormalEquations(self._layer.gram, self._layer.cross).add(self._hidden(rows), targets)
        self._beta = sums.solve(1 / self._settings["C"])
        return self

    def predict(self, rows: Floats) -> Floats:
        return self._hidden(rows) @ self._beta

    def _hidden(self, rows: Floats) -> Floats:
        low, high = self._layer.input_low, self._layer.input_high
        return pgfe_layer.hidden(self._layer.weights, self._layer.bias, 2 * (rows - low) / (high - low) - 1)


def fixed(learner: Learner, **settings: float) -> Learner:
    return replace(
        learner, options={**learner.options, **{name: [value] for name, value in settings.items()}}
    )


ELM = Learner("ELM", {"L": [10], "C": [100], "seed": [0]}, _PublishedElm, most_rows=50_000)
# What the paper leaves open is chosen by cross-validation on the reference points.
METHODS = ELM, fixed(WKNN, K=8), SVM, fixed(BPNN, L=10, seed=0)


@dataclass(frozen=True)
class Trial:
    error_m: Floats  # (seeds, test points); one seed for a method that draws nothing
    search_s: float
    fit_s: float
    test_s: float

    @property
    def mean_m(self) -> float:
        return float(self.error_m.mean())

    @property
    def best_m(self) -> float:
        return float(self.error_m.min(axis=1).mean())

    @property
    def worst_m(self) -> float:
        return float(self.error_m.max(axis=1).mean())


def trial(
    learner: Learner, rows: Floats, xy_m: Floats, test_rows: Floats, test_xy_m: Floats, seeds: int
) -> Trial:
    folds = [np.arange(len(rows)) % FOLDS == fold for fold in range(FOLDS)]
    errors_of = partial(learner.fold_errors_m, rows, xy_m, folds)
    settings, search_s = timed(partial(best_settings, learner.options, lambda each: sum(errors_of(each))))
    errors_m, times_s = [], []
    for seed in range(seeds if "seed" in settings else 1):
        predict, fit_s = timed(partial(learner.fit, rows, xy_m, settings | {"seed": seed}))
        found_m, test_s = timed(partial(predict, test_rows))
        errors_m.append(position_error_m(found_m, test_xy_m))
        times_s.append((fit_s, test_s))
    return Trial(np.array(errors_m), search_s, *np.median(times_s, axis=0).tolist())
