"""Who is in which zone, and how long they have kept still."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import shapely

from shadowloc.arrays import Floats
from shadowloc.site import Zone
from shadowloc.stillness import SETTLED_AFTER_S, Rest, Stillness
from shadowloc.threshold import Threshold
from shadowloc.track import Fix, Person, Status, Track

LOST_AFTER_S = 2.0  # a person missing for less is taken to be where they were
SAME_PERSON_M = 1.5
LEAVING_MARGIN_M = 0.3
ENTERING = Threshold(evidence_m_s=0.12, most_m=0.25)
LEAVING = Threshold(evidence_m_s=0.6, most_m=0.7)
LEAVING_WHEN_SETTLED = Threshold(evidence_m_s=2.0, most_m=0.7)
# Nobody lingers in a wall, so someone who is on the move leaves a room as readily as they enter a zone.
DOOR_MARGIN_M = 0.1


@dataclass(frozen=True)
class ZoneState:
    name: str
    count: int
    still_s: float  # of whoever in the zone has kept still the longest; 0 if nobody is in it
    crowded: bool = False  # the room holds more people than are listed, and they may be in this zone

    @property
    def occupied(self) -> bool | None:
        """None if nobody is listed in it, but the room is crowded."""
        return None if self.crowded and not self.count else self.count > 0


@dataclass
class _Visitor:
    last: Person
    settled_at: Rest | None = None
    missing_s: float = 0.0
    inside: set[int] = field(default_factory=set)
    changing: dict[int, float] = field(default_factory=dict)

    def distance_m(self, person: Person) -> float:
        return math.hypot(person.x_m - self.last.x_m, person.y_m - self.last.y_m)


class ZoneWatcher:
    """Follows one run of rounds. A round with too few links, or a mismatch, changes nothing."""

    def __init__(self, zones: Sequence[Zone], stillness: Stillness | None = None, rooms: Sequence[Zone] = ()):
        """`rooms` are those of the zones that have walls."""
        self._rooms = rooms
        self._stillness = stillness or Stillness()
        self._rests: dict[int, Rest] = {}  # by the numbers of the last round
        self._zones: Sequence[Zone] = ()
        self._visitors: dict[int, _Visitor] = {}
        self._time_s: float | None = None
        self._uncrowded_s = math.inf
        self.set_zones(zones)

    def set_zones(self, zones: Sequence[Zone]) -> None:
        """Everyone keeps their time without moving. Only in a new shape is it judged afresh who is inside."""
        earlier = {zone.polygon_m: index for index, zone in enumerate(self._zones)}
        kept = {new: earlier[zone.polygon_m] for new, zone in enumerate(zones) if zone.polygon_m in earlier}
        self._zones = zones
        self._rest_zones: dict[Rest, set[int]] = {}
        self._names = [zone.name for zone in zones]
        self._walled = [zone in self._rooms for zone in zones]
        self._shapes = np.array([shapely.Polygon(zone.polygon_m) for zone in zones], dtype=object)
        self._edges = shapely.boundary(self._shapes)
        # Most of the time nobody moves, and the same few places are asked about.
        self._depths_at = lru_cache(64)(lambda *xy_m: self._depths_m(np.array([xy_m]))[0])
        self._areas_m2 = shapely.area(self._shapes).tolist()
        shared_m2 = shapely.area(shapely.intersection(self._shapes[:, None], self._shapes))
        self._overlap = (shared_m2 > 0.1 * np.minimum.outer(self._areas_m2, self._areas_m2)).tolist()
        for visitor in self._visitors.values():
            visitor.inside = {new for new, old in kept.items() if old in visitor.inside}
            visitor.changing = {new: visitor.changing.get(old, 0.0) for new, old in kept.items()}
            for zone, depth_m in enumerate(self._depths_at(visitor.last.x_m, visitor.last.y_m)):
                if zone not in kept and depth_m > 0:
                    self._enter(visitor, zone)

    def update(self, fix: Fix) -> tuple[ZoneState, ...]:
        """The state of each zone after this round, in the order given."""
        self._advance(fix, [self._depths_at(person.x_m, person.y_m) for person in fix.people])
        self._place_rests()
        states, crowded = [], self._uncrowded_s <= LOST_AFTER_S
        for zone, name in enumerate(self._names):
            count = sum(zone in visitor.inside for visitor in self._visitors.values())
            still_s = [rest.still_s for rest, inside in self._rest_zones.items() if zone in inside]
            states.append(ZoneState(name, count, max(still_s, default=0.0), crowded))
        return tuple(states)

    def still_s_of(self, number: int) -> float:
        """Of a person who is listed in the last round."""
        return self._rests[number].still_s

    def zone_of(self, number: int) -> str:
        """The zone that a person is in now: the smallest if there are several, or "" if none."""
        inside = self._visitors[number].inside if number in self._visitors else None
        return self._names[min(inside, key=self._areas_m2.__getitem__)] if inside else ""

    def follow(self, track: Track) -> list[str]:
        """As `update` for many rounds, and much quicker. Returns the zone of each person in each round."""
        depths_m = iter(self._depths_m(track.xy_m[track.person > 0]))
        names = []
        for fix in track:
            self._advance(fix, [next(depths_m) for _ in fix.people])
            names += [self.zone_of(person.number) for person in fix.people]
        return names

    def _place_rests(self) -> None:
        """A rest is in the zones in which its person has been counted, and stays there through a dropout."""
        rests, before = self._stillness.rests, self._rest_zones
        counted = {rest: self._visitors[number].inside for number, rest in self._rests.items()}
        self._rest_zones = {}
        for rest in rests:
            depths_m = self._depths_at(*(round(each_m, 2) for each_m in rest.place_m))
            inside = self._rest_zones[rest] = set()
            for zone in (*before.get(rest, ()), *counted.get(rest, ())):
                if depths_m[zone] > -LEAVING_MARGIN_M and self._fits(zone, inside):
                    inside.add(zone)

    def _depths_m(self, xy_m: Floats) -> list[list[float]]:
        """(points, zones): how far inside the zone each point is; negative outside."""
        distance_m = shapely.distance(np.asarray(shapely.points(xy_m))[:, None], self._edges)
        inside = shapely.contains_xy(self._shapes, xy_m[:, :1], xy_m[:, 1:])
        depths_m: list[list[float]] = np.where(inside, distance_m, -distance_m).tolist()
        return depths_m

    def _advance(self, fix: Fix, depths_m: Iterable[list[float]]) -> None:
        elapsed_s = 0.0 if self._time_s is None else max(fix.time_s - self._time_s, 0.0)
        self._time_s = fix.time_s
        self._rests = self._stillness.update(fix, elapsed_s)
        if Status(fix.status).is_unknown:
            return
        self._uncrowded_s = 0.0 if fix.status == Status.CROWDED else self._uncrowded_s + elapsed_s
        present = [person.number for person in fix.people]
        missing = [number for number in self._visitors if number not in present]
        for person, depths in zip(fix.people, depths_m, strict=True):
            visitor = self._visitors.get(person.number) or self._admit(person, missing)
            visitor.last, visitor.missing_s = person, 0.0
            self._weigh(visitor, depths, elapsed_s)
        for number in missing:
            self._visitors[number].missing_s += elapsed_s
            if self._visitors[number].missing_s > LOST_AFTER_S:
                del self._visitors[number]

    def _admit(self, person: Person, missing: list[int]) -> _Visitor:
        """A new number where someone has just gone missing is that same person."""
        visitor = _Visitor(person)
        for number in missing:
            if self._visitors[number].distance_m(person) < SAME_PERSON_M:
                missing.remove(number)
                visitor = self._visitors.pop(number)
                break
        self._visitors[person.number] = visitor
        return visitor

    def _weigh(self, visitor: _Visitor, depths_m: list[float], elapsed_s: float) -> None:
        inside, changing = visitor.inside, visitor.changing
        if (rest := self._rests[visitor.last.number]).still_s > SETTLED_AFTER_S:
            visitor.settled_at = rest
        leaving = LEAVING_WHEN_SETTLED if visitor.settled_at in self._stillness.rests else LEAVING
        for zone in tuple(inside):
            walks_out = self._walled[zone] and (visitor.last.moving or rest.still_s <= SETTLED_AFTER_S)
            threshold, margin_m = (ENTERING, DOOR_MARGIN_M) if walks_out else (leaving, LEAVING_MARGIN_M)
            changing[zone] = threshold.progress(changing[zone], -depths_m[zone] - margin_m, elapsed_s)
        left = {zone for zone in inside if changing[zone] >= 1}
        if any(self._walled[zone] for zone in left):  # and with a room, what is in it
            left |= {zone for zone in inside if depths_m[zone] < 0}
        inside -= left
        changing.update(dict.fromkeys(left, 0.0))
        for zone, depth_m in enumerate(depths_m):
            if (depth_m > 0 or changing.get(zone)) and zone not in inside:
                changing[zone] = min(ENTERING.progress(changing.get(zone, 0.0), depth_m, elapsed_s), 1.0)
                if changing[zone] == 1:
                    self._enter(visitor, zone)

    def _enter(self, visitor: _Visitor, zone: int) -> None:
        if self._fits(zone, visitor.inside):
            visitor.inside.add(zone)
            visitor.changing[zone] = 0.0

    def _fits(self, zone: int, inside: set[int]) -> bool:
        """Someone on the line between two zones is in one of them, not in both."""
        return all(self._overlap[zone][other] for other in inside)
