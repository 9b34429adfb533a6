"""WKNN, SVM and BPNN from scikit-learn, as regressions from a row of features to x and y."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from shadowloc.arrays import Bools, Floats
from shadowloc.evaluate.rivals.search import Options, Settings
from shadowloc.localize.scoring import position_error_m

Predictor = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Learner:
    name: str
    options: Options
    estimator: Callable[[Settings, Floats], Any]  # from the settings and the rows that it will learn
    most_rows: int  # past this, rows are thinned: neighbours in time add little but training time

    def fit(self, rows: Floats, xy_m: Floats, settings: Settings) -> Predictor:
        """Inputs and outputs are centred and brought to a spread of 1, with their proportions kept."""
        step = -(-len(rows) // self.most_rows)
        rows, xy_m = rows[::step], xy_m[::step]
        (middle, spread), (middle_m, spread_m) = _scale(rows), _scale(xy_m)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is part of the method
            fitted = self.estimator(settings, rows).fit(
                (rows - middle) / spread, ((xy_m - middle_m) / spread_m).astype(rows.dtype)
            )
        return lambda rows: fitted.predict((rows - middle) / spread) * spread_m + middle_m

    def fold_errors_m(
        self, rows: Floats, xy_m: Floats, folds: Iterable[Bools], settings: Settings
    ) -> Iterator[float]:
        """The sum of each fold's held-out errors. A fold is fitted only when it is asked for."""
        for held in folds:
            if 0 < held.sum() < len(held):
                found_m = self.fit(rows[~held], xy_m[~held], settings)(rows[held])
                yield float(position_error_m(found_m, xy_m[held]).sum())


def _scale(rows: Floats) -> tuple[Floats, float]:
    return rows.mean(axis=0), float(np.sqrt(rows.var(axis=0).mean())) or 1.0


def _wknn(settings: Settings, rows: Floats) -> Any:
    return KNeighborsRegressor(min(int(settings["K"]), len(rows)), weights="distance", algorithm="brute")


def _svm(settings: Settings, rows: Floats) -> Any:
    return MultiOutputRegressor(SVR(C=settings["C"], gamma=settings["gamma"] / rows.shape[1], epsilon=0.05))


def _bpnn(settings: Settings, rows: Floats) -> Any:
    return MLPRegressor(
        hidden_layer_sizes=(int(settings["L"]),),
        activation="tanh",
        solver="lbfgs",
        alpha=settings["decay"],
        max_iter=100,
        random_state=int(settings.get("seed", 0)),
    )


WKNN = Learner("WKNN", {"K": (8, 1, 2, 4, 16, 32, 64)}, _wknn, most_rows=50_000)
SVM = Learner("SVM", {"gamma": (1, 0.1, 0.3, 3, 10), "C": (3, 0.3, 1, 10, 30)}, _svm, most_rows=2000)
BPNN = Learner("BPNN", {"decay": (3, 0.3, 10, 30), "L": (30, 10, 60)}, _bpnn, most_rows=4000)
