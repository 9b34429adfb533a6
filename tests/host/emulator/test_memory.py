import pytest

from shadowloc.emulator import Chip, EmulatorFault
from shadowloc.errors import ShadowlocError
from tests.host.emulator.programs import reports, run, start

XDATA = "*(volatile __xdata uint8_t *)"


def test_internal_ram_and_sfrs_appear_in_xdata():
    body = f"""*(__idata uint8_t *)0xF0 = 5; report({XDATA}0x1FF0); {XDATA}0x70C2 = 59; report(U0BAUD);"""
    assert run(body) == [5, 59]


def test_the_flash_window_and_the_code_bank_move_apart():
    code = "*(volatile __code uint8_t *)0x8001"
    chip = start(
        f"report({code}); MEMCTR = 6; report({XDATA}0x8001); report({code}); FMAP = 3; report({code});"
    )
    for bank in range(1, 8):
        chip.write_flash(bank * 0x8000 + 1, bytes([bank]))
    chip.run(0.01)
    assert reports(chip) == [1, 6, 1, 3]


def test_code_runs_from_mapped_sram():
    returns_42 = [0x75, 0x82, 42, 0x22]
    assert run("MEMCTR = 8; report(((uint8_t (*)(void))(0x8000 + DATA))());", data=returns_42) == [42]


def test_the_chip_knows_its_type_size_and_address():
    body = f"report(CHIPID); report(CHIPINFO0); report({XDATA}0x780C); report({XDATA}0x7813);"
    assert run(body, ieee=0x0102030405060708) == [0xA5, 0x44, 8, 1]
    assert run(body, flash_kb=128)[1] == 0x34


def test_sram_is_garbage_after_power_on():
    chip = start("")
    first = chip.read_xdata(0x400, 256)
    chip.reboot()
    assert len(set(first)) > 100
    assert chip.read_xdata(0x400, 256) != first


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("T3CTL = 1;", "write to SFR 0xCB, which is not modelled"),
        ("report(ADCCON2);", "read of SFR 0xB5, which is not modelled"),
        ("CSPX = 1;", "write to XDATA 0x61E2, which is not modelled"),
        (f"report({XDATA}0x2000);", "0x2000, where nothing is mapped"),
        (f"{XDATA}0x70A8 = 0;", "0x70A8, where nothing is mapped"),
        (f"{XDATA}0x8000 = 0;", "0x8000, which is read-only"),
        ("MEMCTR = 4;", "bank 4 is past the end"),
        ("SLEEPCMD = 7; PCON = 1;", "power mode 3"),
        ("TCON = 0;", "must stay 1"),
    ],
)
def test_what_is_not_modelled_stops_the_emulator_for_good(body, message):
    chip = start(body, flash_kb=128)
    for _ in range(2):
        with pytest.raises(EmulatorFault, match=f"chip 0, PC 0x.*{message}"):
            chip.run(0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("", "empty"),
        (":0100000000FF\n:01000", "line 2"),
        (":0100000000FF\n:0100000001FE\n", "overlap"),
        (":02000004FFFFFC\n:0100000000FF\n", "outside the flash"),
    ],
)
def test_a_bad_image_is_refused_by_name(tmp_path, text, message):
    path = tmp_path / "image.hex"
    if text is not None:
        path.write_text(text)
    with pytest.raises(ShadowlocError, match=rf"image\.hex: .*{message}"):
        Chip(path)


def test_the_bench_cannot_reach_outside_the_memories():
    chip = Chip(b"\x80\xfe", flash_kb=32)
    with pytest.raises(ValueError, match="do not lie"):
        chip.write_xdata(0x1FFF, b"ab")
    with pytest.raises(ValueError, match="do not lie"):
        chip.write_flash(0x7FFF, b"ab")
    with pytest.raises(ShadowlocError, match="does not fit"):
        Chip(bytes(0x8001), flash_kb=32)
