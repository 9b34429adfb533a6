"""The estimate in words. tests/firmware/test_sleep.py holds its currents to the emulated network's."""

from dataclasses import replace

from shadowloc.files.sites import read_site, write_site
from shadowloc.localize.model_file import load_model, save_model
from tests.firmware.rig import model_of, site_of


def test_init_estimates_the_site_as_it_is_and_names_a_period_that_lets_it_sleep(host, tmp_path):
    path = tmp_path / "site.toml"
    assert (
        "about 6 days on two AA cells, or 47 with round_period_s = 1"
        in host("init", "--room", "6x6", "-o", path).stdout
    )
    text = path.read_text().replace("round_period_s = 0.17", "round_period_s = 1")
    path.write_text(text.replace("# idle_period_s", "idle_period_s"))
    assert (
        "about 47 days on two AA cells, or 94 if nobody moves for 16 hours a day" in host("init", path).stdout
    )


def test_the_idle_period_outlasts_a_site_file_and_a_model_file(tmp_path):
    plain = site_of(8, side_m=4.0)
    site = replace(plain, round_period_s=1.0, idle_period_s=3.5)
    write_site(site, tmp_path / "site.toml")
    assert read_site(tmp_path / "site.toml").idle_period_s == 3.5
    save_model(model_of(plain).with_site(site), tmp_path / "room.model")
    assert load_model(tmp_path / "room.model").site == site
