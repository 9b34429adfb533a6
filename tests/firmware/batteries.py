"""What the tests and the benchmark of sleep share."""

from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from shadowloc.room.simulation import SimulatedRoom
from tests.firmware.rig import address_of


@contextmanager
def metered(rig):
    """Afterwards, `most_ma` is the mean current of the node that drew the most."""
    meter, start_s, before_mas = (
        SimpleNamespace(),
        rig.network.time_s,
        [node.charge_mas for node in rig.nodes],
    )
    yield meter
    drawn_mas = np.subtract([node.charge_mas for node in rig.nodes], before_mas)
    meter.most_ma = drawn_mas.max() / (rig.network.time_s - start_s)


def age_search(rig, seconds):
    """As if the nodes had searched for so long. They then take up their new pace, each in its own time."""
    for node in rig.nodes:
        node.write_xdata(address_of("search_age_s", "node"), seconds.to_bytes(4, "little"))
    rig.network.run(10)


class Visitor:
    """Gives the radios a simulated room's levels, with someone at `place_m(time_s)` if that is set."""

    def __init__(self, rig):
        self.place_m = None
        room = SimulatedRoom(rig.site)
        rig.network.follow(
            lambda time_s: room.rss_dbm(self.place_m(time_s) if self.place_m else ()),
            rig.site.radio_channels,
            0.2,
        )
