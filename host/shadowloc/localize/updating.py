"""Online learning: a model takes in new rounds, or a new baseline, without its old recordings."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shadowloc.errors import ShadowlocError
from shadowloc.localize.digests import kept_digests
from shadowloc.localize.links import empty_parts, median_dbm
from shadowloc.localize.locator import Locator
from shadowloc.localize.model import Model
from shadowloc.localize.scoring import score
from shadowloc.localize.training_set import Origin, TrainingSet
from shadowloc.recording import NOT_HEARD, Recording, check_fits
from shadowloc.site import Site

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Update:
    """The errors are on the new rounds, so the second is on rounds that the model has just learnt from."""

    model: Model
    before_m: float
    after_m: float


def update(
    model: Model,
    recordings: Sequence[Recording],
    site: Site | None = None,
    forget: float = 0.0,
    grow: bool = True,
) -> Update:
    """`site` has the nodes as they are now. `forget`, from 0 to 1, is the share of old learning to let go.

    With `grow` off the hidden layer stays as it is, and only the output weights learn.
    """
    if not 0 <= forget <= 1:
        raise ShadowlocError(f"the share to forget must be from 0 to 1, not {forget:g}")
    old = model.with_site(site) if site else model
    data = TrainingSet.of(old.site, recordings, old.links)
    if not len(data.examples):
        raise ShadowlocError(
            f"{recordings[0].name}: has no round with one person; for an empty room, use `host baseline`"
        )
    learnt = old.learnt.updated(data, 1 - forget, grow)
    learnt_from = kept_digests(data.examples, old.learnt_from)
    new = Model.of(old.site, data.links, learnt, _origin(old, recordings), old.validation, learnt_from)
    return Update(new, _mean_error_m(old, recordings), _mean_error_m(new, recordings))


def _mean_error_m(model: Model, recordings: Sequence[Recording]) -> float:
    errors_m = np.concatenate(
        [score(Locator(model).locate(each), each.truth).error_m for each in recordings if each.truth]
    )
    return float(errors_m.mean()) if len(errors_m) else float("nan")


def _origin(model: Model, recordings: Sequence[Recording]) -> Origin:
    return "simulated" if any(each.source == "simulated" for each in recordings) else model.source


def take_baseline(model: Model, recording: Recording) -> Model:
    """From the recording's empty spans or, if it has no truth, from all of it."""
    check_fits(model.site, recording)
    empty = empty_parts([recording]) if recording.truth else [recording]
    if not sum(map(len, empty)):
        raise ShadowlocError(f"{recording.name}: has no round in which the room is empty")
    baseline_dbm = median_dbm(empty)
    if (baseline_dbm == NOT_HEARD).all():
        raise ShadowlocError(f"{recording.name}: no link is heard, so there is no baseline to take")
    links = model.links.with_baseline(model.site, baseline_dbm)
    return replace(model.with_links(links), source=_origin(model, [recording]))


def with_new_nodes_measured(model: Model, recording: Recording) -> Model:
    """Gives nodes that are new or have moved a baseline from the recording that is about to be located."""
    new = model.links.unmeasured(model.site)
    if not new:
        return model
    baseline_dbm = median_dbm(empty_parts([recording]) or [recording])
    _log.info(
        "node %s: no baseline in the model, so taking one from %s", ", ".join(map(str, new)), recording.name
    )
    return model.with_links(model.links.with_baseline(model.site, baseline_dbm, only_new=True))
