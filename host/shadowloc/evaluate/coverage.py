"""How well a layout's links cover its floor, before any node is mounted."""

from dataclasses import dataclass

import numpy as np
import shapely

from shadowloc.arrays import Bools, Floats
from shadowloc.files.coordinates import METRES_PER_UNIT, point_words
from shadowloc.room.reach import covering_links
from shadowloc.site import Point, Site
from shadowloc.walls import is_ignored

ENOUGH_LINKS = 2  # one link tells only that someone is somewhere along it
SMALLEST_SPOT_M2 = 0.25  # a body does not fit into less
_CELLS_A_SIDE = 100


@dataclass(frozen=True)
class BlindSpot:
    xy_m: Point
    area_m2: float
    rings_m: list[list[Point]]  # its outline, and then any holes

    def words(self, unit: str = "m") -> str:
        square = "ft" if unit in ("ft", "in") else "m"
        return (
            f"{self.area_m2 / METRES_PER_UNIT[square] ** 2:.1f} {square}² near {point_words(self.xy_m, unit)}"
            f" is crossed by fewer than {ENOUGH_LINKS} usable links; add a node there, or move one closer"
        )


@dataclass(frozen=True)
class Coverage:
    """Square cells from `min_m` to `max_m`, with row 0 at the lowest y."""

    min_m: Point
    max_m: Point
    links: Floats  # that can be expected to show a person in each cell
    blind_spots: list[BlindSpot]  # where a person could not be placed, the largest first

    @classmethod
    def of(cls, site: Site) -> "Coverage":
        low_m, high_m = site.floor_m.min(axis=0), site.floor_m.max(axis=0)
        cell_m = float((high_m - low_m).max()) / _CELLS_A_SIDE
        x_m, y_m = (np.arange(low_m[axis] - cell_m / 2, high_m[axis] + cell_m, cell_m) for axis in (0, 1))
        xy_m = np.stack(np.meshgrid(x_m, y_m), axis=-1)
        links = covering_links(site, site.node_xy_m, xy_m.reshape(-1, 2)).reshape(xy_m.shape[:2])
        blind: Bools = site.on_floor(xy_m) & ~is_ignored(site, xy_m) & (links.round() < ENOUGH_LINKS)
        half_m = 0.501 * cell_m  # neighbours must overlap to merge
        cells = shapely.box(*(xy_m[blind] - half_m).T, *(xy_m[blind] + half_m).T)
        areas = sorted(shapely.get_parts(shapely.union_all(cells)), key=lambda area: -area.area)
        spots = [_spot(area, cell_m) for area in areas if area.area >= SMALLEST_SPOT_M2]
        (left, bottom), (right, top) = (
            (xy_m[0, 0] - cell_m / 2).tolist(),
            (xy_m[-1, -1] + cell_m / 2).tolist(),
        )
        return cls((left, bottom), (right, top), links, spots)


def _spot(area: shapely.Polygon, cell_m: float) -> BlindSpot:
    middle = area.centroid if area.contains(area.centroid) else area.representative_point()
    rings_m = [list(ring.coords) for ring in shapely.get_rings(area.simplify(cell_m))]
    return BlindSpot((middle.x, middle.y), area.area, rings_m)
