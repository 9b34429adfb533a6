"""Forged, other-key and recorded updates, played to the nodes of an emulated network."""

import struct

import pytest

from shadowloc.flashing.over_the_air import Outcome
from shadowloc.link._wire import lib
from shadowloc.link.update_call import State
from shadowloc.link.update_frames import Sealer
from tests.firmware.air import is_beacon, unseal
from tests.firmware.rig import KEY, OTHER_KEY, Rig, site_of
from tests.firmware.updates import flashed, release, runs, runs_after_power_cut, update

ORDER, ANSWER = 0x14, 0x1C
ONE_CHANNEL = site_of(3, (11,))


def play(rig, frames):
    for frame in frames:
        rig.network.inject(frame.body, frame.channel, delay_s=frame.start_s - frames[0].start_s)
    rig.network.run(frames[-1].end_s - frames[0].start_s + 0.01)


def is_untouched(rig):
    rig.network.run(1.5)
    return all(node.flash_operations == 0 and runs(node, flashed()) for node in rig.nodes)


@pytest.fixture(scope="module")
def recorded():
    """All that was on the air during a whole update under the same key, from the network's start."""
    rig = Rig(ONE_CHANNEL, log_air=True, seed=5).attach()
    assert set(update(rig, release(1)).values()) == {Outcome.UPDATED}
    frames = rig.network.take_air_log()
    return frames, [frame for frame in frames if frame.sender == rig.sink_chip.index]


def test_the_frames_are_as_documented_and_no_nonce_seals_two(recorded):
    texts, epoch, number = {}, b"", 0
    for frame in recorded[0]:
        body = frame.body
        if frame.whole and is_beacon(frame):
            epoch = bytes([body[1] ^ 0x80]) + body[2:9]
        elif frame.whole and body[0] in (ORDER, ANSWER):
            number = int.from_bytes(body[1:3], "little") if body[0] == ORDER else number
            # A node that was checking its flash may answer the order before the last.
            tried = [(number, 0)] if body[0] == ORDER else [(number, body[1]), (number - 1, body[1])]
            nonces = [epoch + struct.pack("<IB", *one) for one in tried]
            (nonce,) = [one for one in nonces if unseal(one, body[3:])]
            assert len(body) == 37 and nonce not in texts
            texts[nonce] = unseal(nonce, body[3:])
    chunks = sorted(
        (int.from_bytes(text[:2], "little"), text[2:]) for at, text in texts.items() if not at[-1]
    )
    assert b"".join(chunk for _, chunk in chunks).startswith(release(1).slots[1])


def test_a_recorded_update_does_nothing_to_nodes_that_search(recorded):
    rig = Rig(ONE_CHANNEL, log_air=True)
    rig.sink_chip.power_off()
    rig.network.run(0.1)
    play(rig, recorded[1])
    assert {frame.sender for frame in rig.network.take_air_log()} > {None}, "they did follow its beacons"
    assert is_untouched(rig)


def test_a_recorded_update_does_nothing_to_nodes_that_await_orders(recorded):
    rig = Rig(ONE_CHANNEL).attach()
    orders = [frame for frame in recorded[1] if frame.body[0] == ORDER]
    with rig.sink.call_nodes() as call:
        play(rig, orders[:200])
        assert len(call.ask([1, 2, 3])) == 3
    assert is_untouched(rig)


def test_an_order_of_this_update_counts_only_once():
    rig = Rig(ONE_CHANNEL, log_air=True).attach()
    with rig.sink.call_nodes() as call:
        rig.network.take_air_log()
        call.send_program([1], bytes(500), 1, lambda _: None)
        operations = rig.nodes[0].flash_operations
        play(rig, [frame for frame in rig.network.take_air_log() if frame.body[0] == ORDER])
        assert rig.nodes[0].flash_operations == operations > 0


@pytest.mark.parametrize("forgery", ["other key", "a changed bit"])
def test_orders_that_the_key_did_not_seal_do_nothing(forgery):
    """Each node is first shown to be listening, and the forger knows the epoch."""
    rig = Rig(ONE_CHANNEL, log_air=True).attach()
    with rig.sink.call_nodes() as call:
        epoch = next(frame for frame in reversed(rig.network.take_air_log()) if is_beacon(frame)).body[1:9]
        sealer = Sealer(OTHER_KEY if forgery == "other key" else KEY, epoch)
        for _ in range(100):
            sealer.seal_order(b"")
        begin = struct.pack("<HIBH", lib.UPDATE_BEGIN, 0b111, 0, 4) + sealer.mac(bytes(112), 1)
        for bit in range(8 * 37):
            order = bytearray(sealer.seal_order(begin))
            order[bit // 8] ^= (forgery == "a changed bit") << bit % 8
            rig.network.inject(order, 11, delay_s=0.003 * bit)
        rig.network.run(1)
        assert [answer.state for answer in call.ask([1, 2, 3]).values()] == [State.IDLE] * 3
        assert all(node.flash_operations == 0 for node in rig.nodes)
        if forgery == "a changed bit":  # unchanged, the same order is taken
            rig.network.inject(sealer.seal_order(begin), 11)
            rig.network.run(0.1)
            assert all(node.flash_operations for node in rig.nodes)


@pytest.mark.parametrize("fault", ["other key", "other slot", "other bytes"])
def test_a_program_that_does_not_match_its_mac_is_never_run(fault, monkeypatch):
    """Every frame is genuine here, as if a forger had guessed their short tags."""
    true_mac = Sealer.mac

    def wrong_mac(sealer, program, slot):
        if fault == "other key":
            monkeypatch.setattr(sealer, "_key", OTHER_KEY)
        last = bytes([program[-1] ^ (fault == "other bytes")])
        return true_mac(sealer, program[:-1] + last, slot ^ (fault == "other slot"))

    monkeypatch.setattr(Sealer, "mac", wrong_mac)
    rig = Rig(ONE_CHANNEL).attach()
    with rig.sink.call_nodes() as call:
        call.send_program([1], release(1).slots[1][:1000], 1, lambda _: None)
        assert call.answers[1].state == State.DAMAGED
        call.keep([1])
    rig.network.run(1.5)
    assert rig.nodes[0].watchdog_resets == 0 and runs_after_power_cut(rig.nodes[0], flashed())
