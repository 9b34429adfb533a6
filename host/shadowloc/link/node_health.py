"""What a node says of itself, put together from the one byte in each of its reports."""

from dataclasses import dataclass

from shadowloc.link._wire import lib
from shadowloc.link.status import RESET_CAUSES, volts

_UNKNOWN = -128
_HELD_AT = 255


@dataclass
class NodeHealth:
    """Counts are since the host began to listen. A value is None until the node has sent it."""

    reports: int = 0
    reset_cause: str | None = None
    earlier_resets: int | None = None  # since it last lost all power
    restarts: int = 0
    uptime_s: int | None = None  # held at 255
    supply_v: float | None = None  # the lowest
    last_supply_v: float | None = None
    clock_ppm: int | None = None  # against the sink's, held at 127 either way
    sleep_error: float | None = None  # the share by which its RC clock was fast while it slept, at the worst
    waking_us: float | None = None  # the longest
    late_slots: int = 0
    missed_beacons: int = 0
    least_spare_us: int | None = None  # between being ready and the start of its slot

    @property
    def resets(self) -> int | None:
        """All that are known of: a loss of power shows only while the host listens."""
        return None if self.earlier_resets is None else max(self.earlier_resets, self.restarts)

    def take(self, topic: int, value: int) -> None:
        self.reports += 1
        signed = int.from_bytes([value], signed=True)
        match topic:
            case lib.AIR_HEALTH_RESETS:
                self.earlier_resets, cause = divmod(value, len(RESET_CAUSES))
                self.reset_cause = RESET_CAUSES[cause]
            case lib.AIR_HEALTH_UPTIME_S:
                self.restarts += value < (self.uptime_s or 0)
                self.uptime_s = value
            case lib.AIR_HEALTH_SUPPLY:
                self.last_supply_v = volts(value)
                self.supply_v = min(volts(value), self.supply_v or volts(value))
            case lib.AIR_HEALTH_CLOCK_PPM:
                self.clock_ppm = None if signed == _UNKNOWN else signed
            case lib.AIR_HEALTH_SLEEP_ERROR if signed != _UNKNOWN:
                self.sleep_error = max(signed / lib.AIR_SLEEP_ERROR_STEPS, self.sleep_error or 0, key=abs)
            case lib.AIR_HEALTH_WAKING if value:
                self.waking_us = max(value * lib.SLEEP_TICK_TICKS / lib.TICKS_PER_US, self.waking_us or 0)
            case lib.AIR_HEALTH_LATE_SLOTS:
                self.late_slots += value
            case lib.AIR_HEALTH_MISSED_BEACONS:
                self.missed_beacons += value
            case lib.AIR_HEALTH_LEAST_SPARE if value < _HELD_AT:
                spare_us = value * lib.AIR_SPARE_STEP_US
                if self.least_spare_us is None or spare_us < self.least_spare_us:
                    self.least_spare_us = spare_us
