"""`host flash --port` and the doctor's versions, on sim://."""

import pytest

from shadowloc.files.keys import create_key
from shadowloc.files.sites import write_site
from shadowloc.flashing.boards import Board
from shadowloc.flashing.build import build_image
from shadowloc.flashing.images import read_node_program
from shadowloc.room.layouts import rectangle_site


@pytest.fixture
def site_path(tmp_path):
    write_site(rectangle_site(4, 4, 4), tmp_path / "site.toml")
    create_key(tmp_path / "site.toml")
    return tmp_path / "site.toml"


@pytest.fixture
def version():
    return read_node_program(build_image("node")).version


def test_each_node_gets_a_line_and_a_failure_sets_the_exit_status(host, site_path, version):
    outcome = host("flash", "--site", site_path, "--all", "--port", "sim://?outdated=1,3&flat=3&wrong_key=4")
    assert outcome.stdout.splitlines() == [
        f"Simulated node 1: updated ({version}).",
        f"Simulated node 2: had this version already ({version}).",
        "Simulated node 3: the supply is under 2.2 V; renew the battery first.",
        "Simulated node 4: did not answer; `host doctor` tells why.",
    ]
    assert outcome.code == 1
    assert {path.name for path in site_path.parent.iterdir()} == {"site.toml", "site.key"}


def test_an_image_for_another_amplifier_is_sent_only_on_demand(host, site_path):
    image = build_image("node", Board.CC2592)
    command = "flash", "--site", site_path, "--node", 2, "--port", "sim://", "--image", image
    assert "for another amplifier" in host(*command).stdout
    assert "was built for the board cc2592, not cc2591" in host(*command, "--board", "cc2591").stderr
    outcome = host(*command, "--board", "cc2592")
    assert (outcome.code, outcome.stdout) == (
        0,
        f"Simulated node 2: updated ({read_node_program(image).version}).\n",
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--sink"], "nodes only"),
        (["--all", "--no-upload"], "writes no images"),
        (["--node", 9], "no node 9"),
    ],
)
def test_what_cannot_go_over_the_air_is_refused(host, site_path, options, words):
    outcome = host("flash", "--site", site_path, "--port", "sim://", *options)
    assert outcome.code and words in outcome.stderr


def test_the_sinks_image_is_never_sent_to_nodes(host, site_path):
    outcome = host("flash", "--site", site_path, "--all", "--port", "sim://", "--image", build_image("sink"))
    assert outcome.code and "not this version's node firmware" in outcome.stderr


def test_the_doctor_shows_each_version_and_notes_an_odd_one(host, site_path, version):
    outcome = host("doctor", "--site", site_path, "--port", "sim://?outdated=2&people=0", "--seconds", 1)
    lines = outcome.stdout.splitlines()
    assert lines[2].endswith(" version") and lines[3].endswith(version)
    assert lines[4].endswith("00000001  version")
    assert "Note: the firmware of node 2 is not the version that the others run." in lines
    assert outcome.code == 0
