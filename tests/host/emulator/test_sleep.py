"""Power mode 2, the RC clock's error, and the charge that a chip draws."""

import pytest
from pytest import approx

from shadowloc.emulator import EmulatorFault, Quirks
from tests.host.emulator.programs import run, start

FUNCTIONS = """
    void on_sleep_timer(void) __interrupt(5) { STIF = 0; }
    uint16_t count(void) { uint8_t low = ST0; return low | ST1 << 8; }
    void await_edge(void) { while (SLEEPSTA & 1); while (!(SLEEPSTA & 1)); }
    void set_alarm(uint16_t ticks)
    {
        ticks += count(); ST2 = 0; ST1 = ticks >> 8; ST0 = ticks;
        while (!STLOAD);
    }
    void settle(void) { wait_us(2100); T1CTL = 0; }
    void sleep(uint16_t ticks) { set_alarm(ticks); STIE = EA = 1; SLEEPCMD = 6; PCON = 1; SLEEPCMD = 4; }
"""


def test_a_chip_wakes_on_its_fast_rc_with_a_stale_count_and_then_gets_its_crystal_back():
    body = """settle(); uint16_t before = count(); sleep(1000); uint8_t stale = ST0;
        report(CLKCONSTA); report((uint8_t)(stale - before) < 4);
        while (CLKCONSTA != 0x80); await_edge(); report(count() - before);"""
    assert run(body, FUNCTIONS) == [0xC9, 1, approx(1000 + 400 / 30.5, abs=2)]


@pytest.mark.parametrize("error", [-0.005, 0, 0.005])
def test_the_rc_clock_sets_the_length_of_a_sleep(error):
    chip = start("settle(); sleep(32753);", FUNCTIONS, quirks=Quirks(rc_error=error))
    chip.run(1 / (1 + error) + 0.002)
    assert chip.asleep
    chip.run(0.002)
    assert not chip.asleep


def test_each_calibration_draws_the_scatter_anew():
    body = """for (;;) {
        start_microseconds(); await_edge(); uint16_t first = count(), began = microseconds();
        while (count() - first < 1000);
        report(microseconds() - began); T1CTL = 0; sleep(200); while (CLKCONSTA != 0x80); }"""
    lengths_us = run(body, FUNCTIONS, 0.8, quirks=Quirks(rc_scatter=0.005))
    assert lengths_us == approx([30531] * len(lengths_us), rel=0.006)
    assert max(lengths_us) - min(lengths_us) > 150


def test_pm2_keeps_ram_and_the_radios_settings_but_not_the_aes_key_or_the_observed_signals():
    key = "ENCCS = 0x45; wait_us(5); for (uint8_t n = 0; n < 16; n++) ENCDI = n; wait_us(20);"
    nap = "settle(); sleep(200); while (CLKCONSTA != 0x80); start_microseconds();"
    told = "report(data[0]); report(FREQCTRL); report(OBSSEL1);"
    assert run(f"data[0] = 7; FREQCTRL = 31; OBSSEL1 = 0xFB; {nap} {told}", FUNCTIONS) == [7, 31, 0]
    block = "ENCCS = 0x41; wait_us(5); for (uint8_t n = 0; n < 16; n++) ENCDI = n; wait_us(20); report(1);"
    assert run(nap + key + block, FUNCTIONS) == [1]
    with pytest.raises(EmulatorFault, match="key"):
        run(key + nap + block, FUNCTIONS)


@pytest.mark.parametrize(("runs_asleep", "seconds"), [(False, 1.5 + 0.25), (True, 0.25)])
def test_the_watchdog_stands_still_in_pm2(runs_asleep, seconds):
    body = "if (!(SLEEPSTA & 0x18)) { settle(); WDCTL = 9; sleep(49130); }"
    chip = start(body, FUNCTIONS, quirks=Quirks(watchdog_runs_asleep=runs_asleep))
    chip.run(seconds - 0.01)
    assert chip.watchdog_resets == 0
    chip.run(0.02)
    assert chip.watchdog_resets == 1


def test_a_compare_value_that_is_too_near_is_lost():
    assert run(
        "set_alarm(3); wait_us(900); report(STIF); set_alarm(8); wait_us(900); report(STIF);", FUNCTIONS
    ) == [0, 1]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("settle(); open_radio(11); RFST = 0xE3; sleep(200);", "is busy"),
        ("settle(); start_ticks(); sleep(200);", "is busy"),
        ("T1CTL = 0; sleep(200);", "is busy"),
        ("settle(); sleep(50);", "within 3 ms"),
        ("settle(); sleep(200); RFST = 0xE3;", "without the 32 MHz crystal"),
    ],
    ids=["radio", "timer", "calibration", "crystal's rest", "crystal's start"],
)
def test_misuse_of_pm2_is_a_fault(body, cause):
    with pytest.raises(EmulatorFault, match=cause):
        run(body, FUNCTIONS)


@pytest.mark.parametrize(
    ("body", "current_ma"),
    [
        ("sleep(60000);", 0.001),
        ("", 6.5),
        ("open_radio(11); RFST = 0xE3;", 24.3),
        ("open_radio(11); RFST = 0xE3; for (;;);", 24.3 + 6.5),
        ("open_radio(11); RFD = 127; for (uint8_t n = 0; n < 125; n++) RFD = n; RFST = 0xE9;", 34),
    ],
    ids=["asleep", "idle", "listening", "listening and running", "sending"],
)
def test_the_charge_follows_the_data_sheet(body, current_ma):
    chip = start(f"settle(); {body}", FUNCTIONS)
    chip.run(0.0035)
    before_mas = chip.charge_mas
    chip.run(0.002)
    assert (chip.charge_mas - before_mas) / 0.002 == approx(current_ma, rel=0.01)
    chip.power_off()
    before_mas = chip.charge_mas
    chip.run(0.002)
    assert chip.charge_mas == before_mas
