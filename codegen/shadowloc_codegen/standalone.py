"""The C of an export: the kernel's own sources, and the templates filled in from the block."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import shadowloc_firmware
from numpy.typing import NDArray

from shadowloc_codegen import c_source
from shadowloc_codegen.block import Unpacked
from shadowloc_codegen.budget import RAM_BYTES, SINK_PEOPLE, budget
from shadowloc_codegen.kernel import Kernel, ffi, lib

KERNEL_FOLDER = "shadowloc_kernel"

_KERNEL_SOURCES = Path(shadowloc_firmware.__file__).with_name("kernel")
_SINK_STATE_BYTES = RAM_BYTES - lib.KERNEL_SINK_ARENA_BYTES
_FUNCTION = re.compile(r"^(?!static|typedef)[a-z][\w *]*?(\w+)\(", re.MULTILINE)
_VARIABLE = re.compile(r"^extern [\w *]*?(\w+)[;\[]", re.MULTILINE)


def ram_bytes(block: bytes) -> int:
    """The static RAM that an export takes: as on the sink, unless it has more places for people."""
    state_bytes = _SINK_STATE_BYTES if _places(block) == SINK_PEOPLE else ffi.sizeof("kernel_state_t")
    return _arena_bytes(block) + int(state_bytes)


def standalone_files(
    block: bytes, rss_dbm: NDArray[np.int8], elapsed_ms: NDArray[Any], is_simulated: bool
) -> dict[str, str]:
    """Each file's text, by its path in the folder. The rounds become the test vectors."""
    kernel = {path.name: path.read_text("utf-8") for path in sorted(_KERNEL_SOURCES.glob("*.[ch]"))}
    headers = "".join(text for name, text in kernel.items() if name.endswith(".h"))
    model, fixes = Unpacked.of(block), Kernel(block).locate(rss_dbm, elapsed_ms)
    statuses = [
        (name.removeprefix("KERNEL_STATUS_"), getattr(lib, name))
        for name in dir(lib)
        if name.startswith("KERNEL_STATUS_")
    ]
    values = {
        "version": version("shadowloc"),
        "is_simulated": is_simulated,
        "header": model.header,
        "settings": model.settings,
        "parts": list(c_source.parts(model, kernel["model.h"])),
        "row_types": list(c_source.row_types(model)),
        "shortfall": budget(block).shortfall,
        "ram_bytes": ram_bytes(block),
        "arena_bytes": _arena_bytes(block),
        "places": _places(block),
        "linked_names": sorted({*_FUNCTION.findall(headers), *_VARIABLE.findall(headers)}),
        "statuses": dict(sorted((value, name) for name, value in statuses)),
        "not_heard": lib.KERNEL_NOT_HEARD,
        "rounds": list(zip(elapsed_ms.tolist(), rss_dbm.tolist(), fixes, strict=True)),
        "braced": c_source.braced,
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("shadowloc_codegen"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return {f"{KERNEL_FOLDER}/{name}": text for name, text in kernel.items()} | {
        name.removesuffix(".jinja"): templates.get_template(name).render(values)
        for name in templates.list_templates(["jinja"])
    }


def _arena_bytes(block: bytes) -> int:
    return int(budget(block).ram_bytes - _SINK_STATE_BYTES)


def _places(block: bytes) -> int:
    return SINK_PEOPLE if budget(block).people <= SINK_PEOPLE else int(lib.KERNEL_MAX_PEOPLE)
