from dataclasses import replace

from shadowloc.files.drawn_zones import with_drawn_zones
from shadowloc.files.sites import write_site
from shadowloc.serve.mqtt.broker import parse_broker
from shadowloc.serve.mqtt.publisher import MqttOptions
from shadowloc.serve.store import Store
from shadowloc.site import Site, Zone
from shadowloc.track import Status
from tests.host.serve.browser import expect, needs_chromium
from tests.host.serve.rig import SITE, SOFA_M, HandFeed, Subscriber, box, served, until

HOME = replace(
    SITE,
    rooms=(Zone("West", box(0, 0, 2, 4)), Zone("East", box(2, 0, 4, 4))),
    doors_m=(((2, 1), (2, 2)),),
)


@needs_chromium
def test_each_room_has_its_count_on_the_page_and_over_mqtt(model_path, site_path, broker, page):
    write_site(HOME, site_path)
    mqtt = MqttOptions(parse_broker(broker.url, None, None))
    with (
        Subscriber(broker.port) as heard,
        served(Store(model_path, site_path), HandFeed(), mqtt=mqtt) as home,
    ):
        page.goto(home.url)
        snapshot = home.show(3, Status.OK, (*SOFA_M, 0.3, 0), (1, 1, 0.3, 0))
        assert [person.zone for person in snapshot.people] == ["Sofa", "West"]
        expect(page.locator("#rooms .zone-row")).to_have_text(["West2 people", "Eastempty"])
        expect(page.locator(".room.occupied")).to_have_text("West")
        until(lambda: heard.last("zone/west").get("count") == 2 and heard.last("zone/east").get("count") == 0)
        assert "a room has this name" in home.ask("draw", name="west", polygon_m=box(0, 0, 1, 1)).text


def test_a_node_table_leaves_a_model_its_rooms():
    site = with_drawn_zones(Site(SITE.nodes), replace(HOME, sensitivity=0.5))
    assert (site.rooms, site.doors_m, site.sensitivity) == (HOME.rooms, HOME.doors_m, 0.5)
