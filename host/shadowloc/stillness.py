"""How long each person has kept still.

Numbers swap when two people meet, and change after a dropout or a restart, so they are not used. Instead,
whoever was here is taken to be here still, and each round's positions are shared out among them in the way
that needs the least movement. A person's time starts again only when their own position shows a move.
"""

import math
from dataclasses import dataclass, field

from shadowloc.site import Point
from shadowloc.threshold import Threshold
from shadowloc.track import Fix, Person, Status

SETTLED_AFTER_S = 4.0  # a shorter rest is a moment of a walk
LONGEST_DROPOUT_S = 60.0  # of one person, while the radios work
LONGEST_BREAK_S = 300.0  # in which nothing is known, as while a computer restarts
STILL_RADIUS_M = 0.5
MOVED = Threshold(evidence_m_s=1.0, most_m=0.7)
DISTURBING_M = 2.5  # someone who is this near, or walks about, sets off a person's `moving`
DISTURBED_FOR_S = 3.0
INERTIA_M = (
    0.4  # times the log of the time kept still: how much less likely someone is to be the one who moved
)
_WANDERING_S = 30.0  # a rest's place is the mean of its person's positions over this time
_NEW_FOR_S = 6.0  # someone who gets up may look like two for this long
_NEWCOMER_M = 5.0  # so a position goes to a newcomer only if nobody else is likely to be there
_PATIENCE = 3.0  # someone may be missing for this many times as long as they were listed
_REAL_AFTER_S = 1.0  # a stray position lasts less


@dataclass(eq=False)
class Rest:
    """A place, and since when one person has been at it. Its times are on the clock of its Stillness."""

    place_m: Point
    last_m: Point
    since_s: float
    seen_s: float
    listed_s: float = 0.0  # this and the next pass to the person's next rest
    disturbed_s: float = 0.0
    missing_s: float = 0.0
    moved: float = 0.0  # the share of the evidence that is in

    @property
    def still_s(self) -> float:
        """It waits while its person is missing, and catches up when they are back."""
        return self.seen_s - self.since_s

    @property
    def is_awaited(self) -> bool:
        return self.missing_s < min(LONGEST_DROPOUT_S, _PATIENCE * self.listed_s)

    def movement_m(self, person: Person) -> float:
        """What it would take for this to be its person."""
        xy_m = person.x_m, person.y_m
        if (movement_m := math.dist(self.place_m, xy_m)) >= STILL_RADIUS_M:
            movement_m = math.dist(self.last_m, xy_m) + INERTIA_M * math.log1p(self.still_s / SETTLED_AFTER_S)
        return movement_m + (self.listed_s < _NEW_FOR_S) * _NEWCOMER_M

    def has_ended(self, person: Person, elapsed_s: float) -> bool:
        """Weighs another position of its person."""
        past_m = math.dist(self.place_m, (person.x_m, person.y_m)) - STILL_RADIUS_M
        if person.moving and (past_m > 0 or not self.disturbed_s):
            past_m = MOVED.most_m
        self.moved = MOVED.progress(self.moved, past_m, elapsed_s)
        # Someone who was missing for longer than they had kept still may have been anywhere.
        return self.moved >= 1 or self.missing_s > self.still_s + _REAL_AFTER_S

    def see(self, person: Person, now_s: float, elapsed_s: float) -> None:
        self.last_m = person.x_m, person.y_m
        self.listed_s += elapsed_s
        self.missing_s = max(self.missing_s - 2 * elapsed_s, 0.0)
        if math.dist(self.place_m, self.last_m) < STILL_RADIUS_M:
            self.seen_s = now_s
        share = elapsed_s / (elapsed_s + min(self.still_s, _WANDERING_S)) if elapsed_s else 0.0
        x_m, y_m = self.place_m
        self.place_m = x_m + share * (person.x_m - x_m), y_m + share * (person.y_m - y_m)


@dataclass
class Stillness:
    """Its fields are all that need be stored for it to carry on after a restart."""

    rests: list[Rest] = field(default_factory=list)  # one for each person, listed or missing
    clock_s: float = 0.0
    known_s: float = 0.0  # when a round last told who is there
    moved_s: float = 0.0  # when anyone last moved

    @property
    def all_still_s(self) -> float:
        """The time since anyone last moved; 0 if nobody is there."""
        return max([0.0, *(rest.seen_s - self.moved_s for rest in self.rests)])

    def skip(self, seconds: float) -> None:
        """Time in which nothing is known."""
        self.clock_s += max(seconds, 0.0)
        if self.clock_s - self.known_s > LONGEST_BREAK_S:
            self.rests.clear()

    def update(self, fix: Fix, elapsed_s: float) -> dict[int, Rest]:
        """Returns each listed person's rest, by their number."""
        if Status(fix.status).is_unknown:
            self.skip(elapsed_s)
            return {}
        now_s = self.known_s = self.clock_s = self.clock_s + elapsed_s
        if not self.rests:
            self.moved_s = now_s
        own = _share_out(fix.people, self.rests)
        missing = [rest for rest in self.rests if rest not in own.values()]
        for rest in missing:
            rest.missing_s += elapsed_s
        for person in fix.people:
            xy_m = person.x_m, person.y_m
            rest = own.get(person.number) or Rest(xy_m, xy_m, now_s, now_s)
            is_disturbed = missing or any(
                _disturbs(other, person) for other in fix.people if other is not person
            )
            rest.disturbed_s = DISTURBED_FOR_S if is_disturbed else max(rest.disturbed_s - elapsed_s, 0.0)
            if rest.has_ended(person, elapsed_s):
                rest = Rest(xy_m, xy_m, now_s, now_s, rest.listed_s, rest.disturbed_s)
            rest.see(person, now_s, elapsed_s)
            if rest.listed_s > _REAL_AFTER_S or person.moving:
                self.moved_s = max(self.moved_s, rest.since_s)
            own[person.number] = rest
        self.rests = [*own.values(), *(rest for rest in missing if rest.is_awaited)]
        return own


def _share_out(people: tuple[Person, ...], rests: list[Rest]) -> dict[int, Rest]:
    """By the people's numbers. If there are more people than rests, some get none."""
    if not rests:
        return {}
    movement_m = [[rest.movement_m(person) for rest in rests] for person in people]
    pairs = list(enumerate(row.index(min(row)) for row in movement_m))
    if len({column for _, column in pairs}) < len(pairs):
        from scipy.optimize import linear_sum_assignment  # slow to load, and seldom needed

        pairs = list(zip(*linear_sum_assignment(movement_m), strict=True))
    return {people[row].number: rests[column] for row, column in pairs}


def _disturbs(other: Person, person: Person) -> bool:
    return (
        other.moving is not False
        or math.dist((other.x_m, other.y_m), (person.x_m, person.y_m)) < DISTURBING_M
    )
