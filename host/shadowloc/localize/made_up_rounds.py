"""Rounds for an export's test vectors, made from the model alone."""

import numpy as np
from numpy.typing import NDArray

from shadowloc.arrays import Floats
from shadowloc.localize.link_model import effects, typical_strengths_db
from shadowloc.localize.model import Model
from shadowloc.recording import LONG_AGO_MS, NOT_HEARD
from shadowloc_codegen.kernel import Kernel
from shadowloc_codegen.network import pair_nodes

_READINGS = 16_000  # the example should fit a small chip's flash, beside the model
_STEP_MS = 200
_WALK_M = 1.0
_STRENGTHS = 1, 2, 4, 8  # times a typical body's


def made_up_rounds(model: Model) -> tuple[NDArray[np.int8], NDArray[np.uint16]]:
    """Readings and elapsed_ms: the empty room, then a gap and a short walk, then nothing heard.

    Only rounds with a position try the weights, so the walker is as strong as gives the most of those.
    """
    baseline_dbm = model.links.radios(model.site).baseline_dbm
    steps = int(np.clip(_READINGS // baseline_dbm.size - 2, 3, 10))
    elapsed_ms = np.array([LONG_AGO_MS] * 2 + [_STEP_MS] * steps, np.uint16)
    change_db = np.pad(_walk_db(model, steps), ((1, 1), (0, 0), (0, 0)))[:, None]
    change_db = change_db * np.random.default_rng(0).normal(1, 0.5, (steps + 2, *baseline_dbm.shape))

    def readings(strength: int) -> NDArray[np.int8]:
        rss_dbm = np.clip(np.rint(baseline_dbm - strength * change_db), -128, NOT_HEARD - 1)
        rss_dbm[:, baseline_dbm == NOT_HEARD] = rss_dbm[-1] = NOT_HEARD
        return np.asarray(rss_dbm, np.int8)

    def positions(rss_dbm: NDArray[np.int8]) -> int:
        return int(np.count_nonzero(Kernel(model.block).locate(rss_dbm, elapsed_ms)["count"]))

    return max(map(readings, _STRENGTHS), key=positions), elapsed_ms


def _walk_db(model: Model, steps: int) -> Floats:
    """(steps, receiver, sender): the loss from someone who walks inwards from where most links cross."""
    site, places_m = model.site, model.grid.centres_m
    _, _, grazed, _ = effects(site, places_m)
    start_m = places_m[grazed.sum(axis=1).argmax()]
    angle = np.arctan2(*(site.node_xy_m.mean(axis=0) - start_m)[::-1])
    path_m = start_m + np.outer(np.linspace(0, _WALK_M, steps), [np.cos(angle), np.sin(angle)])
    loss_db = np.zeros((steps, len(site.nodes), len(site.nodes)))
    high, low = pair_nodes(len(site.nodes))
    loss_db[:, high, low] = loss_db[:, low, high] = np.tensordot(
        typical_strengths_db(), effects(site, path_m), 1
    )
    return loss_db
