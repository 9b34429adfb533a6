from dataclasses import replace
from pathlib import Path

import pytest

from shadowloc.errors import ShadowlocError
from shadowloc.files.sites import read_site, save_zones, write_site
from shadowloc.site import FloorPlan, Node, Site, Zone
from tests.host.files.saved_forms import FORMS, save

TABLE = "node,x_m,y_m\n1,0,0\n2,4.5,0\n7,4.5,3.25\n4,-0.5,3.25\n"
NODES = (Node(1, 0, 0), Node(2, 4.5, 0), Node(4, -0.5, 3.25), Node(7, 4.5, 3.25))
TOML_NODES = "[nodes]\n1 = [0, 0]\n2 = [4.5, 0]\n7 = [4.5, 3.25]\n4 = [-0.5, 3.25]\n"
SOFA = Zone("Sofa côté", ((0, 0), (2, 0), (2, 1.5)))


@pytest.mark.parametrize("form", FORMS)
def test_a_node_table_in_any_saved_form(tmp_path, form):
    assert read_site(save(tmp_path / "nodes.csv", FORMS[form](TABLE))) == Site(NODES)


def test_a_node_table_in_centimetres(tmp_path):
    text = "id,x_cm,y_cm\n1,0,0\n2,450,0\n7,450,325\n4,-50,325\n"
    assert read_site(save(tmp_path / "nodes.csv", text)).nodes == NODES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE + "5,2\n", "line 6: y_m is empty"),
        (TABLE + "5\n", "line 6: node 5 has no position"),
        (TABLE + "5,4.5,0\n", "line 6: node 5 is at the same point as node 2"),
        (TABLE + "2,1,1\n", "line 6: node 2 is listed twice"),
        (TABLE + "5.5,1,1\n", "line 6: a node's id must be a whole number"),
        (TABLE + "300,1,1\n", "line 6: a node's id must be from 0 to 254"),
        (TABLE + "5,210,1\n", "line 6: the nodes span 210.5 m"),
        ("node,x_m,y_m\n1,0,0\n2,450,0\n3,450,325\n", "centimetres or millimetres given as metres"),
        ("node,x_m,y_m\n1,500000,0\n2,500004,0\n3,500000,3\n", "from the origin"),
        ("node,x,y\n1,0,0\n2,4,0\n3,4,3\n", "line 1: column x has no unit"),
        ("node,x_m,y_m\n1,0,0\n2,1,1\n3,2,2\n", "stand in a line"),
        ("node,x_m,y_m\n1,0,0\n2,1,1\n", "3 to 32 nodes, not 2"),
        ("node,x_m,y_m\n" + "".join(f"{node},{node},{node % 2}\n" for node in range(33)), "not 33"),
    ],
    ids=lambda value: value[-30:],
)
def test_coordinate_mistakes_name_the_row_and_the_cause(tmp_path, text, message):
    with pytest.raises(ShadowlocError, match=message):
        read_site(save(tmp_path / "nodes.csv", text))


@pytest.mark.parametrize("unit", ["m", "ft", "mm"])
def test_a_full_site_is_written_and_read_back(tmp_path, unit):
    image = save(tmp_path / "plan.png", b"")
    site = Site(
        NODES, (26, 11), 'The "big" room\\', ((-1, 0), (5, 0), (5, 4), (-1, 4)), (SOFA,),
        FloorPlan(str(image), (-1, -1), (6, 5)), -6.0, 0.5,
    )  # fmt: skip
    write_site(site, tmp_path / "sites" / "site.toml", unit)
    assert read_site(tmp_path / "sites" / "site.toml") == site
    assert '"../plan.png"' in (tmp_path / "sites" / "site.toml").read_text(encoding="utf-8")


def test_a_site_from_notepad_with_the_least_in_it(tmp_path):
    text = '\ufeffUnits = "M"\r\n' + TOML_NODES.upper().replace("\n", "\r\n").rstrip()
    assert read_site(save(tmp_path / "Hall.TOML", text)) == Site(NODES, name="Hall")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("format = 3\nnew_thing = 1\n", "site format 3, from a newer release"),
        ("name = hall\n" + TOML_NODES, "not valid TOML.*line 1"),
        ('name = "Küche"\n'.encode("cp1252"), "line 1: is not UTF-8"),
        ("chanels = [11]\n" + TOML_NODES, "did you mean channels"),
        (TOML_NODES + 'units = "cm"\n', r"move this setting above \[nodes\]"),
        ('units = "yd"\n' + TOML_NODES, "units: must be one of"),
        ("channels = [11, 11]\n" + TOML_NODES, "different numbers from 11 to 26"),
        ("channels = [6]\n" + TOML_NODES, "different numbers from 11 to 26"),
        ("tx_power_dbm = 30\n" + TOML_NODES, "tx_power_dbm: must be from -22 to 20"),
        ("idle_period_s = 4\n" + TOML_NODES, "idle_period_s: must be longer than round_period_s"),
        ("round_period_s = 5\nidle_period_s = 4\n" + TOML_NODES, "idle_period_s: must be longer"),
        ("round_period_s = 1\nidle_period_s = 26\n" + TOML_NODES, "idle_period_s: must be from 0 to 25"),
        ("round_period_s = nan\n" + TOML_NODES, "round_period_s: nan is not a number"),
        (TOML_NODES + "5 = [2]\n", "node 5: must be two numbers"),
        (TOML_NODES + "5 = [2,5, 3]\n", "node 5: must be two numbers"),
        (TOML_NODES + "5 = [0, 0]\n", "node 5: node 5 is at the same point as node 1"),
        ("outline = [[0, 0], [4, 3], [4, 0], [0, 3]]\n" + TOML_NODES, "outline: its edges cross"),
        ("outline = [[0, 0], [450, 0], [450, 325]]\n" + TOML_NODES, "outline: .*centimetres"),
        ("outline = [[20, 0], [24, 0], [24, 3]]\n" + TOML_NODES, "outline: .*far outside"),
        (TOML_NODES + "[zones]\nbed = [[0, 0], [1, 1]]\n", "zone 'bed': needs 3 to"),
        (TOML_NODES + "[zones]\nbed = [[50, 50], [60, 50], [60, 60]]\n", "zone 'bed': lies far outside"),
        (TOML_NODES + '[plan]\nimage = "site.key"\n', "plan.image: must name a picture"),
        (TOML_NODES + '[plan]\nimage = "a.png"\nmin = [0, 3]\nmax = [4, 0]\n', "plan: min is"),
    ],
    ids=lambda value: repr(value)[-25:],
)
def test_a_bad_site_names_the_key_and_the_cause(tmp_path, text, message):
    with pytest.raises(ShadowlocError, match=rf"site\.toml.*{message}"):
        read_site(save(tmp_path / "site.toml", text))


def test_saving_zones_keeps_comments_units_and_other_zones(tmp_path):
    start = (
        '# Measured in May\nunits = "cm"\n[nodes]\n1 = [0, 0]  # by the door\n2 = [450, 0]\n3 = [0, 300]\n'
    )
    kept = "# Gran's\nbed = [ [0,0], [100,0], [0,100] ]  # single\n"
    path = save(tmp_path / "site.toml", f"{start}[zones]\n{kept}old = [[0, 0], [9, 0], [0, 9]]\n")
    zones = (read_site(path).zones[0], SOFA, replace(SOFA, name='a.b = "c" # [nodes]'))
    save_zones(path, zones)
    assert read_site(path).zones == zones
    assert path.read_text(encoding="utf-8").startswith(f"{start}[zones]\n{kept}")


def test_saving_zones_into_a_site_that_has_none(tmp_path):
    path = save(tmp_path / "site.toml", TOML_NODES.rstrip())
    save_zones(path, [SOFA])
    assert read_site(path).zones == (SOFA,)


@pytest.mark.parametrize(
    "zones",
    [
        [SOFA, SOFA],
        [replace(SOFA, name="")],
        [replace(SOFA, name="a\nb")],
        [Zone("line", ((0, 0), (1, 1), (2, 2)))],
    ],
)
def test_bad_zones_leave_the_site_file_alone(tmp_path, zones):
    path = save(tmp_path / "site.toml", TOML_NODES)
    with pytest.raises(ShadowlocError):
        save_zones(path, zones)
    assert path.read_text() == TOML_NODES


def test_the_example_in_the_manual(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/files.md").read_text(encoding="utf-8")
    site = read_site(save(tmp_path / "site.toml", manual.split("```toml")[1].split("```")[0]))
    assert [zone.name for zone in site.zones] == ["sofa", "dining table"]
    assert site.plan.max_m == (6.2, 5.2)


ZONED = """[nodes]
1 = [0, 0]
2 = [4, 0]
3 = [0, 4]

[zones]
# sofa = the red one
{} = [[0, 0], [1, 0], [1, 1]]  # by the window
# for work
desk = [[1, 1], [2, 1], [2, 2]]
{}
# drawn by the landlord
[plan]
image = "plan.png"
min = [0, 0]
max = [4, 4]
"""


@pytest.mark.parametrize(
    ("key", "name"), [("sofa", "sofa"), ("'a = b'", "a = b"), ("1", "1"), ('"\\u00e9"', "é")]
)
def test_a_zone_that_is_renamed_or_added_moves_no_comment(tmp_path, key, name):
    path = tmp_path / "site.toml"
    path.write_text(ZONED.format(key, ""))
    old, desk = read_site(path).zones
    rug = replace(desk, name="rug")
    save_zones(path, [replace(old, name="big couch"), desk, rug], {name: "big couch"})
    assert path.read_text() == ZONED.format('"big couch"', "rug = [[1.0, 1.0], [2.0, 1.0], [2.0, 2.0]]\n")


@pytest.mark.parametrize(
    ("text", "first_id"),
    [
        ("0.0 0.0\n0.0 3.5\n5.2 3.5\n", 1),
        ("Our lab\n0;0\n0;3,5\n5,2;3,5", 1),
        ("0,0,0\n1,0,3.5\n2,5.2,3.5\n", 0),
    ],
)
def test_a_node_table_with_no_header_is_in_metres_and_says_so(tmp_path, caplog, text, first_id):
    site = read_site(save(tmp_path / "nodes.txt", text))
    assert site.node_xy_m.tolist() == [[0, 0], [0, 3.5], [5.2, 3.5]]
    assert site.node_ids == (first_id, first_id + 1, first_id + 2)
    assert "taken to be in metres" in caplog.text


@pytest.mark.parametrize("text", ["0 0 1.2\n0 3.5 1.2\n5.2 3.5 1.2\n", "north,east\n0,0\n0,3\n5,3\n"])
def test_columns_whose_meaning_is_not_known_need_a_header(tmp_path, text):
    with pytest.raises(ShadowlocError, match=r"header .* such as .*x_m"):
        read_site(save(tmp_path / "nodes.txt", text))


def test_a_damaged_first_node_is_no_title(tmp_path):
    with pytest.raises(ShadowlocError, match="line 1: value 1: 'O' is not a number"):
        read_site(save(tmp_path / "nodes.txt", "O 0\n0 3\n5 3\n5 0\n"))


def test_numbers_above_a_header_are_a_title(tmp_path):
    site = read_site(save(tmp_path / "nodes.csv", "2024,6\nnode,x_m,y_m\n7,0,0\n8,0,3\n9,4,3\n"))
    assert site.node_ids == (7, 8, 9)
