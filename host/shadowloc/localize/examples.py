"""The rounds that a method learns from, and their features."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from shadowloc.arrays import Bools, Floats, Ints
from shadowloc.localize.features import features_of
from shadowloc.recording import LONG_AGO_MS, Recording, elapsed_ms
from shadowloc.truth import Truth
from shadowloc_codegen.kernel import lib
from shadowloc_codegen.network import Radios

STRETCH_S = 8.0  # rounds close in time are nearly copies, so they are held out together


@dataclass(frozen=True)
class Examples:
    """The rounds with exactly one person, whose place is known."""

    rss_dbm: NDArray[np.int8]
    elapsed_ms: NDArray[np.uint16]
    xy_m: Floats
    stretch: Ints  # rising; one number for each stand, or few seconds of a walk

    @classmethod
    def of(cls, recordings: Sequence[Recording]) -> "Examples":
        parts = [_examples(recording) for recording in recordings]
        joined = cls(
            *(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls))
        )
        return replace(joined, stretch=np.cumsum(joined.stretch))

    def __len__(self) -> int:
        return len(self.xy_m)

    def __getitem__(self, chosen: Bools) -> "Examples":
        after_gap = chosen & ~np.roll(chosen, 1)
        gaps_ms = np.where(after_gap, np.uint16(LONG_AGO_MS), self.elapsed_ms)
        return Examples(self.rss_dbm[chosen], gaps_ms[chosen], self.xy_m[chosen], self.stretch[chosen])

    def rounds_in(self, seconds: float) -> int:
        """About how many of these rounds that time holds, and at least one."""
        usual_ms = max(float(np.median(self.elapsed_ms)), 1) if len(self) else np.inf
        return max(1, round(1000 * seconds / usual_ms))

    def every(self, step: int, first: int = 0) -> "Examples":
        """As a slower network would have taken them."""
        gaps_ms = np.diff(np.cumsum(self.elapsed_ms, dtype=np.int64)[first::step], prepend=-LONG_AGO_MS)
        held_ms = np.minimum(gaps_ms, LONG_AGO_MS).astype(np.uint16)
        return Examples(self.rss_dbm[first::step], held_ms, self.xy_m[first::step], self.stretch[first::step])

    @property
    def moved(self) -> Bools:
        """The rounds in which the person is not where they were in the last."""
        return np.asarray(np.diff(self.xy_m, axis=0, prepend=self.xy_m[:1]).any(axis=1))

    def earlier_xy_m(self, by_s: float) -> Floats:
        """Where the person was a little before each round, as far back as the rounds go unbroken."""
        gaps_s = self.elapsed_ms / 1000
        time_s = np.cumsum(gaps_s)
        jumps = (gaps_s > STRETCH_S) | (self.moved & ~np.roll(self.moved, 1) & ~np.roll(self.moved, -1))
        then_s = np.maximum(time_s - by_s, np.maximum.accumulate(np.where(jumps, time_s, 0)))
        return (
            np.column_stack([np.interp(then_s, time_s, axis) for axis in self.xy_m.T])
            if len(self)
            else self.xy_m
        )

    def shadows(self, radios: Radios) -> Floats:
        """(rounds, pairs), in root dB."""
        shadows: Floats = features_of(radios, self.rss_dbm, self.elapsed_ms)[lib.SHADOW]
        return shadows


def _examples(recording: Recording) -> Examples:
    """Here `stretch` is 1 where one begins, and 0 elsewhere. How the truth is cut plays no part."""
    labels = (recording.truth or Truth()).at(recording.time_s)
    alone = labels.alone
    time_s, xy_m = recording.time_s[alone], labels.xy_m[alone, 0]
    steps_m = np.linalg.norm(np.diff(xy_m, axis=0, prepend=xy_m[:1]), axis=1)
    # A run ends where the labels do, where rounds are missing, or where the person jumps to another stand.
    begins = np.diff(np.flatnonzero(alone), prepend=-2) > 1
    begins |= np.diff(time_s, prepend=-np.inf) > STRETCH_S
    begins |= (steps_m > 0) & (np.roll(steps_m, 1) == 0) & (np.roll(steps_m, -1) == 0)
    # A stand is one stretch however long it lasts. Walks are cut by the time spent walking.
    walked_s = np.cumsum(np.diff(time_s, prepend=time_s[:1]) * ((steps_m > 0) & ~begins))
    begins |= np.diff(walked_s // STRETCH_S, prepend=0) > 0
    return Examples(recording.rss_dbm[alone], elapsed_ms(time_s), xy_m, begins.astype(int))
