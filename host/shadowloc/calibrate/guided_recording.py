"""A guided calibration that saves as it goes, so that it can carry on after any interruption."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from shadowloc.arrays import Bools
from shadowloc.calibrate.guide import Cue, Guide, Sound
from shadowloc.calibrate.progress import (
    Progress,
    close_progress,
    find_unfinished,
    job_mark,
    numbered_paths,
    write_progress,
)
from shadowloc.calibrate.routes import Route
from shadowloc.errors import ShadowlocError
from shadowloc.files.recordings import RecordingWriter, read_recording
from shadowloc.files.truths import truth_path, write_truth
from shadowloc.files.unused_path import require_unused
from shadowloc.recording import NOT_HEARD, Recording, Source
from shadowloc.site import Site
from shadowloc.truth import Truth

_LONGEST_GAP_S = 2.0
_SILENT_NODE_S = 10.0
_LEAST_HEARD = 0.1  # of the links; a round with fewer says nothing of where anyone is

log = logging.getLogger(__name__)


class GuidedRecording:
    """Feed it every item of a session's rounds(), steer it through `guide`, and play the cues it returns.

    It carries on an unfinished recording of the same site and route at `path`. It never overwrites any
    other: it then takes the next free name, which `self.path` tells, or with `exact_name` refuses.
    The recording counts as unfinished until `close_progress` is called for it.
    """

    def __init__(
        self,
        site: Site,
        route: Route,
        path: Path,
        source: Source,
        follow: Callable[[Truth], None],
        exact_name: bool = False,
    ) -> None:
        self._site, self._source, self._follow = site, source, follow
        self._job = job_mark(site, source)
        self.path, progress = _choose_path(path, self._job, route, exact_name)
        outcomes = progress.outcomes if progress else None
        self.guide = Guide(route, outcomes)
        self._saved = outcomes
        self._script = Truth()
        self.start_s = 0.0  # of this run, on the recording's clock
        if outcomes is not None:
            self.start_s = float(read_recording(self.path, site, truth=False).time_s[-1]) + _LONGEST_GAP_S
            log.info("Carrying on with %s from step %d.", self.path, self.guide.view.number)
        self._writer: RecordingWriter | None = None
        self._offset_s: float | None = None  # from the session's clock to the recording's
        self._now_s = self._last_round_s = self.start_s
        self._silent_s = 0
        self._node_silent_s = np.zeros(len(site.nodes))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._writer:
            self._save()
            self._writer.close()

    def feed(self, one_round: Recording | None) -> list[Cue]:
        """Takes a round, or None for a second without one."""
        longest_gap_s = _LONGEST_GAP_S + 2 * self._site.longest_period_s
        if one_round is None:
            self._silent_s += 1
            return self.guide.interrupt() if self._silent_s >= longest_gap_s else []
        if self._offset_s is None:
            self._offset_s = self.start_s - float(one_round.time_s[0])
        one_round = replace(one_round, time_s=(one_round.time_s + self._offset_s).round(3))
        time_s, heard = float(one_round.time_s[0]), one_round.rss_dbm[0] != NOT_HEARD
        self._write(one_round)
        cues = self.guide.interrupt() if time_s - self._last_round_s > longest_gap_s else []
        if heard.mean() >= _LEAST_HEARD:
            self._last_round_s, self._silent_s = time_s, 0
            cues += self.guide.advance(time_s)
        cues += self._report_silent_nodes(heard.any(axis=(0, 1)), min(time_s - self._now_s, _LONGEST_GAP_S))
        self._now_s = time_s
        self._save()
        self._move_simulated_person()
        return cues

    def recording(self) -> Recording:
        """All that was saved, with its truth."""
        if not self.guide.truth.spans:
            close_progress(self.path)
            raise ShadowlocError(f"{self.path}: every step was skipped, so nothing is labelled")
        return read_recording(self.path, self._site)

    def _write(self, one_round: Recording) -> None:
        if not self._writer:
            resuming = self._saved is not None
            site = self._site
            self._writer = RecordingWriter(
                self.path, site.node_ids, site.radio_channels, self._source, resuming
            )
        self._writer.write(one_round)

    def _save(self) -> None:
        if self.guide.heard_outcomes != self._saved:
            write_truth(truth_path(self.path), self.guide.truth)
            write_progress(self.path, Progress(1, self._job, self.guide.heard_outcomes, self.guide.route))
            self._saved = dict(self.guide.heard_outcomes)

    def _report_silent_nodes(self, heard: Bools, elapsed_s: float) -> list[Cue]:
        known = self._node_silent_s > _SILENT_NODE_S
        self._node_silent_s = np.where(heard, 0, self._node_silent_s + elapsed_s)
        silent = np.compress((self._node_silent_s > _SILENT_NODE_S) & ~known, self._site.node_ids)
        words = f"Nothing is heard from node {', '.join(map(str, silent))}."
        return [Cue(Sound.TROUBLE, words)] if len(silent) else []

    def _move_simulated_person(self) -> None:
        script, offset_s = self.guide.script, self._offset_s or 0.0
        if script != self._script:
            self._script = script
            spans = (replace(s, start_s=s.start_s - offset_s, end_s=s.end_s - offset_s) for s in script.spans)
            self._follow(Truth(tuple(spans)))


def _choose_path(path: Path, job: str, route: Route, exact_name: bool) -> tuple[Path, Progress | None]:
    unfinished = find_unfinished(path, job, route)
    if unfinished and (unfinished[0] == path or not exact_name):
        return unfinished
    if exact_name:
        require_unused(path)
    *_, free = numbered_paths(path)
    if free != path:
        log.info("%s holds an earlier recording, which is kept; this one goes to %s.", path, free)
    return free, None
