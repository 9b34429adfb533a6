"""Suggested places for the nodes of any floor."""

import math

import numpy as np
import shapely

from shadowloc.arrays import Floats
from shadowloc.files.coordinates import METRES_PER_UNIT, to_metres
from shadowloc.files.site_checks import check_node_count
from shadowloc.room.layouts import outline_site
from shadowloc.room.reach import apart_m, covering_links, links_from
from shadowloc.site import THICKEST_WALL_M, Node, Site
from shadowloc.walls import is_ignored, spaces

_OFF_WALL_M = 0.05  # so that it is plain which side of its wall a node is on
_COARSEST_M = 0.035  # a tenth of a foot, or an inch
_SPOTS = 1500
_SMOOTHING_PASSES = 20
# Enough to change sides of any wall. With a free choice nodes bunch up, and positions get worse.
_ADJUSTING_M = THICKEST_WALL_M + 2 * _OFF_WALL_M
_CLEAR_M = 1.0  # no node is moved nearer than this to another
_POINTS_A_SIDE = 40


def suggested_nodes(site: Site, count: int) -> tuple[Node, ...]:
    """Nodes in the floor's corners, and the rest spread evenly along all walls, clear of the doors.

    They are numbered room by room. The site's own nodes play no part, if it has an outline or rooms.
    """
    if not site.rooms and not site.doors_m:
        return outline_site(site.floor_m.tolist(), count).nodes
    check_node_count(count, "the floor")
    spots_m = _wall_spots_m(site)
    hull_m = shapely.get_coordinates(shapely.Polygon(site.floor_m).convex_hull.simplify(0.5))[:-1]
    chosen = list(dict.fromkeys(apart_m(hull_m, spots_m).argmin(axis=1).tolist()))[:count]
    corners = len(chosen)
    while len(chosen) < count:
        chosen.append(int(apart_m(spots_m[chosen], spots_m).min(axis=0).argmax()))
    for _ in range(_SMOOTHING_PASSES):  # Lloyd's method: each moves to the middle of the wall nearest to it
        nearest = apart_m(spots_m[chosen], spots_m).argmin(axis=0)
        for node in range(corners, count):
            if len(own := np.flatnonzero(nearest == node)):
                chosen[node] = int(own[apart_m(spots_m[own].mean(axis=0)[None], spots_m[own]).argmin()])
    _adjust_for_walls(site, spots_m, chosen, corners)
    return tuple(Node(number, *xy_m) for number, xy_m in enumerate(spots_m[sorted(chosen)].tolist(), start=1))


def in_round_numbers(nodes: tuple[Node, ...], unit: str) -> tuple[Node, ...]:
    """At places that can be read off a tape measure in this unit."""
    unit_m = METRES_PER_UNIT[unit]
    digits = math.ceil(math.log10(unit_m / _COARSEST_M))
    return tuple(
        Node(node.id, *(to_metres(round(each_m / unit_m, digits), unit) for each_m in (node.x_m, node.y_m)))
        for node in nodes
    )


def _adjust_for_walls(site: Site, spots_m: Floats, chosen: list[int], corners: int) -> None:
    """Each node takes the spot close by, on either side of its wall, that most helps poor coverage."""
    axes_m = np.linspace(site.floor_m.min(axis=0), site.floor_m.max(axis=0), _POINTS_A_SIDE).T
    points_m = np.stack(np.meshgrid(*axes_m), axis=-1).reshape(-1, 2)
    points_m = points_m[site.on_floor(points_m, -_OFF_WALL_M) & ~is_ignored(site, points_m)]
    links = covering_links(site, spots_m[chosen], points_m)
    for node in range(corners, len(chosen)):
        others_m = np.delete(spots_m[chosen], node, axis=0)
        clear_m = apart_m(others_m, spots_m).min(axis=0).clip(max=_CLEAR_M)
        moved_m = apart_m(spots_m[chosen[node], None], spots_m)[0]
        near = np.flatnonzero((moved_m <= _ADJUSTING_M) & (clear_m >= clear_m[chosen[node]]))
        own = links_from(site, spots_m[near], others_m, points_m)
        tried = links - own[near.searchsorted(chosen[node])] + own
        best = int((1 / (1 + tried)).sum(axis=1).argmin())
        chosen[node], links = int(near[best]), tried[best]


def _wall_spots_m(site: Site) -> Floats:
    """Where a node could be mounted, in order round each room."""
    rings = [shape.buffer(-_OFF_WALL_M, join_style="mitre").boundary for _, shape in spaces(site)]
    step_m = max(0.05, sum(ring.length for ring in rings) / _SPOTS)
    spots_m = shapely.get_coordinates(shapely.segmentize(rings, step_m)).round(2) + 0.0
    doors = shapely.MultiLineString([list(door) for door in site.doors_m])
    clear = ~shapely.dwithin(doors, shapely.points(spots_m), THICKEST_WALL_M)
    return spots_m[clear] if clear.any() else spots_m
