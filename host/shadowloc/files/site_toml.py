"""Reading a site from TOML."""

import difflib
import logging
import math
import os
import tomllib
import unicodedata
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from shadowloc.errors import ShadowlocError
from shadowloc.files.coordinates import METRES_PER_UNIT, to_metres
from shadowloc.files.site_checks import check_site, check_walls, checked_channels
from shadowloc.files.text import NOT_UTF_8, UNDECODED, read_lines
from shadowloc.site import FloorPlan, Node, Point, Segment, Site, Zone

log = logging.getLogger(__name__)

SITE_FORMAT = 2  # it added rooms, doors, ignore, idle_period_s and sensitivity
MAX_SITE_CHARACTERS = 1_000_000
TX_POWER_DBM = (-22.0, 20.0)  # from the bare chip's least to an amplifier's most
ROUND_PERIOD_S = (0.0, 60.0)
IDLE_PERIOD_S = (0.0, 25.0)
SENSITIVITY = (0.2, 1.0)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")

_KEYS = (
    "format",
    "name",
    "units",
    "channels",
    "default_channels",
    "tx_power_dbm",
    "round_period_s",
    "idle_period_s",
    "sensitivity",
    "outline",
    "doors",
    "nodes",
    "rooms",
    "zones",
    "ignore",
    "plan",
)


def is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def read_site_text(path: Path) -> str:
    text = ""
    with closing(read_lines(path)) as lines:
        for number, line in enumerate(lines, start=1):
            if UNDECODED in line:
                raise ShadowlocError(f"{path}, line {number}: {NOT_UTF_8}")
            text += line
            if len(text) > MAX_SITE_CHARACTERS:
                raise ShadowlocError(f"{path}: longer than the limit of {MAX_SITE_CHARACTERS:,} characters")
    return text


def read_site_toml(path: Path) -> Site:
    return SiteParser(path, read_site_text(path)).site()


def clean_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def _is_door(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(isinstance(end, list) for end in value)


class SiteParser:
    """Checks each value's type and range, and names its key when it is wrong."""

    def __init__(self, path: Path, text: str):
        self._path = path
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise ShadowlocError(f"{path}: is not valid TOML: {error}") from error
        if not document:
            raise ShadowlocError(f"{path}: is empty")
        self.version = version = self._number(document.get("format", SITE_FORMAT), "format")
        if version > SITE_FORMAT:
            raise ShadowlocError(
                f"{path}: is site format {version:g}, from a newer release; upgrade shadowloc"
            )
        self._settings = self._section(document, "", _KEYS)
        self.unit = self._text(self._settings.get("units", "m"), "units").lower()
        if self.unit not in METRES_PER_UNIT:
            raise self._error("units", f"must be one of {', '.join(METRES_PER_UNIT)}")

    def site(self, needs_nodes: bool = True) -> Site:
        """Without `needs_nodes`, it may be an outline or rooms whose nodes are yet to be placed."""
        settings = self._settings
        site = Site(self._nodes(), zones=self._areas("zones", "zone"), plan=self._plan())
        site = replace(
            site,
            name=self._text(settings.get("name", self._path.stem), "name"),
            channels=self._channels("channels"),
            default_channels=self._channels("default_channels") or site.default_channels,
            file_zones=site.zones,
            rooms=self._areas("rooms", "room"),
            doors_m=self._doors(),
            ignored=self._areas("ignore", "ignored area"),
            outline_m=self._points(settings["outline"], "outline") if "outline" in settings else None,
            tx_power_dbm=self._setting("tx_power_dbm", site.tx_power_dbm, TX_POWER_DBM),
            round_period_s=self._setting("round_period_s", site.round_period_s, ROUND_PERIOD_S),
            idle_period_s=round(self._setting("idle_period_s", site.idle_period_s, IDLE_PERIOD_S), 1),
            sensitivity=self._setting("sensitivity", site.sensitivity, SENSITIVITY),
        )
        if site.idle_period_s != site.slowed_period_s:
            raise self._error("idle_period_s", "must be longer than round_period_s, which must be above 0")
        if site.nodes or not (site.outline_m or site.rooms):
            check_site(site, str(self._path))
        elif needs_nodes:
            raise ShadowlocError(f"{self._path}: has no nodes yet; `host init` or `host edit` places them")
        else:
            check_walls(site, str(self._path))
        return site

    def _nodes(self) -> tuple[Node, ...]:
        nodes = []
        for key, value in self._entries("nodes", "1 = [x, y]").items():
            if not key.isdecimal() or len(key) > 9:
                hint = "; move this setting above [nodes]" if key.lower() in _KEYS else ""
                raise self._error(f"node {key!r}", f"a node's id must be a whole number{hint}")
            nodes.append(Node(int(key), *self._point(value, f"node {key}")))
        return tuple(nodes)

    def _areas(self, key: str, kind: str) -> tuple[Zone, ...]:
        areas = []
        for name, corners in self._entries(key, "name = [[x, y], [x, y], [x, y]]").items():
            if name.lower() == "doors" and isinstance(corners, list) and all(map(_is_door, corners)):
                raise self._error(
                    f"{kind} {name!r}", "move this setting above [nodes] and all other sections"
                )
            areas.append(Zone(clean_name(name), self._points(corners, f"{kind} {name!r}")))
        return tuple(areas)

    def _doors(self) -> tuple[Segment, ...]:
        doors = self._settings.get("doors", [])
        if not isinstance(doors, list) or not all(map(_is_door, doors)):
            raise self._error("doors", "must be a list of each door's two ends, such as [[[1, 0], [1.9, 0]]]")
        return tuple(
            (self._point(first, f"door {number}"), self._point(second, f"door {number}"))
            for number, (first, second) in enumerate(doors, start=1)
        )

    def _channels(self, key: str) -> tuple[int, ...] | None:
        channels = self._settings.get(key)
        if channels is None:
            return None
        if not isinstance(channels, list) or not all(isinstance(channel, int) for channel in channels):
            raise self._error(key, "must be a list of whole numbers, such as [14, 19, 24, 26]")
        return checked_channels(channels, str(self._path))

    def _plan(self) -> FloorPlan | None:
        if "plan" not in self._settings:
            return None
        plan = self._section(self._entries("plan", 'image = "plan.png"'), "plan.", ("image", "min", "max"))
        image = Path(
            os.path.normpath(self._path.parent.resolve() / self._text(plan.get("image"), "plan.image"))
        )
        if image.suffix.lower() not in IMAGE_SUFFIXES or "\0" in str(image):
            raise self._error("plan.image", f"must name a picture: {', '.join(IMAGE_SUFFIXES)}")
        low, high = self._point(plan.get("min"), "plan.min"), self._point(plan.get("max"), "plan.max")
        if low[0] >= high[0] or low[1] >= high[1]:
            raise self._error("plan", "min is the picture's lower left corner and max its upper right")
        if not image.is_file():
            log.warning("%s, plan.image: there is no file %s", self._path, image)
        return FloorPlan(str(image), low, high)

    def _section(self, values: dict[str, Any], prefix: str, known: Sequence[str]) -> dict[str, Any]:
        """The values by lower-case key. An unknown key is refused, since it is most likely a misspelt one."""
        section = {}
        for key, value in values.items():
            if key.lower() in section:
                raise self._error(prefix + key, "is given twice")
            if key.lower() not in known:
                close = difflib.get_close_matches(key.lower(), known, n=1)
                hint = f"did you mean {close[0]}?" if close else f"the settings are {', '.join(known)}"
                raise self._error(repr(prefix + key), f"no such setting; {hint}")
            section[key.lower()] = value
        return section

    def _entries(self, key: str, example: str) -> dict[str, Any]:
        entries = self._settings.get(key, {})
        if not isinstance(entries, dict):
            raise self._error(key, f"must be a [{key}] section with lines such as {example}")
        return entries

    def _setting(self, key: str, default: float, limits: tuple[float, float]) -> float:
        value = self._number(self._settings.get(key, default), key)
        if not limits[0] <= value <= limits[1]:
            raise self._error(key, f"must be from {limits[0]:g} to {limits[1]:g}, not {value:g}")
        return value

    def _points(self, value: Any, key: str) -> tuple[Point, ...]:
        if not isinstance(value, list) or not value:
            raise self._error(key, "must be a list of corners, such as [[0, 0], [2, 0], [2, 1.5]]")
        return tuple(
            self._point(corner, f"{key}, corner {index}") for index, corner in enumerate(value, start=1)
        )

    def _point(self, value: Any, key: str) -> Point:
        if not isinstance(value, list) or len(value) != 2:
            raise self._error(key, "must be two numbers, x and y, such as [1.5, 0]")
        return to_metres(self._number(value[0], key), self.unit), to_metres(
            self._number(value[1], key), self.unit
        )

    def _number(self, value: Any, key: str) -> float:
        if type(value) not in (int, float) or abs(value) > 1e15 or math.isnan(value):
            raise self._error(key, f"{value!r:.30} is not a number; write one plainly, with no quotes")
        return float(value)

    def _text(self, value: Any, key: str) -> str:
        if not isinstance(value, str):
            raise self._error(key, "must be text in quotes")
        return clean_name(value)

    def _error(self, key: str, cause: str) -> ShadowlocError:
        return ShadowlocError(f"{self._path}, {key}: {cause}")
