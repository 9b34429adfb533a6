"""Methods of one's own in a comparison."""

import os
import pkgutil
import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.multioutput import MultiOutputRegressor

from shadowloc.arrays import Floats
from shadowloc.errors import ShadowlocError
from shadowloc.localize.model import Model
from shadowloc.recording import Recording
from shadowloc.research.features import Features, features

Locate = Callable[[Recording], ArrayLike]


@dataclass(frozen=True)
class Regressor:
    """A scikit-learn regressor, and what makes its rows from the features of whole recordings."""

    estimator: Any
    inputs: Callable[[Features], ArrayLike] = attrgetter("cues")

    def trained(self, model: Model, training: Sequence[Recording]) -> tuple[Locate, dict[str, float | str]]:
        """A copy learns the rounds with one person. Also gives the settings that a search chose."""
        data = features(model, training)
        fitted = _fitted(self.estimator, self._rows(data)[data.alone], data.xy_m[data.alone])
        chosen = getattr(fitted, "best_params_", {})
        settings = {
            name: float(each) if isinstance(each, Real) else str(each) for name, each in chosen.items()
        }
        return lambda recording: fitted.predict(self._rows(features(model, [recording]))), settings

    def _rows(self, data: Features) -> Floats:
        rows = np.asarray(self.inputs(data))
        if rows.shape[:1] != (len(data),):
            raise ShadowlocError(
                f"a regressor's inputs must have {len(data)} rows, one a round, not {rows.shape}"
            )
        return rows


def _fitted(estimator: Any, rows: Floats, xy_m: Floats) -> Any:
    # The tag for several outputs is not passed on by searches, nor set by most people's own classes.
    try:
        return clone(estimator, safe=False).fit(rows, xy_m)
    except ValueError:
        return MultiOutputRegressor(estimator).fit(rows, xy_m)


def as_regressor(method: Any) -> Regressor | None:
    if isinstance(method, Regressor):
        return method
    is_estimator = hasattr(method, "fit") and hasattr(method, "predict")
    return Regressor(method() if isinstance(method, type) else method) if is_estimator else None


def as_paths(method: Any) -> list[Path] | None:
    given = method if isinstance(method, list | tuple) else [method]
    return list(map(Path, given)) if all(isinstance(each, str | os.PathLike) for each in given) else None


def checked_positions(name: str, locate: Locate, recording: Recording) -> Floats:
    xy_m = np.asarray(locate(recording), float)
    if xy_m.shape != (len(recording), 2):
        raise ShadowlocError(
            f"{name}: gave an array of shape {xy_m.shape} for {recording.name};"
            f" it must be {(len(recording), 2)}, an x and a y for each round"
        )
    return xy_m


def load_regressor(address: str) -> Regressor:
    """From MODULE:NAME or FILE.py:NAME. This runs that code, as an import would."""
    file, _, name = address.rpartition(":")
    if address.endswith(".py"):
        raise ShadowlocError(f"{address}: add the name of the regressor in it, as in {address}:NAME")
    if file.endswith(".py"):
        sys.path.append(str(Path(file).resolve().parent))  # for the modules beside it
        found = runpy.run_path(file).get(name)
    else:
        try:
            found = pkgutil.resolve_name(address)
        except (ImportError, AttributeError, ValueError) as error:
            raise ShadowlocError(f"{address}: {error}; give MODULE:NAME or FILE.py:NAME") from error
    if regressor := as_regressor(found):
        return regressor
    raise ShadowlocError(f"{address}: is no regressor, with fit and predict")
