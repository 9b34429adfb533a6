"""The hidden layer for one site: its cells, pairs and links, and its input weights from a radio map."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shadowloc.arrays import Bools, Floats
from shadowloc.localize import constants
from shadowloc.localize.features import with_fewer_links
from shadowloc.localize.floor import distances_m, grid_over, on_floor, plan_of
from shadowloc.localize.map_elm.measured import Places
from shadowloc.localize.map_elm.radio_map import RadioMap, closeness
from shadowloc.recording import NOT_HEARD
from shadowloc.site import Site
from shadowloc_codegen import budget
from shadowloc_codegen.fixed_point import feature_tables
from shadowloc_codegen.kernel import lib
from shadowloc_codegen.network import (
    LARGEST_WEIGHT_ROOT_DB,
    Grid,
    MapNetwork,
    Plan,
    Presence,
    Radios,
    Tracking,
    Units,
    pair_nodes,
)

PAIRS_FOR_A_PATTERN = 20  # with fewer, the size of a change is most of what there is to go by
HOST_CELLS = 1600
BELIEF_UNITS = 13  # at least: the best cell, those around it, and a step further
SINK_PAIRS = 197  # at least, if there are so many; a page of flash holds 20 such rows
SINK_LINKS_A_PAIR = 8  # more take the sink's time and add next to nothing


@dataclass(frozen=True)
class HiddenLayer:
    site: Site
    radios: Radios
    grid: Grid
    on_floor: Bools
    plan: Plan
    scales: Floats  # of each chosen pair's features, so that all are equally noisy and fit the levels
    empty_room: Floats  # (cue, chosen pairs)
    most_people: int
    belief_units: int

    @classmethod
    def of(
        cls, radio_map: RadioMap, radios: Radios, quiet: Floats, spread: Floats, host_only: bool
    ) -> "HiddenLayer":
        """`quiet` is the empty room's (cue, pairs), and `spread` each pair's relative miss from the map."""
        site = radio_map.site
        corners_m = np.vstack([site.floor_m, radio_map.places_m])
        coarse = radio_map.at(grid_over(corners_m, constants.CELL_M, lib.MAP_MAX_PAIRS).centres_m)
        # Halfway to equal noise, since the spreads are themselves uncertain.
        scales = 1 / np.sqrt(spread)
        usable = np.flatnonzero(radios.usable_pairs)
        # Where the sink's flash is short, cells and pairs give way together.
        grid = grid_over(corners_m, constants.CELL_M, HOST_CELLS)
        cells = math.prod(grid.shape)
        most_pairs = int(np.clip(0.9 * budget.FLASH_BYTES / cells, SINK_PAIRS, lib.MAP_MAX_PAIRS))
        most_pairs = lib.MAP_MAX_PAIRS if host_only else most_pairs
        # Pairs along one wall change least from place to place, so they go first.
        telling = np.argsort(-(coarse[lib.SHADOW].std(axis=0) * scales)[usable], kind="stable")
        pairs = np.sort(usable[telling[:most_pairs]]) if len(usable) else np.arange(1)
        scales *= min(1, LARGEST_WEIGHT_ROOT_DB / np.quantile((coarse[lib.SHADOW] * scales)[:, pairs], 0.995))

        link_scales = np.ones(radios.baseline_dbm.shape[1:])
        high, low = pair_nodes(len(site.nodes))
        link_scales[high, low] = link_scales[low, high] = np.square(scales)
        radios = replace(radios, pairs=pairs, link_weights=radios.link_weights * link_scales)
        if not host_only:
            radios = with_fewer_links(
                radios, min(SINK_LINKS_A_PAIR, budget.most_links(len(pairs)) // len(pairs))
            )
            table_bytes = sum(table.nbytes for table in feature_tables(radios).values())
            most_cells = budget.most_units(len(pairs), len(site.nodes), table_bytes)
            grid = grid_over(corners_m, constants.CELL_M, min(most_cells, HOST_CELLS))
        inside = on_floor(site, grid.centres_m, grid.cell_m / 2)
        inside[grid.cell_at(radio_map.places_m)] = True
        people = lib.KERNEL_MAX_PEOPLE if host_only else budget.SINK_PEOPLE
        # A sharper likelihood has more false peaks to climb past, and a larger network has longer rounds.
        units = (
            lib.WINDOW_UNITS if host_only else int(np.clip(len(pairs) // 8, BELIEF_UNITS, lib.WINDOW_UNITS))
        )
        scales = scales[pairs].astype(np.float32)
        return cls(site, radios, grid, inside, plan_of(site, grid), scales, quiet[:, pairs], people, units)

    def _drifted(self) -> Floats:
        """Links count by their weights, so an even drift makes a pattern too."""
        used = self.radios.baseline_dbm != NOT_HEARD
        sums, counts = (self.radios.link_weights * used).sum(axis=0), used.sum(axis=0)
        high, low = (ends[self.radios.pairs] for ends in pair_nodes(len(self.site.nodes)))
        mean_weights = (sums + sums.T)[high, low] / np.maximum((counts + counts.T)[high, low], 1)
        return np.asarray(np.sqrt(constants.MISMATCH_DB / 2 * mean_weights))

    def unit_places_m(self, places: Places) -> Floats:
        """A unit stands in the middle of its cell or, if the calibration crossed that, on the path."""
        places_m, cell = self.grid.centres_m, self.grid.cell_at(places.xy_m)
        weight = np.bincount(cell, places.weight, len(places_m))
        for axis in range(2):
            moment = np.bincount(cell, places.weight * places.xy_m[:, axis], len(places_m))
            np.divide(moment, weight, out=places_m[:, axis], where=weight > 0)
        return places_m

    def network(self, radio_map: RadioMap, places: Places, walked_radius_m: float = np.inf) -> MapNetwork:
        """With each unit's own place as its beta."""
        places_m, empty_room = self.unit_places_m(places), self.empty_room * self.scales
        weights = np.maximum(
            radio_map.at(places_m)[:, :, self.radios.pairs] * self.scales, empty_room[:, None]
        )
        from_path_m = distances_m(places_m, radio_map.places_m).min(axis=1, initial=np.inf)
        known = closeness(from_path_m, constants.APART_M)
        # People keep to paths. The less of the floor the calibration's cover, the more that says.
        on_path = closeness(from_path_m, constants.DETAIL_M)
        odds_nats = -np.log(max(on_path[self.on_floor].mean(), 0.1))
        area_m2 = self.on_floor.sum() * self.grid.cell_m**2
        unwalked_m = constants.UNWALKED_RADIUS * np.sqrt(area_m2) / len(self.site.nodes)
        unwalked_m = max(unwalked_m, 2 / 3 * constants.APART_M)  # more nodes do not mend what the map misses
        walked_m = walked_radius_m if np.isfinite(walked_radius_m) else unwalked_m
        units = Units(
            weights,
            np.stack([empty_room, np.broadcast_to(self._drifted(), empty_room.shape)], axis=1),
            places_m,
            self.on_floor,
            bonus_nats=constants.WALKED_TEMPER * odds_nats * on_path,
            echo=constants.ECHO_SHARE * (1 - known),
            radius_m=walked_m + max(unwalked_m - walked_m, 0) * (1 - known),
            plan=self.plan,
        )
        tracking = Tracking(
            constants.NOISE_ROOT_DB,
            min(constants.OFFSET_SHARE, 1, len(self.radios.pairs) / PAIRS_FOR_A_PATTERN),
            (constants.TEMPER, constants.TEMPER / 2),
            constants.STEP_M_PER_ROOT_S,
            constants.TURNING_M,
            2 * constants.EVIDENCE_S,
            lead_rounds=0,
            apart_m=constants.APART_M,
            belief_units=self.belief_units,
        )
        # A lasting shadow that the map misses gives evidence in every round, and more with more pairs.
        pairs = len(self.radios.pairs)
        standing_nats = constants.ENTER_NATS_PER_ROOT_PAIR * math.sqrt(pairs)
        standing_nats *= float(np.clip(pairs / (2 * PAIRS_FOR_A_PATTERN), 0.75, 1))  # few pairs give little
        moving_nats = constants.ENTER_MOVING_NATS
        presence = Presence(
            standing_nats, moving_nats / 4, constants.EVIDENCE_S, moving_nats, self.most_people
        )
        return MapNetwork(self.radios, self.grid, presence, units, tracking)
