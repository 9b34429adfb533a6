"""Sleep between rounds, the search without a sink, and the idle period. The soaks are in bench_battery.py."""

from dataclasses import replace

import numpy as np
import pytest

from shadowloc.emulator import PESSIMISTIC, Quirks
from shadowloc.flashing.boards import Board
from shadowloc.flashing.over_the_air import Outcome
from shadowloc.link.battery import mean_current_ma
from shadowloc.recording import NOT_HEARD
from tests.firmware.air import is_beacon, open_log
from tests.firmware.batteries import Visitor, age_search, metered
from tests.firmware.rig import Rig, model_of, site_of
from tests.firmware.updates import release, update

P1, P1DIR = 0x7090, 0x70FE
SMALL = site_of(4, round_period_s=1.0)
ROOM = site_of(8, side_m=4.0)
IDLING = replace(ROOM, round_period_s=1.0, idle_period_s=4.0)


@pytest.mark.parametrize(
    "options",
    [
        {"quirks": Quirks(rc_error=0.005)},
        {"quirks": Quirks(rc_error=-0.005)},
        {"quirks": Quirks(rc_scatter=0.005)},
        PESSIMISTIC,
    ],
    ids=["fast", "slow", "unsteady", "pessimistic"],
)
def test_sixteen_nodes_at_a_round_a_second_draw_under_3_ma(options):
    rig = Rig(site_of(16, round_period_s=1.0), ppm=40, **options).join()
    rig.rss_dbm[rig.rss_dbm != NOT_HEARD] += options["quirks"].rssi_error_db
    with metered(rig) as meter:
        rounds = rig.take(20)
    assert meter.most_ma < 3
    assert rig.delivered(rounds) >= 0.99 and rig.wrong_readings(rounds) == 0
    assert not any(node.watchdog_resets or node.misaligned_idles or node.aes_misuses for node in rig.nodes)


@pytest.mark.parametrize(
    ("node_count", "period_s", "power_dbm"), [(16, 0, 4.5), (8, 0.2, -10), (3, 0.5, 4.5), (12, 1, 1)]
)
def test_the_estimate_is_what_the_emulated_nodes_draw(node_count, period_s, power_dbm):
    site = site_of(node_count, round_period_s=period_s, tx_power_dbm=power_dbm)
    rig = Rig(site, quirks=Quirks(rc_error=0.004)).join()
    rig.take(40 if period_s >= 0.5 else 1)  # in which they learn their clocks
    with metered(rig) as meter:
        rig.take(6)
    assert meter.most_ma == pytest.approx(mean_current_ma(site, period_s), rel=0.05)


@pytest.mark.parametrize("channels", [(15,), (11, 16, 21, 26)])
def test_lost_beacons_put_no_reading_on_another_channel_and_no_nonce_on_two_frames(channels):
    site = site_of(6, channels, round_period_s=0.5)
    rig = Rig(site, ppm=40, log_air=True, quirks=Quirks(rc_error=0.003, rc_scatter=0.002)).join()
    rig.network.loss = 0.2
    rounds = rig.take(100)
    assert rig.wrong_readings(rounds) == 0
    assert rig.delivered(rounds) > (0.5 if len(channels) > 1 else 0.3)
    frames = open_log(rig.network.take_air_log(), {node.index: node.index for node in rig.nodes})
    assert len({frame.nonce for frame in frames}) == len(frames)


@pytest.mark.parametrize("error", [-0.004, 0.004])
def test_a_sudden_change_of_a_steady_clock_costs_only_part_of_a_round(error):
    rig = Rig(site_of(16, round_period_s=1.0)).join()
    rig.take(35)
    rig.nodes[5].set_quirks(Quirks(rc_error=error))
    rounds = rig.take(8)
    reported = (rounds.rss_dbm[:, :, 5] != NOT_HEARD).any(axis=(1, 2))
    assert reported.all() and rig.delivered(rounds) < 1 == rig.delivered(rounds[4:])


@pytest.mark.parametrize(("board", "pins"), [(Board.CC2591, 0x12), (Board.CC2592, 0x03)])
def test_an_amplifier_is_off_in_sleep_and_works_after_it(board, pins):
    rig = Rig(SMALL, board=board, amplifier=board.value).join()
    assert rig.delivered(rig.take(3)) == 1
    rig.network.run(0.3)
    node = rig.nodes[0]
    assert node.asleep and node.peek(P1DIR) & ~node.peek(P1) == pins


def test_a_sleeping_node_still_counts_its_uptime_and_tells_its_state():
    rig = Rig(site_of(3, round_period_s=5.0)).join()
    rig.take(3)
    rig.nodes[0].receive()
    rig.take(6)
    assert rig.sink.node_health[1].uptime_s == pytest.approx(rig.network.time_s - 8, abs=8)
    assert rig.sink.node_health[1].clock_ppm is None
    lines = rig.nodes[0].receive().decode().splitlines()
    assert set(lines) == {"shadowloc node 1: reporting (supply 3.30 V, last reset: power)"}


def test_a_node_with_no_sink_searches_ever_more_seldom_and_is_still_found_by_a_command():
    rig = Rig(site_of(8))
    rig.network.run(0.1)
    currents_ma = []
    for age_s in 0, 60, 600, 10**6:
        age_search(rig, age_s)
        with metered(rig) as meter:
            rig.network.run(25)
        currents_ma.append(meter.most_ma)
    assert currents_ma == pytest.approx([24.5, 6, 2, 2], rel=0.25)
    assert rig.attach().sink.wait_for_nodes() == ()


def test_after_a_day_a_node_that_has_slept_in_a_network_looks_mostly_for_that_one():
    rig = Rig(SMALL).join()
    rig.take(2)
    rig.sink_chip.power_off()
    rig.network.run(3)
    age_search(rig, 86400)
    with metered(rig) as meter:
        rig.network.run(50)
    assert meter.most_ma < 0.6
    rig.sink_chip.power_on()
    assert rig.delivered(rig.take_seconds(10)[-3:]) == 1


def test_sleeping_nodes_take_an_update_and_sleep_on_from_their_other_slot():
    rig = Rig(SMALL, quirks=Quirks(rc_error=0.005)).join()
    rig.take(2)
    rig.sink.set_round_period(0)  # as `host flash --port` does
    assert set(update(rig, release(1)).values()) == {Outcome.UPDATED}
    rig.sink.set_round_period(1)
    assert rig.sink.wait_for_nodes() == ()
    with metered(rig) as meter:
        assert rig.delivered(rig.take(5)) == 1
    assert meter.most_ma < 1.2 and not any(node.misaligned_idles for node in rig.nodes)


def periods_s(rounds):
    return np.diff(rounds.time_s).round(2).tolist()


def test_the_rounds_slow_in_an_empty_room_and_quicken_for_someone_who_enters():
    rig = Rig(IDLING, model_of(ROOM).block, ppm=40, log_air=True, quirks=Quirks(rc_error=0.005)).join()
    visitor = Visitor(rig)
    periods = periods_s(rig.take_seconds(45))
    assert periods == sorted(periods) and periods.count(1) == pytest.approx(30, abs=2) and periods[-1] == 4
    rig.network.run(0.1)  # the worst moment
    entered_s = rig.network.time_s
    visitor.place_m = lambda time_s: 2 + 1.2 * np.array([np.cos(time_s), np.sin(time_s)])
    rig.sink.take_fixes()
    rounds = rig.take(40)
    assert periods_s(rounds) == [4] + [1] * 38
    assert (rounds.rss_dbm != NOT_HEARD).any(axis=(1, 3)).all()
    assert next(fix.time_s for fix in rig.sink.take_fixes() if fix.people) - entered_s < 4.1
    frames = open_log(rig.network.take_air_log(), {node.index: node.index for node in rig.nodes})
    assert len({frame.nonce for frame in frames}) == len(frames)


def test_a_sink_on_its_own_takes_the_idle_period_from_its_model_and_a_host_overrules_it():
    rig = Rig(replace(IDLING, idle_period_s=0.0), model_of(ROOM).with_site(IDLING).block, log_air=True)
    Visitor(rig)
    rig.network.run(46)
    beacons = [one for one in rig.network.take_air_log() if is_beacon(one) and one.channel == 11]
    assert beacons[-1].start_s - beacons[-2].start_s == pytest.approx(4, abs=0.01)
    assert set(periods_s(rig.join().take(35))) == {1}


def test_a_sink_with_no_model_never_slows():
    assert set(periods_s(Rig(replace(SMALL, idle_period_s=4.0)).join().take(35))) == {1}
