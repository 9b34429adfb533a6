"""What a model takes on the sink: flash, RAM and time."""

from dataclasses import dataclass

from shadowloc_codegen._kernel import ffi, lib
from shadowloc_codegen.block import HEADER_BYTES, SETTINGS_BYTES, Unpacked
from shadowloc_codegen.fixed_point import LINK_BYTES, PAIR_BYTES, UNIT_HEAD_BYTES

FLASH_BYTES = lib.MODEL_SINK_PAGES * lib.MODEL_PAGE_BYTES
RAM_BYTES = lib.KERNEL_SINK_RAM_BYTES
SINK_PEOPLE = 4
CYCLES_PER_MS = 32_000

_IGNORED_BYTES = 32 * ffi.sizeof("edge_t")  # kept free, so that ignoring an area leaves the cells as they are

# Cycles, from profiles of the SDCC build on the emulated chip, with its flash wait states.
# A test holds the estimate to the real thing.
_PER_ROUND = 40_000
_PER_REPORT = 800
_PER_LINK = 190
_PER_PAIR = 900
_PER_UNIT = 8_000
_PER_WEIGHT = 200
_UNITS_OF_EVIDENCE = 8  # what else a belief takes, counted in units
_PER_PGFE_WEIGHT = 1000
_PER_PGFE_PAIR = 180


@dataclass(frozen=True)
class Budget:
    flash_bytes: int
    ram_bytes: int
    people: int
    position_ms: float  # a long round with that many people, features included

    @property
    def shortfall(self) -> str | None:
        """Why the model does not fit the sink, and what to reduce."""
        for what, needed, most in (
            ("bytes of the sink's RAM", self.ram_bytes, RAM_BYTES),
            ("bytes of the sink's flash", self.flash_bytes, FLASH_BYTES),
            ("places for people", self.people, SINK_PEOPLE),
        ):
            if needed > most:
                remedy = "train without --host-only, or with a lower --hidden or --links"
                return f"it needs {needed:,} {what} and may have {most:,}; {remedy}"
        return None


def ram_bytes(pair_count: int, link_count: int, pgfe_links: int = 0) -> int:
    """The kernel's RAM, as its lay_out_ram() shares it out."""
    own = 2 * pair_count + 6 * pgfe_links if pgfe_links else 256 * lib.MAP_PAGES + ffi.sizeof("window_t")
    arena = 255 + own + PAIR_BYTES * pair_count + LINK_BYTES * link_count
    return int(RAM_BYTES - lib.KERNEL_SINK_ARENA_BYTES + arena)


def most_links(pair_count: int, pgfe_links: int = 0) -> int:
    return int((RAM_BYTES - ram_bytes(pair_count, 0, pgfe_links)) // LINK_BYTES)


def most_units(pair_count: int, node_count: int, link_table_bytes: int) -> int:
    """How many hidden units of the map ELM the sink's flash holds, beside the other tables."""
    small_tables = HEADER_BYTES + SETTINGS_BYTES + 3 * 256 + node_count**2 + _IGNORED_BYTES
    page_ends = 6 * (UNIT_HEAD_BYTES + lib.MAP_MAX_PAIRS)  # each table may start a page early
    pages = (FLASH_BYTES - link_table_bytes - small_tables - page_ends) / lib.MODEL_PAGE_BYTES
    return int(pages * (lib.MODEL_PAGE_BYTES // (UNIT_HEAD_BYTES + pair_count))) - 2


def budget(block: bytes) -> Budget:
    model = Unpacked.of(block)
    settings, reports = model.settings, model.header.node_count * model.header.channel_count
    pairs = settings.pair_count
    cycles = _PER_ROUND + reports * _PER_REPORT + settings.link_count * _PER_LINK + pairs * _PER_PAIR
    if model.is_map:
        units = (settings.most_people + 1) * (
            settings.belief_units + _UNITS_OF_EVIDENCE
        ) + settings.scan_units
        cycles += units * (_PER_UNIT + pairs * _PER_WEIGHT)
    else:
        cycles += settings.pgfe_links * pairs * _PER_PGFE_PAIR
        cycles += settings.pgfe_hidden * (3 * settings.pgfe_links + 5) * _PER_PGFE_WEIGHT
    ram = ram_bytes(pairs, settings.link_count, settings.pgfe_links)
    return Budget(len(block), ram, settings.most_people, cycles / CYCLES_PER_MS)
