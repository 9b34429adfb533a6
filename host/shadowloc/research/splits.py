"""Splits for cross-validation that do not leak.

Rounds close in time are nearly copies of each other, so a split by single rounds tests a method's memory.
"""

import numpy as np
from scipy.spatial import KDTree

from shadowloc.arrays import Bools, Ints
from shadowloc.errors import ShadowlocError
from shadowloc.localize.validation import FOLDS
from shadowloc.research.features import Features


def splits(
    data: Features,
    by: str = "stretch",
    folds: int = FOLDS,
    gap_s: float = 1.0,
    square_m: float = 1.5,
    gap_m: float = 0.3,
) -> list[tuple[Ints, Ints]]:
    """The rows to train on and to test on, for each fold: what scikit-learn takes as `cv`.

    Each stretch, recording or place (a square of floor) is tested once, whole. No training row is within
    `gap_s` of a test row of its recording, or next to one, or, by place, within `gap_m` of one.
    """
    if folds < 2 or gap_s < 0 or gap_m < 0 or square_m <= 0:
        raise ShadowlocError("splits need 2 or more folds, gaps from 0, and squares with a side")
    names, group = np.unique(_groups(data, by, square_m), axis=0, return_inverse=True)
    if len(names) < 2:
        raise ShadowlocError(f"a split by {by} needs rows of more than one {by}")
    made: list[tuple[Ints, Ints]] = []
    for fold in range(min(folds, len(names))):
        tested = group % folds == fold
        near = tested | _near_in_time(data, tested, gap_s)
        if by == "place":
            near |= KDTree(data.xy_m[tested]).query(data.xy_m)[0] <= gap_m
        if near.all():
            raise ShadowlocError("the gaps leave a fold with no row to train on; make them smaller")
        made.append((np.flatnonzero(~near), np.flatnonzero(tested)))
    return made


def _groups(data: Features, by: str, square_m: float) -> Ints:
    if by == "place":
        if not data.alone.all():
            raise ShadowlocError("a split by place needs one person in every row; take data[data.alone]")
        return np.asarray((data.xy_m - data.site.floor_m.min(axis=0)) // square_m, int)
    if by not in ("stretch", "recording"):
        raise ShadowlocError(f"there is no split by {by!r}; choose stretch, place or recording")
    return data.stretch if by == "stretch" else data.recording


def _near_in_time(data: Features, tested: Bools, gap_s: float) -> Bools:
    """However slow the rounds, the next one shares readings with this one, through its motion."""
    near = np.zeros(len(data), bool)
    for recording in np.unique(data.recording[tested]):
        rows = data.recording == recording
        time_s = data.time_s[rows, None]
        usual_s = np.median(np.diff(np.sort(time_s, axis=0), axis=0)) if len(time_s) > 1 else 0
        near[rows] = KDTree(time_s[tested[rows]]).query(time_s)[0] <= max(gap_s, 1.5 * float(usual_s))
    return near
