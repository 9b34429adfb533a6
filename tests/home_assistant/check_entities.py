"""The entities in real Home Assistant Core. `make test-home-assistant` runs this."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from shadowloc.calibrate.routes import make_route
from shadowloc.files.recordings import write_recording
from shadowloc.live.memory import RoomMemory
from shadowloc.localize.training import train
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.serve.mqtt.broker import parse_broker
from shadowloc.serve.mqtt.publisher import MqttOptions
from shadowloc.serve.store import Store
from shadowloc.site import Zone
from shadowloc.track import Status
from shadowloc.truth import Span, Truth
from tests.host.serve import rig
from tests.host.serve.conftest import save_model
from tests.host.serve.rig import HandFeed, Mosquitto, box, served, started

SITE = replace(
    rig.SITE, name="Bathroom", zones=(Zone("Shower", box(0, 2, 2, 4)), Zone("Bath", box(2, 0, 4, 2)))
)
SHOWER_M = 1.0, 3.0
RESTING = *SHOWER_M, 0.4, False
DOCS = (Path(__file__).parents[2] / "docs/home-assistant.md").read_text()
AUTOMATION = re.search(r"```yaml\n(.*?)```", DOCS, re.DOTALL)[1]

EMPTY = {
    "occupancy": "off",
    "people": "0",
    "time_since_anyone_moved": "0",
    "person_1_x": "unknown",
    "person_1_y": "unknown",
    "status": "nobody",
    "node_health": "ok",
    "node_supply": "unknown",
    "nodes_online": "12",
    **{f"node_{node_id}": "on" for node_id in SITE.node_ids},
    **{f"{zone}_occupancy": "off" for zone in ("shower", "bath")},
    **{f"{zone}_{what}": "0" for zone in ("shower", "bath") for what in ("people", "time_without_moving")},
}
UNAVAILABLE = dict.fromkeys(EMPTY, "unavailable")


class HomeAssistant:
    excused = (
        "Error initializing 'automation 0' trigger",  # it is there before its entity is
        "Detected code that calls async_forward_entry_setups",  # a race within the MQTT integration
    )

    def __init__(self, folder, broker):
        (folder / "configuration.yaml").touch()
        script = Path(__file__).with_name("core.py")
        self._command = [os.environ["HOME_ASSISTANT_PYTHON"], script, folder, str(broker.port), AUTOMATION]

    def start(self):
        self._process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.ask("states")

    def stop(self):
        try:
            self._process.communicate(timeout=60)
        finally:
            self._process.kill()

    def ask(self, what):
        print(file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())[what]

    def states(self):
        return {re.sub(r"^\w+\.bathroom_", "", entity): state for entity, state in self.ask("states").items()}

    def expect(self, wanted, whole=False):
        deadline = time.monotonic() + 40
        while True:
            states = self.states()
            found = states if whole else {name: states.get(name) for name in wanted}
            if found == wanted or time.monotonic() > deadline:
                break
            time.sleep(0.1)
        assert found == wanted


@pytest.fixture(scope="module")
def model():
    return train(SITE, [SimulatedRoom(SITE).record(make_route(SITE).truth())])


@pytest.fixture
def model_path(model, tmp_path):
    save_model(model, tmp_path / "room.model")
    return tmp_path / "room.model"


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def home(tmp_path, broker):
    """A warning in Home Assistant's log fails the test."""
    home = HomeAssistant(tmp_path, broker)
    home.start()
    try:
        yield home
        assert not [line for line in home.ask("complaints") if not line.startswith(home.excused)]
    finally:
        home.stop()


@contextmanager
def publishing(model_path, broker):
    """The simulated room under the label of a live one, so that the entities have the docs' names."""
    store, mqtt = Store(model_path), MqttOptions(parse_broker(broker.url), positions_per_s=1e9, xy_people=1)
    memory = RoomMemory(model_path, store.model, "live")
    with served(store, HandFeed(SITE, "live"), mqtt=mqtt, memory=memory) as room:
        yield room


def test_every_entity_appears_and_follows_the_room(home, model_path, broker):
    with publishing(model_path, broker) as room:
        home.expect(UNAVAILABLE, whole=True)
        room.play(1, dead=[2])
        joining = {"node_2": "unknown", "nodes_online": "unknown", "node_health": "joining: 2"}
        home.expect(joining | {"node_1": "on", "occupancy": "unknown"})
        room.play(10)
        home.expect(EMPTY, whole=True)
        assert home.ask("devices") == ["Bathroom"]

        room.play(6, SHOWER_M)
        there = {
            "occupancy": "on",
            "people": "1",
            "shower_occupancy": "on",
            "shower_people": "1",
            "status": "ok",
        }
        home.expect(there)
        room.show(10, Status.OK, RESTING)
        still = {"shower_time_without_moving": "10", "time_since_anyone_moved": "10"}
        home.expect(EMPTY | there | still | {"person_1_x": "1.0", "person_1_y": "3.0"}, whole=True)

        room.show(3, Status.CROWDED, RESTING)
        home.expect({"status": "crowded", "shower_occupancy": "on", "bath_occupancy": "unknown"})
        room.show(3, Status.MISMATCH)
        unknown = dict.fromkeys([*there, *still, "person_1_x"], "unknown")
        home.expect(unknown | {"status": "mismatch"})
        room.feed.supplies = {3: 2.2}
        room.play(1)
        home.expect({"node_supply": "on"})
        room.feed.supplies = {}
        room.play(10, dead=[9], weak=[4])
        home.expect(
            {"node_9": "off", "node_4": "on", "nodes_online": "11", "node_health": "silent: 9; weak: 4"}
        )
        room.play(10, dead=SITE.node_ids)
        home.expect(unknown | {"status": "too_few_links", "nodes_online": "0"})
        room.unplug()
        home.expect(UNAVAILABLE, whole=True)

        room.show(60, Status.NOBODY)  # whoever vanished without walking off is awaited for so long
        assert room.ask("draw", name="Tür {{ 1 }}", polygon_m=box(0, 0, 1, 1)).is_success
        room.show(1, Status.NOBODY)
        door = {"tur_1_occupancy": "off", "tur_1_people": "0", "tur_1_time_without_moving": "0"}
        home.expect(EMPTY | door, whole=True)
        assert room.ask("erase", name="Tür {{ 1 }}").is_success
        room.show(1, Status.NOBODY)
        home.expect(EMPTY, whole=True)
    home.expect(UNAVAILABLE, whole=True)


def test_the_docs_automation_fires_once_after_ten_minutes_across_a_restart(home, model_path, broker):
    def pass_by(room, times):
        for x_m in [3.8 - 0.3 * abs(step) for step in (*range(8), *range(8, 0, -1))] * times:
            room.show(0.5, Status.OK, (x_m, 3.0, 0.4, True), (*SHOWER_M, 0.4, x_m < 2.5))

    with publishing(model_path, broker) as room:
        room.show(400, Status.OK, RESTING)
        home.expect({"shower_time_without_moving": "390"})
        pass_by(room, 10)
        room.show(20, Status.NOBODY)
        room.show(5, Status.OK, RESTING)
        home.expect({"shower_time_without_moving": "500"})
    home.expect(UNAVAILABLE, whole=True)
    with publishing(model_path.rename(model_path.with_name("moved.model")), broker) as room:
        pass_by(room, 5)
        home.expect({"time_since_anyone_moved": "0", "people": "2"})
        assert 540 <= int(home.states()["shower_time_without_moving"]) < 600 and not home.ask("alerts")
        for _ in range(15):
            pass_by(room, 1)
            time.sleep(0.1)
        assert rig.until(lambda: home.ask("alerts")) == ["No movement in the shower for ten minutes."]
        assert home.ask("devices") == ["Bathroom"] and home.states().keys() == EMPTY.keys()


def test_all_is_right_again_after_home_assistant_or_the_broker_restarts(home, model_path, broker):
    with publishing(model_path, broker) as room:
        room.play(10)
        home.expect(EMPTY, whole=True)
        home.stop()
        with rig.Subscriber(broker.port) as heard:
            home.start()
            rig.until(lambda: heard.last("homeassistant/status") == "online", 60)
        home.expect(EMPTY, whole=True)
        home.excused += ("Disconnected from MQTT", "Error returned from MQTT", "Error re-connecting")
        broker.stop()
        home.expect(UNAVAILABLE, whole=True)
        room.show(3, Status.OK, RESTING)
        broker.start()
        home.expect({"shower_occupancy": "on", "status": "ok", "node_health": "ok"})


def test_a_replay_is_a_device_of_its_own_and_a_killed_server_is_unavailable(home, model_path, broker):
    walk_path = model_path.with_name("walk.csv")
    write_recording(walk_path, SimulatedRoom(SITE).record(Truth((Span(0, 60, SHOWER_M),))))
    with started(model_path, walk_path, "--listen", "0", "--mqtt", broker.url) as (process, _):
        home.expect({"simulated_shower_occupancy": "on"})
        assert home.ask("devices") == ["Bathroom (simulated)"]
        process.kill()
        home.expect(dict.fromkeys(home.states(), "unavailable"))
