"""Picks a method's settings by its error on held-out rows."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

Settings = dict[str, float]
Options = Mapping[str, Sequence[float]]  # the first of each is where the search starts

LINK_COUNTS = (3, 2, 5, 9)  # for PGFE, from the paper's n

_PASSES = 2
_LATE_GAIN = 0.03  # the most that settings which are behind are expected to make up, on the folds to come


def best_settings(options: Options, error_of: Callable[[Settings], float]) -> Settings:
    """Varies one setting at a time, so the cost is the sum of the options and not their product."""
    errors: dict[tuple[float, ...], float] = {}

    def known_error(settings: Settings) -> float:
        key = tuple(settings.values())
        if key not in errors:
            errors[key] = error_of(settings)
        return errors[key]

    best = {name: values[0] for name, values in options.items()}
    for name in [name for name, values in options.items() if len(values) > 1] * _PASSES:
        best = min((best | {name: value} for value in options[name]), key=known_error)
    return best


class Race:
    """Adds up each trial's errors fold by fold, and gives it up once it is too far behind the best."""

    def __init__(self) -> None:
        self._best: list[float] = []

    def total(self, fold_errors: Iterable[float]) -> float:
        """Every trial must have the same folds. One that is given up has an infinite error."""
        errors = []
        for error in fold_errors:
            errors.append(error)
            hoped = sum(errors) + (1 - _LATE_GAIN) * sum(self._best[len(errors) :])
            if self._best and hoped > sum(self._best):
                return math.inf
        self._best = errors
        return sum(errors)
