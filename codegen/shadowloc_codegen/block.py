"""The model block: the one run of bytes that the C arrays, the sink's flash and cffi all hold."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shadowloc_codegen._kernel import ffi, lib
from shadowloc_codegen.fixed_point import (
    SCORES_PER_NAT,
    Table,
    edge_table,
    feature_tables,
    levels_of,
    map_tables,
    pgfe_tables,
)
from shadowloc_codegen.network import FEATURES_PER_ROOT_DB, Grid, Ints, MapNetwork, PgfeNetwork
from shadowloc_codegen.proof import Bound, bounds, prove

HEADER_BYTES = ffi.sizeof("model_header_t")
SETTINGS_BYTES = ffi.sizeof("model_settings_t")

_ELEMENT_TYPES = {
    "baseline": "i1",
    "ignored": "<i2",
    "intercepts": "<i2",
    "pgfe_weights": "<i2",
    "sigmoid": "<i2",
}


def pack(network: MapNetwork | PgfeNetwork) -> bytes:
    """Every block is made here, and none leaves without its proof."""
    settings = ffi.new("model_settings_t *")
    tables = feature_tables(network.radios)
    _set_common(settings, network, tables)
    if len(edges := edge_table(network.presence.ignored_m, network.grid)):
        tables["ignored"], settings.ignored_edges = edges, len(edges)
    if isinstance(network, MapNetwork):
        tables |= map_tables(network)
        _set_map(settings, network)
    else:
        more, settings.pgfe_input_shift, settings.pgfe_output_shift = pgfe_tables(network)
        settings.pgfe_hidden, settings.pgfe_links = len(network.bias), network.weights.shape[1] // 3
        tables |= more
    header = _header(network)
    prove(header, settings, tables)

    block = bytearray(HEADER_BYTES + SETTINGS_BYTES)
    for name, table in tables.items():
        _append(block, getattr(settings, name), table)
    block += bytes(-len(block) % 4)  # flash is written in words
    header.size_bytes = len(block)
    return _sealed(block, header, settings)


def with_baseline(block: bytes, baseline_dbm: NDArray[np.int8]) -> bytes:
    """The same model on another baseline, (channel, receiver, sender), which has every link that it uses."""
    model, changed = Unpacked.of(block), bytearray(block)
    table = np.zeros(model.table("baseline").shape, np.int8)
    table[model.link_slots] = baseline_dbm[model.used_links]
    for start, first, count in _runs(model.settings.baseline, len(table)):
        changed[start : start + table[first : first + count].nbytes] = table[first : first + count].tobytes()
    return _sealed(changed, model.header, model.settings)


def _sealed(block: bytearray, header: Any, settings: Any) -> bytes:
    block[: HEADER_BYTES + SETTINGS_BYTES] = ffi.buffer(header)[:] + ffi.buffer(settings)[:]
    header.crc32 = zlib.crc32(block[ffi.offsetof("model_header_t", "size_bytes") :])
    block[:HEADER_BYTES] = ffi.buffer(header)[:]
    return bytes(block)


def _header(network: MapNetwork | PgfeNetwork) -> Any:
    radios = network.radios
    fields = {
        "magic": lib.MODEL_MAGIC,
        "version": lib.MODEL_VERSION,
        "method": lib.MODEL_METHOD_MAP if isinstance(network, MapNetwork) else lib.MODEL_METHOD_PGFE,
        "node_count": len(radios.node_ids),
        "channel_count": len(radios.channels),
        "node_ids": radios.node_ids,
        "channels": radios.channels,
        "round_period_ms": round(1000 * radios.round_period_s),
        "tx_power_half_dbm": round(2 * radios.tx_power_dbm),
        "idle_period": round(1000 * radios.idle_period_s / lib.MODEL_IDLE_STEP_MS),
    }
    return ffi.new("model_header_t *", fields)


def _set_common(settings: Any, network: MapNetwork | PgfeNetwork, tables: dict[str, Table]) -> None:
    grid, radios, presence = network.grid, network.radios, network.presence
    settings.origin_mm = [round(1000 * metres) for metres in grid.origin_m]
    settings.cell_mm = round(1000 * grid.cell_m)
    settings.cells = grid.shape[::-1]
    settings.pair_count, settings.link_count = len(radios.pairs), int(tables["links"][:, 2].sum())
    settings.gap_ms = round(1000 * radios.gap_s)
    settings.turn_ms = round(1000 * radios.sweep_s / lib.STEP_VOTES / len(tables["links"]))
    settings.tick_ms = round(1000 * radios.sweep_s / lib.LEVEL_MAX)
    settings.change_max_db, settings.rises_mask = radios.change_max_db, 255 * radios.counts_rises
    settings.mismatch_half_db = round(2 * min(radios.mismatch_db, radios.change_max_db))
    unit = SCORES_PER_NAT
    if isinstance(network, PgfeNetwork):  # its evidence is the size of the change itself
        unit = lib.PGFE_EVIDENCE_GAIN * FEATURES_PER_ROOT_DB / math.sqrt(presence.sensitivity)
    limit = lib.THRESHOLD_MAX
    settings.enter, settings.enter_moving, settings.leave = (
        round(np.clip(unit * each, -limit, limit))
        for each in (presence.enter, presence.enter_moving, presence.leave)
    )
    settings.evidence_ms, settings.most_people = round(1000 * presence.evidence_s), presence.most_people


def _set_map(settings: Any, network: MapNetwork) -> None:
    cell_m, tracking, units = network.grid.cell_m, network.tracking, network.units
    settings.noise = max(1, round(tracking.noise_root_db * FEATURES_PER_ROOT_DB))
    settings.evidence_noise = round(settings.noise / network.presence.sensitivity)
    settings.offset_share = min(255, round(256 * tracking.offset_share))
    settings.temper = [min(255, round(256 * temper)) for temper in tracking.tempers]
    settings.diffusion = round(256 * (tracking.step_m_per_root_s / cell_m) ** 2)
    settings.turning = round(256 * tracking.turning_m / cell_m)
    settings.velocity_ms, settings.lead = round(1000 * tracking.velocity_s), round(256 * tracking.lead_rounds)
    settings.apart = round(256 * max(tracking.apart_m / cell_m, 1.5))  # cells cannot part closer people
    # The more pairs, the sharper the likelihood, and the closer a scan must come to find its peak.
    settings.scan_units = math.isqrt(settings.pair_count) + 1
    settings.belief_units = tracking.belief_units
    settings.stirred = (
        round(FEATURES_PER_ROOT_DB * units.weights[lib.MOTION, units.on_floor].mean()) + settings.noise
    )
    settings.covers_level = int(levels_of(units.weights[lib.SHADOW, units.on_floor].mean()))


def _append(block: bytearray, place: Any, table: Table) -> None:
    page_bytes, row_bytes = lib.MODEL_PAGE_BYTES, table.shape[1] * table.itemsize
    block += bytes(-len(block) % 4)
    if len(block) % page_bytes + row_bytes > page_bytes:
        block += bytes(-len(block) % page_bytes)
    place.page, place.offset = divmod(len(block), page_bytes)
    place.row_bytes, place.page_rows = row_bytes, page_bytes // row_bytes
    place.first_page_rows = (page_bytes - place.offset) // row_bytes
    for start, first, count in _runs(place, len(table)):
        block += bytes(start - len(block)) + table[first : first + count].tobytes()


def _runs(place: Any, rows: int) -> Iterator[tuple[int, int, int]]:
    """For each page of a table: the offset in the block, the first row, and how many rows."""
    page, offset, first, room = place.page, place.offset, 0, place.first_page_rows
    while first < rows:
        yield page * lib.MODEL_PAGE_BYTES + offset, first, min(room, rows - first)
        page, offset, first, room = page + 1, 0, first + room, place.page_rows


@dataclass(frozen=True)
class Unpacked:
    """A block read back. The proof, the budget and the C source start from the bytes that will run."""

    block: bytes
    header: Any  # model_header_t
    settings: Any  # model_settings_t

    @classmethod
    def of(cls, block: bytes) -> "Unpacked":
        header, settings = ffi.new("model_header_t *"), ffi.new("model_settings_t *")
        ffi.memmove(header, block, HEADER_BYTES)
        ffi.memmove(settings, block[HEADER_BYTES:], SETTINGS_BYTES)
        return cls(block, header, settings)

    @property
    def grid(self) -> Grid:
        (x_mm, y_mm), (columns, rows) = self.settings.origin_mm, self.settings.cells
        return Grid(self.settings.cell_mm / 1000, (x_mm / 1000, y_mm / 1000), (rows, columns))

    @property
    def is_map(self) -> bool:
        return bool(self.header.method == lib.MODEL_METHOD_MAP)

    @property
    def row_counts(self) -> dict[str, int]:
        """The tables that the block has, by name."""
        nodes, settings = self.header.node_count, self.settings
        counts = dict.fromkeys(("links", "baseline"), self.header.channel_count * nodes) | {"roots": 1}
        if settings.ignored_edges:
            counts["ignored"] = settings.ignored_edges
        if self.is_map:
            return counts | {"units": math.prod(settings.cells) + 2, "stars": nodes, "combine": 1}
        return counts | {
            "intercepts": settings.pair_count,
            "pgfe_weights": settings.pgfe_hidden,
            "sigmoid": 1,
        }

    @property
    def link_slots(self) -> tuple[Ints, ...]:
        """The row and the entry of each link."""
        links = self.table("links")
        return np.nonzero(np.arange(links.shape[1] // 4) < links[:, 2:3])

    @property
    def used_links(self) -> tuple[Ints, ...]:
        """The channel, receiver and sender of each link."""
        row, entry = self.link_slots
        return *np.divmod(row, self.header.node_count), self.table("links")[row, 4 + 4 * entry]

    @property
    def bounds(self) -> list[Bound]:
        return bounds(self.header, self.settings, {name: self.table(name) for name in self.row_counts})

    def pages(self, name: str) -> Iterator[tuple[int, Table]]:
        """A table's rows on each of its pages, with their offset in the block."""
        place, element = getattr(self.settings, name), np.dtype(_ELEMENT_TYPES.get(name, "u1"))
        for start, _, count in _runs(place, self.row_counts[name]):
            values = np.frombuffer(self.block, element, count * place.row_bytes // element.itemsize, start)
            yield start, values.reshape(count, -1)

    def table(self, name: str) -> Table:
        return np.vstack([rows for _, rows in self.pages(name)])
