"""Radio tomographic imaging (RTI), the method of Wilson and Patwari.

A link's measure, its attenuation or its variance, is taken to be the sum of an image over a thin ellipse
between its nodes. The image is the regularised least-squares answer under a prior that close pixels are
alike, and the person is at its brightest pixel.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from shadowloc.arrays import Bools, Floats
from shadowloc.evaluate.rivals.rival import Rival, as_recording
from shadowloc.evaluate.rivals.search import Options, Settings, best_settings
from shadowloc.evaluate.rivals.windows import LONGEST_WINDOW_S, SMOOTHINGS_S, recent_sum
from shadowloc.localize import validation
from shadowloc.localize.examples import Examples
from shadowloc.localize.floor import bounds_m, on_floor
from shadowloc.localize.scoring import position_error_m
from shadowloc.recording import NOT_HEARD, Recording
from shadowloc.site import Site
from shadowloc_codegen.network import pair_nodes

_PIXELS_A_SIDE = 43
_IMAGING: Options = {
    "ellipse_m": (0.1, 0.01, 0.03, 0.3, 0.6, 1.2),  # the most that a path through a pixel may be longer
    "regularisation": (1, 0.03, 0.2, 5, 30, 200),
    "correlation_m": (1, 0.1, 0.3, 3, 10),
    "channel_share": (0.5, 0.25, 1),  # a link's strongest channels are the ones that are not in a fade
}
ATTENUATION: Options = {**_IMAGING, "smoothing_s": SMOOTHINGS_S}
VARIANCE: Options = {"window_s": (2, 0.5, 1, LONGEST_WINDOW_S), **_IMAGING}
# For a room with no walk: the middle of what the search chose in the basement and in simulated rooms.
_USUAL_ATTENUATION = {"regularisation": 5, "correlation_m": 0.3, "smoothing_s": 0.8}
_USUAL_VARIANCE = {"ellipse_m": 1.2, "regularisation": 30, "channel_share": 1}


class Tomograph:
    """Settings with `window_s` image the variance over that window, and others the attenuation."""

    def __init__(self, site: Site, baseline_dbm: NDArray[np.int8]) -> None:
        low_m, high_m = bounds_m(site)
        pixel_m = float((high_m - low_m).max()) / (_PIXELS_A_SIDE - 1)
        axes_m = (np.arange(low_m[axis], high_m[axis] + pixel_m / 2, pixel_m) for axis in (0, 1))
        pixels_m = np.stack(np.meshgrid(*axes_m), axis=-1).reshape(-1, 2)
        self._pixels_m = pixels_m[on_floor(site, pixels_m, pixel_m / 2)]
        self._pairs = high, low = pair_nodes(len(site.nodes))
        to_pixels_m = cdist(site.node_xy_m, self._pixels_m)
        self._length_m = position_error_m(site.node_xy_m[high], site.node_xy_m[low])[:, None]
        self._excess_m = to_pixels_m[high] + to_pixels_m[low] - self._length_m
        self._baseline_dbm = baseline_dbm
        self._apart_m = cdist(self._pixels_m, self._pixels_m).astype(np.float32)
        # A search varies one setting at a time, so most of the work is the same as in the last trial.
        self._prior = lru_cache(maxsize=1)(self._make_prior)
        self._products = lru_cache(maxsize=16)(self._make_products)
        self._projection = lru_cache(maxsize=2)(self._make_projection)

    def measures(self, recording: Recording, settings: Settings) -> Floats:
        """(rounds, pairs): the mean over both ways and the strong channels; 0 where nothing was heard."""
        known = self._baseline_dbm != NOT_HEARD
        rank = np.argsort(np.where(known, -self._baseline_dbm.astype(int), 999), axis=0).argsort(axis=0)
        strong = known & (rank < np.ceil(settings["channel_share"] * len(rank)))
        total, count = np.zeros((2, len(recording), *known.shape[1:]))
        for channel, baseline_dbm in enumerate(self._baseline_dbm):
            rss_dbm = recording.rss_dbm[:, channel]
            heard = (rss_dbm != NOT_HEARD) & strong[channel]
            loss_db = np.where(heard, baseline_dbm.astype(np.float32) - rss_dbm, 0)
            if "window_s" in settings:
                loss_db, heard = _variance(loss_db, heard, recording.time_s, settings["window_s"])
            total += loss_db
            count += heard
        high, low = self._pairs
        total, count = (
            recent_sum(
                each[:, high, low] + each[:, low, high], recording.time_s, settings.get("smoothing_s", 0)
            )
            for each in (total, count)
        )
        means: Floats = total / np.maximum(count, 1)
        return means

    def brightest_m(self, measures: Floats, settings: Settings) -> Floats:
        projection = self._projection(
            settings["ellipse_m"], settings["regularisation"], settings["correlation_m"]
        )
        xy_m: Floats = self._pixels_m[(measures.astype(np.float32) @ projection).argmax(axis=1)]
        return xy_m

    def _make_products(self, ellipse_m: float, correlation_m: float) -> tuple[Floats, Floats]:
        """W C and W C W', of the links' weights W and the prior C."""
        weights = ((self._excess_m < ellipse_m) / np.sqrt(self._length_m)).astype(np.float32)
        spread = weights @ self._prior(correlation_m)
        return spread, (spread @ weights.T).astype(float)

    def _make_prior(self, correlation_m: float) -> Floats:
        prior: Floats = np.exp(self._apart_m * np.float32(-1 / correlation_m))
        return prior

    def _make_projection(self, ellipse_m: float, regularisation: float, correlation_m: float) -> Floats:
        """(pairs, pixels): (W C W' + r I)^-1 W C, with r as a share of the mean of that diagonal."""
        spread, gram = self._products(ellipse_m, correlation_m)
        ridge = regularisation * (gram.diagonal().mean() or 1)
        projection: Floats = (np.linalg.inv(gram + ridge * np.eye(len(gram))) @ spread).astype(np.float32)
        return projection


def _variance(loss_db: Floats, heard: Bools, time_s: Floats, window_s: float) -> tuple[Floats, Bools]:
    """Each link's sample variance, and whether it had the two readings for one."""
    count, first, second = (
        recent_sum(each, time_s, window_s) for each in (heard.astype(float), loss_db, loss_db**2)
    )
    return (second - first**2 / np.maximum(count, 1)) / np.maximum(count - 1, 1), count > 1


def train_tomography(
    site: Site, baseline_dbm: NDArray[np.int8], examples: Examples, options: Options
) -> Rival:
    """RTI learns nothing, so the examples serve only to choose its settings. With none it keeps the usual."""
    tomograph, examples = Tomograph(site, baseline_dbm), examples[validation.sample(examples)]
    recording = as_recording(site, examples)
    measures: dict[tuple[float, ...], Floats] = {}

    def error_m(settings: Settings) -> float:
        key = tuple(settings.get(name, 0) for name in ("channel_share", "smoothing_s", "window_s"))
        if key not in measures:
            measures[key] = tomograph.measures(recording, settings)
        return float(position_error_m(tomograph.brightest_m(measures[key], settings), examples.xy_m).mean())

    usual = _USUAL_VARIANCE if "window_s" in options else _USUAL_ATTENUATION
    untuned = {name: usual.get(name, values[0]) for name, values in options.items()}
    best = best_settings(options, error_m) if len(examples) else untuned
    return Rival(best, lambda recording: tomograph.brightest_m(tomograph.measures(recording, best), best))
