"""A built program with one board's key, id and model written into it."""

import hashlib
import io
from dataclasses import dataclass, replace
from pathlib import Path

from intelhex import HexReaderError, IntelHex

from shadowloc.errors import ShadowlocError
from shadowloc.files.atomic import atomic_write
from shadowloc.flashing.boards import Board
from shadowloc.link._wire import ffi, lib
from shadowloc.link.settings import SETTINGS_MARKER, settings_record
from shadowloc.link.wire import MODEL_ADDRESS, pack, unpack
from shadowloc_codegen.budget import budget

_ERASED = b"\xff"
_PAGE_BYTES = 2048
# The last page holds the lock bits. A node may be the smallest chip; the sink is the largest.
_NODE_LOCK_PAGE = 32 * 1024 - _PAGE_BYTES
_SINK_LOCK_PAGE = 256 * 1024 - _PAGE_BYTES
_SINK_WORDS = b"shadowloc sink"  # starts its lines of text
_LABEL_MARKER = b"shadowloc label\0"
_SECOND_BANK = 0x8000
_MOST_PROGRAM_BYTES = lib.LOADER_SLOT_BYTES - lib.LOADER_SLOT_BYTES % lib.UPDATE_STEP_BYTES


@dataclass(frozen=True)
class NodeProgram:
    path: Path
    loader: bytes  # all that lies below the first slot
    slots: tuple[bytes, ...]  # the program as linked for each, with no key or id in it

    @property
    def version(self) -> str:
        return f"{unpack('update_label_t', self._label).version:08x}"

    @property
    def board(self) -> Board:
        return list(Board)[int(unpack("update_label_t", self._label).board)]

    def with_version(self, version: str) -> "NodeProgram":
        board = list(Board).index(self.board)
        label = pack("update_label_t", marker=_LABEL_MARKER, version=int(version, 16), board=board)
        return replace(self, slots=tuple(slot.replace(self._label, label) for slot in self.slots))

    def image(self, key: bytes, node_id: int) -> bytes:
        """A node's flash from address 0: the loader, with the key and the id, and the first slot."""
        loader = _with_settings(self.path, self.loader, settings_record(key, node_id))
        return _whole_pages(self.path, loader + self.slots[0], _NODE_LOCK_PAGE)

    @property
    def _label(self) -> bytes:
        return self.slots[0][self.slots[0].index(_LABEL_MARKER) :][: ffi.sizeof("update_label_t")]


def read_node_program(program: Path) -> NodeProgram:
    """Its version is part of a hash of its code."""
    flash = _read_hex(program)
    first = flash[lib.LOADER_FIRST_SLOT : _SECOND_BANK].rstrip(_ERASED)
    second = flash[lib.LOADER_SECOND_SLOT :].rstrip(_ERASED)
    if _LABEL_MARKER not in first or _LABEL_MARKER not in second:
        raise ShadowlocError(f"{program}: is not this version's node firmware; `pio run -e node` builds that")
    if max(len(first), len(second)) > _MOST_PROGRAM_BYTES:
        raise ShadowlocError(
            f"{program}: the program has over {_MOST_PROGRAM_BYTES} bytes, and so nears the page of lock bits"
        )
    version = hashlib.sha256(first + second).digest()[:4].hex()
    return NodeProgram(program, flash[: lib.LOADER_FIRST_SLOT], (first, second)).with_version(version)


def node_images(program: Path, key: bytes, node_ids: list[int]) -> list[bytes]:
    node = read_node_program(program)
    return [node.image(key, node_id) for node_id in node_ids]


def sink_block(block: bytes) -> bytes:
    """A model's block, if the sink has room for it."""
    if budget(block).shortfall:
        raise ShadowlocError("this model is too large for the sink; `host export` tells what to reduce")
    return block


def sink_image(program: Path, key: bytes | None, model_block: bytes | None = None) -> bytes:
    """The sink's flash from address 0. The block lands where its exported C arrays would."""
    flash = _read_hex(program)
    if _SINK_WORDS not in flash:
        raise ShadowlocError(f"{program}: is not the sink's firmware; `pio run -e sink` builds that")
    if key:
        flash = _with_settings(program, flash, settings_record(key))
    if model_block:
        flash = flash[:MODEL_ADDRESS].ljust(MODEL_ADDRESS, _ERASED) + model_block
    return _whole_pages(program, flash, _SINK_LOCK_PAGE)


def holds_model(program: Path) -> bool:
    return len(_read_hex(program)) > MODEL_ADDRESS


def save_image(flash: bytes, folder: Path, name: str) -> Path:
    """Writes NAME.bin and a sorted NAME.hex, and returns the latter. Both are as secret as the key."""
    if not folder.exists():
        folder.mkdir(mode=0o700, parents=True)
        (folder / ".gitignore").write_text("# These images hold the network key.\n*\n")
    records, text = IntelHex(), io.StringIO()
    records.frombytes(flash)
    records.write_hex_file(text)
    for suffix, content in ((".bin", flash), (".hex", text.getvalue().encode())):
        with atomic_write(folder / f"{name}{suffix}", private=True) as file:
            file.write(content)
    return folder / f"{name}.hex"


def _read_hex(program: Path) -> bytes:
    try:
        records = IntelHex(str(program))
    except (HexReaderError, UnicodeError) as error:
        raise ShadowlocError(f"{program}: not a usable .hex file: {error}") from None
    if (records.maxaddr() or 0) >= _SINK_LOCK_PAGE:
        raise ShadowlocError(f"{program}: reaches the page of lock bits")
    return bytes(records.tobinarray(start=0)) if len(records) else b""


def _with_settings(program: Path, flash: bytes, record: bytes) -> bytes:
    start = flash.find(SETTINGS_MARKER, 0, MODEL_ADDRESS)
    if start < 0:
        raise ShadowlocError(f"{program}: has no place for the key, so it is not this version's firmware")
    return flash[:start] + record + flash[start + len(record) :]


def _whole_pages(program: Path, flash: bytes, lock_page: int) -> bytes:
    """Programmers write whole words or blocks. Padding other than erased bytes could lock the chip."""
    if len(flash) > lock_page:
        raise ShadowlocError(
            f"{program}: {len(flash)} bytes would reach the page of lock bits at {lock_page:#x}"
        )
    return flash + _ERASED * (-len(flash) % _PAGE_BYTES)
