"""Positions that any program made of a recording, read onto that recording's rounds."""

import logging
from pathlib import Path

import numpy as np

from shadowloc.arrays import Floats, Ints
from shadowloc.errors import ShadowlocError
from shadowloc.files.cells import Numbering
from shadowloc.files.coordinates import METRES_PER_UNIT, PositionColumns
from shadowloc.files.tables import Rows, Table, open_table
from shadowloc.files.truths import PERSON_KEYS
from shadowloc.recording import Recording

MAX_ROWS = 10_000_000
MAX_PEOPLE = 8

log = logging.getLogger(__name__)


def read_positions(path: Path | str, recording: Recording) -> Floats:
    """(rounds, most people, 2), with NaN for none.

    A round takes the rows that are nearest in time, if they are within half a round of it.
    """
    with open_table(path, heading="time_s", short_rows="pad") as table:
        position, person = PositionColumns.require(table), table.find(*PERSON_KEYS)
        people = [] if person is None else [person]
        columns = [table.column("time_s"), *position.columns, *people]
        rows = table.read(columns, MAX_ROWS, names={column: Numbering() for column in people})
    for row in np.flatnonzero(np.isnan(rows.values[:, 0]))[:1]:
        raise table.error(int(rows.lines[row]), "a row needs time_s")
    for row in np.flatnonzero(np.isnan(rows.values[:, 1:3]).sum(axis=1) == 1)[:1]:
        position.point_m(
            rows.values[row, 1], rows.values[row, 2], int(rows.lines[row])
        )  # names the empty cell
    times_s = np.unique(rows.values[:, 0])
    rows = rows[~np.isnan(rows.values[:, 1])]
    rows = rows[rows.values[:, 0].argsort(kind="stable")]
    moment = times_s.searchsorted(rows.values[:, 0])
    place = np.arange(len(rows)) - moment.searchsorted(moment)
    _check_people(table, rows, place)
    xy_m = np.full(
        (len(times_s) + 1, place.max(initial=0) + 1, 2), np.nan
    )  # the last is for rounds with no row
    xy_m[moment, place] = rows.values[:, 1:3] * METRES_PER_UNIT[position.unit]
    return xy_m[_nearest(path, times_s, recording)]


def _check_people(table: Table, rows: Rows, place: Ints) -> None:
    """Rows at one time are scored by the nearest, which would flatter a method whose clock is only coarse."""
    keys = np.nan_to_num(np.delete(rows.values, [1, 2], axis=1), nan=-1)
    repeats = np.setdiff1d(np.arange(len(rows)), np.unique(keys, axis=0, return_index=True)[1])
    for row in repeats[:1]:
        cause = "has the time of another row; give times more exactly, or name people in a column person"
        raise table.error(int(rows.lines[row]), cause)
    for row in np.flatnonzero(place >= MAX_PEOPLE)[:1]:
        raise table.error(int(rows.lines[row]), f"more than {MAX_PEOPLE} people at one time")


def _nearest(path: Path | str, times_s: Floats, recording: Recording) -> Ints:
    """For each round, the index of its time among these, or -1."""
    rounds_s = recording.time_s
    half_s = float(np.median(np.diff(rounds_s))) / 2 if len(rounds_s) > 1 else np.inf
    nearest = np.searchsorted((times_s[:-1] + times_s[1:]) / 2, rounds_s)
    matched = np.abs(times_s[nearest] - rounds_s) <= half_s
    spans = (
        f"runs from {times_s[0]:.12g} to {times_s[-1]:.12g} s,"
        f" and {recording.name} from {rounds_s[0]:.12g} to {rounds_s[-1]:.12g} s"
    )
    if not matched.any():
        raise ShadowlocError(f"{path}: has no row at the time of a round; it {spans}")
    if times_s[0] < rounds_s[0] - 4 * half_s or times_s[-1] > rounds_s[-1] + 4 * half_s:
        log.warning("%s: %s; is it of that recording, and on its clock?", path, spans)
    return np.where(matched, nearest, -1)
