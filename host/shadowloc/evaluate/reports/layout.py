"""The picture of a layout. It is drawn with Pillow, since matplotlib takes a second to load and lay out."""

import logging
import math
import textwrap
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from shadowloc.errors import ShadowlocError
from shadowloc.evaluate.coverage import Coverage
from shadowloc.evaluate.reports.palette import INK, MUTED, RED
from shadowloc.files.atomic import atomic_write
from shadowloc.files.coordinates import METRES_PER_UNIT
from shadowloc.site import FloorPlan, Point, Site
from shadowloc.walls import name_spot_m, walls_m

_OVERSAMPLING = 2  # Pillow draws jagged lines. Sizes below are before the picture is reduced
_FLOOR_PX, _MARGIN_PX, _HEADING_PX, _LEAST_WIDTH_PX = 1400, 150, 110, 1300
_FEWEST_LINKS, _MOST_LINKS, _BLIND = "#f4f8fd", "#4a90e2", "#f6bcc1"

_log = logging.getLogger(__name__)


def plot_layout(site: Site, path: Path | str, unit: str = "m", cover: Coverage | None = None) -> None:
    if Path(path).suffix.lower() != ".png":
        raise ShadowlocError(f"{path}: a picture's name must end in .png")
    cover, sheet = cover or Coverage.of(site), _Sheet(site)
    sheet.shade(cover, site)
    if site.plan:
        sheet.underlay(site.plan)
    sheet.mark_floor(site)
    for spot in cover.blind_spots:
        sheet.label(spot.xy_m, "blind", RED)
    sheet.mark_axes(unit)
    spots = len(cover.blind_spots)
    verdict = f"{len(site.nodes)} nodes, {spots or 'no'} blind spot{'s' * (spots != 1)}."
    key = f"Darker where a person disturbs more links, up to {cover.links.max():.0f}."
    sheet.pen.text((40, 30), textwrap.shorten(site.name, 50, placeholder="…"), INK, _font(44))
    sheet.pen.text((40, 95), f"{verdict} {key}", MUTED, _font(28))
    with atomic_write(path) as file:
        sheet.image.reduce(_OVERSAMPLING).save(file, "PNG", compress_level=3)


class _Sheet:
    def __init__(self, site: Site) -> None:
        points_m = np.vstack([site.floor_m, site.node_xy_m])
        self._low_m, self._high_m = points_m.min(axis=0), points_m.max(axis=0)
        self._px_per_m = _FLOOR_PX / (self._high_m - self._low_m).max()
        width, height = ((self._high_m - self._low_m) * self._px_per_m + 2 * _MARGIN_PX).astype(int).tolist()
        self.image = Image.new("RGB", (max(width, _LEAST_WIDTH_PX), height + _HEADING_PX), "white")
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def px(self, points_m: ArrayLike) -> list[tuple[int, int]]:
        from_corner_m = (np.asarray(points_m) - (self._low_m[0], self._high_m[1])) * (1, -1)
        points_px = from_corner_m * self._px_per_m + (_MARGIN_PX + 30, _MARGIN_PX + _HEADING_PX - 30)
        return [(round(x), round(y)) for x, y in points_px.tolist()]

    def shade(self, cover: Coverage, site: Site) -> None:
        levels = Image.fromarray((255 * cover.links[::-1] / max(cover.links.max(), 1)).astype(np.uint8))
        shades = ImageOps.colorize(levels.filter(ImageFilter.GaussianBlur(1.5)), _FEWEST_LINKS, _MOST_LINKS)
        floor = Image.new("1", self.image.size)
        ImageDraw.Draw(floor).polygon(self.px(site.floor_m), 1)
        (left, bottom), (right, top) = self.px([cover.min_m, cover.max_m])
        box = left, top, right, bottom
        self.image.paste(
            shades.resize((right - left, bottom - top), Image.Resampling.BILINEAR), box, floor.crop(box)
        )
        blind = Image.new("1", self.image.size)
        for spot in cover.blind_spots:
            for index, ring_m in enumerate(spot.rings_m):
                ImageDraw.Draw(blind).polygon(self.px(ring_m), int(index == 0))
        self.image.paste(_BLIND, mask=blind)

    def underlay(self, plan: FloorPlan) -> None:
        try:
            with Image.open(plan.image) as image:
                image.thumbnail((_FLOOR_PX, _FLOOR_PX))
                placed = self._placed(image.convert("RGBA"), plan.min_m, plan.max_m)
        except (OSError, Image.DecompressionBombError) as error:
            _log.warning("%s: the floor plan is left out of the picture: %s", plan.image, error)
            return
        self.image.paste(placed, mask=placed.getchannel("A").point(lambda alpha: 0.3 * alpha))

    def mark_floor(self, site: Site) -> None:
        for area in site.ignored:
            self.pen.polygon(self.px(area.polygon_m), MUTED + "60")
        for zone in site.zones:
            self.pen.line(self.px(zone.polygon_m + zone.polygon_m[:1]), MUTED, 2)
        for wall in walls_m(site):
            self.pen.line(self.px(wall), INK, 6)
        for zone in site.zones + site.ignored:
            self.label(np.mean(zone.polygon_m, axis=0).tolist(), zone.name, MUTED)
        for room in site.rooms:
            self.label(name_spot_m(site, room), room.name, INK)
        for node_id, (x, y) in zip(site.node_ids, self.px(site.node_xy_m), strict=True):
            self.pen.ellipse((x - 28, y - 28, x + 28, y + 28), INK, "white", 3)
            self.pen.text((x, y), str(node_id), "white", _font(26), "mm")

    def mark_axes(self, unit: str) -> None:
        low, high = self._low_m / METRES_PER_UNIT[unit], self._high_m / METRES_PER_UNIT[unit]
        least = (high - low).max() / 12
        step = next(
            step for each in (1, 2, 5, 10) if (step := each * 10 ** math.floor(math.log10(least))) >= least
        )
        ((left, bottom),) = self.px([self._low_m])
        for axis in (0, 1):
            for value in np.arange(math.ceil(low[axis] / step), high[axis] / step + 1e-6) * step:
                ((x, y),) = self.px([(value * METRES_PER_UNIT[unit],) * 2])
                tick = ((x, bottom + 36), (x, bottom + 48)) if axis == 0 else ((left - 36, y), (left - 48, y))
                self.pen.line(tick, MUTED, 2)
                self.pen.text(tick[1], f" {value:g} ", MUTED, _font(28), ("ma", "rm")[axis])
        self.pen.text((left, bottom + 95), f"x to the right and y upwards, in {unit}", MUTED, _font(28))

    def label(self, xy_m: Sequence[float], text: str, colour: str) -> None:
        self.pen.text(self.px([xy_m])[0], text, colour, _font(32), "mm", stroke_width=4, stroke_fill="white")

    def _placed(self, image: Image.Image, min_m: Point, max_m: Point) -> Image.Image:
        """On a clear sheet, over this rectangle of floor."""
        (left, bottom), (right, top) = self.px([min_m, max_m])
        across, down = image.width / max(right - left, 1), image.height / max(bottom - top, 1)
        matrix = across, 0, -left * across, 0, down, -top * down
        return image.transform(self.image.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """The reports' own, which has far more letters than Pillow's."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
