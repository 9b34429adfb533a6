"""What the two images hold and need."""

import re

import pytest

from shadowloc.emulator import Chip
from shadowloc.link.settings import SETTINGS_MARKER, settings_record
from shadowloc.link.wire import MODEL_ADDRESS
from shadowloc.room.simulation import SimulatedRoom
from tests.firmware.rig import KEY, Rig, memory_use, model_of, program, show_room, site_of

XDATA_BYTES = 7936
STACK_MARGIN_BYTES = 12


@pytest.mark.parametrize(
    ("name", "flash_bytes", "ram_bytes"), [("node", 18 * 1024, 1280), ("sink", MODEL_ADDRESS, XDATA_BYTES)]
)
def test_flash_and_ram_are_within_budget(name, flash_bytes, ram_bytes):
    use = memory_use(name)
    assert 0 < use["flash"] <= flash_bytes
    assert 0 < use["ram"] <= ram_bytes


def test_the_stack_and_the_queue_have_room_under_the_heaviest_load():
    """Slowed and on one channel, the sink is always locating, so interrupts strike at every depth."""
    site = site_of(16, (11,))
    rig = Rig(site, model_of(site).block, slowdown=1.5).join()
    show_room(rig, SimulatedRoom(site), [(1.5, 2.0), (4.5, 4.0)])
    rig.network.loss = rig.network.corruption = 0.05
    rig.take_seconds(3)
    rig.nodes[5].reboot()
    rig.network.run(8)  # the host falls silent, and text follows
    assert rig.sink_chip.peak_sp <= 0xFF - STACK_MARGIN_BYTES
    assert rig.sink.counters.overflowed == 0
    assert max(node.peak_sp for node in rig.nodes) <= 0x80


@pytest.mark.parametrize("name", ["node", "sink"])
def test_an_image_has_one_blank_settings_record_and_pages_through_mpage(name):
    flash = Chip(program(name)).read_flash()
    assert flash.count(SETTINGS_MARKER) == 1
    assert SETTINGS_MARKER.ljust(len(settings_record(KEY)), b"\0") in flash
    assert re.search(r"00000093 +__XPAGE", program(name).with_suffix(".map").read_text())


def test_a_node_with_no_key_stays_silent():
    rig = Rig(site_of(3), log_air=True)
    blank = Chip(program("node"), rig.network)
    rig.join().take_seconds(2.5)
    assert blank.index not in {frame.sender for frame in rig.network.take_air_log()}
