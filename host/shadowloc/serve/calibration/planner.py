"""Which walks and stands can be started, and which lie unfinished beside the model."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
from msgspec import Struct

from shadowloc.calibrate.advice import well_known_places
from shadowloc.calibrate.guided_recording import GuidedRecording
from shadowloc.calibrate.progress import Progress, close_progress, find_unfinished, job_mark
from shadowloc.calibrate.routes import Route, make_route
from shadowloc.errors import ShadowlocError
from shadowloc.localize.model import Model
from shadowloc.serve.calibration.guidance import Stand, Walk
from shadowloc.serve.calibration.jobs import Goal
from shadowloc.serve.monitor import Monitor
from shadowloc.serve.store import Store
from shadowloc.site import Point

_WALL_MARGIN_M = 0.3


class Unfinished(Struct, frozen=True):
    goal: Goal
    done: int  # steps
    count: int


class Planner:
    def __init__(self, monitor: Monitor, store: Store) -> None:
        self._monitor, self._store, self._feed = monitor, store, monitor.feed

    def route(self, goal: Goal) -> Route:
        if self._feed.recorded:
            raise ShadowlocError("nobody in a recording can follow directions; calibrate with --port")
        if goal == "calibration":
            return make_route(self._monitor.site)
        known = self._adjustable_model().validation
        if goal == "baseline":
            return make_route(self._monitor.site, "empty")
        walked_m = well_known_places(known.xy_m, known.error_m) if known else None
        return make_route(self._monitor.site, walked_m=walked_m)

    def walk(self, goal: Goal, leader: str, resume: bool) -> Walk:
        route, found = self.route(goal), self._find(goal)
        if found and not resume:
            raise ShadowlocError("one like this is unfinished; resume it or discard it first")
        if resume:
            if not found:
                raise ShadowlocError("there is nothing to resume")
            route = found[1].route or route  # the model may have changed since, and with it its route
        site, feed = replace(self._monitor.site, round_period_s=0.0), self._feed
        return Walk(GuidedRecording(site, route, self._path(goal), feed.source, feed.follow), leader)

    def stand(self, xy_m: Point, leader: str) -> Stand:
        self._adjustable_model()
        site, snapshot = self._monitor.site, self._monitor.snapshot
        if not site.on_floor(np.array(xy_m), _WALL_MARGIN_M):
            raise ShadowlocError("that point is not on the floor")
        if snapshot.status in ("unavailable", "too_few_links"):
            raise ShadowlocError("there is too little data to learn from just now")
        return Stand(xy_m, site.longest_period_s, self._feed, leader)

    def unfinished(self) -> list[Unfinished]:
        walks = []
        for goal in () if self._feed.recorded else get_args(Goal):
            with suppress(ShadowlocError, OSError):  # starting that walk will name the trouble
                if (found := self._find(goal)) and (route := found[1].route):
                    walks.append(Unfinished(goal, len(found[1].outcomes), len(route.steps)))
        return walks

    def discard(self, goal: Goal) -> None:
        """Its recording stays."""
        if found := self._find(goal):
            close_progress(found[0])

    def _find(self, goal: Goal) -> tuple[Path, Progress] | None:
        return find_unfinished(self._path(goal), job_mark(self._monitor.site, self._feed.source))

    def _path(self, goal: Goal) -> Path:
        return self._store.named_path.with_suffix(f".{goal}.csv")

    def _adjustable_model(self) -> Model:
        model = self._monitor.model
        if not model:
            raise ShadowlocError("there is no model yet; calibrate first")
        if model.source == "simulated" and self._feed.source != "simulated":
            raise ShadowlocError("this model is of a simulated room; calibrate afresh in the real one")
        return model
