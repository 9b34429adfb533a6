"""Carries the zones that were drawn on the page from a model's site over to another site.

A model knows which zones its site file had. So it can tell a zone that was drawn, and must be kept, from one
that has since been deleted from the file, and must not come back: a three-way merge.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from shadowloc.errors import ShadowlocError
from shadowloc.files.site_checks import check_zones
from shadowloc.site import Site, Zone

log = logging.getLogger(__name__)


def with_drawn_zones(site: Site, models_site: Site) -> Site:
    """`site`, with what was drawn, changed and deleted in the model's."""
    if site.file_zones is None and not site.zones:  # a node table says nothing of zones
        site, common = replace(site, file_zones=models_site.file_zones), {}
        if not (site.outline_m or site.rooms or site.doors_m or site.ignored):  # nor of rooms
            site = replace(site, ignored=models_site.ignored, sensitivity=models_site.sensitivity)
            if models_site.rooms or models_site.doors_m:
                site = replace(
                    site,
                    outline_m=models_site.outline_m,
                    rooms=models_site.rooms,
                    doors_m=models_site.doors_m,
                )
    elif models_site.file_zones is None and site.zones:  # the model cannot tell which it drew
        return site
    else:
        common = _by_name(models_site.file_zones or ())
    drawn, zones = _by_name(models_site.zones), _by_name(site.zones)
    for name in common.keys() - drawn.keys():
        if zones.get(name) == common[name]:
            del zones[name]
    for name, zone in drawn.items():
        if zone in (common.get(name), zones.get(name)):
            continue
        if zones.get(name) not in (None, common.get(name)):  # both have changed it, so both are kept
            zone = replace(zone, name=f"{zone.name} (drawn)")
        merged = zones | _by_name([zone])
        try:
            check_zones(replace(site, zones=tuple(merged.values())), "left out")
            zones = merged
        except ShadowlocError as error:
            log.warning("%s", error)
    return replace(site, zones=tuple(zones.values()))


def _by_name(zones: Sequence[Zone]) -> dict[str, Zone]:
    return {zone.name.casefold(): zone for zone in zones}
