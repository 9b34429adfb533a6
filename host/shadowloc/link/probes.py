"""The sink's measurements of its own chip, in physical units, and a test of the serial line."""

import random
from dataclasses import dataclass

from shadowloc.link._wire import ffi, lib
from shadowloc.link.connection import Connection
from shadowloc.link.status import explain_fault
from shadowloc.link.transfers import require
from shadowloc.link.wire import unpack

ECHOES = 100
ECHO_BYTES: int = lib.SERIAL_ECHO_BYTES

_ANSWER_S = 1.5
_ECHO_S = 0.2  # by when the sink has dropped a command that lost a byte
_TRIES = 3
_CHIPS = {0xA5: "CC2530", 0xB5: "CC2531"}


@dataclass(frozen=True)
class AesPause:
    needed_cycles: int | None  # None if even the longest gave wrong answers
    made_cycles: int  # by the firmware


@dataclass(frozen=True)
class Probes:
    chip: str
    fault: str | None  # by the checks of power-on. A missing key is none
    aes_ready_before_read: bool
    aes_ready_after_read: bool
    aes_start: AesPause
    aes_result: AesPause
    timer_error: float  # Timer 2 against the sleep timer, as a share
    seal_us: float
    loop_slowdown: float  # against TI's cycle table
    turnaround_us: float  # from the order to send to the delimiter
    uart_interrupts_timer: bool
    erase_ms: float | None  # None on a chip that has no model slots
    wrong_flash_bytes: int


def probe(connection: Connection) -> Probes:
    """It stops the network."""
    connection.frames.clear()
    result = connection.ask(lib.SERIAL_SELFTEST, b"", _ANSWER_S, _TRIES)
    payload = connection.last_payload(lib.SERIAL_PROBED)
    require(connection, "the self-test", result if result or payload else None)
    answer = unpack("serial_probed_t", payload)
    probes = answer.probes
    flash_kb = 16 << (probes.chip_info >> 4 & 7)
    name = _CHIPS.get(probes.chip_id, f"chip {probes.chip_id:#04x} ")
    start, end = map(_pause, probes.aes_pauses_needed, probes.aes_pauses_made)
    return Probes(
        chip=f"{name}F{flash_kb}, revision {probes.chip_version:#04x}",
        fault=None if answer.fault == lib.SERIAL_FAULT_NO_KEY else explain_fault(answer.fault),
        aes_ready_before_read=bool(probes.aes_ready_before_read),
        aes_ready_after_read=bool(probes.aes_ready_after_read),
        aes_start=start,
        aes_result=end,
        timer_error=probes.timer_ticks / (lib.PROBES_SLEEP_TICKS * lib.SLEEP_TICK_TICKS) - 1,
        seal_us=answer.seal_ticks / lib.TICKS_PER_US,
        loop_slowdown=probes.loop_ticks / lib.PROBES_LOOP_CYCLES,
        turnaround_us=probes.turnaround_ticks / lib.TICKS_PER_US,
        uart_interrupts_timer=bool(probes.uart_interrupts_timer),
        erase_ms=probes.erase_ticks / lib.TICKS_PER_US / 1000 if flash_kb == 256 else None,
        wrong_flash_bytes=probes.wrong_flash_bytes,
    )


def count_lost_echoes(connection: Connection) -> int:
    """Patterns go in pairs, so that the second comes in to the sink while the first goes out."""
    patterns, lost = random.Random(0), 0
    answer_bytes = 2 * (2 * lib.SERIAL_FRAMING_BYTES + ECHO_BYTES + ffi.sizeof("serial_result_t"))
    for _ in range(ECHOES // 2):
        first, second = patterns.randbytes(ECHO_BYTES), patterns.randbytes(ECHO_BYTES)
        connection.frames.clear()
        connection.send(lib.SERIAL_ECHO, first)
        connection.ask(lib.SERIAL_ECHO, second, _ECHO_S, 1, answer_bytes)
        lost += len({first, second} - {frame.payload for frame in connection.frames})
    return lost


def _pause(needed: int, made: int) -> AesPause:
    cycles = lib.PROBES_PAUSE_CYCLES
    return AesPause(None if needed == lib.PROBES_NEVER_RIGHT else needed * cycles, made * cycles)
