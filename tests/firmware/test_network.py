"""A healthy network: what it measures, and how fast."""

from dataclasses import replace

import numpy as np
import pytest

from shadowloc.flashing.boards import Board
from shadowloc.recording import NOT_HEARD, Recording
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.site import Node
from tests.firmware.air import is_beacon
from tests.firmware.rig import Rig, distinct_rss, model_of, show_room, site_of


def with_ids(site, ids):
    return replace(
        site, nodes=tuple(Node(id_, node.x_m, node.y_m) for id_, node in zip(ids, site.nodes, strict=True))
    )


@pytest.mark.parametrize(
    "site",
    [
        site_of(3, (26,)),
        site_of(17, (20, 12, 25)),
        site_of(18, (15, 20)),
        site_of(32, tuple(range(11, 27))),
        with_ids(site_of(5), (0, 1, 7, 30, 31)),
        with_ids(site_of(4), (223, 230, 231, 254)),
    ],
    ids=["smallest", "one block, channels unsorted", "two blocks", "largest", "ids with gaps", "high ids"],
)
def test_every_value_is_the_mediums_with_no_model(site):
    rig = Rig(site, ppm=40).join()
    assert (rig.take(3).rss_dbm == rig.rss_dbm).all()


@pytest.mark.parametrize(("node_count", "side_m", "most_ms"), [(16, 6.0, 22), (30, 8.0, 52)])
@pytest.mark.parametrize("slowdown", [1.0, 1.5])
def test_cycle_time_and_delivery_while_locating(node_count, side_m, most_ms, slowdown):
    site = site_of(node_count, side_m=side_m)
    rig = Rig(site, model_of(site).block, ppm=40, slowdown=slowdown, aes_us=5).join()
    rounds = rig.take(12)
    assert 1000 * np.diff(rounds.time_s).mean() / 4 <= most_ms
    assert rig.delivered(rounds) == 1
    assert len(rig.sink.take_fixes()) >= 5
    assert rig.sink_chip.uart_overruns == 0
    assert (rig.sink.counters.overflowed, rig.sink.counters.late_slots, rig.sink.counters.serial_dropped) == (
        0,
        0,
        0,
    )


@pytest.mark.parametrize(("node_count", "side_m"), [(16, 6.0), (30, 8.0)])
def test_the_sink_skips_positions_before_it_drops_readings(node_count, side_m):
    site = site_of(node_count, (11,), side_m)
    rig = Rig(site, model_of(site).block, slowdown=1.2, aes_us=6).join()
    show_room(rig, SimulatedRoom(site, loss=0), [(2, 3)])
    rounds = rig.take(120)[60:]  # the first are until the person is found
    assert (rounds.rss_dbm[..., ~np.eye(node_count, dtype=bool)] != NOT_HEARD).all()
    located = np.isin(rounds.time_s, rig.sink.take_fixes().time_s)
    assert 5 < located.sum() < 55
    rig.take_seconds(0.6)  # the counters come twice a second
    assert rig.sink.counters.skipped_positions > 5
    assert rig.sink.counters.overflowed == 0


def test_late_entries_are_filed_under_their_channel_in_the_round_of_their_arrival():
    site = site_of(5, (11, 16, 21))
    rig = Rig(site).join()
    played = np.array([distinct_rss(site, seed) for seed in range(8)])
    rig.network.play(Recording(np.arange(8.0), played, site.node_ids, site.channels), rig.sink_chip.index)
    heard = rig.take(12).rss_dbm

    receiver, sender = np.indices((5, 5))
    expected = played[1:].copy()
    expected[:, -1] = np.where(sender >= receiver - 1, played[:-1, -1], played[1:, -1])
    assert any(np.array_equal(heard[start : start + 7], expected) for start in range(6))


def test_the_whole_range_of_levels_arrives_signed():
    rig = Rig(site_of(4, (11,))).join()
    rig.rss_dbm[0, 0, 1:] = -128, 54, 0
    rig.rss_dbm[0, 1, 2] = NOT_HEARD
    rig.network.set_rss(rig.rss_dbm, (11,))
    assert (rig.take(10).rss_dbm[-1] == rig.rss_dbm).all()


@pytest.mark.parametrize("board", [Board.CC2591, Board.CC2592])
def test_amplified_boards_drive_their_pins_and_allow_for_the_gain(board):
    rig = Rig(site_of(3, tx_power_dbm=20), board=board, amplifier=board.value, log_air=True).join()
    assert (rig.take(2).rss_dbm == rig.rss_dbm).all()
    assert {frame.tx_power for frame in rig.network.take_air_log()} == {0xE5}


@pytest.mark.parametrize(("dbm", "register"), [(4.5, 0xF5), (20, 0xF5), (0, 0xC5), (-10, 0x65), (-22, 0x05)])
def test_the_site_sets_the_power(dbm, register):
    rig = Rig(site_of(3, tx_power_dbm=dbm), log_air=True).join()
    assert {frame.tx_power for frame in rig.network.take_air_log()} == {register}


@pytest.mark.parametrize(("period_s", "channels"), [(0.027, (11, 16, 21, 26)), (0.5, (15,)), (60, (11, 20))])
def test_the_site_can_slow_the_rounds(period_s, channels):
    rig = Rig(site_of(3, channels, round_period_s=period_s), ppm=40).join()
    rounds = rig.take(3)
    assert np.diff(rounds.time_s) == pytest.approx(period_s, abs=0.0011)
    assert rig.delivered(rounds) == 1


def test_a_slow_network_rests_its_radios_and_cpus():
    rig = Rig(site_of(3, round_period_s=1.0)).join()
    rig.network.run(0.3)
    receiving = 0x01
    assert not any(chip.peek(0x6193) & receiving for chip in [*rig.nodes, rig.sink_chip])
    busy_s = rig.nodes[0].busy_s
    rig.network.run(2)
    assert rig.nodes[0].busy_s - busy_s < 0.03


def test_an_absent_node_costs_only_its_own_links():
    rig = Rig(site_of(6))
    rig.nodes[2].power_off()
    assert rig.attach().sink.wait_for_nodes(1) == (3,)
    rig.rss_dbm[:, 2, :] = rig.rss_dbm[:, :, 2] = NOT_HEARD
    assert (rig.take(50).rss_dbm == rig.rss_dbm).all()
    assert rig.sink.counters.lost > 100


def test_a_node_outside_the_site_stays_silent():
    rig = Rig(with_ids(site_of(3), (2, 3, 5)), log_air=True)
    outsiders = {rig.add_node(node_id).index for node_id in (1, 4, 6, 34, 200)}
    assert rig.join().delivered(rig.take(20)) == 1
    assert not outsiders & {frame.sender for frame in rig.network.take_air_log()}


def test_nodes_go_quiet_when_the_sink_is_gone():
    rig = Rig(site_of(8), log_air=True).join()
    rig.sink_chip.power_off()
    rig.network.run(0.4)
    assert any(not is_beacon(frame) for frame in rig.network.take_air_log())
    rig.network.run(3)
    assert rig.network.take_air_log() == []
