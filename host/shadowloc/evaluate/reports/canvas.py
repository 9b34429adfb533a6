"""The look that all pictures share, and the floor that most are drawn on."""

import io
import logging
import textwrap
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke
from matplotlib.style import context
from PIL import Image

from shadowloc.errors import ShadowlocError
from shadowloc.evaluate.reports.palette import BLUE, INK, MUTED, ORANGE, RED, RULE
from shadowloc.files.atomic import atomic_write
from shadowloc.site import FloorPlan, Site
from shadowloc.walls import name_spot_m, walls_m

SERIES = (BLUE, ORANGE, "#178f5f", "#a348b5", RED, "#14a3b8", "#8a6534", "#b59a00", MUTED, INK)
HALO = [withStroke(linewidth=2.5, foreground="white")]

NARROW_INCHES = 3.4  # on a phone of 320 px, text of 9.5 pt is then about 11 px high
FORMATS = ("png", "svg", "pdf")
_PLAN_PIXELS = 1500
_STYLE = {
    "font.size": 9.5,
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(SERIES)})",
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "grid.color": RULE,
    "legend.frameon": False,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
}

Drawing = Callable[[Figure], None]

_log = logging.getLogger(__name__)


def render(drawing: Drawing, kind: str = "png") -> bytes:
    with context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(layout="compressed")
        drawing(figure)
        picture = io.BytesIO()
        figure.savefig(picture, format=kind, dpi=140, bbox_inches="tight", pad_inches=0.15)
    return picture.getvalue()


def save(drawing: Drawing, path: Path | str) -> None:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise ShadowlocError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    picture = render(drawing, kind)
    with atomic_write(path) as file:
        file.write(picture)


def add_title(figure: Figure, title: str) -> None:
    letters = int(9 * figure.get_figwidth())
    lines = [textwrap.fill(line, letters, max_lines=2) for line in title.splitlines()]
    figure.suptitle("\n".join(lines), x=0.01, ha="left")


def narrow_floor_height(site: Site) -> float:
    """In inches, of a panel with the floor's shape in a narrow picture."""
    width, height = floor_inches(site, 1)
    return (NARROW_INCHES - 0.5) * min(height / width, 1.6)


def floor_inches(site: Site, longest: float) -> tuple[float, float]:
    """The width and height of a panel with the floor's shape."""
    size_m = np.ptp(np.vstack([site.floor_m, site.node_xy_m]), axis=0)
    width, height = np.maximum(longest * size_m / size_m.max(), 0.4 * longest)
    return float(width), float(height)


def draw_floor(axes: Axes, site: Site) -> None:
    """The plan, walls, zones and numbered nodes. What is drawn with a zorder below 3 lies under the walls."""
    if site.plan:
        _draw_plan(axes, site.plan)
    walls = LineCollection(list(walls_m(site)), colors=MUTED, linewidths=1.6, capstyle="projecting", zorder=3)
    axes.add_collection(walls)
    axes.add_collection(LineCollection(site.doors_m, colors=MUTED, linewidths=0.8, linestyles=":", zorder=3))
    for room in site.rooms:
        axes.text(
            *name_spot_m(site, room),
            room.name,
            color=MUTED,
            ha="center",
            va="center",
            path_effects=HALO,
            zorder=5,
        )
    for area in site.ignored:
        axes.add_patch(
            Polygon(area.polygon_m, fill=False, edgecolor=MUTED, linewidth=0, hatch="///", zorder=3)
        )
    for zone in site.zones:
        corners_m = np.array(zone.polygon_m)
        axes.add_patch(Polygon(corners_m, fill=False, edgecolor=MUTED, linestyle="--", zorder=3))
        x_m, y_m = corners_m.mean(axis=0)
        axes.text(x_m, y_m, zone.name, ha="center", va="center", path_effects=HALO, zorder=5)
    x_m, y_m = site.node_xy_m.T
    axes.scatter(x_m, y_m, s=190, color=INK, edgecolors="white", zorder=6, clip_on=False)
    for node in site.nodes:
        axes.text(
            node.x_m,
            node.y_m,
            str(node.id),
            color="white",
            size=7,
            ha="center",
            va="center_baseline",
            zorder=7,
        )
    points_m = np.vstack([site.floor_m, site.node_xy_m])
    margin_m = 0.06 * np.ptp(points_m, axis=0).max()
    x_limits, y_limits = zip(points_m.min(axis=0) - margin_m, points_m.max(axis=0) + margin_m, strict=True)
    axes.set(xlim=x_limits, ylim=y_limits, aspect="equal", xlabel="x (m)", ylabel="y (m)")


def _draw_plan(axes: Axes, plan: FloorPlan) -> None:
    try:
        with Image.open(plan.image) as image:
            image.thumbnail((_PLAN_PIXELS, _PLAN_PIXELS))
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, Image.DecompressionBombError) as error:
        _log.warning("%s: the floor plan is left out of the picture: %s", plan.image, error)
        return
    (left, bottom), (right, top) = plan.min_m, plan.max_m
    axes.imshow(pixels, extent=(left, right, bottom, top), alpha=0.3, zorder=2.5)
