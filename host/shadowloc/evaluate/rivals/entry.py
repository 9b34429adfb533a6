"""One method's result in a comparison."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from shadowloc.arrays import Bools, Floats
from shadowloc.localize.scoring import score
from shadowloc.recording import Recording
from shadowloc.track import Status, Track
from shadowloc.truth import Truth

Made = TypeVar("Made")


@dataclass(frozen=True)
class Entry:
    """On the rounds with exactly one person. A time is None if that work was done elsewhere."""

    name: str
    error_m: Floats  # of each of those rounds that got a position
    located_share: float
    training_s: float | None  # the choice of settings included
    testing_s_per_round: float | None
    settings: Mapping[str, float | str]

    @classmethod
    def of(cls, name: str, tracks: Sequence[Track], recordings: Sequence[Recording]) -> "Entry":
        errors_m, rounds = [], 0
        for recording, track in zip(recordings, tracks, strict=True):
            alone = rounds_alone(recording)
            errors_m.append(score(track[alone], recording.truth or Truth()).error_m)
            rounds += int(alone.sum())
        error_m = np.concatenate(errors_m)
        return cls(name, error_m, len(error_m) / rounds, None, None, {})


def rounds_alone(recording: Recording) -> Bools:
    return (recording.truth or Truth()).at(recording.time_s).alone


def track_of(recording: Recording, xy_m: Floats) -> Track:
    """From (rounds, people, 2), with NaN for no position."""
    found: Bools = np.asarray(np.isfinite(xy_m).all(axis=2))
    status = np.where(found.any(axis=1), Status.OK, Status.NOBODY)
    return Track(
        recording.time_s, status, found * found.cumsum(axis=1), np.where(found[..., None], xy_m, np.nan)
    )


def timed(job: Callable[[], Made]) -> tuple[Made, float]:
    """On one thread. The thread pools of numpy, scipy and scikit-learn otherwise wait for each other."""
    with threadpool_limits(1):
        start_s = time.perf_counter()
        return job(), time.perf_counter() - start_s
