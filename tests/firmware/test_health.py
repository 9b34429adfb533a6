"""What a node tells of itself: to the sink, on its UART and by its LED."""

import itertools
import re

import pytest

from shadowloc.doctor.boards import check_boards
from shadowloc.emulator import Chip, Quirks
from shadowloc.flashing.images import node_images
from tests.firmware.rig import KEY, OTHER_KEY, Rig, model_of, program, site_of

P0, P0DIR, P1DIR = 0x7080, 0x70FD, 0x70FE


def findings(rig):
    found = check_boards(rig.sink.node_health, rig.sink.status.supply_v)
    return {(finding.kind, finding.nodes, finding.serious) for finding in found}


@pytest.mark.parametrize(("node_count", "period_s"), [(4, 0.0), (4, 0.2), (32, 0.0)])
def test_each_node_tells_its_supply_clock_and_spare_time(node_count, period_s):
    rig = Rig(site_of(node_count, round_period_s=period_s))
    rig.nodes[1].power_off()
    rig.add_node(2, clock_ppm=-37, supply_v=2.74)
    rig.join().take_seconds(4 + 3 * period_s)
    health = rig.sink.node_health
    assert (health[2].clock_ppm, health[3].clock_ppm) == pytest.approx((-37, 0), abs=2)
    assert (health[2].supply_v, health[3].supply_v) == pytest.approx((2.74, 3.3), abs=0.021)
    assert 150 < health[1].least_spare_us < 320 < health[3].least_spare_us
    assert {(node.resets, node.late_slots, node.missed_beacons) for node in health.values()} == {(0, 0, 0)}
    assert findings(rig) == set()


def test_every_late_slot_is_told_once_the_node_can_send_again():
    rig = Rig(site_of(3)).join()
    rig.nodes[0].slowdown = 3
    rig.take_seconds(0.5)
    rig.nodes[0].slowdown = 1
    rig.take_seconds(0.3)
    late, sound = rig.sink.node_health[1], rig.sink.node_health[2]
    assert late.late_slots == pytest.approx(sound.reports - late.reports, abs=1) and late.late_slots > 50
    assert findings(rig) == {("late", (1,), True)}


def test_missed_beacons_are_counted():
    rig = Rig(site_of(4)).join()
    rig.network.set_link(2, rig.sink_chip.index, 127)
    rig.network.run(0.03)  # about five cycles
    rig.network.set_link(2, rig.sink_chip.index, -50)
    rig.take(10)
    assert [node.missed_beacons for node in rig.sink.node_health.values()] == [
        0,
        0,
        pytest.approx(5, abs=1),
        0,
    ]


def test_resets_are_told_with_their_cause_and_are_a_problem_only_while_they_happen():
    rig = Rig(site_of(4)).join()
    rig.take_seconds(2.5)
    rig.nodes[0].reboot()
    rig.nodes[2].hang()
    rig.take_seconds(2)
    told = [(node.resets, node.reset_cause) for node in rig.sink.node_health.values()]
    assert told == [(1, "power"), (0, "power"), (1, "watchdog"), (0, "power")]
    assert findings(rig) == {("reset", (1, 3), True)}
    rig.join().take_seconds(0.5)
    assert findings(rig) == {("reset", (3,), False)}


def test_a_low_supply_is_found_at_the_sink_too():
    rig = Rig(site_of(3)).join()
    rig.sink_chip.supply_v = rig.nodes[1].supply_v = 2.1
    rig.take_seconds(1.5)
    assert findings(rig) == {("supply", (2,), True), ("supply", (), True)}


def shown_by(chip):
    """The LED's flashes in 3 s, and the last line of text."""
    chip.run(3.1)
    lit = []
    for _ in range(30):
        chip.run(0.1)
        lit.append(bool(chip.peek(P0DIR) & ~chip.peek(P0) & 1))
    flashes = sum(now and not before for before, now in itertools.pairwise([lit[-1], *lit]))
    return flashes, chip.receive().decode("ascii").splitlines()[-1]


@pytest.mark.parametrize(
    ("node_id", "options", "flashes", "words"),
    [
        (2, {}, 1, "reporting"),
        (2, {"key": OTHER_KEY}, 3, "another key"),
        (117, {}, 4, "no node with this id"),
        (2, {"quirks": Quirks(aes_wrong_bits=1)}, 6, "AES gave a wrong answer"),
        (2, {"slowdown": 4}, 6, "takes too long"),
    ],
)
def test_a_cc2531_stick_shows_how_far_it_has_come(node_id, options, flashes, words):
    rig = Rig(site_of(4), model_of(site_of(4)).block)
    rig.nodes[1].power_off()
    stick = rig.add_node(node_id, cc2531=True, flash_kb=128, supply_v=3.06, **options)
    shown = shown_by(stick)
    assert shown[0] == flashes
    assert re.fullmatch(
        rf"shadowloc node {node_id}: .*{words}.* \(supply 3.06 V, last reset: power\)", shown[1]
    )
    assert stick.watchdog_resets == 0


def test_a_stick_on_its_own_shows_what_it_lacks():
    (image,) = node_images(program("node"), KEY, [7])
    flashes, line = shown_by(Chip(image, cc2531=True))
    assert flashes == 2 and "no beacon" in line
    flashes, line = shown_by(Chip(program("node"), cc2531=True))
    assert flashes == 5 and line.startswith("shadowloc node: no network key")
    dead = Chip(image, cc2531=True, crystal=False)
    dead.run(0.5)
    assert dead.peek(P0DIR) & ~dead.peek(P0) & 1


def test_a_cc2530_drives_no_led_pin():
    node = Rig(site_of(3)).join().nodes[0]
    assert (node.peek(P0DIR), node.peek(P1DIR)) == (0, 0)


def test_a_network_of_sticks_measures_as_any_other():
    rig = Rig(site_of(5), cc2531=True, ppm=40).join()
    assert rig.delivered(rig.take(10)) == 1
