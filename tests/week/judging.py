"""What was served, beside what the residents did."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from shadowloc.localize.scoring import score
from shadowloc.walls import room_at
from tests.benchmarks.figures import Figure
from tests.week.household import COMPANY

NEAR_M = 1.0  # a position further from everyone is a ghost, and a person further from every position is lost
FLICKER_S = 2.0  # a fault that stops for no longer has not ended
CROSSING_S = 2.0  # before and after someone passes a door, a room's occupancy is not judged
ALERT_S, LEEWAY_S = 600, 30


@dataclass(frozen=True)
class Fault:
    kind: str
    start_s: float
    seconds: float = 0.0
    room: str = ""


def stretches(time_s, holds):
    """(start_s, seconds) of each stretch in which something holds."""
    at_s = time_s[holds]
    firsts_s = at_s[np.diff(at_s, prepend=-np.inf) > FLICKER_S]
    lasts_s = at_s[np.diff(at_s, append=np.inf) > FLICKER_S]
    return list(zip(firsts_s.tolist(), (lasts_s - firsts_s).tolist(), strict=True))


def steady(time_s, values):
    """The rounds that are not near the start, or near a change of the values."""
    reach = round(CROSSING_S / np.median(np.diff(time_s)))
    return ~maximum_filter1d(np.append(True, np.diff(values) != 0), 2 * reach + 1)


def rooms_of(site, xy_m):
    """As `room_at`, for (rounds, places, 2) that seldom change."""
    changed = np.append(True, np.diff(np.nan_to_num(xy_m, nan=1e3), axis=0).any(axis=(1, 2)))
    return room_at(site, xy_m[changed])[changed.cumsum() - 1]


def ghosts_and_losses(track, labels):
    """One position for two people within NEAR_M of it is no loss. Two positions for one are a ghost."""
    listed_m, true_m = (xy_m.astype(np.float32).view(np.complex64) for xy_m in (track.xy_m, labels.xy_m))
    near = abs(listed_m - true_m.swapaxes(1, 2)) <= NEAR_M
    found, real = near.any(axis=1).sum(axis=1), near.any(axis=2).sum(axis=1)
    holds = {"ghost": track.count > np.minimum(real, found), "loss": found < labels.count}
    return [Fault(kind, *each) for kind in holds for each in stretches(track.time_s, holds[kind])]


def true_still_s(home, time_s, walks_only):
    """(rounds, rooms): the longest that anyone in each has not walked, or has not moved at all."""
    still_s = np.zeros((len(time_s), len(home.site.rooms)), np.float32)
    for person in home.people:
        moves = [move for move in person.moves if move[2] or not walks_only]
        places_m = {span.start_s: span.from_m for span in person.spans}
        for (_, from_s, _), (to_s, _, _) in pairwise(moves):
            if from_s in places_m and to_s > from_s:
                rounds, room = (
                    slice(*time_s.searchsorted([from_s, to_s])),
                    room_at(home.site, places_m[from_s]),
                )
                still_s[rounds, room] = np.maximum(still_s[rounds, room], time_s[rounds] - from_s)
    return still_s


def alerts(home, time_s, still_s):
    """How many alerts are due, with one on each room, and the faults.

    Turning over in bed may start the time again or not, so an alert is due after ten minutes with no move
    at all, and false within ten minutes of a walk.
    """
    due = true_still_s(home, time_s, walks_only=False) > ALERT_S + LEEWAY_S
    allowed = true_still_s(home, time_s, walks_only=True) > ALERT_S - LEEWAY_S
    count, faults = 0, []
    for index, room in enumerate(home.site.rooms):
        above = still_s[:, index] > ALERT_S
        fired, came_due = (np.flatnonzero(each[1:] & ~each[:-1]) + 1 for each in (above, due[:, index]))
        lately = maximum_filter1d(allowed[:, index], round(2 * CROSSING_S / home.site.round_period_s))
        count += len(came_due)
        for kind, rounds in {
            "missed alert": [at for at in came_due if not (above[at] and lately[fired[fired <= at][-1]])],
            "false alert": fired[~lately[fired]],
            "late or repeated alert": fired[due[fired, index]],
        }.items():
            faults += [Fault(kind, time_s[at], room=room.name) for at in rounds]
    return count, faults


def judge(home, served):
    """The figures, and the faults in order of time."""
    track, time_s, labels = served.track, served.track.time_s, home.truth.at(served.track.time_s)
    faults, true_room = ghosts_and_losses(track, labels), rooms_of(home.site, labels.xy_m)
    three = score(track[labels.count == COMPANY], home.truth)
    alone = np.flatnonzero(labels.count == 1)[::8]
    right_room = room_at(home.site, track.xy_m[alone, 0]) == true_room[alone, 0]
    figure = partial(Figure, basis="simulated room")
    figures = [
        figure("three people", three.mean_m, "m", at_most=0.35),
        figure("three people counted right", 100 * three.counted_rate, "%", at_least=85),
        figure("the count right, all the time", 100 * (track.count == labels.count).mean(), "%"),
    ]
    if len(alone):
        figures.append(figure("one person in the right room", 100 * right_room.mean(), "%", at_least=99))
    for kind in "ghost", "loss":
        lasted_s = np.array([fault.seconds for fault in faults if fault.kind == kind])
        figures.append(figure(f"the longest {kind}", lasted_s.max(initial=0), "s", at_most=60))
        share = 100 * lasted_s[lasted_s > 60].sum() / time_s[-1]
        figures.append(figure(f"time with a {kind} of over a minute", share, "%"))
    if served.occupied is not None:
        counts = (true_room[..., None] == np.arange(len(home.site.rooms))).sum(axis=1)
        right = served.occupied == (counts > 0)
        for when, rounds in ("with three people", labels.count == COMPANY), ("all the time", True):
            worst = min(
                right[steady(time_s, each) & rounds, room].mean() for room, each in enumerate(counts.T)
            )
            figures.append(figure(f"the worst room's occupancy, {when}", 100 * worst, "%", at_least=97))
        due, wrong = alerts(home, time_s, served.still_s)
        kinds = [fault.kind for fault in wrong]
        on_time = due - kinds.count("missed alert")
        figures.append(figure(f"alerts on time, of {due}", on_time, "alerts", at_least=due))
        for kind in "false alert", "late or repeated alert":
            figures.append(figure(f"{kind}s", kinds.count(kind), "alerts", at_most=0))
        faults += wrong
    return figures, sorted(faults, key=lambda fault: fault.start_s)
