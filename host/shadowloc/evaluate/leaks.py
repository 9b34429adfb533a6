"""Whether methods are being tested on what they learnt from."""

import logging
from collections.abc import Sequence

import numpy as np

from shadowloc.localize.digests import digests_of
from shadowloc.localize.examples import Examples
from shadowloc.localize.model import Model
from shadowloc.recording import Recording

_log = logging.getLogger(__name__)


def warn_of_leaks(model: Model, recordings: Sequence[Recording], training: Sequence[Recording] = ()) -> None:
    """`training` is what the other methods of a comparison learn from."""
    learners = {}
    if model.learnt_from is None:
        _log.info("This model is too old to tell whether it learnt from these recordings.")
    else:
        learners["the model"] = model.learnt_from
    if training:
        learners["the other methods"] = digests_of(Examples.of(training))
    for recording in recordings:
        tested = digests_of(Examples.of([recording]))
        if names := [name for name, learnt in learners.items() if np.isin(tested, learnt).any()]:
            _log.warning(
                "%s: %s learnt from this recording, so the errors will look too small",
                recording.name,
                " and ".join(names),
            )
