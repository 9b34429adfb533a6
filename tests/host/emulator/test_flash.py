import pytest
from pytest import approx

from shadowloc.emulator import Chip, EmulatorFault
from tests.host.emulator.programs import reports, run, start

PAGE = 2048
FLASH = """
    void erase(uint8_t page) { FADDRH = page * 2; FADDRL = 0; FCTL |= 1; }
    void write(uint8_t page, uint8_t count)
    {
        arm(0, DATA, 0x6273, count, 0x12, 0x42); FADDRH = page * 2; FADDRL = 0; FCTL |= 2;
    }
"""


def test_erasing_and_writing_stall_the_cpu_for_their_full_time():
    body = """T1CNTL = 0; erase(70); report(microseconds()); report(FCTL);
        T1CNTL = 0; write(70, 200); report(microseconds()); report(FCTL);"""
    chip = start(body, FLASH, data=range(200))
    chip.write_flash(69 * PAGE, bytes(3 * PAGE))
    chip.run(0.05)
    assert reports(chip) == [approx(20_000, abs=8), 0x04, approx(51 * 20 + 35, abs=25), 0x04]
    assert chip.read_flash(70 * PAGE - 1, PAGE + 2) == bytes([0, *range(200), *[0xFF] * (PAGE - 200), 0])
    assert chip.flash_operations == 51


def test_interrupts_wait_for_an_erase():
    handler = "void on_watchdog(void) __interrupt(17) { IEN2 = 0; report(microseconds()); }"
    assert run("WDCTL = 0x0F; IEN2 = 0x20; EA = 1; erase(9);", FLASH + handler) == [approx(20_000, abs=20)]


def test_writing_only_clears_bits():
    chip = start("write(9, 4);", FLASH, data=[0x0F] * 4)
    chip.write_flash(9 * PAGE, bytes([0x33] * 4))
    chip.run(0.01)
    assert chip.read_flash(9 * PAGE, 4) == bytes([0x03] * 4)


def test_a_write_with_no_data_times_out():
    assert run("FADDRH = 20; FCTL |= 2; report(FCTL);") == [0x04]


@pytest.mark.parametrize(
    ("word", "allowed", "message"), [([0xFE] * 4, 2, "more than twice"), ([0xFF] * 4, 8, "more than 8 times")]
)
def test_the_write_limits_hold_between_erases(word, allowed, message):
    body = "for (uint8_t n = data[4]; n; n--) write(9, 4); erase(9); write(9, 4); report(1);"
    assert run(body, FLASH, data=[*word, allowed]) == [1]
    with pytest.raises(EmulatorFault, match=message):
        run(body, FLASH, data=[*word, allowed + 1])


def test_the_lock_page_and_locked_pages_abort():
    chip = start("erase(127); report(FCTL); write(9, 4); report(FCTL); erase(10); report(FCTL);", FLASH)
    chip.write_flash(0x40000 - 15, bytes([0xFD]))
    before = chip.read_flash()
    chip.run(0.05)
    assert reports(chip) == [0x24, 0x24, 0x04]
    assert chip.read_flash() == before


def test_a_power_cut_leaves_an_erase_half_done():
    chip = start("erase(9);", FLASH)
    chip.write_flash(9 * PAGE, bytes(PAGE))
    chip.run(0.01)
    chip.power_off()
    assert len(set(chip.read_flash(9 * PAGE, PAGE))) > 2


def test_a_planned_cut_spoils_just_that_word():
    chip = start("write(9, 16); report(1);", FLASH)
    spoilt = set()
    for _ in range(10):
        chip.write_flash(9 * PAGE, b"\xff" * 16)
        chip.power_on()
        chip.write_xdata(0x1000, bytes(16))
        chip.cut_power_at_flash_operation(2)
        chip.run(0.01)
        left = chip.read_flash(9 * PAGE, 16)
        assert (chip.powered, reports(chip), left[:8], left[12:]) == (False, [], bytes(8), b"\xff" * 4)
        spoilt.add(left[8:12])
    assert len(spoilt) > 5


def readings(chip, address, count):
    """What those bytes hold after each of several resets, with the program never running."""
    return {chip.reboot() or chip.read_flash(address, count) for _ in range(8)}


def test_bits_that_a_cut_left_marginal_read_either_way_until_they_are_erased():
    chip = start("erase(9);", FLASH)
    chip.write_flash(9 * PAGE, bytes(PAGE))
    chip.run(0.01)
    chip.power_off()
    assert len(readings(chip, 9 * PAGE, PAGE)) == 8
    chip.run(0.03)
    assert readings(chip, 9 * PAGE, PAGE) == {b"\xff" * PAGE}


def test_a_twin_gets_each_cut_and_a_word_may_look_whole_only_at_times():
    chip, twin, left = start("write(9, 200);", FLASH, data=[0xFC] * 200), Chip(b""), []
    with chip.copying_cuts_to(twin, lambda: left.append(readings(twin, 9 * PAGE, 200))):
        chip.run(0.01)
    assert (len(left), chip.read_flash(9 * PAGE, 200)) == (50, b"\xfc" * 200)
    assert all(one[: 4 * at] == b"\xfc" * 4 * at for at, ones in enumerate(left) for one in ones)
    assert all(set(one[4 * at + 4 :]) <= {0xFF} for at, ones in enumerate(left) for one in ones)
    whole = [{one[4 * at :][:4] == b"\xfc" * 4 for one in ones} for at, ones in enumerate(left)]
    assert {False} in whole and {True} in whole and {False, True} in whole
