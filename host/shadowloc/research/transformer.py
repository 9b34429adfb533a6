"""PGFE as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from shadowloc.arrays import Floats
from shadowloc.research.features import pgfe_features
from shadowloc.site import Site


class PgfeTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """From each pair's change in dB, as in `Features.change_db`, to the features of the most affected pairs.

    Parameters
    ----------
    site : whose pairs the columns are. The transformer learns nothing from X.
    links : the paper's n. Each gives its line's x intercept, its y intercept and its change.
    scaled : to within -1 and 1, as PGFE-ELM's hidden layer gets them. Otherwise they are in metres and dB,
        with 9999 for a line that never meets the axis.
    """

    def __init__(self, site: Site, links: int = 3, scaled: bool = True) -> None:
        self.site = site
        self.links = links
        self.scaled = scaled

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        pgfe_features(self.site, self._checked(X, reset=True)[:1], self.links, self.scaled)  # checks `links`
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return pgfe_features(self.site, self._checked(X, reset=False), self.links, self.scaled)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        parts = "x_intercept", "y_intercept", "change"
        return np.array([f"{part}_{link + 1}" for link in range(self.links) for part in parts], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: ArrayLike, reset: bool) -> Floats:
        change_db: Floats = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        nodes = len(self.site.nodes)
        if change_db.shape[1] != (pairs := nodes * (nodes - 1) // 2):
            raise ValueError(
                f"X has {change_db.shape[1]} columns, and the site {pairs} pairs; give Features.change_db."
            )
        return change_db
