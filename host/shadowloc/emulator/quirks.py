"""What TI's documents leave open about the CC2530, and what may be wrong with one chip."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Quirks:
    """The defaults are a sound chip, as TI's documents and shipped code describe it."""

    aes_ready_before_read: bool = False  # the ready flag rises with the result, not once that is read
    aes_start_cycles: int = 12  # an input byte that follows the start command sooner is lost
    aes_wrong_bits: int = 0  # flipped in the first byte of each result
    ignores_early_reti: bool = False  # a RETI from deeper in the stack does not end the interrupt
    retune_deafens: bool = False  # writing FREQCTRL deafens the receiver until it next calibrates
    turnaround_us: float = 192.0  # from the strobe to the preamble
    rssi_error_db: int = 0
    uart_error_rate: float = 0.0  # the chance that the chip receives a byte wrongly
    timer2_wrap_ticks: int = 0  # for which Timer 2 stands still at each wrap
    erase_ms: float = 20.0
    worn_bits: int = 0  # in each byte of flash, those that can no longer be written
    cut_spoils_page: bool = False  # a power cut during a write or an erase scrambles its whole page
    rc_error: float = 0.0  # the share by which the 32 kHz oscillator is fast after its calibration
    rc_scatter: float = 0.0  # up to so much more or less, drawn anew at each calibration
    crystal_start_us: float = 300.0
    watchdog_runs_asleep: bool = False

    def __post_init__(self) -> None:
        if self.turnaround_us < Quirks.turnaround_us:  # the chips are kept in step by it
            raise ValueError(f"turnaround_us must be at least {Quirks.turnaround_us:g}")


# Options of Chip that put every open fact at the worst value that the firmware is meant to stand.
PESSIMISTIC: dict[str, Any] = {
    "slowdown": 1.2,
    "aes_us": 6.0,
    "quirks": Quirks(
        aes_start_cycles=24,
        ignores_early_reti=True,
        retune_deafens=True,
        turnaround_us=200.0,
        rssi_error_db=4,
        uart_error_rate=0.001,
        erase_ms=40.0,
        cut_spoils_page=True,
        rc_error=0.002,
        rc_scatter=0.002,
        crystal_start_us=1000.0,
    ),
}
