"""A site: where the nodes stand, how they transmit, and the floor between them."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from shadowloc.arrays import Bools, Floats

# What a site means by naming no channels. Stored sites rest on it, so new ones name others.
UNSTATED_CHANNELS = (11, 16, 21, 26)
MIN_NODES = 3
MAX_NODES = 32
MAX_CHANNELS = 16
THICKEST_WALL_M = 0.4  # rooms that are no further apart have one wall between them

Point = tuple[float, float]
Segment = tuple[Point, Point]


@dataclass(frozen=True)
class Node:
    id: int
    x_m: float
    y_m: float


@dataclass(frozen=True)
class Zone:
    """A named part of the floor. Rooms and ignored areas have this form too."""

    name: str
    polygon_m: tuple[Point, ...]


@dataclass(frozen=True)
class FloorPlan:
    """An image, and the rectangle of floor that it shows."""

    image: str
    min_m: Point
    max_m: Point


@dataclass(frozen=True)
class Site:
    """Nodes are sorted by id; a node's place in that order is its index in every array."""

    nodes: tuple[Node, ...]
    channels: tuple[int, ...] | None = None  # None for a bare node table, until a recording tells
    name: str = "room"
    outline_m: tuple[Point, ...] | None = None
    zones: tuple[Zone, ...] = ()
    plan: FloorPlan | None = None
    tx_power_dbm: float = 4.5
    round_period_s: float = 0.0  # 0 runs rounds back to back
    default_channels: tuple[int, ...] = UNSTATED_CHANNELS  # on the air, while `channels` is None
    # The zones as the site file had them, if that is known. `zones` differs by what was drawn since.
    file_zones: tuple[Zone, ...] | None = field(default=None, compare=False, repr=False)
    rooms: tuple[Zone, ...] = ()  # their edges are walls
    doors_m: tuple[Segment, ...] = ()  # gaps in walls
    ignored: tuple[Zone, ...] = ()  # where nobody is reported
    idle_period_s: float = 0.0  # the round period while nobody moves, or 0. The full rate never idles
    sensitivity: float = 1.0  # below 1, small bodies are not reported

    def __post_init__(self) -> None:
        object.__setattr__(self, "nodes", tuple(sorted(self.nodes, key=lambda node: node.id)))
        object.__setattr__(self, "channels", tuple(self.channels) if self.channels else None)
        if self.channels:  # so that sites which mean the same are equal
            object.__setattr__(self, "default_channels", UNSTATED_CHANNELS)

    @property
    def node_ids(self) -> tuple[int, ...]:
        return tuple(node.id for node in self.nodes)

    @property
    def node_xy_m(self) -> Floats:
        return np.array([(node.x_m, node.y_m) for node in self.nodes])

    @property
    def radio_channels(self) -> tuple[int, ...]:
        return self.channels or self.default_channels

    @property
    def slowed_period_s(self) -> float:
        """The idle period if it has any effect, or 0."""
        return self.idle_period_s if self.idle_period_s > self.round_period_s > 0 else 0.0

    @property
    def longest_period_s(self) -> float:
        return self.slowed_period_s or self.round_period_s

    @property
    def rooms_and_zones(self) -> tuple[Zone, ...]:
        """All whose occupancy is reported: each room acts as a zone."""
        return self.rooms + self.zones

    @property
    def floor_m(self) -> Floats:
        """The corners of the floor: the outline, or that of the rooms, or the rectangle round the nodes."""
        if self.outline_m:
            return np.array(self.outline_m)
        if self.rooms:
            return np.array(joined_outlines_m(self.rooms)[0])
        (left, bottom), (right, top) = self.node_xy_m.min(axis=0), self.node_xy_m.max(axis=0)
        return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])

    def on_floor(self, xy_m: Floats, margin_m: float = 0.0) -> Bools:
        """Which points, shaped (..., 2), lie on the floor grown by the margin (shrunk, if negative)."""
        import shapely

        floor = shapely.Polygon(self.floor_m).buffer(margin_m, join_style="mitre")
        return np.asarray(shapely.intersects_xy(floor, xy_m[..., 0], xy_m[..., 1]))


@lru_cache(maxsize=16)
def joined_outlines_m(rooms: tuple[Zone, ...]) -> tuple[tuple[Point, ...], ...]:
    """The outline of each group of adjoining rooms with the walls between them, the largest first."""
    import shapely

    reach_m = THICKEST_WALL_M / 2 + 1e-3
    grown = [shapely.Polygon(room.polygon_m).buffer(reach_m, join_style="mitre") for room in rooms]
    filled = shapely.union_all(
        [shapely.Polygon(part.exterior) for part in shapely.get_parts(shapely.union_all(grown))]
    )
    groups = shapely.get_parts(filled.buffer(-reach_m, join_style="mitre").simplify(1e-4))
    rings = [
        shapely.orient_polygons(group.normalize()).exterior
        for group in sorted(groups, key=lambda group: -group.area)
    ]
    return tuple(tuple((round(x, 6) + 0.0, round(y, 6) + 0.0) for x, y in ring.coords[:-1]) for ring in rings)
