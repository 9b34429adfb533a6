"""`host init`: a site file, its network key and a picture of its layout."""

import logging
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shadowloc.cli.common import command_app
from shadowloc.errors import ShadowlocError

if TYPE_CHECKING:
    from shadowloc.site import Site

log = logging.getLogger(__name__)
app = command_app()

DEFAULT_NODE_COUNT = 16
HOME_NODE_COUNT = 24
_LENGTH = r"\s*(\d{1,9}(?:[.,]\d+)?)\s*([a-z]*)\s*"


@app.command()
def init(
    existing: Annotated[
        Path | None, typer.Argument(metavar="[SITE]", help="A node table or a site file, in place of --room.")
    ] = None,
    room: Annotated[
        str | None, typer.Option(metavar="WxD", help="A rectangular room, such as 6x6 (metres) or 20x15ft.")
    ] = None,
    nodes: Annotated[
        str | None,
        typer.Option(
            metavar="N",
            help=f"Nodes to place ({DEFAULT_NODE_COUNT}; {HOME_NODE_COUNT} with rooms), or a node table.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="The site file to write (site.toml)."),
    ] = None,
    channels: Annotated[
        str | None, typer.Option(metavar="LIST", help="Channels, such as 14,19,24,26.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The room's name (the file's name).")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the site file. Its key is kept.")] = False,
) -> None:
    """Write a site file, make its network key and draw its layout.

    Given a SITE and no -o, it checks and draws that site as it is, and makes its key if it has none.
    If the SITE has an outline or rooms but no nodes, it places them. `host edit` does all this in a browser.
    """
    from shadowloc.files.keys import create_key, find_key, key_path
    from shadowloc.files.site_checks import check_nodes_near_floor
    from shadowloc.files.site_editing import edited
    from shadowloc.files.site_toml import is_toml, read_site_text
    from shadowloc.files.site_writing import write_checked
    from shadowloc.files.sites import read_site, write_site
    from shadowloc.link.airtime import as_new_site, crowding_advice
    from shadowloc.link.battery import battery_life
    from shadowloc.link.config import network_config

    if nodes and not existing and not room and Path(nodes).is_file():
        existing, nodes = Path(nodes), None
    placed = False
    if existing and not room and (nodes is None or is_toml(existing)):
        path = output or existing
        site, unit, placed = (
            _site_file(existing, nodes, force or bool(output))
            if is_toml(existing)
            else (read_site(existing), "m", False)
        )
        if not output and (channels or name):
            raise ShadowlocError("--channels and --name go into a new site file; name it with -o")
    elif room and not existing:
        site, unit = _room_site(room, DEFAULT_NODE_COUNT if nodes is None else _node_count(nodes))
        path = output or Path("site.toml")
    else:
        raise ShadowlocError("give either a room, as in --room 6x6 --nodes 16, or a node table or site file")

    check_nodes_near_floor(site, str(existing or path), unit)
    network_config(site)  # refuses ids that cannot go on the air, before anyone labels a board
    # A node table with a key is a network already: its boards may be flashed, and a model may rest on it.
    key = find_key(existing) if existing and not is_toml(existing) else None
    if output or room:
        if path.exists() and not force:
            raise ShadowlocError(
                f"{path}: is already there; add --force to replace it, or choose another name"
            )
        site = replace(
            site,
            name=name or (site.name if existing and is_toml(existing) else path.stem),
            channels=_channels(channels) if channels else site.channels,
        )
        if not existing or not (key or is_toml(existing)):
            site = as_new_site(site)
        write_site(site, path, unit)
    elif placed:
        write_checked(path, edited(path, read_site_text(path), site))
    key_note = "new; keep it private" if create_key(path, key) and not key else "kept"
    print(f"site     {path} ({len(site.nodes)} nodes, channels {', '.join(map(str, site.radio_channels))})")
    print(f"key      {key_path(path)} ({key_note})")
    print(f"battery  {battery_life(site)}")
    _show_layout(site, unit, path.with_suffix(".layout.png"))
    if advice := crowding_advice(site):
        log.warning("%s", advice)
    log.info("Next: host flash --site %s --all", shlex.quote(str(path)))
    log.info("Then mount the nodes, and correct their places in %s.", path)


def _site_file(path: Path, nodes: str | None, may_replace: bool) -> tuple["Site", str, bool]:
    """The site, its unit, and whether its nodes have just been placed."""
    from shadowloc.files.site_toml import SiteParser, read_site_text
    from shadowloc.link.airtime import with_nodes
    from shadowloc.room.placement import in_round_numbers, suggested_nodes

    parser = SiteParser(path, read_site_text(path))
    site = parser.site(needs_nodes=False)
    if site.nodes and nodes is None:
        return site, parser.unit, False
    if site.nodes and not may_replace:
        raise ShadowlocError(f"{path}: has nodes already; add --force to place them afresh, or -o for a copy")
    usual = HOME_NODE_COUNT if len(site.rooms) > 1 else DEFAULT_NODE_COUNT
    suggested = suggested_nodes(site, usual if nodes is None else _node_count(nodes))
    return with_nodes(site, in_round_numbers(suggested, parser.unit)), parser.unit, True


def _node_count(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ShadowlocError(
            f"--nodes {text!r}: with --room or a site file, give a number; a node table needs no --room"
        ) from None


def _room_site(room: str, node_count: int) -> tuple["Site", str]:
    """The site, and the unit that the room was given in."""
    from shadowloc.files.coordinates import METRES_PER_UNIT, to_metres
    from shadowloc.link.airtime import QUIET_CHANNELS
    from shadowloc.room.layouts import rectangle_site
    from shadowloc.room.placement import in_round_numbers

    size = re.fullmatch(f"{_LENGTH}[x×*]{_LENGTH}", room.lower())
    unit = (size[4] or size[2] or "m") if size else ""
    if not size or unit not in METRES_PER_UNIT or size[2] not in ("", unit):
        raise ShadowlocError(f"--room {room!r}: give the width and the depth, such as 6x6, 5.5x4m or 20x15ft")
    width_m, depth_m = (to_metres(float(length.replace(",", ".")), unit) for length in size.group(1, 3))
    site = rectangle_site(width_m, depth_m, node_count, QUIET_CHANNELS)
    return replace(site, nodes=in_round_numbers(site.nodes, unit)), unit


def _channels(text: str) -> tuple[int, ...]:
    from shadowloc.files.site_checks import checked_channels

    words = text.replace(",", " ").split()
    return checked_channels([int(word) if word.isdecimal() else 0 for word in words], "--channels")


def _show_layout(site: "Site", unit: str, picture: Path) -> None:
    from shadowloc.evaluate.coverage import Coverage
    from shadowloc.evaluate.reports.layout import plot_layout
    from shadowloc.walls import room_at, rooms_without_a_door

    cover, rooms = Coverage.of(site), room_at(site, site.node_xy_m)
    plot_layout(site, picture, unit, cover)
    print(f"layout   {picture}")
    for index, room in enumerate(site.rooms):
        inside = [str(node_id) for node_id, at in zip(site.node_ids, rooms, strict=True) if at == index]
        print(f"room     {room.name}: {'node ' + ', '.join(inside) if inside else 'no nodes'}")
    for spot in [spot.words(unit) for spot in cover.blind_spots] or ["no blind spots"]:
        print(f"cover    {spot}")
    for room in rooms_without_a_door(site):
        log.warning("Room %r has no door.", room.name)
