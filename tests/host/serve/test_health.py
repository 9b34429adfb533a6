"""The page's link health, on the emulated network and on real rooms."""

from dataclasses import replace

import pytest

from shadowloc.files.recordings import read_recording
from shadowloc.files.sites import read_site
from shadowloc.live.connect import Session, connect
from shadowloc.room.layouts import rectangle_site
from shadowloc.serve.feeds import PortFeed
from shadowloc.serve.health import HealthMeter
from tests.firmware.rig import Rig

SITE = rectangle_site(4, 4, 6, channels=(13, 22))


def healths(options, seconds, period_s=0.1):
    site = replace(SITE, round_period_s=period_s)
    meter = HealthMeter(site)
    with connect(f"sim://?{options}", site) as session:
        for one_round in filter(None, session.rounds()):
            if one_round.time_s[0] > seconds:
                return
            yield meter.update(one_round)


def named(health):
    kinds = "silent", "joining", "patchy", "weak", "noisy"
    return {kind: nodes for kind in kinds if (nodes := getattr(health, f"{kind}_nodes"))}


@pytest.mark.parametrize(
    ("options", "seconds", "period_s"),
    [("unplug=4,5", 10, 0.1), ("unplug=52,54", 130, 5)],
    ids=["quick", "slow"],
)
def test_nodes_are_joining_at_the_start_and_after_a_replug(options, seconds, period_s):
    states = [named(health) for health in healths(f"people=0&{options}", seconds, period_s)]
    assert {kind for state in states for kind in state} == {"joining"}
    assert states[-1] == {}


@pytest.mark.parametrize("kind", ["silent", "weak", "noisy"])
def test_a_bad_node_is_named_as_the_doctor_names_it(kind):
    *_, last = healths(f"{kind}=4", seconds=8)
    assert named(last) == {kind: [4]}


def test_a_nodes_supply_comes_through_from_its_own_adc():
    rig = Rig(SITE).join()
    feed, meter = PortFeed(Session(rig.sink, SITE)), HealthMeter(SITE)
    for supply_v, low in (2.2, [2]), (3.0, []):
        rig.nodes[1].supply_v = supply_v
        assert meter.update(rig.take_seconds(2)[-1:], feed.supplies_v()).low_supply_nodes == low


def test_the_idle_period_is_neither_a_restart_nor_an_outage():
    site = replace(SITE, round_period_s=0.5, idle_period_s=10.0)
    rig, meter = Rig(site).join(), HealthMeter(site)
    assert not PortFeed(Session(rig.sink, site)).trouble(silent_s=10.5)
    one_round = rig.take(1)
    for time_s in [*range(20), 29, 39]:
        if time_s == 39:
            one_round.rss_dbm[:, :, 3] = one_round.rss_dbm[..., 3] = 127
        health = meter.update(replace(one_round, time_s=one_round.time_s + time_s))
    assert not health.joining_nodes and not health.silent_nodes


@pytest.mark.parametrize("name", ["basement/walk2.txt", "span/two-walking.csv.xz", "cwi/crawling.csv.xz"])
def test_people_moving_in_a_real_room_put_the_blame_on_no_node(data_dir, name):
    site = read_site((data_dir / name).with_name("nodes.csv"))
    recording, meter = read_recording(data_dir / name, site), HealthMeter(site)
    for index in range(len(recording)):
        assert set(named(meter.update(recording[index : index + 1]))) <= {"joining"}
