"""Trains a model by one of the methods."""

from collections.abc import Sequence
from typing import Any

from shadowloc.errors import ShadowlocError
from shadowloc.localize.digests import kept_digests
from shadowloc.localize.model import METHODS, Model
from shadowloc.localize.training_set import TrainingSet
from shadowloc.recording import Recording
from shadowloc.site import Site


def train(
    site: Site, recordings: Sequence[Recording], method: str = "map", host_only: bool = False, **options: Any
) -> Model:
    """Learns from recordings with their truth. An empty room alone is enough for a rough model.

    `host_only` lifts the limits that keep the model within the sink. `options` are the method's own.
    """
    if method not in METHODS:
        raise ShadowlocError(f"there is no method {method!r}; choose {' or '.join(METHODS)}")
    known = METHODS[method].setting_names
    for name in options.keys() - set(known):
        raise ShadowlocError(f"{METHODS[method].title} has no setting {name!r}; it has {', '.join(known)}")
    data = TrainingSet.of(site, recordings)
    learnt, built = METHODS[method].train(data, host_only=host_only, **options)
    return Model(data.site, data.links, learnt, built, data.source, kept_digests(data.examples))
