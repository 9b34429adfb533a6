"""A model beside other methods, on the same rounds."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from shadowloc.errors import ShadowlocError
from shadowloc.evaluate.leaks import warn_of_leaks
from shadowloc.evaluate.metrics import evaluate
from shadowloc.evaluate.reports.report import Report
from shadowloc.evaluate.rivals import own as own_methods
from shadowloc.evaluate.rivals.entry import Entry, rounds_alone, timed, track_of
from shadowloc.evaluate.rivals.fingerprints import train_fingerprints
from shadowloc.evaluate.rivals.learners import BPNN, SVM, WKNN
from shadowloc.evaluate.rivals.rival import Rival
from shadowloc.evaluate.rivals.tomography import ATTENUATION, VARIANCE, train_tomography
from shadowloc.evaluate.rivals.tuned_pgfe import tuned_pgfe_options
from shadowloc.files.position_tables import read_positions
from shadowloc.localize.digests import kept_digests
from shadowloc.localize.examples import Examples
from shadowloc.localize.floor import bounds_m
from shadowloc.localize.locator import Locator
from shadowloc.localize.model import METHODS, Model
from shadowloc.localize.pgfe import PgfeElm
from shadowloc.localize.training import train
from shadowloc.localize.training_set import TrainingSet
from shadowloc.localize.updating import with_new_nodes_measured
from shadowloc.recording import Recording
from shadowloc.track import Track

Trained = tuple[Callable[[Recording], Track], Mapping[str, float | str]]  # how it locates, and its settings

_log = logging.getLogger(__name__)


def compare(
    model: Model,
    training: Sequence[Recording],
    recordings: Sequence[Recording],
    own: Mapping[str, Any] | None = None,
    rivals: bool = True,
    name: str = "the model",
) -> Report:
    """Every other method learns from `training`, and none sees the truth of `recordings`.

    `own` has methods by name: regressors, functions of a recording, or files of positions.
    Without `rivals` only those are put beside the model. With no walk in `training`, the rivals are those
    that need none.
    """
    if isinstance(recordings, Recording) or not recordings:
        raise ShadowlocError("give the recordings to test on as a list, even if there is only one")
    evaluation = evaluate(model, recordings)
    if not any(rounds_alone(recording).any() for recording in recordings):
        raise ShadowlocError(
            f"{recordings[0].name}: has no round with exactly one person to compare the methods on"
        )
    contest = _Contest(model, training, recordings)
    # One's own come first, so that a mistake in them shows before the long work.
    others = [contest.own_entry(*each) for each in (own or {}).items()]
    this, built_in = contest.model_entry(rivals), list(contest.built_in_entries()) if rivals else []
    taken = {entry.name for entry in (this, *built_in)}
    others = [replace(each, name=each.name + ", own" * (each.name in taken)) for each in others]
    warn_of_leaks(model, recordings, training)
    return Report(name, evaluation, [this, *others, *built_in], untuned=rivals and not len(contest.examples))


class _Contest:
    def __init__(self, model: Model, training: Sequence[Recording], recordings: Sequence[Recording]) -> None:
        self._training, self._recordings = training, recordings
        self._data = TrainingSet.of(model.site, training) if training else None
        self.examples = self._data.examples if self._data else Examples.of([recordings[0][:0]])
        self._model = with_new_nodes_measured(model, [*training, *recordings][0])

    def model_entry(self, with_training_time: bool) -> Entry:
        model, training_s = self._model, None
        if with_training_time and self._can_train(model.method):  # trained again only to be timed
            _, training_s = timed(
                partial(train, model.site, self._training, model.method, **model.learnt.options)
            )
        entry = self._entry(f"this model ({model.learnt.title})", partial(_from_model, model))
        return replace(entry, training_s=training_s)

    def built_in_entries(self) -> Iterator[Entry]:
        _log.info("training the other methods")
        model = self._model
        learnt_alike = model.learnt_from is not None and np.array_equal(
            model.learnt_from, kept_digests(self.examples)
        )
        for method in filter(self._can_train, METHODS):
            if method != model.method or method == PgfeElm.name or not learnt_alike:
                yield self._entry(METHODS[method].title, partial(self._trained, method))
        for name, trainer in _rival_trainers(model, self.examples):
            yield self._entry(name, partial(_from_rival, trainer))

    def own_entry(self, name: str, method: Any) -> Entry:
        recordings = self._recordings
        if regressor := own_methods.as_regressor(method):
            if not len(self.examples):
                raise ShadowlocError(f"{name}: needs a training recording with one person at a known place")
            return self._entry(name, lambda: _from_own(name, *regressor.trained(self._model, self._training)))
        if callable(method):
            return replace(self._entry(name, partial(_from_own, name, method, {})), training_s=None)
        paths = own_methods.as_paths(method)
        if paths is None:
            raise ShadowlocError(f"{name}: is no regressor, function of a recording or file of positions")
        if len(paths) != len(recordings):
            raise ShadowlocError(
                f"{name}: needs a file of positions for each of the {len(recordings)} recordings, and has"
                f" {len(paths)}"
            )
        tracks = [
            track_of(each, read_positions(path, each)) for path, each in zip(paths, recordings, strict=True)
        ]
        return Entry.of(name, tracks, recordings)

    def _entry(self, name: str, trainer: Callable[[], Trained]) -> Entry:
        (locate, settings), training_s = timed(trainer)
        blind = [replace(recording, truth=None) for recording in self._recordings]
        tracks, testing_s = timed(lambda: list(map(locate, blind)))
        return replace(
            Entry.of(name, tracks, self._recordings),
            training_s=training_s,
            testing_s_per_round=testing_s / sum(map(len, blind)),
            settings=settings,
        )

    def _can_train(self, method: str) -> bool:
        return bool(len(self.examples) if method == PgfeElm.name else self._training)

    def _trained(self, method: str) -> Trained:
        """The map ELM chooses its own settings."""
        options = tuned_pgfe_options(self._data) if self._data and method == PgfeElm.name else {}
        return _from_model(train(self._model.site, self._training, method, **options))


def _rival_trainers(model: Model, examples: Examples) -> Iterator[tuple[str, Callable[[], Rival]]]:
    for learner in (WKNN, SVM, BPNN) if len(examples) else ():
        yield learner.name, partial(train_fingerprints, learner, model, examples, pgfe=False)
        yield f"{learner.name}, PGFE", partial(train_fingerprints, learner, model, examples, pgfe=True)
    baseline_dbm = model.links.radios(model.site).baseline_dbm
    for measure, options in ("attenuation", ATTENUATION), ("variance", VARIANCE):
        yield f"RTI, {measure}", partial(train_tomography, model.site, baseline_dbm, examples, options)
    middle_m = np.mean(examples.xy_m if len(examples) else bounds_m(model.site), axis=0)
    yield "always the middle", lambda: Rival({}, lambda recording: np.tile(middle_m, (len(recording), 1)))


def _from_model(model: Model) -> Trained:
    settings = {name: float(value) for name, value in model.settings.items()}
    del settings["host_only"]
    return lambda recording: Locator(model).locate(recording), settings


def _from_rival(trainer: Callable[[], Rival]) -> Trained:
    rival = trainer()
    return lambda recording: track_of(recording, rival.locate(recording)[:, None]), rival.settings


def _from_own(name: str, locate: own_methods.Locate, settings: Mapping[str, float | str]) -> Trained:
    return lambda each: track_of(each, own_methods.checked_positions(name, locate, each)[:, None]), settings
