"""Proves that no number in the kernel can overflow, for any readings, from a block's own settings and tables.

The kernel's scale() holds its result within half of 16 bits, so that two results can always be added. Each
bound here is for a sum or product that nothing holds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shadowloc_codegen._kernel import lib
from shadowloc_codegen.fixed_point import Table

_BYTE, _INT16, _UINT16, _UINT24, _INT32 = 0xFF, 0x7FFF, 0xFFFF, 0xFFFFFF, 0x7FFFFFFF


class UnsafeBlockError(ValueError):
    """Some readings could make the kernel overflow on this model."""


@dataclass(frozen=True)
class Bound:
    what: str
    reaches: int  # no input can take it further from 0
    holds: int

    @property
    def safe(self) -> bool:
        return self.reaches <= self.holds


def prove(header: Any, settings: Any, tables: Mapping[str, Table]) -> None:
    for bound in bounds(header, settings, tables):
        if not bound.safe:
            raise UnsafeBlockError(f"{bound.what} could reach {bound.reaches:,}, past {bound.holds:,}")


def bounds(header: Any, settings: Any, tables: Mapping[str, Table]) -> list[Bound]:
    found = [*_feature_bounds(header, settings, tables["links"].astype(int)), *_output_bounds(settings)]
    if header.method == lib.MODEL_METHOD_PGFE:
        return [*found, *_pgfe_bounds(tables)]
    return [*found, *_likelihood_bounds(settings, tables), *_tracking_bounds(settings, tables)]


def _feature_bounds(header: Any, settings: Any, links: Table) -> Iterator[Bound]:
    _, weight, low, high = links[:, 4:].reshape(-1, 4).T
    pair, most_db = low | high << 8, settings.change_max_db
    yield Bound("a pair's sum of changes", int(np.bincount(pair, weight).max(initial=0)) * most_db, _UINT16)
    yield Bound("a pair's count of readings", int(np.bincount(pair, weight > 0).max(initial=0)), _BYTE)
    heard = int(links[:, 2].reshape(header.channel_count, -1).sum(axis=0).max())
    yield Bound("a node's sum of deviations", heard * max(most_db, settings.mismatch_half_db), _INT16)
    yield Bound("a gap and a time constant", settings.gap_ms + 2 * settings.evidence_ms, _INT16)
    yield Bound("the number of links", settings.link_count, _INT16)


def _output_bounds(settings: Any) -> Iterator[Bound]:
    position = 256 * max(settings.cells) + 128 * 256 // lib.BETA_CELL
    yield Bound("a position", position, _INT16)
    yield Bound(
        "a position in mm", max(map(abs, settings.origin_mm)) + position * settings.cell_mm // 256, _INT32
    )


def _likelihood_bounds(settings: Any, tables: Mapping[str, Table]) -> Iterator[Bound]:
    pairs, expected = settings.pair_count, int(tables["combine"].max())
    yield Bound("the sum of a cue's features", pairs * lib.FEATURE_MAX, _UINT16)
    yield Bound(
        "an expected feature and margin", expected + max(2 * settings.noise, lib.LEVEL_STEP // 2), _BYTE
    )
    # A miss is largest where 1 is expected.
    noise = max(settings.noise, settings.evidence_noise)
    squares = pairs * (max(lib.FEATURE_MAX - 1, expected) ** 2 + noise**2)
    yield Bound("the sum of the squared misses", squares, _UINT24)


def _tracking_bounds(settings: Any, tables: Mapping[str, Table]) -> Iterator[Bound]:
    reach = lib.WINDOW_SIDE - 1
    prior = 2 * (16 * (lib.WINDOW_SIDE // 2 + 1)) ** 2
    yield Bound(
        "a unit's score", _INT16 // 2 + max(lib.OFF_FLOOR, prior * 23 // (2 * lib.VARIANCE_MIN)), _INT16
    )
    yield Bound("a unit's squared distance", prior, _INT16)
    yield Bound("a step of the evidence", 2 * lib.EVIDENCE_MAX_ENTERS * abs(settings.enter), _INT16)
    yield Bound("a belief's diffusion", settings.diffusion + _INT16 // 2, _INT16)
    # The hidden outputs are scaled to a sum of at most 255.
    yield Bound("the hidden outputs' sum", lib.WINDOW_UNITS * _BYTE, _INT16)
    yield Bound("their second moment", _BYTE * reach**2, _UINT16)
    yield Bound("their product with beta", _BYTE * int(tables["units"][:, :2].max()), _UINT16)
    yield Bound("a belief's variance", 256 * reach**2 + _INT16 // 2, _UINT16)
    yield Bound("a velocity and its step", lib.SPEED_MAX + _INT16 // 2, _INT16)
    radius = int(tables["units"][:, 4].max()) * 256 // lib.RADIUS_CELL * (5 + 3 * settings.most_people) // 8
    yield Bound("a radius", radius + 128 * reach**2, _UINT16)
    watched = lib.WATCHED_LINKS_MAX + lib.KERNEL_MAX_NODES  # the last row is finished
    yield Bound("the watched links' changes", watched * (lib.WATCHED_MAX_DB + 1), _INT16)
    yield Bound("their ratio to the least signature", 4 * (lib.WATCHED_MAX_DB + 1), _BYTE)
    yield Bound("the units of a full room", (settings.most_people + 1) * settings.belief_units, _BYTE)


def _pgfe_bounds(tables: Mapping[str, Table]) -> Iterator[Bound]:
    rows = tables["pgfe_weights"].astype(np.int64)
    bias = rows[:, 1] << 16 | rows[:, 0] & 0xFFFF
    input_max = max(lib.PGFE_INPUT_ONE, int(np.abs(tables["intercepts"]).max()))
    hidden = (np.abs(bias) + np.abs(rows[:, 4:]).sum(axis=1) * input_max).max()
    yield Bound(
        "the evidence", 2 * lib.PGFE_PRESENCE_LINKS * lib.PGFE_EVIDENCE_GAIN * lib.FEATURE_MAX, _INT16
    )
    yield Bound("a hidden unit's sum", int(hidden), _INT32)
    yield Bound(
        "an output", int(np.abs(rows[:, 2:4]).sum(axis=0).max()) * int(tables["sigmoid"].max()), _INT32
    )
