import re

import pytest

from shadowloc.files.keys import read_key
from shadowloc.files.sites import read_site

NODES = "node;x_m;y_m\n1;0;0\n2;4,5;0\n3;4,5;3\n4;0;3\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_room_gives_a_site_a_key_and_a_picture(host, folder):
    outcome = host("init", "--room", "6x6", "--nodes", 16, "-o", "hall.toml")
    site = read_site("hall.toml")
    assert (outcome.code, site.name, len(site.nodes), site.channels) == (0, "hall", 16, (14, 19, 24, 26))
    assert site.round_period_s == 0.17
    assert (folder / "hall.layout.png").read_bytes().startswith(b"\x89PNG")
    assert "no blind spots" in outcome.stdout
    shown = outcome.stdout + outcome.stderr + (folder / "hall.toml").read_text()
    assert read_key("hall.toml").hex() not in shown


def test_a_site_is_replaced_only_when_asked_and_its_key_never(host):
    host("init", "--room", "6x6")
    key = read_key("site.toml")
    outcome = host("init", "--room", "4x4", "--nodes", 8)
    assert outcome.code and "--force" in outcome.stderr
    assert len(read_site("site.toml").nodes) == 16
    host("init", "--room", "20 × 12,5 ft", "--nodes", 8, "--channels", "26, 15", "--name", "Küche", "--force")
    site = read_site("site.toml")
    assert (site.floor_m[2].tolist(), site.channels, site.name) == ([6.096, 3.81], (26, 15), "Küche")
    assert read_key("site.toml") == key


def test_a_node_table_becomes_a_site_or_just_gets_a_key(host, folder):
    (folder / "nodes.csv").write_text(NODES)
    outcome = host("init", "nodes.csv")
    assert "add a node there" in outcome.stdout
    assert (folder / "nodes.csv").read_text() == NODES
    host("init", "nodes.csv", "-o", "site.toml")
    assert read_site("site.toml").nodes == read_site("nodes.csv").nodes
    assert read_key("site.toml") == read_key("nodes.csv")  # boards may already hold it


def test_only_a_network_that_is_new_moves_to_the_quiet_channels(host, folder):
    def on_air(path):
        site = read_site(path)
        return site.channels, site.radio_channels, site.round_period_s

    (folder / "nodes.csv").write_text(NODES)
    (folder / "old.toml").write_text("[nodes]\n1 = [0, 0]\n2 = [4, 0]\n3 = [4, 3]\n")
    assert "Zigbee" not in host("init", "nodes.csv", "-o", "new.toml").stderr
    assert on_air("new.toml") == (None, (14, 19, 24, 26), 0.04)  # another logger's channels are still read
    host("init", "nodes.csv")
    for source in ("nodes.csv", "old.toml"):
        assert "may disturb Zigbee" in host("init", source, "-o", "kept.toml", "--force").stderr
        assert on_air(source) == on_air("kept.toml") == (None, (11, 16, 21, 26), 0)


def test_nodes_may_name_the_table_and_the_next_command_can_be_pasted(host, folder):
    (folder / "nodes.csv").write_text(NODES)
    outcome = host("init", "--nodes", "nodes.csv", "-o", "my site.toml")
    assert read_site("my site.toml").nodes == read_site("nodes.csv").nodes
    assert "host flash --site 'my site.toml' --all" in outcome.stderr
    assert "needs no --room" in host("init", "--room", "6x6", "--nodes", "nodes.csv").stderr


FLAT = """# Measured by me
units = "ft"

[rooms]
hall = [[0, 0], [12, 0], [12, 12], [0, 12]]  # draughty
den = [[12, 0], [24, 0], [24, 12], [12, 12]]
"""


def test_nodes_are_placed_for_rooms_or_an_outline_and_comments_stay(host, folder):
    (folder / "flat.toml").write_text(FLAT)
    outcome = host("init", "flat.toml")
    site, text = read_site("flat.toml"), (folder / "flat.toml").read_text()
    assert (len(site.nodes), site.radio_channels) == (24, (14, 19, 24, 26)) and site.round_period_s
    assert "\n1 = [0.2, 0.2]\n" in text and not re.search(r"\.\d\d[],]", text)
    assert set(FLAT.splitlines()) <= set(text.splitlines())
    assert "room     hall: node 1, 2" in outcome.stdout and "'den' has no door" in outcome.stderr
    assert "--force" in host("init", "flat.toml", "--nodes", 12).stderr
    host("init", "flat.toml", "--nodes", 12, "--force")
    assert (
        len(read_site("flat.toml").nodes) == 12
        and read_site("flat.toml").round_period_s < site.round_period_s
    )

    (folder / "l.toml").write_text("outline = [[0, 0], [7, 0], [7, 3], [4, 3], [4, 6], [0, 6]]")
    host("init", "l.toml", "--nodes", 14, "-o", "copy.toml")
    assert len(read_site("copy.toml").nodes) == 14
    assert "has no nodes yet" in host("flash", "--site", "l.toml", "--all").stderr


def test_it_speaks_in_the_units_of_the_site_and_refuses_a_node_far_outside(host, folder):
    (folder / "flat.toml").write_text(FLAT + "[nodes]\n1 = [0, 0]\n2 = [12, 0]\n3 = [12, 12]\n4 = [0, 12]\n")
    assert re.search(
        r"ft² near \(1\d\.?\d?, [\d.]+\) ft", host("init", "flat.toml", "-o", "copy.toml").stdout
    )
    assert 'units = "ft"' in (folder / "copy.toml").read_text()
    with (folder / "flat.toml").open("a") as file:
        file.write("5 = [42, 6]\n")
    outcome = host("init", "flat.toml")
    assert outcome.code and "node 5: (42, 6) ft is 18 ft outside the floor" in outcome.stderr


def test_ids_that_cannot_go_on_the_air_are_refused(host, folder):
    (folder / "nodes.csv").write_text(NODES + "40;2;0\n")
    outcome = host("init", "nodes.csv", "-o", "site.toml")
    assert outcome.code and "from 1 to 40" in outcome.stderr
    assert not (folder / "site.toml").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give either a room"),
        (["--room", "6"], "width and the depth"),
        (["--room", "6mx6ft"], "width and the depth"),
        (["--room", "600x600"], "centimetres"),
        (["--room", "0x6"], "at least 0.3 m"),
        (["--room", "6x6", "--nodes", "33"], "3 to 32 nodes"),
        (["--room", "6x6", "--channels", "1,6"], "from 11 to 26"),
        (["--room", "6x6", "-o", "site.csv"], "must end in .toml"),
        (["none.csv"], "no such file"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(host, folder, arguments, message):
    outcome = host("init", *arguments)
    assert outcome.code and message in outcome.stderr and outcome.stderr.count("\n") == 1
    assert not list(folder.iterdir())
