"""Pictures of how positions compare with the truth."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from shadowloc.arrays import Floats
from shadowloc.evaluate.reports.canvas import (
    NARROW_INCHES,
    SERIES,
    add_title,
    draw_floor,
    floor_inches,
    narrow_floor_height,
    save,
)
from shadowloc.evaluate.reports.palette import BLUE, ORANGE, RED
from shadowloc.localize.scoring import score
from shadowloc.site import Site
from shadowloc.track import Track
from shadowloc.truth import Truth

_TRUTH = "#b4bdc7"
_LOSS_STEPS = 0, 0.05, 0.1, 0.15, 0.25, 0.5, 1
_LOSS_SHADES = ListedColormap(["#d5dbe1", "#a5c4e8", "#4f93dc", "#e9b000", ORANGE, RED])
_LOSS_WIDTHS = np.array([0.6, 0.7, 0.8, 1.6, 2.2, 2.8])
_MOST_DOTS = 6000
_ERROR_CELLS_A_SIDE = 14


def plot_track(site: Site, track: Track, truth: Truth, path: Path | str, title: str) -> None:
    save(partial(draw_track, site, track, truth, title), path)


def draw_track(
    site: Site, track: Track, truth: Truth, title: str, figure: Figure, narrow: bool = False
) -> None:
    """The floor from above, and beside it, or below if it is `narrow`, each coordinate over time."""
    if narrow:
        height = narrow_floor_height(site)
        figure.set_size_inches(NARROW_INCHES, height + 4.2)
        figure.set_layout_engine("constrained")
        panels = figure.subplot_mosaic("f;x;y", height_ratios=[height, 1.1, 1.1])
    else:
        width, height = floor_inches(site, 4.6)
        figure.set_size_inches(width + 6.2, max(height, 3.2) + 1.2)
        panels = figure.subplot_mosaic("fx;fy", width_ratios=[width, 5])
    floor = panels["f"]
    spans = [span for span in truth.spans if span.from_m]
    times_s = np.array([(span.start_s, span.end_s) for span in spans]).reshape(-1, 2)
    ends_m = np.array([(span.from_m, span.to_m or span.from_m) for span in spans]).reshape(-1, 2, 2)
    shown = (times_s[:, 1] >= track.time_s[0]) & (times_s[:, 0] <= track.time_s[-1])
    times_s, ends_m = times_s[shown], ends_m[shown]
    floor.plot(
        *_strokes(ends_m).T, color=_TRUTH, linewidth=5, solid_capstyle="round", label="truth", zorder=2
    )
    stands_m = ends_m[(ends_m[:, 0] == ends_m[:, 1]).all(axis=1), 0]
    floor.scatter(stands_m[:, 0], stands_m[:, 1], s=130, color=_TRUTH, linewidths=0, zorder=2)

    rounds = slice(None, None, 1 + len(track) // _MOST_DOTS)
    time_s, person, xy_m = track.time_s[rounds], track.person[rounds], track.xy_m[rounds]
    size = float(np.clip(7000 / len(time_s), 2, 12))
    for whose, colour, label in ((person == 1, BLUE, "found"), (person > 1, ORANGE, "found, others")):
        moments, places = np.nonzero(whose)
        if len(moments):
            found_m = xy_m[moments, places]
            floor.scatter(
                found_m[:, 0], found_m[:, 1], s=size, color=colour, linewidths=0, label=label, zorder=4
            )
            for axis, name in enumerate("xy"):
                panels[name].scatter(
                    time_s[moments], found_m[:, axis], 0.7 * size, colour, linewidths=0, zorder=4
                )
    draw_floor(floor, site)
    for axis, (name, limits) in enumerate({"x": floor.get_xlim(), "y": floor.get_ylim()}.items()):
        lines = _strokes(np.dstack([times_s, ends_m[..., axis]]))
        panels[name].plot(*lines.T, color=_TRUTH, linewidth=5, solid_capstyle="round")
        panels[name].set(ylabel=f"{name} (m)", ylim=limits)
        panels[name].grid(axis="y")
    panels["x"].sharex(panels["y"])
    panels["x"].tick_params(labelbottom=False)
    panels["y"].set(xlabel="time (s)", xlim=(track.time_s[0] - 1, track.time_s[-1] + 1))

    error_m = score(track, truth).error_m
    if len(error_m):
        figures = f"mean error {error_m.mean():.2f} m", f"90% within {np.quantile(error_m, 0.9):.2f} m"
        floor.set_title((",\n" if narrow else ", ").join(figures))
    panels["x"].legend(
        *floor.get_legend_handles_labels(),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=2 if narrow else 3,
        markerscale=np.sqrt(36 / size),
        borderaxespad=0,
    )
    add_title(figure, title)


def _strokes(ends: Floats) -> Floats:
    """Separate lines, (lines, 2, 2), as one line with gaps."""
    return np.pad(ends, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)


def draw_error_map(
    site: Site, true_xy_m: Floats, error_m: Floats, title: str, figure: Figure, narrow: bool = False
) -> None:
    """The mean error by where the person really was. Floor that nobody visited stays white."""
    axes = _floor_panel(site, title, figure, narrow)
    points_m = np.vstack([site.floor_m, true_xy_m])
    cell_m = np.ptp(points_m, axis=0).max() / _ERROR_CELLS_A_SIDE
    edges_m = [np.arange(axis.min() - cell_m / 2, axis.max() + cell_m, cell_m) for axis in points_m.T]
    visits = np.histogramdd(true_xy_m, edges_m)[0]
    mean_m = np.histogramdd(true_xy_m, edges_m, weights=error_m)[0] / np.where(visits, visits, np.nan)
    cells = axes.pcolormesh(
        *edges_m,
        mean_m.T,
        cmap="YlOrRd",
        vmin=0,
        vmax=max(1, np.nanmax(mean_m)),
        edgecolors="white",
        zorder=2,
    )
    _add_scale(figure, cells, "mean error (m)", narrow)
    draw_floor(axes, site)


def draw_link_health(
    site: Site, heard_share: Floats, title: str, figure: Figure, narrow: bool = False
) -> None:
    """`heard_share` is (receiver, sender). Links that lose the most are drawn last and boldest."""
    axes = _floor_panel(site, title, figure, narrow)
    pairs = np.transpose(np.triu_indices(len(site.nodes), 1))
    lost = 1 - (heard_share + heard_share.T)[tuple(pairs.T)] / 2
    order, step = np.argsort(lost), BoundaryNorm(_LOSS_STEPS, _LOSS_SHADES.N, clip=True)
    widths = _LOSS_WIDTHS[step(lost[order])]
    links = LineCollection(list(site.node_xy_m[pairs[order]]), linewidths=widths, zorder=2)
    links.set(array=lost[order], cmap=_LOSS_SHADES, norm=step)
    axes.add_collection(links)
    _add_scale(figure, links, "readings lost", narrow, PercentFormatter(1, 0))
    draw_floor(axes, site)


def _floor_panel(site: Site, title: str, figure: Figure, narrow: bool) -> Axes:
    width, height = floor_inches(site, 4.2)
    figure.set_size_inches(
        (NARROW_INCHES, narrow_floor_height(site) + 1.8) if narrow else (width + 1.6, height + 0.9)
    )
    add_title(figure, title)
    return figure.subplots()


def _add_scale(
    figure: Figure, shades: ScalarMappable, label: str, narrow: bool, numbers: PercentFormatter | None = None
) -> None:
    location, length = ("bottom", 1) if narrow else ("right", 0.7)
    figure.colorbar(
        shades, label=label, location=location, shrink=length, format=numbers
    ).outline.set_visible(False)


def draw_error_cdf(errors_m: Mapping[str, Floats], title: str, figure: Figure, narrow: bool = False) -> None:
    """A curve for each method, the first one bold. Methods whose names start alike share a colour."""
    if narrow:
        figure.set_size_inches(NARROW_INCHES, 3.2 + 0.22 * len(errors_m))
    else:
        figure.set_size_inches((9.5, 4.4) if len(errors_m) > 1 else (4.8, 4.4))
    axes = figure.subplots()
    shares = np.linspace(0, 1, 201)
    families = list(dict.fromkeys(name.split(",")[0] for name in errors_m))
    drawn: list[str] = []
    for name, error_m in errors_m.items():
        family = name.split(",")[0]
        lap, colour = divmod(families.index(family), len(SERIES))
        axes.plot(
            np.quantile(error_m, shares),
            shares,
            color=SERIES[colour],
            linestyle=("-", "--", ":", "-.")[(drawn.count(family) + 2 * lap) % 4],
            linewidth=1.4 if drawn else 2.8,
            zorder=2 if drawn else 3,
            label=name,
        )
        drawn.append(family)
    widest_m = max(np.quantile(error_m, 0.99 if len(errors_m) == 1 else 0.9) for error_m in errors_m.values())
    axes.set(
        xlim=(0, max(0.1, 1.1 * widest_m)), ylim=(0, 1.01), xlabel="error (m)", ylabel="positions within it"
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    if len(errors_m) > 1:
        best_first = sorted(axes.lines, key=lambda line: errors_m[str(line.get_label())].mean())
        figure.legend(handles=best_first, loc="outside lower left" if narrow else "outside right center")
    add_title(figure, title)
