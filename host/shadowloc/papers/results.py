"""What an experiment yields, and the folder that it is written to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shadowloc.arrays import Floats
from shadowloc.evaluate.reports.canvas import add_title, render
from shadowloc.evaluate.reports.page import Picture, Section, write_page
from shadowloc.evaluate.reports.palette import INK, MUTED
from shadowloc.evaluate.reports.tables import Table
from shadowloc.files.atomic import atomic_write

_PANELS_A_ROW = 2
_MOST_MARKERS = 12


@dataclass(frozen=True)
class Panel:
    """Curves over one x axis. Words as x values are spaced evenly."""

    title: str
    x_label: str
    y_label: str
    x: Sequence[float] | Sequence[str] | Floats
    curves: Mapping[str, Sequence[float] | Floats]
    published: Mapping[str, float] = field(default_factory=dict)  # the paper's figures, drawn as level lines
    marks: Sequence[float] = ()  # x values at which something changes


@dataclass(frozen=True)
class Result:
    name: str  # of its files
    heading: str
    basis: str  # "simulated room", or the data set and who measured it
    table: Table
    panels: Sequence[Panel] = ()

    @property
    def headed_table(self) -> Table:
        """The table as it stands under the heading, without saying the same twice."""
        return replace(self.table, title="") if self.table.title == self.heading else self.table

    def as_text(self) -> str:
        return f"== {self.heading} [{self.basis}]\n{self.headed_table.as_text().lstrip()}"


class ResultsFolder:
    """NAME.csv and a picture for each result, and index.html with all so far."""

    def __init__(self, path: Path, kinds: Sequence[str] = ("png",)) -> None:
        self.path, self._kinds = path, kinds
        self.index = path / "index.html"
        self.sections: list[Section] = []

    def add(self, result: Result) -> None:
        table = result.table
        labelled = replace(
            table, columns=[*table.columns, "basis"], rows=[[*row, result.basis] for row in table.rows]
        )
        self._write(f"{result.name}.csv", labelled.as_csv().encode())
        parts: list[Table | Picture] = [result.headed_table]
        if result.panels:
            pictures = {kind: render(partial(_draw, result), kind) for kind in {"png", *self._kinds}}
            for kind in self._kinds:
                self._write(f"{result.name}.{kind}", pictures[kind])
            parts.append(Picture(result.heading, pictures["png"]))
        self.sections.append(Section(result.heading, parts, result.basis))
        subtitle = "Measured by host reproduce. Figures marked as the paper's are quoted from it."
        write_page(self.index, "The papers' experiments", subtitle, self.sections)

    def _write(self, name: str, content: bytes) -> None:
        with atomic_write(self.path / name) as file:
            file.write(content)


def _draw(result: Result, figure: Figure) -> None:
    columns = min(len(result.panels), _PANELS_A_ROW)
    rows = -(-len(result.panels) // columns)
    figure.set_size_inches(4.6 * columns + 1.8, 3.0 * rows + 0.9)
    scales: dict[str, Axes] = {}
    for place, panel in enumerate(result.panels, start=1):
        axes = figure.add_subplot(rows, columns, place, sharey=scales.get(panel.y_label))
        scales[panel.y_label] = axes
        _draw_panel(panel, axes)
    figure.axes[columns - 1].legend(loc="upper left", bbox_to_anchor=(1.02, 1))
    add_title(figure, result.heading)
    figure.supxlabel(result.basis, x=0.01, ha="left", size="medium", color=MUTED)


def _draw_panel(panel: Panel, axes: Axes) -> None:
    marker = "o" if len(panel.x) <= _MOST_MARKERS else ""
    # Of two curves the first is wider, so that it still shows where they coincide.
    widths = [3.5, 1.5] if len(panel.curves) == 2 and not marker else [1.5] * len(panel.curves)
    for (label, values), width in zip(panel.curves.items(), widths, strict=True):
        axes.plot(panel.x, values, label=label, linewidth=width, marker=marker, markersize=3.5)
    for (label, level), dashes in zip(panel.published.items(), ("--", ":", "-."), strict=False):
        axes.axhline(level, color=INK, linestyle=dashes, linewidth=1, label=label)
    for mark in panel.marks:
        axes.axvline(mark, color=INK, linewidth=0.6, alpha=0.4)
    if all(isinstance(value, int) for value in panel.x):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.grid(axis="y")
