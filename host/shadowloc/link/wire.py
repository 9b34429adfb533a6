"""Frames and their payloads. The layouts and the checksum are the firmware's own, compiled for the host."""

import logging
from typing import Any, NamedTuple

from shadowloc.link._wire import ffi, lib

MODEL_ADDRESS: int = lib.FLASH_MAP_FIRST_SLOT

_HEADER_BYTES = ffi.sizeof("serial_header_t")
_CRC_BYTES = lib.SERIAL_FRAMING_BYTES - _HEADER_BYTES
_LONGEST_BYTES = lib.SERIAL_MAX_PAYLOAD_BYTES + lib.SERIAL_FRAMING_BYTES
_NAMES = {
    getattr(lib, f"SERIAL_{name}"): name
    for name in (
        *("HELLO", "START", "RELEASE", "PUSH_BEGIN", "PUSH_CHUNK", "PUSH_END"),
        *("REPLAY_BEGIN", "REPLAY_ROWS", "REPLAY_ROUND", "SURVEY", "SELFTEST", "ECHO"),
        *("STATUS", "RESULT", "REPORT", "ROUND", "FIX", "JOIN", "OVERHEARD", "ENERGY", "PROBED", "ECHOED"),
        *("CALL", "RELAY", "EPOCH", "ANSWER"),
    )
}

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    type: int
    sequence: int
    payload: bytes

    def __str__(self) -> str:
        return f"{_NAMES.get(self.type, hex(self.type))} #{self.sequence} {self.payload.hex()}".rstrip()


def pack(structure: str, **fields: object) -> bytes:
    """The bytes of one of the firmware's structures. Fields that are left out are zero."""
    return bytes(ffi.buffer(ffi.new(f"{structure} *", fields)))


def unpack(structure: str, payload: bytes) -> Any:
    """A copy of the payload as that structure, padded with zeros if it is short."""
    fields = ffi.new(f"{structure} *")
    ffi.memmove(fields, payload, min(len(payload), ffi.sizeof(structure)))
    return fields


def encode(frame: Frame) -> bytes:
    header = pack(
        "serial_header_t", payload_bytes=len(frame.payload), type=frame.type, sequence=frame.sequence
    )
    data = bytearray(header + frame.payload + bytes(_CRC_BYTES))
    lib.serial_finish_frame(ffi.from_buffer("uint8_t[]", data))
    return bytes(data)


class Decoder:
    """Finds the sound frames in a stream of bytes, however it is cut up. It does no I/O."""

    def __init__(self) -> None:
        self.dropped_frames = 0  # by the gaps in the sequence numbers
        self._pending = b""
        self._last_sequence: int | None = None

    @property
    def pending_bytes(self) -> int:
        return len(self._pending)

    def feed(self, data: bytes) -> list[Frame]:
        data = self._pending + data
        view = ffi.from_buffer("uint8_t[]", data)
        frames = []
        start = 0
        while length := lib.serial_check_frame(view + start, min(len(data) - start, _LONGEST_BYTES)):
            if length == lib.SERIAL_INVALID:
                found = data.find(lib.SERIAL_START_BYTE, start + 1)
                length = (found if found >= 0 else len(data)) - start
                log.debug("<- no frame: %r", data[start : start + length])
            else:
                header = ffi.cast("serial_header_t *", view + start)
                payload = data[start + _HEADER_BYTES : start + length - _CRC_BYTES]
                frames.append(Frame(header.type, header.sequence, payload))
                log.debug("<- %s", frames[-1])
                self._count_gap(header.sequence)
            start += length
        self._pending = data[start:]
        return frames

    def restart(self) -> None:
        """For a new connection, whose numbers do not follow on."""
        self._pending = b""
        self._last_sequence = None

    def _count_gap(self, sequence: int) -> None:
        """The sink numbers its first frame 0, then goes round from 1 to 255."""
        if self._last_sequence is not None and sequence:
            self.dropped_frames += (sequence - self._last_sequence - 1) % 255
        self._last_sequence = sequence
