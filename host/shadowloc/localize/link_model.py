"""How far a person at some place moves each node pair's RSS, from geometry alone."""

import numpy as np

from shadowloc.arrays import Floats
from shadowloc.localize import constants
from shadowloc.site import Site
from shadowloc_codegen.network import pair_nodes

_USUAL_LENGTH_M = 4.0


def typical_strengths_db() -> Floats:
    """Of each of the four effects, in a furnished room. The first is what rounding to whole dB leaves."""
    return np.array([0.125, constants.BLOCKED_DB, constants.GRAZED_DB, constants.SCATTERED_DB], np.float32)


def _paths_m(site: Site, xy_m: Floats) -> tuple[Floats, Floats, Floats]:
    """From each point to each pair's two nodes, (points, pairs), and the pairs' lengths."""
    high, low = pair_nodes(len(site.nodes))
    nodes_m = site.node_xy_m
    distance_m = np.linalg.norm(xy_m[:, None] - nodes_m, axis=-1).astype(np.float32)
    length_m = np.linalg.norm(nodes_m[high] - nodes_m[low], axis=-1).astype(np.float32)
    return distance_m[:, high], distance_m[:, low], np.maximum(length_m, np.float32(0.1))


def effects(site: Site, xy_m: Floats) -> Floats:
    """(4, points, pairs): noise, blocking the line of sight, blocking paths beside it, and scattering."""
    first_m, second_m, length_m = _paths_m(site, xy_m)
    excess_m = np.maximum(first_m + second_m - length_m, 0)
    near_m = constants.APART_M / 2
    parts = [
        np.ones_like(excess_m),
        np.exp(-np.minimum(excess_m / constants.BLOCKED_M, 30)),
        np.exp(-np.minimum(excess_m / constants.GRAZED_M, 30)) / (length_m / _USUAL_LENGTH_M) ** 0.25,
        length_m / ((first_m + near_m) * (second_m + near_m)) ** constants.FALLOFF,  # the radar equation
    ]
    if site.rooms:
        parts[-1] *= 10 ** (-constants.WALL_DB / 20 * _further_walls(site, xy_m))
    return np.stack(parts)


def _further_walls(site: Site, xy_m: Floats) -> Floats:
    """(points, pairs): how many more walls the path by way of a point crosses than the straight one."""
    from shadowloc.walls import walls_crossed  # loads shapely

    high, low = pair_nodes(len(site.nodes))
    nodes_m = site.node_xy_m
    to_nodes = walls_crossed(site, xy_m[:, None], nodes_m).astype(np.float32)
    further: Floats = to_nodes[:, high] + to_nodes[:, low] - walls_crossed(site, nodes_m[high], nodes_m[low])
    return further.astype(np.float32)
