"""The radio map: both cues as a person at any place would cause them, from which the input weights are drawn.

It is the link model, plus a kernel ridge fit of what that misses at the calibrated places. Far from them it
fades to the link model.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shadowloc.arrays import Floats
from shadowloc.localize import constants
from shadowloc.localize.floor import distances_m
from shadowloc.localize.link_model import effects, typical_strengths_db
from shadowloc.localize.map_elm.measured import DRAWS_A_PLACE, Places
from shadowloc.site import Site
from shadowloc_codegen.kernel import lib

_WAVELENGTH_S = 0.15  # a walker takes this long over one, and shows less motion in shorter rounds
_MOST_PLACES = 700  # bounds the solve


def closeness(distance_m: Floats, width_m: float) -> Floats:
    return np.asarray(np.exp(-np.minimum(np.square(distance_m / width_m, dtype=np.float32), 60) / 2))


def _covariance(a_m: Floats, b_m: Floats) -> Floats:
    apart_m = distances_m(a_m, b_m)
    covariance: Floats = closeness(apart_m, constants.DETAIL_M) + closeness(apart_m, constants.REACH_M)
    return covariance


@dataclass(frozen=True)
class RadioMap:
    site: Site
    strengths_db: Floats  # (cue, effect)
    places_m: Floats
    corrections: Floats  # (cue, places, pairs)

    @classmethod
    def fit(cls, site: Site, places: Places, variance: float, round_s: float) -> "RadioMap":
        """`places` has the site's pairs. `variance` is that of the misses which are not noise."""
        places = places.pooled(constants.DETAIL_M / 2, _MOST_PLACES)
        parts, (shadow, motion) = effects(site, places.xy_m), places.features.transpose(1, 0, 2)
        strengths_db = _strengths_db(parts, shadow, typical_strengths_db())
        # Standing still teaches nothing about motion, which then takes the shadow's shape.
        share = constants.MOTION_SHARE
        stride = min(1, (round_s / _WAVELENGTH_S) ** 0.5)  # a change of phase shows most at first
        usual_db = strengths_db * np.array([1, share * stride, share * stride, stride], np.float32)
        strengths_db = np.stack([strengths_db, _strengths_db(parts, motion, usual_db)])
        misses = np.stack([shadow, motion]) - np.sqrt(np.tensordot(strengths_db, parts, 1))
        if np.isnan(motion).all():
            misses[lib.MOTION] = np.sqrt(share * stride) * misses[lib.SHADOW]
        noise = np.diag(constants.MAP_RIDGE / variance / places.weight)
        inverse = np.linalg.inv(_covariance(places.xy_m, places.xy_m) + noise).astype(np.float32)
        return cls(site, strengths_db, places.xy_m, inverse @ np.nan_to_num(misses))

    def at(self, xy_m: Floats) -> Floats:
        """(cue, points, pairs), in root dB."""
        modelled = np.sqrt(np.tensordot(self.strengths_db, effects(self.site, xy_m), 1))
        return np.asarray(np.maximum(modelled + _covariance(xy_m, self.places_m) @ self.corrections, 0))


def _strengths_db(parts: Floats, features: Floats, usual_db: Floats) -> Floats:
    """Non-negative least squares, shared by all pairs: a pair's own fit would hold only where someone walked.

    With few places it stays near the usual strengths.
    """
    known = ~np.isnan(features)
    rows, change_db = parts[:, known].astype(float), np.square(features[known])
    gram, cross = rows @ rows.T + 1e-6 * np.eye(len(rows)), rows @ change_db
    # With four unknowns, every choice of which are 0 can be tried.
    fits = [np.linalg.solve(gram * np.outer(on, on) + np.diag(1.0 - on), cross * on) for on in _CHOICES]
    fitted = max((fit for fit in fits if (fit >= 0).all()), key=lambda fit: float(fit @ cross))
    places = known.any(axis=1).sum()
    return np.asarray((places * fitted + DRAWS_A_PLACE * usual_db) / (places + DRAWS_A_PLACE), np.float32)


_CHOICES = np.array(list(product((0.0, 1.0), repeat=4)))
