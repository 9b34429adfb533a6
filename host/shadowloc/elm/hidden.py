"""The hidden layer: random input weights that are never trained, and an activation."""

from collections.abc import Callable

import numpy as np

from shadowloc.arrays import Floats


def _sigmoid(negated: Floats) -> None:
    np.exp(negated, out=negated)  # in half of tanh's time with AVX2. An overflow ends as 0, which is right
    negated += 1
    np.reciprocal(negated, out=negated)


def _gaussian(values: Floats) -> None:
    np.exp(np.negative(np.square(values.clip(-6, 6, out=values), out=values), out=values), out=values)


# Each activation works in place, on the weighted sum times the factor beside it.
ACTIVATIONS: dict[str, tuple[float, Callable[[Floats], object]]] = {
    "sigmoid": (-1, _sigmoid),
    "tanh": (1, lambda values: np.tanh(values, out=values)),
    "relu": (1, lambda values: np.maximum(values, 0, out=values)),
    "sine": (1, lambda values: np.sin(values, out=values)),
    "gaussian": (1, _gaussian),
}


def draw_weights(random: np.random.Generator, shape: int | tuple[int, int], spread: float) -> Floats:
    """Uniform with this standard deviation. In float32, so that both precisions hold the same network."""
    return (random.random(shape, np.float32) - np.float32(0.5)) * np.float32(spread * 12**0.5)


def draw_twin_weights(
    random: np.random.Generator, feature_count: int, unit_count: int, spread: float
) -> Floats:
    """Each unit of the second half is one of the first, with the signs flipped for half of the features.

    Twins are as uncorrelated as any two units, and their weighted sums take half the multiplications.
    """
    first = draw_weights(random, (feature_count, (unit_count + 1) // 2), spread)
    weights = np.hstack([first, first[:, : unit_count // 2]])
    weights[feature_count // 2 :, first.shape[1] :] *= -1
    return weights


class HiddenLayer:
    """Works in the precision `dtype`. `twins` says that the weights are from `draw_twin_weights`."""

    def __init__(
        self, activation: str, weights: Floats, biases: Floats, dtype: type[np.floating], twins: bool
    ):
        self._activation, self._twins = activation, twins
        factor = ACTIVATIONS[activation][0]
        self._weights = np.multiply(
            weights[:, : (len(biases) + 1) // 2] if twins else weights, factor, dtype=dtype
        )
        self._biases = np.multiply(biases, factor, dtype=dtype)
        self._largest_sum = float(np.finfo(dtype).max) ** 0.4

    def __call__(self, inputs: Floats) -> Floats:
        """Raises FloatingPointError for inputs that are not finite, or too large for the precision."""
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            values = self._weighted_sums(inputs.astype(self._weights.dtype, copy=False))
            # One such input spoils its whole row, so a look at one column saves a pass over all inputs.
            if not np.abs(values[:, 0]).max() < self._largest_sum:
                raise FloatingPointError
            values += self._biases
            ACTIVATIONS[self._activation][1](values)
        return values

    def _weighted_sums(self, inputs: Floats) -> Floats:
        if not self._twins:
            return inputs @ self._weights
        half, first_count = len(self._weights) // 2, self._weights.shape[1]
        same, flipped = inputs[:, :half] @ self._weights[:half], inputs[:, half:] @ self._weights[half:]
        values = np.empty((len(inputs), len(self._biases)), inputs.dtype)
        twin_count = values.shape[1] - first_count
        np.add(same, flipped, out=values[:, :first_count])
        np.subtract(same[:, :twin_count], flipped[:, :twin_count], out=values[:, first_count:])
        return values
