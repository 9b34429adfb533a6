"""Room-model format 2: what was measured, and a cache of what was built from it."""

import logging
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shadowloc.errors import ShadowlocError
from shadowloc.files.archive import read_archive, write_archive
from shadowloc.localize import constants
from shadowloc.localize.links import Links
from shadowloc.localize.method import Arrays, Built
from shadowloc.localize.model import METHODS, Model
from shadowloc.localize.model_format_1 import migrated
from shadowloc.localize.schema import Column, checked
from shadowloc.localize.training_set import Origin
from shadowloc.localize.validation import Validation
from shadowloc.site import FloorPlan, Node, Point, Site, Zone
from shadowloc_codegen.block import Unpacked
from shadowloc_codegen.kernel import BlockError, Kernel, lib

FORMAT_VERSION = 2
BUILD_VERSION = 2  # raise it when a method builds another block from the same learning and constants
_KIND = "room"

_LINKS = {
    "baseline_dbm": Column("i1", ("channels", "nodes", "nodes")),
    "link_weights": Column("f4", ("channels", "nodes", "nodes"), least=0, finite=False),
}
_LEARNT_FROM = {"learnt_from": Column("u1", ("digests", 8))}
_VALIDATION = {
    "validation.xy_m": Column("f8", ("rounds", 2)),
    "validation.error_m": Column("f8", ("rounds",), least=0),
    "validation.on_path": Column("?", ("rounds",)),
}

_log = logging.getLogger(__name__)


class _Site(msgspec.Struct):
    """The fields of a site that the format has. A site that gains one needs a default here."""

    nodes: tuple[Node, ...]
    channels: tuple[int, ...]
    name: str
    outline_m: tuple[Point, ...] | None
    zones: tuple[Zone, ...]
    plan: FloorPlan | None
    tx_power_dbm: float
    round_period_s: float
    rooms: tuple[Zone, ...] = ()
    doors_m: tuple[tuple[Point, Point], ...] = ()
    ignored: tuple[Zone, ...] = ()
    file_zones: tuple[Zone, ...] | None = None
    idle_period_s: float = 0.0
    sensitivity: float = 1.0


class _Header(msgspec.Struct):
    method: str
    source: Origin
    site: _Site
    known_nodes: tuple[Node, ...]
    known_channels: tuple[int, ...]
    settings: dict[str, Any]
    built_by: str = ""


def builder_tag() -> str:
    """Names all that a block depends on besides the file's own content."""
    values = sorted((name, value) for name, value in vars(constants).items() if name.isupper())
    return (
        f"block {lib.MODEL_VERSION}, build {BUILD_VERSION}, constants {zlib.crc32(repr(values).encode()):08x}"
    )


def save_model(model: Model, path: Path | str) -> None:
    """Writes the whole file or, if it fails, leaves the old one as it was."""
    links, (settings, learnt) = model.links, model.learnt.stored(model.links)
    arrays = {"baseline_dbm": links.baseline_dbm, "link_weights": links.weights, **learnt}
    arrays["block"] = np.frombuffer(model.block, np.uint8)
    if model.learnt_from is not None:
        arrays["learnt_from"] = model.learnt_from.view("u1").reshape(-1, 8)
    if model.validation:
        held_out = model.validation
        arrays |= dict(zip(_VALIDATION, (held_out.xy_m, held_out.error_m, held_out.on_path), strict=True))
    site = _Site(*(getattr(model.site, name) for name in _Site.__struct_fields__))
    header = _Header(model.method, model.source, site, links.nodes, links.channels, settings, builder_tag())
    write_archive(path, _KIND, FORMAT_VERSION, msgspec.to_builtins(header, enc_hook=np.generic.item), arrays)


def load_model(path: Path | str, site: Site | None = None) -> Model:
    """`site` takes the place of the model's own."""
    version, header, arrays = read_archive(path, _KIND, FORMAT_VERSION)
    try:
        if version == 1:
            header, arrays = migrated(header, arrays)
        model = _model(msgspec.convert(header, _Header), arrays)
    except (ValueError, KeyError, TypeError, msgspec.ValidationError) as error:
        raise ShadowlocError(f"{path}: is damaged: {error}") from error
    return model.with_site(site) if site else model


def _model(header: _Header, arrays: Arrays) -> Model:
    site = Site(**msgspec.structs.asdict(header.site))
    links = Links(header.known_nodes, header.known_channels, arrays["baseline_dbm"], arrays["link_weights"])
    checked(_LINKS, arrays, links)
    if links.including(site).baseline_dbm.shape != links.baseline_dbm.shape:
        raise ValueError("its parts are not of the same site")
    learnt = METHODS[header.method].from_stored(header.settings, arrays, links)
    validation = Validation(*checked(_VALIDATION, arrays, links)) if "validation.xy_m" in arrays else None
    learnt_from = (
        checked(_LEARNT_FROM, arrays, links)[0].view("<u8")[:, 0] if "learnt_from" in arrays else None
    )
    if header.built_by == builder_tag() and _runs(block := arrays["block"].tobytes(), site):
        return Model(site, links, learnt, Built(block, validation), header.source, learnt_from)
    _log.debug("rebuilding the model's block, which was made by %r", header.built_by)
    return Model.of(site, links, learnt, header.source, validation, learnt_from)


def _runs(block: bytes, site: Site) -> bool:
    try:
        Kernel(block)
    except BlockError:
        return False
    header = Unpacked.of(block).header
    listed = tuple(header.node_ids[0 : header.node_count]), tuple(header.channels[0 : header.channel_count])
    return listed == (site.node_ids, site.channels)
