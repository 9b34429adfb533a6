"""A trained network in floating point and metres: what codegen takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shadowloc_codegen._kernel import lib

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Edge = tuple[tuple[float, float], tuple[float, float]]

WEIGHT_ONE = 32  # a link weight of 1 in the block
FEATURES_PER_ROOT_DB = 8 * WEIGHT_ONE**0.5
LARGEST_WEIGHT_ROOT_DB = lib.LEVEL_MAX * lib.LEVEL_STEP / FEATURES_PER_ROOT_DB


def pair_nodes(node_count: int) -> tuple[Ints, Ints]:
    """The higher and the lower node index of each pair, in the order that a site's pairs have."""
    high, low = np.tril_indices(node_count, -1)
    return high, low


@dataclass(frozen=True)
class Radios:
    """The network, and how its readings become features."""

    node_ids: tuple[int, ...]
    channels: tuple[int, ...]
    tx_power_dbm: float
    round_period_s: float
    baseline_dbm: NDArray[np.int8]  # (channel, receiver, sender); a link without one is not used
    link_weights: Floats  # the same shape
    pairs: Ints  # those of the site's that get a feature
    counts_rises: bool
    change_max_db: int
    gap_s: float
    sweep_s: float  # in which every link's baseline may move by a decibel
    mismatch_db: float
    idle_period_s: float = 0.0

    @property
    def usable_pairs(self) -> NDArray[np.bool_]:
        """Which of the site's pairs have a baseline on at least one link."""
        known = (self.baseline_dbm != lib.KERNEL_NOT_HEARD).any(axis=0)
        usable: NDArray[np.bool_] = (known | known.T)[pair_nodes(len(self.node_ids))]
        return usable


@dataclass(frozen=True)
class Grid:
    """Square cells."""

    cell_m: float
    origin_m: tuple[float, float]  # the first cell's centre
    shape: tuple[int, int]  # rows, columns

    @property
    def min_m(self) -> tuple[float, float]:
        return self.origin_m[0] - self.cell_m / 2, self.origin_m[1] - self.cell_m / 2

    @property
    def max_m(self) -> tuple[float, float]:
        return self.min_m[0] + self.shape[1] * self.cell_m, self.min_m[1] + self.shape[0] * self.cell_m

    @property
    def centres_m(self) -> Floats:
        """(cells, 2), row by row."""
        row, column = np.indices(self.shape).reshape(2, -1)
        centres_m: Floats = self.origin_m + self.cell_m * np.c_[column, row]
        return centres_m

    def cell_at(self, xy_m: Floats) -> Ints:
        """The index of each point's nearest cell."""
        column, row = np.clip(
            np.rint((xy_m - self.origin_m) / self.cell_m), 0, np.array(self.shape[::-1]) - 1
        ).T
        return np.asarray(row * self.shape[1] + column, int)


@dataclass(frozen=True)
class Presence:
    """When someone counts as there. The evidence is in nats for the map ELM, and in root dB for PGFE-ELM."""

    enter: float
    leave: float
    evidence_s: float
    enter_moving: float = 0.0
    most_people: int = 1
    sensitivity: float = 1.0  # below 1, larger changes count as noise
    ignored_m: tuple[Edge, ...] = ()  # round the areas where nobody is reported. They lie on the grid


@dataclass(frozen=True)
class Plan:
    """Where each unit lies in the site's rooms."""

    room: Ints  # -1 for none
    in_doorway: NDArray[np.bool_]
    at_way_in: NDArray[np.bool_]


@dataclass(frozen=True)
class Units:
    """The map ELM's hidden units, one for each cell. Their input weights are features, in root dB."""

    weights: Floats  # (cue, units, pairs)
    empty_rooms: Floats  # (cue, 2, pairs): as calibrated, and after all links have drifted alike
    beta_m: Floats  # (units, 2)
    on_floor: NDArray[np.bool_]
    bonus_nats: Floats  # these three as unit_t in the kernel's model.h has them
    echo: Floats
    radius_m: Floats
    plan: Plan


@dataclass(frozen=True)
class Tracking:
    """The settings of the likelihood and the beliefs, as model_settings_t describes them."""

    noise_root_db: float
    offset_share: float
    tempers: tuple[float, float]
    step_m_per_root_s: float
    turning_m: float
    velocity_s: float
    lead_rounds: float
    apart_m: float
    belief_units: int


@dataclass(frozen=True)
class MapNetwork:
    radios: Radios
    grid: Grid
    presence: Presence
    units: Units
    tracking: Tracking


@dataclass(frozen=True)
class PgfeNetwork:
    radios: Radios
    grid: Grid
    presence: Presence
    intercepts: Floats  # (pairs, 2), scaled to within -1 and 1
    weights: Floats  # (hidden units, 3 * links)
    bias: Floats  # (hidden units,)
    beta_m: Floats  # (hidden units, 2): the position, from the grid's origin
