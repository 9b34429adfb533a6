"""What a site says about who is reported, for any method: its sensitivity and its ignored areas."""

from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from shadowloc.site import Site
from shadowloc_codegen.network import Edge, Grid, MapNetwork, PgfeNetwork

Network = TypeVar("Network", MapNetwork, PgfeNetwork)


def as_site_reports(network: Network, site: Site) -> Network:
    """Training and validation do without this, so that they miss nobody."""
    presence = replace(
        network.presence, sensitivity=site.sensitivity, ignored_m=_ignored_edges_m(site, network.grid)
    )
    return replace(network, presence=presence)


def _ignored_edges_m(site: Site, grid: Grid) -> tuple[Edge, ...]:
    """As far as a position can lie in the areas."""
    if not site.ignored:
        return ()
    import shapely

    areas = shapely.union_all([shapely.Polygon(area.polygon_m) for area in site.ignored])
    reach = shapely.box(*grid.min_m, *grid.max_m).buffer(grid.cell_m / 2, join_style="mitre")
    rings = shapely.get_rings(shapely.get_parts(areas & reach))
    return tuple(edge for ring in rings for edge in pairwise(ring.coords))
