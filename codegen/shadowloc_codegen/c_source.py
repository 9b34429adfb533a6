"""A model block as the parts of one C struct that people can read. The fields' names are model.h's own."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from shadowloc_codegen._kernel import ffi
from shadowloc_codegen.block import HEADER_BYTES, SETTINGS_BYTES, Unpacked
from shadowloc_codegen.fixed_point import Table

# The tables with a row for each hidden unit, and the struct that comes before its input weights.
_UNIT_TYPES = {"units": "unit_t", "pgfe_weights": "pgfe_unit_t"}
_INDENT = "    "


@dataclass(frozen=True)
class Part:
    offset: int
    size_bytes: int
    declaration: str  # in the sink its name is global, hence the prefix
    initializer: str  # by position, since C++ has no designators
    comments: tuple[str, ...] = ()


def parts(model: Unpacked, model_h: str) -> Iterator[Part]:
    """They cover every byte: the checksum includes the gaps, and the sink's erased flash is not 0."""
    filled = sorted(_filled_parts(model, model_h), key=lambda part: part.offset)
    for part, end in zip(filled, [*(part.offset for part in filled[1:]), len(model.block)], strict=True):
        yield part
        start = part.offset + part.size_bytes
        if end > start:
            yield Part(start, end - start, f"uint8_t model_gap_{start:05x}[{end - start}]", "{0}")


def row_types(model: Unpacked) -> Iterator[str]:
    for name in filter(_UNIT_TYPES.__contains__, model.row_counts):
        weights = _input_weights(name, model.table(name))
        yield (
            f"typedef struct {{\n{_INDENT}{_UNIT_TYPES[name]} unit;\n"
            f"{_INDENT}{weights.dtype.name}_t input_weights[{weights.shape[1]}];\n}} {name}_row_t;"
        )


def braced(values: Iterable[Any]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def _filled_parts(model: Unpacked, model_h: str) -> Iterator[Part]:
    yield Part(0, HEADER_BYTES, "model_header_t model_header", _lines(_fields(model.header[0])))
    yield Part(
        HEADER_BYTES, SETTINGS_BYTES, "model_settings_t model_settings", _lines(_fields(model.settings[0]))
    )
    for name in model.row_counts:
        for page, (offset, rows) in enumerate(model.pages(name)):
            member = f"model_{name}_{page}[{len(rows)}]"
            if name in _UNIT_TYPES:
                declaration, initializer = f"{name}_row_t {member}", _lines(_unit_rows(name, rows))
            else:
                declaration = f"{rows.dtype.name}_t {member}[{rows.shape[1]}]"
                initializer = _lines(map(braced, rows.tolist()))
            yield Part(
                offset, rows.nbytes, declaration, initializer, () if page else _comments(name, model_h)
            )


def _comments(table: str, model_h: str) -> tuple[str, ...]:
    """What model.h says of a table."""
    return tuple(
        re.findall(rf"(?:table_t {table}; +|^(?=/\* A row of `{table}`))(/\*.*?\*/)", model_h, re.S | re.M)
    )


def _input_weights(table: str, rows: Table) -> Table:
    return rows[:, ffi.sizeof(_UNIT_TYPES[table]) // rows.itemsize :]


def _unit_rows(table: str, rows: Table) -> Iterator[str]:
    spell = "{:#04x}".format if rows.itemsize == 1 else str  # a byte holds two levels, a hex digit each
    for row, weights in zip(rows, _input_weights(table, rows).tolist(), strict=True):
        unit = ffi.from_buffer(f"{_UNIT_TYPES[table]} *", row.tobytes())
        yield f"{{{_initializer(unit[0])},\n/* input_weights */ {braced(map(spell, weights))}}}"


def _fields(struct: Any) -> Iterator[str]:
    for name, _ in ffi.typeof(struct).fields:
        yield f"/* {name} */ {_initializer(getattr(struct, name))}"


def _initializer(value: Any) -> str:
    if isinstance(value, int):
        return str(value)
    return braced(map(_initializer, value) if ffi.typeof(value).kind == "array" else _fields(value))


def _lines(items: Iterable[str]) -> str:
    """In braces, with each item on a new line."""
    wrapper = textwrap.TextWrapper(140, _INDENT, _INDENT + " ", break_on_hyphens=False)
    return (
        "{\n" + "".join(f"{wrapper.fill(line)}\n" for item in items for line in f"{item},".splitlines()) + "}"
    )
