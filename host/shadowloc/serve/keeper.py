"""Stores the followed baseline, the people and the timers now and then, so that even a kill loses little."""

import logging
import math
import time

from shadowloc.errors import ShadowlocError
from shadowloc.live.memory import RoomMemory
from shadowloc.serve.monitor import Monitor

_KEEP_EVERY_S = 10.0

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, memory: RoomMemory, monitor: Monitor) -> None:
        self._memory, self._monitor = memory, monitor
        self._kept_at = -math.inf
        self.fault = ""
        if model := monitor.model:
            now_s = time.time()
            monitor.resume(
                memory.followed_model(model), memory.rests(model, now_s), memory.stillness(model, now_s)
            )

    def tick(self) -> None:
        if time.monotonic() - self._kept_at >= _KEEP_EVERY_S:
            self.keep()

    def keep(self) -> None:
        self._kept_at, fault = time.monotonic(), ""
        try:
            if state := self._monitor.state_to_keep():
                self._memory.keep(*state)
        except ShadowlocError as error:
            fault = f"A restart would forget the baseline and the timers. {error}."
            if not self.fault:
                log.warning("%s", fault)
        self.fault = fault
