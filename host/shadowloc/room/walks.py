"""Made-up walks, for the simulated room."""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from shadowloc.errors import ShadowlocError
from shadowloc.room.paths import paths_of, through_doors
from shadowloc.site import Point, Site
from shadowloc.truth import Span, Truth
from shadowloc.walls import walls_m, ways_in

WALL_CLEARANCE_M = 0.4
PACE_M_PER_S = (0.4, 0.9)
PAUSE_S = (0.5, 3.0)
PAUSE_CHANCE = 0.3


def random_walk(
    site: Site, seconds: float, seed: int = 0, start_s: float = 0.0, from_m: Point | None = None
) -> Truth:
    """One person who strolls between random places, never through a wall, and sometimes stands.

    For several people, join the spans of several walks.
    """
    random = np.random.default_rng(seed)
    floor = walkable(site)
    spans = []
    ahead: list[Point] = []
    now_s, end_s = float(start_s), float(start_s + seconds)
    here = from_m or random_place(floor, random)
    while now_s < end_s:
        if not ahead:
            if not (ahead := _path(site, floor, here, random_place(floor, random))):
                continue
            pace_m_per_s = random.uniform(*PACE_M_PER_S)
        there = ahead.pop(0)
        takes_s = max(math.dist(here, there) / pace_m_per_s, 0.1)
        until_s = min(round(now_s + takes_s, 3), end_s)
        x_m, y_m = np.round(here + np.subtract(there, here) * min((until_s - now_s) / takes_s, 1), 3).tolist()
        spans.append(Span(now_s, until_s, here, (x_m, y_m)))
        now_s, here = until_s, (x_m, y_m)
        if now_s < end_s and not ahead and random.random() < PAUSE_CHANCE:
            until_s = min(round(now_s + random.uniform(*PAUSE_S), 3), end_s)
            spans.append(Span(now_s, until_s, here))
            now_s = until_s
    return Truth(tuple(spans))


def come_and_go(site: Site, seconds: float, seed: int = 0, start_s: float = 0.0) -> Truth:
    """One person who comes in by a way in, strolls from room to room, and has left by it at the end."""
    ways = ways_in(site)
    if not ways:
        raise ShadowlocError("the site has no way in: give it a door in an outer wall")
    random, floor, paths = np.random.default_rng(seed), walkable(site), paths_of(site)
    here = outside_m = ways[random.integers(len(ways))].outside_m
    spans, now_s, end_s = [], float(start_s), float(start_s + seconds)
    while True:
        there = random_place(floor, random)
        there = there if paths.between(here, there) else here
        arrived_s = now_s + paths.length_m(here, there) / random.uniform(*PACE_M_PER_S)
        until_s = arrived_s + random.uniform(*PAUSE_S)
        if until_s + paths.length_m(there, outside_m) / PACE_M_PER_S[1] > end_s:
            break
        spans += [Span(now_s, arrived_s, here, there)] * (there != here) + [Span(arrived_s, until_s, there)]
        now_s, here = until_s, there
    return through_doors(site, Truth((*spans, Span(now_s, end_s, here, outside_m))))


def _path(site: Site, floor: shapely.Geometry, here: Point, there: Point) -> list[Point]:
    """The turns and the end, or nothing if there is no way. With no rooms or doors, only a straight one."""
    if site.rooms or site.doors_m:
        return paths_of(site).between(here, there)[1:]
    return [there] if shapely.covers(floor, shapely.LineString([here, there])) else []


def walkable(site: Site) -> shapely.Geometry:
    floor = shapely.Polygon(site.floor_m)
    if not floor.area:
        raise ShadowlocError("the site has no floor to walk on: its nodes stand in a line")
    clear: BaseGeometry = floor.buffer(-WALL_CLEARANCE_M, join_style="mitre")
    if site.rooms:
        clear -= shapely.MultiLineString(walls_m(site).tolist()).buffer(WALL_CLEARANCE_M)
    return clear if clear.area > floor.area / 10 else floor


def random_place(floor: shapely.Geometry, random: np.random.Generator) -> Point:
    bounds = shapely.bounds(floor)
    while True:
        x_m, y_m = random.uniform(bounds[:2], bounds[2:]).round(3).tolist()
        if shapely.contains_xy(floor, x_m, y_m):
            return x_m, y_m
