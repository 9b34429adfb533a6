"""Models and baselines in the sink's flash, with the power cut at the worst moments."""

import zlib
from contextlib import suppress
from functools import cache
from itertools import count

import numpy as np
import pytest
from serial import SerialException

from shadowloc.emulator import Chip, EmulatedPort, Quirks
from shadowloc.errors import ShadowlocError
from shadowloc.flashing.images import sink_image
from shadowloc.link.sink import Sink
from shadowloc.link.wire import MODEL_ADDRESS, unpack
from shadowloc.localize.locator import Locator
from shadowloc.localize.training import train
from shadowloc.recording import NOT_HEARD
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.room.walks import random_walk
from shadowloc_codegen.kernel import Kernel
from tests.firmware.rig import KEY, Rig, address_of, model_of, program, same_positions, show_room, site_of

SITE = site_of(4, (11,), side_m=3.0)
SLOT_BYTES = 96 * 1024
LOCK_PAGE = 254 * 1024


def crc_of(block):
    return unpack("model_header_t", block).crc32


def resealed(block, size_bytes=None):
    """With filler up to that size, and the header's size and CRC put right."""
    size_bytes = size_bytes or len(block)
    rest = (
        size_bytes.to_bytes(4, "little")
        + block[12:]
        + np.random.default_rng(0).bytes(size_bytes - len(block))
    )
    return block[:4] + zlib.crc32(rest).to_bytes(4, "little") + rest


@pytest.fixture(scope="module")
def walk():
    return SimulatedRoom(SITE).record(random_walk(SITE, 5, seed=0))


@pytest.fixture(scope="module")
def blocks(walk):
    """Three models that each just reach a second page, so that every flash operation can be tried."""
    small = [train(SITE, [walk], "pgfe", seed=seed).block for seed in range(3)]
    return [resealed(block, max(len(block), 2100)) for block in small]


class PoweringPort(EmulatedPort):
    """An adapter that powers the sink, and so goes when it does."""

    def read(self, size=1):
        if not self.chip.powered:
            raise SerialException("device disconnected")
        return super().read(size)


def attach(chip):
    chip.run(0.05)  # a greeting that comes before the sink has started costs seconds of waiting
    return Sink(PoweringPort(chip), SITE).__enter__()


def sink_with(*blocks):
    """The first is flashed, the others pushed."""
    chip = Chip(sink_image(program("sink"), KEY, blocks[0]))
    for block in blocks[1:]:
        attach(chip).push(block)
    return chip


def holds_whole(chip, block):
    slots = (chip.read_flash(MODEL_ADDRESS + slot * SLOT_BYTES, len(block)) for slot in (0, 1))
    return attach(chip).status.model_crc == crc_of(block) and block in slots


@pytest.mark.parametrize("earlier", [1, 2], ids=["into the second slot", "into the first slot"])
def test_a_power_cut_at_any_flash_operation_leaves_one_whole_model(blocks, earlier):
    flash = sink_with(*blocks[:earlier]).read_flash()
    old, new = blocks[earlier - 1 : earlier + 1]
    outcomes = []
    for operation in count():
        chip = Chip(flash, quirks=Quirks(cut_spoils_page=bool(operation % 2)))
        sink = attach(chip)
        chip.cut_power_at_flash_operation(operation)
        with suppress(ShadowlocError):
            sink.push(new)
        if chip.powered:
            break
        chip.power_on()
        outcomes.append("old" if holds_whole(chip, old) else "new" if holds_whole(chip, new) else "neither")
        if operation % 50 == 0:
            attach(chip).push(new)
            chip.reboot()
            assert holds_whole(chip, new)
    assert len(outcomes) > len(new) // 4
    assert set(outcomes) == {"old", "new"}


def test_the_largest_model_fits_either_slot_and_spares_the_lock_page(blocks, walk):
    model = model_of(SITE)
    chip = sink_with(blocks[0])
    code = chip.read_flash(0, MODEL_ADDRESS)
    for size_bytes in SLOT_BYTES, SLOT_BYTES - 1:
        block = resealed(model.block, size_bytes)
        attach(chip).push(block)
        chip.reboot()
        assert holds_whole(chip, block)
        assert same_positions(attach(chip).replay(walk[:20]), Locator(model).locate(walk[:20]))
    assert chip.read_flash(0, MODEL_ADDRESS) == code
    assert set(chip.read_flash(LOCK_PAGE, 2048)) == {0xFF}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda block: block[:500] + bytes([block[500] ^ 1]) + block[501:], "whole"),
        (lambda block: block[:1000], "whole"),
        (lambda block: resealed(block[:12] + b"\x63" + block[13:]), "other models"),
        (lambda block: resealed(block, SLOT_BYTES + 1), "too large"),
    ],
)
def test_a_bad_model_is_refused_and_the_old_one_kept(blocks, spoil, words):
    chip = sink_with(blocks[0])
    with pytest.raises(ShadowlocError, match=words):
        attach(chip).push(spoil(blocks[1]))
    assert holds_whole(chip, blocks[0])
    chip.reboot()
    assert holds_whole(chip, blocks[0])


def test_a_push_survives_a_noisy_line(blocks):
    class NoisyPort(EmulatedPort):
        random = np.random.default_rng(1)

        def write(self, data):
            return super().write(data[:-1] if self.random.random() < 0.15 else data)

        def read(self, size=1):
            return super().read(size)[self.random.random() < 0.15 :]

    chip = sink_with(blocks[0])
    with Sink(NoisyPort(chip), SITE) as sink:
        sink.push(blocks[1])
    assert holds_whole(chip, blocks[1])


def test_a_pushed_model_brings_its_own_nodes_channels_and_power():
    rig = Rig(site_of(6), model_of(SITE).block, log_air=True)
    rig.attach().sink.push(model_of(site_of(5, (24, 14), tx_power_dbm=-10)).block)
    rig.sink_chip.reboot()
    rig.network.run(3)
    rig.network.take_air_log()
    rig.network.run(0.2)
    frames = rig.network.take_air_log()
    assert {frame.sender for frame in frames} == {0, 1, 2, 3, 4, rig.sink_chip.index}
    assert {(frame.channel, frame.tx_power) for frame in frames} == {(14, 0x65), (24, 0x65)}


DRIFT_SITE = site_of(5, (11, 16), side_m=3.0, round_period_s=0.25)


def test_the_sinks_baseline_follows_the_room_as_the_hosts_does():
    model = model_of(DRIFT_SITE)
    rig = Rig(DRIFT_SITE).attach()
    rig.sink.push(model.block)
    room = SimulatedRoom(DRIFT_SITE)
    room.move_furniture(2, 1.5)
    show_room(rig, room, [])
    locator = Locator(model)
    locator.locate(rig.take_seconds(40))
    followed_dbm = baseline_of(locator.followed_model())
    assert (followed_dbm != baseline_of(model)).sum() > 3
    assert ram_holds(rig.sink_chip, followed_dbm)


def baseline_of(model):
    return Kernel(model.block).baseline_dbm


def drifted_rig():
    """One channel lies 1 dB above the model's baseline and the other below, which is no common step."""
    model = model_of(DRIFT_SITE)
    rig = Rig(DRIFT_SITE, model.block)
    rig.baseline_dbm = baseline_of(model)
    drifted_dbm = rig.baseline_dbm + np.array([1, -1])[:, None, None]
    rig.rss_dbm = np.where(rig.baseline_dbm == NOT_HEARD, NOT_HEARD, drifted_dbm).astype(np.int8)
    rig.network.set_rss(rig.rss_dbm, DRIFT_SITE.channels)
    return rig


def as_stored(baseline_dbm):
    return baseline_dbm[:, ~np.eye(baseline_dbm.shape[1], dtype=bool)].tobytes()


def ram_holds(chip, baseline_dbm):
    return as_stored(baseline_dbm) == chip.read_xdata(first_link(), 2 * len(as_stored(baseline_dbm)))[::2]


@cache
def first_link():
    """Its address. Each link has its baseline, and then its last reading, at an even address."""
    rig = drifted_rig()
    rig.sink_chip.run(0.5)
    return 2 * rig.sink_chip.read_xdata(0, 0x1F00)[::2].index(as_stored(rig.baseline_dbm))


def skip_an_hour(chip):
    chip.write_xdata(address_of("pipeline_unsaved_s"), (3599).to_bytes(2, "little"))


@pytest.fixture(scope="module")
def followed_flash():
    """The flash of a sink that has saved its baseline once, after it was moved as drift would move it."""
    rig = drifted_rig()
    chip = rig.sink_chip
    chip.run(0.5)
    chip.write_xdata(first_link(), np.frombuffer(as_stored(rig.rss_dbm), np.int8).repeat(2).tobytes())
    chip.run(2)
    assert chip.flash_operations == 0
    rig.join()
    skip_an_hour(chip)
    rounds = rig.take_seconds(6)
    assert chip.flash_operations > 0
    assert np.diff(rounds.time_s).max() > 0.3
    assert rig.delivered(rounds) == 1
    assert rig.sink.counters.late_slots == 0
    return chip.read_flash()


def test_the_followed_baseline_is_saved_in_a_break_and_survives_a_power_cut(followed_flash):
    chip = Chip(followed_flash)
    chip.run(0.5)
    assert ram_holds(chip, drifted_rig().rss_dbm)


def test_a_power_cut_at_any_operation_of_a_save_leaves_the_saved_baseline(followed_flash):
    rss_dbm = drifted_rig().rss_dbm
    for operation in count():
        chip = Chip(followed_flash, quirks=Quirks(cut_spoils_page=bool(operation % 2)))
        chip.run(6.5)  # with no nodes it gathers for as long as it may, and no break comes meanwhile
        skip_an_hour(chip)
        chip.cut_power_at_flash_operation(operation)
        chip.run(6)
        was_cut = not chip.powered
        chip.reboot()
        chip.run(0.5)
        assert ram_holds(chip, rss_dbm)
        if not was_cut:
            break
    assert operation > 10


def test_a_saved_baseline_belongs_to_its_model_alone(followed_flash):
    rig = drifted_rig()
    chip = Chip(followed_flash)
    other = resealed(rig.block, len(rig.block) + 4)
    chip.write_flash(MODEL_ADDRESS, other)
    chip.reboot()
    chip.run(0.5)
    assert holds_whole(chip, other) and ram_holds(chip, rig.baseline_dbm)

    chip = Chip(followed_flash)
    for _ in range(2):
        attach(chip).push(rig.block)
        chip.reboot()
        chip.run(0.5)
        assert ram_holds(chip, rig.baseline_dbm)


def test_it_saves_at_most_hourly():
    site = site_of(3, (11,), round_period_s=5)
    chip = Chip(sink_image(program("sink"), KEY, model_of(site).block))
    chip.run(3600)
    assert chip.flash_operations == 0
    chip.run(100)
    one_save = chip.flash_operations
    chip.run(3500)
    assert chip.flash_operations == one_save > 0
