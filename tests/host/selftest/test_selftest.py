"""Each test of `host selftest` passes on a sound emulated chip, and fails on one with its fault."""

import pytest

from shadowloc.emulator import Chip, EmulatedPort, Quirks
from shadowloc.flashing.images import sink_image
from shadowloc.link.sink import Sink
from shadowloc.selftest import sink as limits
from shadowloc.selftest.run import run_on_sink
from tests.firmware.rig import KEY, Rig, model_of, program, site_of

SITE = site_of(3)


def sink_on(key=KEY, **options):
    return Sink(EmulatedPort(Chip(sink_image(program("sink"), key), **options)), SITE)


def failures(results):
    return {verdict.test for verdict in results.failures}


@pytest.mark.parametrize(
    ("options", "failing"),
    [
        ({}, set()),
        ({"key": None}, set()),
        ({"flash_waits": False, "quirks": Quirks(aes_ready_before_read=True)}, set()),
        ({"slowdown": 1.45, "aes_us": 6, "quirks": Quirks(aes_start_cycles=24, erase_ms=40)}, set()),
        ({"quirks": Quirks(aes_wrong_bits=1)}, {"power-on checks"}),
        ({"supply_v": 2.1}, {"supply"}),
        ({"quirks": Quirks(aes_start_cycles=48)}, {"power-on checks", "AES start gap", "AES ready flag"}),
        ({"aes_us": 12}, {"power-on checks", "AES latency"}),
        ({"aes_us": 1000}, {"power-on checks", "AES start gap", "AES latency", "AES ready flag"}),
        ({"quirks": Quirks(timer2_wrap_ticks=700)}, {"Timer 2"}),
        ({"slowdown": 1.7}, {"flash waits"}),
        ({"slowdown": 3.5}, {"flash waits", "power-on checks"}),
        ({"quirks": Quirks(ignores_early_reti=True)}, {"early RETI"}),
        ({"quirks": Quirks(turnaround_us=220)}, {"turnaround"}),
        ({"quirks": Quirks(uart_error_rate=0.001)}, {"serial line"}),
        ({"quirks": Quirks(erase_ms=60)}, {"flash"}),
        ({"quirks": Quirks(worn_bits=0x40)}, {"flash"}),
        ({"flash_kb": 128}, {"flash"}),
    ],
    ids=lambda value: " ".join(sorted(value)),
)
def test_a_fault_of_the_sink_fails_its_test_and_no_unrelated_one(options, failing):
    with sink_on(**options) as sink:
        assert failures(run_on_sink(sink, None)) == failing


def test_the_figures_are_the_emulated_chips():
    with sink_on() as sink:
        probes = sink.probe()
    assert probes.seal_us == pytest.approx(limits.EMULATED_SEAL_US, rel=0.05)
    assert probes.loop_slowdown == pytest.approx(limits.EMULATED_LOOP_SLOWDOWN, abs=0.01)
    assert (probes.aes_ready_before_read, probes.aes_ready_after_read) == (False, True)
    with sink_on(flash_waits=False, aes_us=5, quirks=Quirks(aes_start_cycles=24, turnaround_us=230)) as sink:
        probes = sink.probe()
    assert probes.loop_slowdown == pytest.approx(1, abs=0.01)
    assert probes.aes_result.needed_cycles == pytest.approx(5 * 32, abs=6)
    assert probes.aes_start.needed_cycles == pytest.approx(24, abs=6)
    assert probes.turnaround_us == pytest.approx(230 + 160, abs=2)


@pytest.mark.parametrize(
    ("options", "failing"),
    [
        ({}, set()),
        ({"clock_ppm": 100}, {"nodes' crystals, ppm"}),
        ({"supply_v": 2.1}, {"nodes' supplies, V"}),
        ({"quirks": Quirks(rc_error=0.005, crystal_start_us=1000)}, set()),
        ({"quirks": Quirks(rc_error=0.009)}, {"nodes' RC clocks, %"}),
        ({"quirks": Quirks(crystal_start_us=2000)}, {"nodes' waking, us"}),
        ({"quirks": Quirks(watchdog_runs_asleep=True)}, {"reports after sleep, %"}),
        ({"cc2531": True}, set()),
    ],
)
def test_a_fault_of_a_node_fails_its_test(options, failing):
    rig = Rig(SITE)
    rig.nodes[1].power_off()
    rig.add_node(2, **options)
    assert failures(run_on_sink(rig.attach().sink, SITE)) == failing


@pytest.mark.parametrize(
    ("harm", "failing"),
    [
        (lambda rig: rig.nodes[1].hang(), {"nodes' reports arriving, %", "nodes' resets"}),
        (
            lambda rig: setattr(rig.nodes[0], "slowdown", 3),
            {"nodes' reports arriving, %", "nodes' spare us/late slots"},
        ),
        (lambda rig: setattr(rig.network, "loss", 0.9), {"nodes' reports arriving, %"}),
    ],
    ids=["reset", "late", "loss"],
)
def test_a_passing_fault_of_a_node_fails_its_test(harm, failing):
    rig = Rig(SITE).attach()

    def meddle(time_s):
        if 2.5 < time_s < 3.5:
            harm(rig)
        elif time_s > 3.5:
            rig.nodes[0].slowdown, rig.network.loss = 1, 0
        return rig.rss_dbm

    rig.network.follow(meddle, SITE.channels, 1.0)
    assert failures(run_on_sink(rig.sink, SITE)) == failing


def test_absent_nodes_are_skipped_unless_all_are():
    rig = Rig(SITE).attach()
    rig.nodes[2].power_off()
    results = run_on_sink(rig.sink, SITE)
    assert not results.failures and "node 3: not heard" in str(results)
    for node in rig.nodes:
        node.power_off()
    assert failures(run_on_sink(rig.sink, SITE)) == {"nodes"}


def test_it_harms_neither_the_model_nor_the_key():
    site = site_of(8, side_m=4.0)
    rig = Rig(site, model_of(site).block).join()
    run_on_sink(rig.sink, None)
    assert rig.sink.wait_for_nodes() == ()
    rig.sink_chip.reboot()
    assert rig.attach().sink.runs_model


def test_the_command_prints_a_report_and_fails_with_a_test(host, site_path):
    alone = host("selftest", "--port", "sim://")
    assert alone.code == 0 and "Simulated" in alone.stdout and "11 of 11 tests passed" in alone.stdout
    bad = host("selftest", "--port", "sim://?ppm=150&seed=1", "--site", site_path)
    assert bad.code == 1 and "FAILED   nodes' crystals" in bad.stdout and "replace the module" in bad.stdout
