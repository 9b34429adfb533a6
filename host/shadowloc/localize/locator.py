"""Positions from rounds, by the C kernel."""

from collections.abc import Iterable, Iterator

import numpy as np

from shadowloc.arrays import Floats
from shadowloc.localize.features import features_of
from shadowloc.localize.model import Model
from shadowloc.recording import Recording, check_fits, elapsed_ms
from shadowloc.track import Fix, Track
from shadowloc_codegen.budget import SINK_PEOPLE
from shadowloc_codegen.kernel import Kernel, lib


class Locator:
    """Follows people from round to round. Rounds may come one at a time or in chunks of any size."""

    def __init__(self, model: Model, rests: bytes = b"") -> None:
        """`rests` carries on from an earlier locator of this model, if that stopped only minutes ago."""
        self.model = model
        self._kernel = Kernel(model.block)
        self._places = max(self._kernel.most_people, SINK_PEOPLE)
        self._previous_s: float | None = None
        self._resumes = self._kernel.resume(rests)

    def locate(self, recording: Recording) -> Track:
        check_fits(self.model.site, recording)
        if self._resumes and len(recording):
            self._previous_s, self._resumes = float(recording.time_s[0]), False
        fixes = self._kernel.locate(recording.rss_dbm, elapsed_ms(recording.time_s, self._previous_s))
        if len(recording):
            self._previous_s = float(recording.time_s[-1])
        return Track.of_fixes(recording.time_s, fixes, self._places)

    def follow(self, chunks: Iterable[Recording]) -> Iterator[Fix]:
        """A fix for each round of a stream."""
        for chunk in chunks:
            yield from self.locate(chunk)

    def score_map(self) -> Floats:
        """The last round's beliefs over model.grid, from 0 to 1, with row 0 at the lowest y."""
        return self._kernel.beliefs()

    @property
    def rests(self) -> bytes:
        """Who is at rest, and their signatures. They could not all be found again from their shadows."""
        return self._kernel.rests

    def followed_model(self) -> Model:
        """The model with the baseline as it has followed the room until now."""
        model = self.model
        return model.with_links(model.links.with_baseline(model.site, self._kernel.baseline_dbm))


def pair_features(model: Model, recording: Recording) -> Floats:
    """(rounds, pairs): the shadow cue in root dB, against the stored baseline. Unheard pairs have 0."""
    check_fits(model.site, recording)
    radios = model.learnt.radios(model.site, model.links)
    shadows: Floats = features_of(radios, recording.rss_dbm, elapsed_ms(recording.time_s))[lib.SHADOW]
    return np.nan_to_num(shadows)
