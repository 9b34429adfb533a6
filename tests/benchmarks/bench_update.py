"""Updates over the air: how long they take, and what a power cut leaves."""

from collections import Counter
from dataclasses import replace
from unittest.mock import patch

from shadowloc.emulator.quirks import Quirks
from shadowloc.flashing.over_the_air import Outcome
from tests.benchmarks.figures import Figure
from tests.firmware.rig import Rig, site_of
from tests.firmware.updates import flashed, release, runs_after_power_cut, update, update_with_every_cut

BASIS = "emulated chip"
SEEDS = range(100, 105)
LARGEST_BYTES = 26544
SLOW_ADAPTER_S = 0.016


def run(data_dir):
    yield Figure("the loader", len(flashed().loader[:0x100].rstrip(b"\xff")), "bytes", BASIS, at_most=256)
    yield Figure("the program", len(flashed().slots[0]), "bytes", BASIS, at_most=LARGEST_BYTES)
    yield Figure("30 nodes, no loss", _seconds(0), "s", BASIS, at_most=60)
    worst_s = max(_seconds(0.2, seed) for seed in SEEDS)
    yield Figure(f"30 nodes, 20% loss, worst of {len(SEEDS)}", worst_s, "s", BASIS, at_most=60)
    yield Figure("the same, asleep at a round a second", _seconds(0.2, period_s=1), "s", BASIS, at_most=60)
    yield Figure("the same, half in each slot", _seconds(0.2, ahead=15), "s", BASIS, at_most=60)
    yield Figure("the same, the largest program", _seconds(0.2, size=LARGEST_BYTES), "s", BASIS, at_most=60)
    with patch("shadowloc.emulator.port.LATENCY_S", SLOW_ADAPTER_S):
        yield Figure("the same, 16 ms in the adapter", _seconds(0.2), "s", BASIS, at_most=60)
    yield Figure("30 nodes, 40% loss", _seconds(0.4), "s", BASIS)
    yield from _cuts()


def _seconds(loss, seed=0, period_s=0.0, ahead=0, size=0):
    """From the host's first word until every node has kept the program."""
    rig = Rig(site_of(30, round_period_s=period_s), seed=seed, ppm=40).join()
    if ahead:
        update(rig, release(1), rig.site.node_ids[:ahead])
        rig.sink.wait_for_nodes()
    rig.take_seconds(3 * period_s + 0.5)
    new = replace(release(2), slots=tuple(slot.ljust(size, b"\0") for slot in release(2).slots))
    rig.network.loss, start_s = loss, rig.network.time_s
    rig.sink.set_round_period(0)
    assert set(update(rig, new).values()) == {Outcome.UPDATED}
    seconds = rig.network.time_s - start_s
    assert all(runs_after_power_cut(node, new) for node in rig.nodes)
    return seconds


def _cuts():
    started = Counter()
    for spoils_page in (False, True):
        rig = Rig(site_of(3))
        rig.nodes[0].power_off()
        rig.nodes[0] = rig.add_node(1, flash_kb=64)
        rig.attach().network.loss = 0.2
        for old, new in (flashed(), release(1)), (release(1), release(2)):
            started += update_with_every_cut(rig, old, new, Quirks(cut_spoils_page=spoils_page), starts=4)
    what = f"of {started.total()} starts, 4 after a cut in each flash operation: with no whole program"
    yield Figure(what, started["neither"], "", BASIS, at_most=0)
