"""What a link can be expected to cover, before its nodes are mounted."""

import numpy as np

from shadowloc.arrays import Floats
from shadowloc.room.propagation import BODY_LOSS_DB, WALL_LOSS_DB
from shadowloc.room.simulation import CLUTTER_DB, CLUTTER_DB_PER_M, LOSS_AT_1_M_DB, SENSITIVITY_DBM
from shadowloc.site import Site
from shadowloc.walls import walls_crossed

_COVERS_M = 0.3  # of extra path
_SPREAD_DB = 3.0  # the scale of a logistic; antennas and fading spread a link's level by about 5.5 dB rms


def chance_heard(site: Site, from_m: Floats, to_m: Floats) -> Floats:
    """(from, to): the chance that a link between two places is still heard with a body in its way."""
    length_m = np.maximum(apart_m(from_m, to_m), 1)
    loss_db = LOSS_AT_1_M_DB + 20 * np.log10(length_m) + np.minimum(CLUTTER_DB_PER_M * length_m, CLUTTER_DB)
    if site.rooms or site.outline_m:
        loss_db += WALL_LOSS_DB * walls_crossed(site, from_m[:, None], to_m)
    margin_db = site.tx_power_dbm - loss_db - BODY_LOSS_DB - SENSITIVITY_DBM
    chance: Floats = (1 + np.tanh(margin_db / _SPREAD_DB / 2)) / 2
    return chance


def links_from(site: Site, from_m: Floats, nodes_m: Floats, points_m: Floats) -> Floats:
    """(from, points): how many links from a place to the nodes are likely to show a person at a point."""
    by_point_m = apart_m(from_m, points_m)[:, None] + apart_m(nodes_m, points_m)
    covers = by_point_m < apart_m(from_m, nodes_m)[..., None] + _COVERS_M
    links: Floats = np.einsum("fn,fnp->fp", chance_heard(site, from_m, nodes_m), covers)
    return links


def covering_links(site: Site, nodes_m: Floats, points_m: Floats) -> Floats:
    """(points,): the same, of all links between the nodes."""
    links = np.zeros(len(points_m))
    for node in range(1, len(nodes_m)):
        links += links_from(site, nodes_m[node, None], nodes_m[:node], points_m)[0]
    return links


def apart_m(first_m: Floats, second_m: Floats) -> Floats:
    distances_m: Floats = np.abs((first_m @ (1, 1j))[:, None] - second_m @ (1, 1j))
    return distances_m
