"""Writing a site as TOML. Nothing is written that would not be read back."""

import os
from collections.abc import Sequence
from pathlib import Path

from shadowloc.errors import ShadowlocError
from shadowloc.files.atomic import atomic_write
from shadowloc.files.coordinates import METRES_PER_UNIT
from shadowloc.files.site_toml import SITE_FORMAT, SiteParser, is_toml
from shadowloc.site import FloorPlan, Point, Site


def write_site(site: Site, path: Path | str, unit: str = "m") -> None:
    """Writes the site with a comment on each setting, since people edit it."""
    write_checked(Path(path), site_text(site, Path(path), unit))


def site_text(site: Site, path: Path, unit: str) -> str:
    import tomlkit

    def toml(value: object) -> str:
        return str(tomlkit.item(value).as_string())

    if not is_toml(path):
        raise ShadowlocError(f"{path}: a site file's name must end in .toml")
    outline = toml(corners(site.outline_m or site.floor_m.tolist(), unit))
    doors = toml([corners(door, unit) for door in site.doors_m]) if site.doors_m else "[[[x, y], [x, y]]]"
    channels = toml(list(site.radio_channels))
    lines = [
        f"format = {format_of(site)}",
        f"name = {toml(site.name)}",
        f"units = {toml(unit)}  # of every length here: {', '.join(METRES_PER_UNIT)}",
        f"channels = {channels}  # from 11 to 26"
        if site.channels
        else f"default_channels = {channels}  # on the air, from 11 to 26; a recording may have others",
        f"tx_power_dbm = {site.tx_power_dbm:g}",
        f"round_period_s = {site.round_period_s:g}  # 0 is the full rate, which crowds out Zigbee",
        f"{'' if site.slowed_period_s else '# '}idle_period_s = {site.slowed_period_s or 4:g}"
        "  # while nobody moves, for nodes on batteries",
        f"{'# ' if site.sensitivity == 1 else ''}sensitivity = {site.sensitivity:g}  # lower it for a pet",
        f"{'' if site.outline_m else '# '}outline = {outline}  # the floor's corners, in order",
        f"{'' if site.doors_m else '# '}doors = {doors}  # the two ends of each gap in a wall",
        "",
        "# Where each node is mounted: id = [x, y]",
        "[nodes]",
        *(f"{node.id} = {toml(corner((node.x_m, node.y_m), unit))}" for node in site.nodes),
    ]
    for key, areas, comment in (
        ("rooms", site.rooms, 'Rooms, whose edges are walls: "hall"'),
        ("zones", site.zones, 'Named parts of the floor: "sofa"'),
        ("ignore", site.ignored, 'Where nobody is reported: "fan"'),
    ):
        if areas or key == "zones":
            lines += ["", f"# {comment} = [[x, y], [x, y], [x, y]]", f"[{key}]"]
            lines += [f"{toml(area.name)} = {toml(corners(area.polygon_m, unit))}" for area in areas]
    if site.plan:
        lines += [
            "",
            "# A picture of the floor, and where its lower left and upper right corners lie",
            "[plan]",
            f"image = {toml(image_name(site.plan, path))}",
            f"min = {toml(corner(site.plan.min_m, unit))}",
            f"max = {toml(corner(site.plan.max_m, unit))}",
        ]
    return "\n".join(lines) + "\n"


def image_name(plan: FloorPlan, site_path: Path) -> str:
    return Path(os.path.relpath(plan.image, site_path.parent.resolve())).as_posix()


def format_of(site: Site) -> int:
    """The oldest that holds the site, so that an earlier release opens all that it can."""
    is_new = site.rooms or site.doors_m or site.ignored or site.slowed_period_s or site.sensitivity != 1
    return SITE_FORMAT if is_new else 1


def corner(point_m: Point, unit: str) -> list[float]:
    return [round(float(length_m) / METRES_PER_UNIT[unit], 6) + 0.0 for length_m in point_m]


def corners(points_m: Sequence[Point], unit: str) -> list[list[float]]:
    return [corner(point_m, unit) for point_m in points_m]


def write_checked(path: Path, text: str) -> None:
    SiteParser(path, text).site()
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))
