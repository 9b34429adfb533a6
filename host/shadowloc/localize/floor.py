"""The cells that a model lays over the floor."""

from collections.abc import Sequence

import numpy as np

from shadowloc.arrays import Bools, Floats
from shadowloc.localize import constants
from shadowloc.site import THICKEST_WALL_M, Segment, Site
from shadowloc_codegen.kernel import lib
from shadowloc_codegen.network import Grid, Plan


def distances_m(a_m: Floats, b_m: Floats) -> Floats:
    apart_m: Floats = np.sqrt(np.square(a_m[:, :1] - b_m[:, 0]) + np.square(a_m[:, 1:] - b_m[:, 1]))
    return apart_m


def bounds_m(site: Site) -> tuple[Floats, Floats]:
    return site.floor_m.min(axis=0), site.floor_m.max(axis=0)


def on_floor(site: Site, xy_m: Floats, margin_m: float) -> Bools:
    if site.outline_m or site.rooms:
        return site.on_floor(xy_m, margin_m)
    low_m, high_m = bounds_m(site)  # nodes in one line make a rectangle that is no polygon
    return np.asarray(((xy_m >= low_m - margin_m) & (xy_m <= high_m + margin_m)).all(axis=-1))


def plan_of(site: Site, grid: Grid) -> Plan:
    centres_m = grid.centres_m
    everywhere = np.ones(len(centres_m), bool)
    if not site.rooms and not site.doors_m:
        return Plan(np.zeros(len(centres_m), int), everywhere, everywhere)
    import shapely

    from shadowloc.walls import room_at, ways_in

    def within(reach_m: float, lines_m: Sequence[Segment]) -> Bools:
        return np.asarray(
            shapely.dwithin(shapely.points(centres_m), shapely.MultiLineString(lines_m), reach_m)
        )

    ways_m = [(way.outside_m, way.inside_m) for way in ways_in(site)]
    return Plan(
        room_at(site, centres_m),
        within(grid.cell_m + THICKEST_WALL_M / 2, site.doors_m),
        within(2 * constants.APART_M, ways_m) if ways_m else everywhere,
    )


def grid_over(corners_m: Floats, finest_m: float, most_cells: int) -> Grid:
    """The finest grid of at most so many cells that covers the points, to within a quarter of a cell."""
    low_m, high_m = corners_m.min(axis=0), corners_m.max(axis=0)
    cell_m = finest_m
    while True:
        counts = np.maximum(np.ceil((high_m - low_m) / cell_m - 0.5), 1).astype(int)
        if counts.max() <= lib.GRID_MAX_SIDE and counts.prod() <= most_cells:
            break
        cell_m = round(1.01 * cell_m + 0.0005, 3)
    x_m, y_m = ((low_m + high_m - (counts - 1) * cell_m) / 2).round(3).tolist()
    return Grid(cell_m, (x_m, y_m), (int(counts[1]), int(counts[0])))
