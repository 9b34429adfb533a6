"""Truth files, which say where people were, and lists of points to stand on."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shadowloc.files.atomic import atomic_write
from shadowloc.files.cells import Numbering, Words
from shadowloc.files.coordinates import POSITION_HEADING, PositionColumns
from shadowloc.files.site_checks import check_near_site
from shadowloc.files.tables import Table, open_table
from shadowloc.files.text import COMPRESSIONS
from shadowloc.files.truth_tracks import Sample, track_spans
from shadowloc.site import Point, Site
from shadowloc.truth import Span, Truth

MAX_SPANS = 500_000
MAX_POINTS = 10_000
MAX_PEOPLE_AT_ONCE = 20

_PEOPLE = ("people", "count")
PERSON_KEYS = ("person", "person_id", "subject", "id")
_ORIGIN_FORMS = ("{}", "from_{}", "start_{}", "{}_from", "{}_start")
_TARGET_FORMS = ("to_{}", "end_{}", "{}_to", "{}_end")
_COORDINATE = re.compile(r"(^|[\W_]|to|end|stop|dest)[xy]([\W_\d]|to|end|stop|$)")


def truth_path(recording_path: Path | str) -> Path:
    """walk.truth.csv, for walk.txt or walk.csv.gz."""
    path = Path(recording_path)
    if path.suffix.lower() in COMPRESSIONS:
        path = path.with_suffix("")
    return path.with_name(f"{path.stem}.truth.csv")


def find_truth(recording_path: Path | str) -> Path | None:
    """The recording's truth file if it has one, in any letter case, compressed or not."""
    expected = truth_path(recording_path)
    if expected.exists():
        return expected
    endings = {f".truth.csv{suffix}" for suffix in ("", *COMPRESSIONS)}
    stem = expected.name.removesuffix(".truth.csv")
    beside = sorted(path for path in expected.parent.glob("*") if path.name.startswith(stem))
    return next((path for path in beside if path.name[len(stem) :].lower() in endings), None)


def read_truth(path: Path | str, site: Site) -> Truth:
    """From spans or from a track. The spans are in order of time, whatever the order of the rows."""
    with open_table(path, heading="start_s|end_s|time_s", short_rows="pad") as table:
        is_track = "time_s" in table.keys and not {"start_s", "end_s"} & set(table.keys)
        spans = track_spans(table, _read_samples(table, site)) if is_track else _read_spans(table, site)
    spans.sort(key=lambda item: (item[0].start_s, item[0].end_s, item[0].from_m or (), item[0].to_m or ()))
    _check_overlaps(table, spans)
    return Truth(tuple(span for span, _ in spans))


def write_truth(path: Path | str, truth: Truth) -> None:
    has_counts = any(span.people for span in truth.spans)
    lines = ["start_s,end_s,x_m,y_m,to_x_m,to_y_m" + ",people" * has_counts]
    for span in truth.spans:
        values = [span.start_s, span.end_s, *(span.from_m or (None, None)), *(span.to_m or (None, None))]
        values += [span.people] * has_counts
        lines.append(",".join("" if value is None else f"{round(value, 6):.16g}" for value in values))
    with atomic_write(path) as file:
        file.write("\n".join([*lines, ""]).encode())


def read_points(path: Path | str, site: Site) -> tuple[Point, ...]:
    """The rows of a table with columns x_m and y_m, in the order given."""
    with open_table(path, POSITION_HEADING, bare_width=2, short_rows="pad") as table:
        if not table.names and table.width > 2:
            raise table.error(table.header_line, "add a header that names the columns x_m and y_m")
        position = PositionColumns.require(table)
        rows = table.read(position.columns, MAX_POINTS)
    points = []
    for (x, y), line in zip(rows.values.tolist(), rows.lines.tolist(), strict=True):
        point_m = _point_on_site(position, x, y, line, site)
        if point_m is None:
            raise table.error(line, "the row has no position")
        points.append(point_m)
    return tuple(points)


def _read_spans(table: Table, site: Site) -> list[tuple[Span, int]]:
    times = table.column("start_s"), table.column("end_s")
    origin, target = _origin(table), PositionColumns.find(table, _TARGET_FORMS)
    _refuse_other_positions(table, origin, target)
    spans = []
    for row, line in _read_rows(table, [*times, table.find(*_PEOPLE)], [origin, target]):
        start_s, end_s, people, x, y, to_x, to_y = row
        if math.isnan(start_s) or math.isnan(end_s):
            raise table.error(line, "a row needs both start_s and end_s")
        if not origin and math.isnan(people):  # a count that was left out is not a count of 0
            raise table.error(
                line, "people is empty; write 0 for nobody, or leave the row out if it is not known"
            )
        if end_s <= start_s:
            raise table.error(line, f"end_s ({end_s:g}) must be later than start_s ({start_s:g})")
        from_m = _point_on_site(origin, x, y, line, site)
        to_m = _point_on_site(target, to_x, to_y, line, site)
        if to_m and not from_m:
            raise table.error(line, "the row says where the walk ends, but not where it starts")
        spans.append((Span(start_s, end_s, from_m, to_m, _people(table, people, from_m, line) or None), line))
    return spans


def _read_samples(table: Table, site: Site) -> list[Sample]:
    origin, person = _origin(table), table.find(*PERSON_KEYS)
    columns = [table.column("time_s"), person, table.find(*_PEOPLE)]
    names = {} if person is None else {person: Numbering()}
    samples = []
    for (time_s, who, people, x, y), line in _read_rows(table, columns, [origin], names):
        if math.isnan(time_s):
            raise table.error(line, "the row has no time")
        point_m = _point_on_site(origin, x, y, line, site)
        count = _people(table, people, point_m, line)
        samples.append(Sample(time_s, -1 if math.isnan(who) else who, point_m, count, line))
    return samples


def _read_rows(
    table: Table,
    columns: list[int | None],
    positions: list[PositionColumns | None],
    names: Words | None = None,
) -> Iterator[tuple[list[float], int]]:
    """Each row's numbers and its line. A column that the table lacks is empty."""
    columns = columns + [column for each in positions for column in (each.columns if each else (None, None))]
    rows = table.read([column for column in columns if column is not None], MAX_SPANS, names=names)
    values = np.full((len(rows), len(columns)), np.nan)
    values[:, [column is not None for column in columns]] = rows.values
    return zip(values.tolist(), rows.lines.tolist(), strict=True)


def _origin(table: Table) -> PositionColumns | None:
    """A file of counts needs no positions."""
    find = PositionColumns.require if table.find(*_PEOPLE) is None else PositionColumns.find
    return find(table, _ORIGIN_FORMS)


def _refuse_other_positions(
    table: Table, origin: PositionColumns | None, target: PositionColumns | None
) -> None:
    """Passed over, they might turn every walk into a stand."""
    for column, key in enumerate(table.keys):
        if not target and _COORDINATE.search(key) and not (origin and column in origin.columns):
            raise table.error(
                table.header_line,
                f"column {table.label(column)!r} looks like a position; "
                "name where a walk ends to_x_m and to_y_m, or else remove it",
            )


def _people(table: Table, cell: float, point_m: Point | None, line: int) -> int | None:
    """The count, unless it only says that the person at the row's position is one."""
    if math.isnan(cell) or (point_m and cell == 1):
        return None
    if cell not in range(MAX_PEOPLE_AT_ONCE + 1):
        raise table.error(line, f"people must be a whole number from 0 to {MAX_PEOPLE_AT_ONCE}, not {cell:g}")
    if point_m and not cell:
        raise table.error(line, "the row has a position, but says that nobody is there")
    return int(cell)


def _point_on_site(
    position: PositionColumns | None, x: float, y: float, line: int, site: Site
) -> Point | None:
    point_m = position.point_m(x, y, line) if position else None
    if position and point_m:
        check_near_site(site, point_m, f"{position.table.path}, line {line}:")
    return point_m


def _is_empty(span: Span) -> bool:
    return span.from_m is None and not span.people


def _check_overlaps(table: Table, spans: list[tuple[Span, int]]) -> None:
    """Rows that overlap are several people, so none of them may give another count, or be a copy."""
    running: list[tuple[Span, int]] = []
    for span, line in spans:
        running = [item for item in running if item[0].end_s > span.start_s]
        for other, other_line in running:
            if _is_empty(span) != _is_empty(other):
                raise table.error(
                    line, f"overlaps line {other_line}, but one of them says that nobody is there"
                )
            if span == other and span.from_m:
                raise table.error(line, f"repeats line {other_line}, which would put two people in one place")
        running.append((span, line))
        counts = {each.people for each, _ in running if each.people}
        if counts and (len(counts) > 1 or sum(bool(each.from_m) for each, _ in running) > min(counts)):
            raise table.error(
                line, f"overlaps line {running[0][1]}, and they disagree on the number of people"
            )
        if len(running) > MAX_PEOPLE_AT_ONCE:
            raise table.error(line, f"more than {MAX_PEOPLE_AT_ONCE} rows overlap at {span.start_s:g} s")
