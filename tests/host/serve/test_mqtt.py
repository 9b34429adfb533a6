import json
import re
import signal
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import jinja2
import pytest

from shadowloc.localize.model_file import save_model
from shadowloc.serve.mqtt import publisher
from shadowloc.serve.mqtt.broker import parse_broker
from shadowloc.serve.mqtt.publisher import MqttOptions
from shadowloc.serve.mqtt.topics import zone_id
from shadowloc.serve.store import Store
from shadowloc.site import Zone
from shadowloc.track import Status
from tests.host.serve.rig import DESK_M, SITE, SOFA_M, HandFeed, Mosquitto, Subscriber, box, served, until

# From Home Assistant's pages on MQTT discovery, sensors and binary sensors.
CONFIG_TOPIC = re.compile(r"homeassistant/(sensor|binary_sensor)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config")
COMMON_KEYS = {"name", "unique_id", "state_topic", "availability_topic", "value_template", "device", "origin"}
OPTIONAL_KEYS = {
    "binary_sensor": {"device_class", "entity_category", "icon"},
    "sensor": {"device_class", "entity_category", "icon", "state_class", "unit_of_measurement"},
}
DEVICE_KEYS = {"identifiers", "name", "manufacturer", "model", "sw_version"}
ENTITIES = 3 + 3 * len(SITE.zones) + 4 + len(SITE.nodes)


@contextmanager
def publishing(model_path, broker, source="live", status="connected", **options):
    mqtt = MqttOptions(parse_broker(broker.url), **options)
    with served(Store(model_path), HandFeed(source=source), mqtt=mqtt) as room:
        until(lambda: re.fullmatch(status, room.state()["broker"]))
        yield room


def configs(subscriber):
    return {
        topic: json.loads(text) for topic, text in subscriber.latest().items() if topic.endswith("/config")
    }


def entities(subscriber):
    """Each entity's state by its name, as Home Assistant would work it out."""
    latest = subscriber.latest()

    def state(config):
        if latest.get(config["availability_topic"]) != "online":
            return "unavailable"
        payload = json.loads(latest.get(config["state_topic"], "{}"))
        return jinja2.Template(config["value_template"]).render(value_json=payload) if payload else "None"

    return {config["name"]: state(config) for config in configs(subscriber).values()}


@pytest.fixture
def heard(broker):
    with Subscriber(broker.port) as subscriber:
        yield subscriber


def test_discovery_is_retained_follows_the_schema_and_gives_the_right_states(model_path, broker, heard):
    with publishing(model_path, broker) as room:
        room.play(12, SOFA_M)
        room.play(4, SOFA_M, dead=[11])
        until(lambda: heard.last("still/sofa").get("still_s") == 10)
        with Subscriber(broker.port) as late:
            until(lambda: len(late.latest()) == ENTITIES + 9)
    assert not late.history("position")
    for topic, config in configs(late).items():
        component = CONFIG_TOPIC.fullmatch(topic)[1]
        assert COMMON_KEYS <= config.keys() <= COMMON_KEYS | OPTIONAL_KEYS[component]
        assert jinja2.Template(config["value_template"]).render(value="") == "None"
        assert config["device"].keys() == DEVICE_KEYS and config["device"]["name"] == "Lounge"
    assert len({config["unique_id"] for config in configs(late).values()}) == ENTITIES
    assert (
        entities(late).items()
        >= {
            "Occupancy": "ON",
            "Sofa occupancy": "ON",
            "Sofa people": "1",
            "Sofa time without moving": "10",
            "Time since anyone moved": "10",
            "Desk occupancy": "OFF",
            "People": "1",
            "Nodes online": "11",
            "Node health": "silent: 11",
            "Node 1": "ON",
            "Node 11": "OFF",
        }.items()
    )


@pytest.mark.parametrize("source", ["simulated", "replayed"])
def test_a_run_that_is_not_live_says_so_in_every_message(model_path, broker, heard, source):
    with publishing(model_path, broker, source, room="lounge") as room:
        room.play(3, SOFA_M)
        until(lambda: entities(heard).get("People") == "1")
    assert all(f"lounge_{source}/" in message.topic for message in heard.messages)
    assert {config["device"]["name"] for config in configs(heard).values()} == {f"Lounge ({source})"}
    assert heard.last("position")["source"] == heard.last("zone/sofa")["source"] == source


def test_a_crowd_is_occupied_and_a_mismatch_unknown_and_both_are_named(model_path, broker, heard):
    def shown(*names):
        return [entities(heard).get(name) for name in names]

    with publishing(model_path, broker, positions_per_s=1e9) as room:
        room.show(3, Status.CROWDED, (*SOFA_M, 0.4, True))
        names = "Status", "Occupancy", "Sofa occupancy", "Desk occupancy"
        until(lambda: shown(*names) == ["crowded", "ON", "ON", "None"])
        (person,) = until(lambda: heard.last("position").get("people"))
        assert (person["radius_m"], person["moving"]) == (0.4, True)
        room.show(3, Status.MISMATCH)
        until(lambda: shown(*names) == ["mismatch", "None", "None", "None"])


def test_x_and_y_are_entities_if_asked_for_and_unknown_for_someone_who_is_not_there(
    model_path, broker, heard
):
    with publishing(model_path, broker, positions_per_s=1e9, xy_people=2) as room:
        room.show(2, Status.OK, (0.0, 3.0, 0.4, True))
        names = "Person 1 x", "Person 1 y", "Person 2 x", "Person 3 x"
        until(lambda: list(map(entities(heard).get, names)) == ["0.0", "3.0", "None", None])


def test_a_joining_node_is_not_offline_and_a_weak_one_is_named(model_path, broker, heard):
    with publishing(model_path, broker) as room:
        room.play(1, dead=[2, 3])
        until(lambda: entities(heard).get("Node health") == "joining: 2, 3")
        assert [entities(heard)[name] for name in ("Node 1", "Node 2", "Nodes online")] == [
            "ON",
            "None",
            "None",
        ]
        room.play(10, weak=[4])
        until(lambda: entities(heard)["Node health"] == "weak: 4")
        assert heard.last("nodes")["weak"] == [4]
    assert not any(state["silent"] for state in heard.history("/nodes"))


def test_a_low_supply_is_told_until_the_battery_is_renewed(model_path, broker, heard):
    def shown():
        return [entities(heard).get(name) for name in ("Node supply", "Node health")]

    with publishing(model_path, broker) as room:
        for supplies, wanted in [
            ({}, ["None", "ok"]),
            ({2: 3.0, 3: 2.28}, ["ON", "low supply: 3"]),
            ({2: 2.2, 3: 2.34}, ["ON", "low supply: 2, 3"]),
            ({2: 3.1, 3: 3.1}, ["OFF", "ok"]),
        ]:
            room.feed.supplies = supplies
            room.play(1)
            until(lambda wanted=wanted: shown() == wanted)


def test_positions_are_limited_and_zones_go_out_on_change_only(model_path, broker, heard):
    with publishing(model_path, broker, positions_per_s=5) as room:
        room.play(2, SOFA_M)
        start = time.monotonic()
        for _ in range(100):
            room.play(0.1, SOFA_M)
            time.sleep(0.005)
        most = 5 * (time.monotonic() - start) + 4
        assert 2 <= len(heard.history("position")) <= most
    assert [state["count"] for state in heard.history("zone/sofa")].count(1) == 1
    (person,) = next(position["people"] for position in heard.history("position")[::-1] if position["people"])
    assert (person["x_m"], person["y_m"], person["zone"]) == pytest.approx((*SOFA_M, "Sofa"), abs=0.5)


def test_someone_standing_on_a_zones_edge_for_a_minute_changes_it_at_most_once(model_path, broker, heard):
    with publishing(model_path, broker) as room:
        for _ in range(200):
            room.play(0.3, (2.0, 3.0))
            time.sleep(0.001)
    known = [state["occupied"] for state in heard.history("zone/sofa") if state["occupied"] is not None]
    assert known in ([True], [False], [False, True])


def test_unplugging_shows_as_unavailable_and_the_old_place_never_comes_back(model_path, broker, heard):
    with publishing(model_path, broker) as room:
        room.play(3, SOFA_M)
        until(lambda: entities(heard).get("Sofa occupancy") == "ON")
        until(lambda: heard.last("position")["status"] != "unavailable")
        room.unplug()
        until(lambda: heard.last("position")["status"] == "unavailable")
        assert set(entities(heard).values()) == {"unavailable"}
        assert heard.last("position")["people"] == [] and heard.last("zone/sofa")["occupied"] is None
        room.feed.time_s += 5
        room.play(3, DESK_M)
        until(lambda: entities(heard)["Desk occupancy"] == "ON")
        assert entities(heard)["Sofa occupancy"] == "OFF"
    until(lambda: heard.last("zone/desk")["count"] is None)
    assert heard.last("availability") == "offline"


def test_every_orderly_stop_clears_the_retained_states(model_path, broker, heard):
    for _ in range(8):  # a stop races with the broker's echo of what it is told
        with publishing(model_path, broker) as room:
            room.play(3, SOFA_M)
            until(lambda: entities(heard).get("Sofa occupancy") == "ON")
        until(lambda: heard.last("still/desk")["still_s"] is None, 5)
        assert heard.last("zone/sofa")["occupied"] is None


def test_everything_is_sent_again_after_the_broker_restarts(model_path, broker):
    with publishing(model_path, broker) as room:
        room.play(3, SOFA_M)
        broker.stop()
        until(lambda: room.state()["broker"] != "connected")
        assert room.play(5, DESK_M).people[0].zone == "Desk"
        broker.start()
        with Subscriber(broker.port) as heard:
            until(lambda: entities(heard).get("Desk occupancy") == "ON")
            assert len(configs(heard)) == ENTITIES


def test_everything_is_sent_again_when_home_assistant_starts(model_path, broker, heard):
    with publishing(model_path, broker) as room:
        room.play(3, SOFA_M)
        until(lambda: entities(heard).get("People") == "1")
        heard.messages.clear()
        heard.client.publish("homeassistant/status", "online")
        until(lambda: entities(heard).get("People") == "1")
        assert len(configs(heard)) == ENTITIES


def test_a_frozen_broker_is_sent_no_backlog(model_path, broker, heard):
    with publishing(model_path, broker, positions_per_s=1e9) as room:
        room.play(3, SOFA_M)
        monitor = room.service.monitor
        broker.process.send_signal(signal.SIGSTOP)
        for _ in range(1500):  # each change of the zones is kilobytes
            monitor.set_zones(SITE.zones[: len(monitor.site.zones) % 2 + 1])
            room.play(0.1, SOFA_M)
            time.sleep(0.0002)
        broker.process.send_signal(signal.SIGCONT)
        until(lambda: room.play(0.1, SOFA_M) and heard.last("position").get("time_s", 0) > 153)
    assert len(heard.history("position")) < 500


def test_a_deleted_zone_loses_its_entities_even_if_it_went_between_runs(model, model_path, broker, heard):
    with publishing(model_path, broker) as room:
        until(lambda: "Desk people" in entities(heard))
        room.ask("erase", name="Desk")
        until(lambda: not any("desk" in topic for topic in heard.latest()))
    save_model(replace(model, site=replace(SITE, zones=())), model_path)
    assert "Sofa people" in entities(heard)
    with publishing(model_path, broker):
        until(lambda: not any("sofa" in topic for topic in heard.latest()))
    assert len(configs(heard)) == ENTITIES - 6


def test_two_rooms_of_the_same_name_share_a_broker(model_path, measured_path, broker, heard):
    with publishing(model_path, broker) as one, publishing(measured_path, broker) as other:
        one.play(3, SOFA_M)
        other.play(3)
        until(lambda: {state["count"] for state in heard.history("/people")} >= {0, 1})
        assert len({config["unique_id"] for config in configs(heard).values()}) == 2 * ENTITIES
        assert one.state()["broker"] == other.state()["broker"] == "connected"


def test_of_two_servers_with_one_room_id_the_first_publishes_and_both_say_why(model_path, broker, heard):
    with ExitStack() as first_run:
        first = first_run.enter_context(publishing(model_path, broker, room="a"))
        first.play(3, SOFA_M)
        until(lambda: entities(heard).get("Sofa occupancy") == "ON")
        heard.messages.clear()
        with publishing(model_path, broker, status="not publishing.*--mqtt-room", room="a") as second:
            second.play(3, DESK_M)
            until(lambda: "also uses the room id a" in first.state()["broker"])
            until(lambda: len(heard.history("server")) > 3)
            assert not heard.history("availability") and not heard.history("zone/desk")
            first_run.close()
            until(lambda: entities(heard).get("Desk occupancy") == "ON")
            until(lambda: second.state()["broker"] == "connected")


def test_a_late_last_will_does_not_leave_a_running_room_offline(model_path, broker, heard):
    with publishing(model_path, broker, room="a") as room:
        room.play(3, SOFA_M)
        until(lambda: heard.last("availability") == "online")
        heard.messages.clear()
        heard.client.publish("shadowloc/a/server", b"\xff not an announcement")
        heard.client.publish("shadowloc/a/availability", "offline", retain=True)
        until(lambda: heard.history("availability") == ["offline", "online"])


@pytest.mark.parametrize(
    ("allowed", "named"),
    [("read #", "homeassistant/# and shadowloc/a/#"), ("readwrite shadowloc/#", "homeassistant/#")],
)
def test_an_acl_that_denies_publishing_is_named_until_it_is_mended(
    needs_mosquitto, model_path, tmp_path, monkeypatch, allowed, named
):
    monkeypatch.setattr(publisher, "_ECHO_WAIT_S", 0.5)
    (tmp_path / "acl").write_text(f"topic {allowed}\n")
    with (
        Mosquitto(tmp_path, f"allow_anonymous true\nacl_file {tmp_path / 'acl'}") as broker,
        publishing(model_path, broker, status=f".* on {named} does not .*ACL.*", room="a") as room,
    ):
        room.play(3, SOFA_M)
        (tmp_path / "acl").write_text("topic readwrite #\n")
        broker.process.send_signal(signal.SIGHUP)
        until(lambda: room.state()["broker"] == "connected")
        with Subscriber(broker.port) as heard:
            until(lambda: entities(heard).get("Sofa occupancy") == "ON")


def test_names_stay_text(model, model_path, broker, heard):
    names = "a/b", "a+b", "a b", "a_b", "#", "厨房", "卧室", "{{ 1 + 1 }}", "$SYS", 'Café "x"'
    zones = tuple(Zone(name, box(0, 2, 2, 4)) for name in names)
    save_model(replace(model, site=replace(SITE, name="+/#", zones=zones)), model_path)
    with publishing(model_path, broker) as room:
        room.play(3, SOFA_M)
        until(lambda: all(entities(heard).get(f"{name} occupancy") == "ON" for name in names))
    assert len({zone_id(name) for name in names}) == len(names)
    assert all(re.fullmatch(r"[\w-]+(/[\w-]+){2,4}", topic, re.ASCII) for topic in heard.latest())
