"""What the sink says of itself."""

from dataclasses import dataclass, fields

from shadowloc.link._wire import ffi, lib
from shadowloc.link.wire import unpack

RESET_CAUSES = ("power", "reset pin", "watchdog", "clock loss")

_FAULTS = {
    lib.SERIAL_FAULT_NONE: None,
    lib.SERIAL_FAULT_NO_KEY: "it has no network key; flash it with `host flash --sink`",
    lib.SERIAL_FAULT_AES: "its AES block failed the self-test; `host selftest` tells more",
    lib.SERIAL_FAULT_RADIO: "its radio failed the self-test; try another module",
    lib.SERIAL_FAULT_SMALL_FLASH: "it has less than 256 KB of flash; the sink must be a CC2530F256",
    lib.SERIAL_FAULT_SLOW: "it takes too long to seal a frame; `host selftest` tells more",
}


@dataclass(frozen=True)
class Counters:
    """Since the sink started, but for the last."""

    lost: int = 0  # slots in which nothing came
    rejected: int = 0  # frames with a bad CRC or tag, and other networks' frames
    overflowed: int = 0  # frames for which the radio or the sink had no room
    skipped_positions: int = 0
    late_slots: int = 0  # beacons that were not sent
    serial_dropped: int = 0  # frames damaged on their way to this host


@dataclass(frozen=True)
class SinkStatus:
    fault: str | None  # why it cannot run a network, and what to do
    can_store: bool
    reset_cause: str
    model_crc: int | None
    key_name: int
    time_ms: int
    config: bytes  # of the running network
    longest_period_s: float  # of its rounds
    counters: Counters
    supply_v: float


def volts(supply_steps: int) -> float:
    return int(supply_steps * lib.CHIP_SUPPLY_STEP_MV) / 1000


def explain_fault(fault: int) -> str | None:
    return _FAULTS.get(fault, f"it reports fault {fault}")


def read_status(payload: bytes) -> SinkStatus:
    status = unpack("serial_status_t", payload)
    counted = [field.name for field in fields(Counters) if field.name != "serial_dropped"]
    return SinkStatus(
        fault=explain_fault(status.fault),
        can_store=status.fault != lib.SERIAL_FAULT_SMALL_FLASH,
        reset_cause=RESET_CAUSES[status.reset_cause % len(RESET_CAUSES)],
        model_crc=status.model_crc if status.has_model else None,
        key_name=status.key_name,
        time_ms=status.time_ms,
        config=bytes(ffi.buffer(ffi.addressof(status.config))),
        longest_period_s=max(status.config.round_period_ms, status.idle_period * lib.MODEL_IDLE_STEP_MS)
        / 1000,
        counters=Counters(**{name: getattr(status.counters, name) for name in counted}),
        supply_v=volts(status.supply),
    )
