"""Rounds a network's floats into the kernel's tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shadowloc_codegen._kernel import ffi, lib
from shadowloc_codegen.network import (
    FEATURES_PER_ROOT_DB,
    WEIGHT_ONE,
    Edge,
    Floats,
    Grid,
    Ints,
    MapNetwork,
    PgfeNetwork,
    Radios,
    pair_nodes,
)

Table = NDArray[Any]  # (rows, values), of the C type

_NODES_TO_SPARE = 6
SIGMOID_ONE = 1 << 14
SCORES_PER_NAT = 16 / np.log(2)
LINK_BYTES = ffi.sizeof("link_t") + 1  # and its note
PAIR_BYTES = ffi.sizeof("pair_t")
UNIT_HEAD_BYTES = ffi.sizeof("unit_t")


def _pair_indices(radios: Radios) -> Ints:
    """(receiver, sender): the kernel's index of their pair, or -1."""
    high, low = (ends[radios.pairs] for ends in pair_nodes(len(radios.node_ids)))
    indices = np.full(radios.baseline_dbm.shape[1:], -1)
    indices[high, low] = indices[low, high] = np.arange(len(radios.pairs))
    return indices


def feature_tables(radios: Radios) -> dict[str, Table]:
    nodes, indices = len(radios.node_ids), _pair_indices(radios)
    used = (radios.baseline_dbm != lib.KERNEL_NOT_HEARD) & (indices >= 0)
    most_weight = min(255, 0xFFFF // (2 * len(radios.channels) * radios.change_max_db))
    weights = np.clip(np.rint(radios.link_weights[used] * WEIGHT_ONE), 1, most_weight).astype(int)

    row, sender = np.nonzero(used.reshape(-1, nodes))
    counts = used.sum(axis=2).ravel()
    firsts = np.cumsum(counts) - counts
    place = np.arange(len(row)) - firsts[row]
    links = np.zeros((len(counts), 1 + counts.max(), 2), "<u2")
    links[:, 0] = np.c_[firsts, counts]
    links[row, 1 + place] = np.c_[sender | weights << 8, PAIR_BYTES * indices[row % nodes, sender]]
    baseline = np.zeros(links.shape[:2], np.int8)
    baseline[row, place] = radios.baseline_dbm[used]

    # A sum loses its low bits before its root is looked up, so each entry stands for the middle of its range.
    numbers = np.arange(256)
    roots = np.append(16 * np.sqrt(numbers + 0.4 * (numbers > 15)), 255 / np.sqrt(np.maximum(numbers, 1)))
    return {
        "links": links.view(np.uint8).reshape(len(counts), -1),
        "baseline": baseline,
        "roots": np.minimum(np.rint(roots), 255).astype(np.uint8)[None],
    }


def levels_of(features_root_db: Floats) -> NDArray[np.uint8]:
    levels = np.rint(features_root_db * np.float32(FEATURES_PER_ROOT_DB / lib.LEVEL_STEP))
    return np.asarray(np.clip(levels, 0, lib.LEVEL_MAX), np.uint8)


def map_tables(network: MapNetwork) -> dict[str, Table]:
    units, grid, indices = network.units, network.grid, _pair_indices(network.radios)
    shadow, motion = levels_of(np.concatenate([units.weights, units.empty_rooms], axis=1))
    in_star = (indices[:, :, None] == np.arange(shadow.shape[1])).any(axis=1)
    columns = [
        128 + (units.beta_m - grid.centres_m) / grid.cell_m * lib.BETA_CELL,
        np.where(
            units.on_floor, np.minimum(units.bonus_nats * SCORES_PER_NAT, lib.OFF_FLOOR - 1), lib.OFF_FLOOR
        ),
        256 * units.echo,
        np.maximum(units.radius_m / grid.cell_m * lib.RADIUS_CELL, 1),
        (np.square(units.weights[lib.SHADOW]) @ in_star.T.astype(np.float32)).argmax(axis=1),
        units.plan.room % lib.IN_DOORWAY
        | lib.IN_DOORWAY * units.plan.in_doorway
        | lib.AT_WAY_IN * units.plan.at_way_in,
    ]
    heads = np.pad(np.clip(np.rint(np.column_stack(columns)), 0, 255), ((0, 2), (0, 0))).astype(np.uint8)
    # With few nodes, nothing would be left without one of them.
    stars = np.c_[
        in_star.sum(axis=1) * (len(indices) >= _NODES_TO_SPARE),
        np.maximum(-np.sort(-indices, axis=1)[:, :-1], 0),
    ]
    return {
        "units": np.hstack([heads, motion << 4 | shadow]),
        "stars": stars.astype(np.uint8),
        "combine": _combine_table(),
    }


def edge_table(edges_m: Sequence[Edge], grid: Grid) -> Table:
    """A row for each edge that is not level, with its lower end first."""
    ends = np.rint((np.reshape(edges_m, (-1, 2, 2)) - grid.origin_m) / grid.cell_m * 256)
    ends = ends[ends[:, 0, 1] != ends[:, 1, 1]]
    falls = ends[:, 0, 1] > ends[:, 1, 1]
    ends[falls] = ends[falls, ::-1]
    return np.asarray(ends.reshape(-1, 4), "<i2")


def _combine_table() -> Table:
    """Changes add as independent ones do, by their squares, and a feature is the root of a change."""
    powers = (lib.LEVEL_STEP * np.arange(16.0)) ** 4
    combined = np.maximum(np.rint((powers[:, None] + powers) ** 0.25), 1)
    combined[lib.LEVEL_LEFT_OUT] = combined[:, lib.LEVEL_LEFT_OUT] = 0
    return np.asarray(combined.reshape(1, -1), np.uint8)


def pgfe_tables(network: PgfeNetwork) -> tuple[dict[str, Table], int, int]:
    """The tables, and the right shifts after the input and the output layer."""
    # The sum must come out in 4096ths (256ths of a sigmoid step), and the position in 256ths of a cell.
    input_shift = _fraction_bits(network.weights.T, lib.PGFE_INPUT_ONE, network.bias)
    beta_cells = network.beta_m / network.grid.cell_m
    beta_bits = _fraction_bits(beta_cells, SIGMOID_ONE, np.zeros(2))
    bias = np.rint(network.bias * lib.PGFE_INPUT_ONE * 2.0**input_shift).astype("<i4")
    columns = [
        bias[:, None].view("<i2"),
        np.rint(beta_cells * 2.0**beta_bits),
        np.rint(network.weights * 2.0**input_shift),
        np.zeros((len(bias), network.weights.shape[1] % 2)),  # keeps each bias on a 4-byte boundary
    ]
    sigmoid = SIGMOID_ONE / (1 + np.exp(-np.linspace(-8, 8, lib.SIGMOID_STEPS + 1)))
    tables = {
        "intercepts": np.rint(network.intercepts * lib.PGFE_INPUT_ONE).astype("<i2"),
        "pgfe_weights": np.hstack(columns).astype("<i2"),
        "sigmoid": np.rint(sigmoid).astype("<i2")[None],
    }
    return tables, input_shift, beta_bits + 14 - 8


def _fraction_bits(weights: Floats, input_max: int, bias: Floats) -> int:
    """The most fraction bits with which each weight fits 16 bits and each column's weighted sum 32."""
    reach = (np.abs(weights).sum(axis=0) + np.abs(bias)).max(initial=1e-9) * input_max
    largest = np.abs(weights).max(initial=1e-9)
    return int(min(14, np.log2(0x7F00 / largest) // 1, np.log2(0x7F000000 / reach) // 1))
