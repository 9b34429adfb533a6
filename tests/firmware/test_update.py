"""Updates over the air, on the real images: with losses, power cuts and programs that do not work."""

import hashlib
import re

import pytest

from shadowloc.emulator import Chip, Network
from shadowloc.emulator.quirks import PESSIMISTIC, Quirks
from shadowloc.flashing.boards import Board
from shadowloc.flashing.build import SOURCES
from shadowloc.flashing.over_the_air import Outcome, Update
from shadowloc.link._wire import lib
from shadowloc.link.update_call import State
from tests.firmware.rig import KEY, Rig, address_of, site_of
from tests.firmware.updates import (
    LOADER_BYTES,
    SLOTS,
    flashed,
    patched,
    release,
    runs,
    runs_after_power_cut,
    update,
    update_with_every_cut,
)

HANG = b"\x80\xfe"
RETURN = b"\x22"
MARK = b"KEPT"


def small_rig(**chip):
    """The first node is an F64, the smallest chip with two slots."""
    rig = Rig(site_of(3))
    rig.nodes[0].power_off()
    rig.nodes[0] = rig.add_node(1, **{"flash_kb": 64} | chip)
    return rig.join()


def test_thirty_nodes_are_updated_within_a_minute_at_20_percent_loss():
    rig = Rig(site_of(30), ppm=40).attach()
    rig.network.loss = 0.2
    loaders = [node.read_flash(0, LOADER_BYTES) for node in rig.nodes]
    assert set(update(rig, release(1)).values()) == {Outcome.UPDATED}
    assert rig.network.time_s < 60
    assert [node.read_flash(0, LOADER_BYTES) for node in rig.nodes] == loaders
    assert max(node.peak_sp for node in rig.nodes) <= 0x80
    rig.network.loss = 0
    assert all(runs_after_power_cut(node, release(1)) for node in rig.nodes)
    assert rig.sink.wait_for_nodes(10) == ()
    assert rig.delivered(rig.take(3)[1:]) == 1
    assert b"release      1 30: " in rig.nodes[-1].receive()


def test_nodes_in_either_slot_are_updated_together_with_every_open_fact_at_its_worst():
    rig = Rig(site_of(3), **PESSIMISTIC).attach()
    rig.network.loss = rig.network.corruption = 0.1
    assert update(rig, release(1), [2]) == {2: Outcome.UPDATED}
    assert [runs(node, flashed()) for node in rig.nodes] == [True, False, True]
    assert set(update(rig, release(2)).values()) == {Outcome.UPDATED}
    operations = [node.flash_operations for node in rig.nodes]
    assert set(update(rig, release(2)).values()) == {Outcome.CURRENT}
    assert [node.flash_operations for node in rig.nodes] == operations
    rig.sink.wait_for_nodes()
    rig.take_seconds(0.5)
    assert [node.resets for node in rig.sink.node_health.values()] == [0, 0, 0], "an update is no fault"
    assert all(runs_after_power_cut(node, release(2)) for node in rig.nodes)


@pytest.mark.parametrize("spoils_page", [False, True])
def test_a_power_cut_at_any_flash_operation_leaves_the_old_program_or_the_new(spoils_page):
    rig = small_rig()
    for old, new in (flashed(), release(1)), (release(1), release(2)):  # into each slot
        started = update_with_every_cut(rig, old, new, Quirks(cut_spoils_page=spoils_page), starts=1)
        assert started["neither"] == 0 and started["old"] > len(new.slots[0]) / 4


@pytest.mark.parametrize("operations_left", [2000, 2, 1], ids=["a chunk", "its mark", "the old mark"])
def test_a_node_that_loses_power_comes_back_and_the_next_run_finishes(operations_left):
    rig = small_rig()
    chip = rig.nodes[0]
    update(rig, release(1), [2])
    chip.cut_power_at_flash_operation(rig.nodes[1].flash_operations - operations_left)
    assert not update(rig, release(1), [1])[1].is_success and not chip.powered
    chip.power_on()
    assert update(rig, release(1), [1])[1].is_success
    assert all(runs_after_power_cut(chip, release(1)) for _ in range(10))


@pytest.mark.parametrize(
    ("marks", "slot"), [((MARK, MARK), 0), ((b"KEPU", MARK), 1), ((b"", b""), 0), ((b"", b"JEPT"), 0)]
)
def test_the_loader_starts_the_second_slot_only_if_that_alone_is_marked(marks, slot):
    chip = Chip(flashed().image(KEY, 1), Network())
    chip.write_flash(SLOTS[1], release(1).slots[1])
    for address, mark in zip(SLOTS, marks, strict=True):
        chip.write_flash(address - 2048, mark.ljust(4, b"\xff"))
    chip.run(0.1)
    assert chip.receive().startswith([b"shadowloc node 1:", b"release      1 1:"][slot])


def test_the_loader_is_tiny_and_stays_as_boards_have_it():
    """Boards in the field keep theirs, so a program must work with exactly this one."""
    code = flashed().loader[:0x100].rstrip(b"\xff")
    assert hashlib.sha256(code).hexdigest()[:16] == "8ff57d063bfdcd46"
    assert flashed().loader.index(b"shadowloc key 1") == 0x100


@pytest.mark.parametrize(
    ("symbol", "code"),
    [("main", HANG), ("search_on_frame", RETURN), ("updater_on_frame", RETURN)],
    ids=["hangs", "finds no network", "takes no update"],
)
def test_a_node_falls_back_by_itself(symbol, code):
    rig = Rig(site_of(3, (11,))).attach()
    assert update(rig, patched(release(1), symbol, code), [1]) == {1: Outcome.FELL_BACK}
    rig.sink_chip.power_off()
    rig.network.run(lib.UPDATE_TRIAL_S + 2 if code == RETURN else 3)
    assert runs(rig.nodes[0], flashed())
    rig.sink_chip.power_on()
    assert rig.sink.wait_for_nodes(60) == ()


def share_asleep(rig, seconds):
    return sum(rig.network.run(0.01) or rig.nodes[0].asleep for _ in range(100 * seconds)) / (100 * seconds)


def test_nodes_that_sleep_are_updated_and_sleep_again_in_the_second_slot():
    rig = Rig(site_of(3, round_period_s=2.0)).join()
    assert share_asleep(rig, 3) > 0.9
    rig.sink.set_round_period(0)
    assert set(update(rig, release(1)).values()) == {Outcome.UPDATED}
    rig.sink.set_round_period(1)
    assert rig.sink.wait_for_nodes() == ()
    assert rig.delivered(rig.take(5)[1:]) == 1
    assert share_asleep(rig, 3) > 0.9 and all(runs(node, release(1)) for node in rig.nodes)


def test_nodes_that_have_had_no_sink_for_a_day_are_waited_for():
    rig = Rig(site_of(3, (16,), round_period_s=1.0)).join()
    rig.take(2)
    rig.sink_chip.power_off()
    rig.network.run(6)
    for node in rig.nodes:
        node.write_xdata(address_of("search_age_s", "node"), (86400).to_bytes(4, "little"))
    assert share_asleep(rig, 12) > 0.5
    rig.sink_chip.power_on()
    rig.site = site_of(3, (21,))
    assert set(update(rig.attach(), release(1)).values()) == {Outcome.UPDATED}


def test_a_trial_also_ends_on_a_node_that_sleeps():
    rig = small_rig()
    with rig.sink.call_nodes() as call:
        call.send_program([1], release(1).slots[1], 1, lambda _: None)
    rig.sink.set_round_period(1)
    rig.take_seconds(lib.UPDATE_TRIAL_S - 5)
    assert runs(rig.nodes[0], release(1)) and share_asleep(rig, 2) > 0.9
    rig.take_seconds(8)
    assert runs(rig.nodes[0], flashed()) and rig.sink.wait_for_nodes() == ()


def test_an_update_outlasts_a_reset_of_the_sink():
    rig = small_rig()
    rig.network.loss = 0.2
    job = Update([1, 2, 3], lambda _: release(1), lambda _: rig.sink_chip.reboot())
    job.run(rig.sink)
    assert set(job.outcomes.values()) == {Outcome.UPDATED}


def test_nodes_whose_host_goes_away_join_again_with_the_old_program():
    rig = small_rig()

    def interrupt(_):
        raise KeyboardInterrupt

    rig.network.loss = 0.2
    with pytest.raises(KeyboardInterrupt):
        Update([1, 2, 3], lambda _: release(1), interrupt).run(rig.sink)
    assert rig.sink.wait_for_nodes(10) == ()
    assert all(runs(node, flashed()) for node in rig.nodes)


def test_a_program_that_an_earlier_run_left_on_trial_is_kept_or_replaced():
    rig = small_rig()
    with rig.sink.call_nodes() as call:
        call.send_program([1], release(1).slots[1], 1, lambda _: None)
        call.send_program([2], release(2).slots[1], 1, lambda _: None)
        assert {call.answers[1].state, call.answers[2].state} == {State.CHECKED}
    assert update(rig, release(1), [1, 2]) == {1: Outcome.UPDATED, 2: Outcome.UPDATED}
    assert all(runs_after_power_cut(node, release(1)) for node in rig.nodes[:2])


@pytest.mark.parametrize(
    ("chip", "outcome"),
    [
        ({"flash_kb": 32}, Outcome.ONE_SLOT),
        ({"supply_v": 2.1}, Outcome.LOW_SUPPLY),
        ({"quirks": Quirks(worn_bits=0x10)}, Outcome.DAMAGED),
    ],
)
def test_a_node_that_cannot_take_an_update_says_why_and_runs_on(chip, outcome):
    rig = small_rig(**chip)
    assert update(rig, release(1), [1]) == {1: outcome}
    assert rig.sink.wait_for_nodes() == () and runs(rig.nodes[0], flashed())


def test_each_node_gets_the_program_for_its_amplifier():
    rig = Rig(site_of(3))
    rig.nodes[2].power_off()
    rig.nodes[2] = Chip(flashed(Board.CC2592).image(KEY, 3), rig.network, amplifier="cc2592")
    job = Update([2, 3], lambda board: release(1 + list(Board).index(board), board))
    job.run(rig.attach().sink)
    assert set(job.outcomes.values()) == {Outcome.UPDATED}
    assert runs(rig.nodes[1], release(1)) and runs(rig.nodes[2], release(3, Board.CC2592))


def test_no_program_touches_the_loaders_register():
    sources = [path for folder in ("node", "net", "board") for path in (SOURCES / folder).glob("*.*")]
    assert not [path.name for path in sources if re.search(r"\b(DPS|DPH1)\b|= 0x(85|92)", path.read_text())]
