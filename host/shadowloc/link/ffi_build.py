"""Builds the sink's own frame code for the host, with its headers' structures and constants."""

import re
from pathlib import Path

from cffi import FFI

HEADERS = [
    "firmware/board/chip.h",
    "firmware/board/loader/loader.h",
    "firmware/board/probes/probes.h",
    "firmware/board/sleep.h",
    "firmware/board/timer.h",
    "firmware/kernel/kernel.h",
    "firmware/net/air.h",
    "firmware/net/config.h",
    "firmware/net/schedule.h",
    "firmware/net/update.h",  # before the serial frames that carry its own
    "firmware/net/serial.h",
    "firmware/net/settings.h",
    "firmware/sink/flash_map.h",
]


def declarations(header: str) -> str:
    """A header as cffi can read it: numbers and structures, and the serial functions."""
    text = Path(header).read_text()
    numbers = re.findall(r"^#define \w+ (?:0x[0-9A-F]+|\d+)\b", text, re.MULTILINE)
    structures = re.findall(r"^typedef struct.*?^} \w+;", text, re.MULTILINE | re.DOTALL)
    if header.endswith("air.h"):  # the host never sees its frames
        structures = []
    functions = re.findall(r"^uint8_t serial_.*;", text, re.MULTILINE)
    return re.sub(r"\b(PACKED|XDATA|STACKED)\b", "", "\n".join(numbers + structures + functions))


ffi = FFI()
for path in HEADERS:
    ffi.cdef(declarations(path), packed="PACKED" in Path(path).read_text())
ffi.set_source(
    "shadowloc.link._wire",
    "".join(f'#include "{path.removeprefix("firmware/")}"\n' for path in HEADERS),
    sources=["firmware/net/serial.c"],
    include_dirs=["firmware"],
    depends=sorted({*HEADERS, *(path.as_posix() for path in Path("firmware").rglob("*.h"))}),
)
