"""What every ELM estimator does, on targets that are already a matrix of numbers."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite, check_array, check_random_state
from sklearn.utils.validation import validate_data

from shadowloc.arrays import Floats
from shadowloc.elm.hidden import ACTIVATIONS, HiddenLayer, draw_twin_weights, draw_weights
from shadowloc.elm.online import OnlineRidge

_TWINS_FROM_FEATURES = 128  # with fewer, the projection is a small part of the work
_FLOAT32_FROM_PRODUCTS = 5e8  # in the projection; a smaller fit is quick enough in float64


class BaseELM(BaseEstimator):  # type: ignore[misc]
    """A single hidden layer of random units, and output weights from one ridge solve.

    Parameters
    ----------
    n_hidden : the number of hidden units, L.
    activation : "sigmoid", "tanh", "relu", "sine" or "gaussian".
    ridge : the penalty on the output weights, 1 / C. With 0, the least-squares answer of least norm.
    weight_scale : the standard deviation of a unit's bias, and of its weighted sum of standardised features.
    fit_intercept : whether the outputs get an unpenalised constant. The published ELM has none.
    form : "primal" solves an L x L system and "dual" an N x N one; "auto" takes the smaller.
    precision : "auto" lets a large, well-conditioned fit multiply in float32; "float64" never does.
    random_state : the seed of the hidden layer.
    """

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        activation: str = "sigmoid",
        ridge: float = 0.01,
        weight_scale: float = 1.5,
        fit_intercept: bool = True,
        form: str = "auto",
        precision: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ):
        self.n_hidden = n_hidden
        self.activation = activation
        self.ridge = ridge
        self.weight_scale = weight_scale
        self.fit_intercept = fit_intercept
        self.form = form
        self.precision = precision
        self.random_state = random_state

    @property
    def coef_(self) -> Floats:
        """The output weights, beta: (n_hidden, outputs)."""
        return self._fitted_output().beta

    @property
    def intercept_(self) -> Floats:
        return self._fitted_output().intercept

    def hidden_output(self, X: ArrayLike) -> Floats:
        """H: (rows, n_hidden)."""
        self._fitted_output()
        return np.vstack([hidden for _, hidden in self._hidden_blocks(self._check_inputs(X, reset=False))])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_output")

    def _fitted_output(self) -> OnlineRidge:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet; call fit or partial_fit first."
            )
        return self._output

    def _check_inputs(self, X: ArrayLike, reset: bool) -> Floats:
        """Leaves the check for NaN and infinity to the hidden layer."""
        # scikit-learn's checks take longer than a one-row update, so plain arrays that fit skip them.
        if type(X) is np.ndarray and X.dtype.kind == "f" and X.ndim == 2 and X.size:
            is_usual = reset or X.shape[1] == self.n_features_in_
            if is_usual and not hasattr(self, "feature_names_in_"):
                self.n_features_in_: int = X.shape[1]
                return X
        inputs: Floats = validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
        )
        return inputs

    def _check_settings(self) -> None:
        choices = {
            "activation": ACTIVATIONS,
            "form": ("auto", "primal", "dual"),
            "precision": ("auto", "float64"),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}.")
        if not isinstance(self.n_hidden, Integral) or self.n_hidden < 1:
            raise ValueError(f"n_hidden must be a whole number from 1, not {self.n_hidden!r}.")
        if not isinstance(self.weight_scale, Real) or not 0 < self.weight_scale < np.inf:
            raise ValueError(f"weight_scale must be above 0, not {self.weight_scale!r}.")

    def _ridge(self) -> float:
        return check_ridge(self.ridge)

    def _start(self, feature_count: int) -> None:
        """Forgets any earlier fit, and draws the hidden layer."""
        self._check_settings()
        seed = self.random_state
        self._seed = (
            int(seed) if isinstance(seed, int | np.integer) else int(check_random_state(seed).randint(2**31))
        )
        random = np.random.default_rng(self._seed)
        self.biases_ = draw_weights(random, self.n_hidden, self.weight_scale)
        self._weight_spread = self.weight_scale / feature_count**0.5
        self.input_weights_, self._twins = self._first_weights(random, feature_count)
        self._use_precision(np.float64)

    def _first_weights(self, random: np.random.Generator, feature_count: int) -> tuple[Floats, bool]:
        """The input weights, and whether the units are twins."""
        if feature_count >= _TWINS_FROM_FEATURES:
            return draw_twin_weights(random, feature_count, self.n_hidden, self._weight_spread), True
        return draw_weights(random, (feature_count, self.n_hidden), self._weight_spread), False

    def _use_precision(self, dtype: type[np.floating]) -> None:
        self.dtype_ = dtype
        self._layer = HiddenLayer(self.activation, self.input_weights_, self.biases_, dtype, self._twins)

    def _learn_first(self, X: Floats, targets: Floats, weight: Floats | None) -> None:
        if weight is not None and not weight.any():
            raise ValueError("Every sample weight is zero, so there is nothing to learn.")
        ridge = self._ridge()
        is_dual = self.form == "dual" or (self.form == "auto" and len(X) < self.n_hidden)
        if not is_dual and self.precision == "auto" and X.size * self.n_hidden >= _FLOAT32_FROM_PRODUCTS:
            self._use_precision(np.float32)
            output = self._sum_up(X, targets, weight)
            if output.bears_float32(ridge):
                output.solve(ridge)
                self._output = output
                return
            self._use_precision(np.float64)
        output = self._sum_up(X, targets, weight, keep_rows=is_dual)
        (output.solve_dual if is_dual else output.solve)(ridge)
        self._output = output

    def _sum_up(
        self, X: Floats, targets: Floats, weight: Floats | None, keep_rows: bool = False
    ) -> OnlineRidge:
        output = OnlineRidge(self.n_hidden, targets.shape[1], self.fit_intercept)
        for rows, hidden in self._hidden_blocks(X):
            output.add(hidden, targets[rows], None if weight is None else weight[rows], keep_rows)
        return output

    def _learn_more(self, X: Floats, targets: Floats, weight: Floats | None) -> None:
        ridge = self._ridge()
        if targets.shape[1] != self._output.beta.shape[1]:
            raise ValueError(
                f"y has {targets.shape[1]} columns, but it had {self._output.beta.shape[1]} before."
            )
        if len(X) > self._block_rows():
            assert_all_finite(X, input_name="X")  # or a late block would fail after early ones were learnt
        for rows, hidden in self._hidden_blocks(X):
            # Sums in float32 could not be taken back if the problem then turned out ill-conditioned.
            self._output.add(
                hidden.astype(np.float64, copy=False), targets[rows], None if weight is None else weight[rows]
            )
        self._output.solve(ridge)

    def _outputs(self, X: Floats) -> Floats:
        output = self._fitted_output()
        beta = output.beta.astype(self.dtype_, copy=False)
        # Centred first, so that large weights of opposite signs cost no digits.
        mean = output.hidden_mean.astype(self.dtype_, copy=False)
        scores = [np.subtract(hidden, mean, out=hidden) @ beta for _, hidden in self._hidden_blocks(X)]
        outputs: Floats = np.concatenate(scores) + output.target_mean
        return outputs

    def _block_rows(self) -> int:
        """Few enough to stay in the cache, and enough to outweigh a pass over H'H."""
        return min(max(3 * len(self.biases_), 1024), 4096)

    def _hidden_blocks(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(X), self._block_rows()):
            rows = slice(start, start + self._block_rows())
            try:
                hidden = self._layer(X[rows])
            except FloatingPointError:
                assert_all_finite(X[rows], input_name="X")
                raise ValueError(
                    "X has values too large to compute with; standardise the features."
                ) from None
            yield rows, hidden


def check_ridge(ridge: Any) -> float:
    if not isinstance(ridge, Real) or not 0 <= float(ridge) < np.inf:
        raise ValueError(f"ridge must be a number from 0, not {ridge!r}.")
    return float(ridge)


def check_weights(sample_weight: ArrayLike | None, row_count: int) -> Floats | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(row_count, sample_weight)
    weight: Floats = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weight.shape != (row_count,) or (weight < 0).any():
        raise ValueError(f"sample_weight must hold a weight from 0 for each of the {row_count} rows.")
    return weight
