"""Opens a sink on a real port or on sim://."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

import serial

from shadowloc.errors import ShadowlocError
from shadowloc.link.airtime import crowding_advice
from shadowloc.link.port import open_port
from shadowloc.link.sink import Sink
from shadowloc.live.sim.people import People
from shadowloc.localize.model import Model
from shadowloc.recording import Recording, Source
from shadowloc.site import Site
from shadowloc.truth import Truth

if TYPE_CHECKING:
    from shadowloc.live.sim.protocol_sim import SimPort

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    sink: Sink
    site: Site
    people: People | None = None  # of the simulated room

    @property
    def source(self) -> Source:
        return "simulated" if self.people else "live"

    def rounds(self) -> Iterator[Recording | None]:
        """Each round as it ends, and None for each second without one."""
        return self.sink.rounds()

    def await_nodes(self, least: int) -> None:
        """Lets the nodes join, and names those that do not."""
        silent, count = self.sink.wait_for_nodes(), len(self.site.nodes)
        if count - len(silent) < least:
            raise ShadowlocError(
                f"too few nodes answer, {count - len(silent)} of {count}; `host doctor` tells why"
            )
        if silent:
            log.warning("Going on without node %s; `host doctor` tells why.", ", ".join(map(str, silent)))

    def follow(self, truth: Truth | None) -> None:
        """Has the simulated people keep to a truth on the rounds' clock, or with None wander again."""
        if self.people:
            self.people.follow(truth)


def is_simulated(port: str) -> bool:
    return port.lower().startswith("sim://")


@contextmanager
def connect(
    port: str, site: Site, model: Model | None = None, real_time: bool = False, key: bytes | None = None
) -> Iterator[Session]:
    """A real sink is compared with the model and the key. A simulated one is given the model.

    sim:// runs as fast as it can, unless `real_time` holds it to the wall clock.
    """
    advice, site = crowding_advice(site), replace(site, channels=site.radio_channels)
    block = model.block if model else None
    if is_simulated(port):
        settings: dict[str, Any] = {"site": site, "model_block": block, "real_time": real_time}
        simulated = cast("SimPort", serial.serial_for_url(port, **settings))
        log.info("Simulated: %d emulated nodes and a sink in a simulated room.", len(site.nodes))
        if model and model.source != "simulated":
            log.warning("The model is of a real room, so its positions in this one mean little.")
        with Sink(simulated, site, block, source="simulated", key=simulated.network.key) as sink:
            yield Session(sink, site, simulated.network.people)
    else:
        if advice:
            log.warning("%s", advice)
        with Sink(open_port(port), site, block, reopen=lambda: open_port(port), key=key) as sink:
            if site.slowed_period_s and sink.status.model_crc is None:
                log.warning("The rounds slow to idle_period_s only once the sink has a model: `host push`.")
            yield Session(sink, site)
