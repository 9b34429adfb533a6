"""The messages from which Home Assistant makes a device for the room, and its entities."""

from collections.abc import Iterator
from functools import lru_cache
from importlib.metadata import version
from itertools import product

from msgspec.json import encode

from shadowloc.serve.mqtt.topics import RoomTopics, zone_id


def _reads(field: str, state: str = "") -> dict[str, str]:
    """None means unknown. The message that removes a retained state is empty, so it has no value_json.

    No name ever goes into a template.
    """
    value = f"value_json.{field}"
    unknown = f"value_json is undefined or {value} is none"
    return {"value_template": f"{{{{ None if {unknown} else {state or value} }}}}"}


_OCCUPIED = {"device_class": "occupancy"} | _reads("occupied", "'ON' if value_json.occupied else 'OFF'")
_COUNT = {"state_class": "measurement", "icon": "mdi:account-multiple"} | _reads("count")
_STILL = {"device_class": "duration", "unit_of_measurement": "s"} | _reads("still_s")
_METRES = {"unit_of_measurement": "m", "icon": "mdi:map-marker"}
_DIAGNOSTIC = {"entity_category": "diagnostic"}
_STATUS = {"icon": "mdi:radar"} | _DIAGNOSTIC | _reads("status")
_HEALTH = {"icon": "mdi:stethoscope"} | _DIAGNOSTIC | _reads("summary")
_ONLINE = {"state_class": "measurement", "icon": "mdi:access-point-network"} | _DIAGNOSTIC | _reads("online")
_LOW_SUPPLY = (
    {"device_class": "battery"}
    | _DIAGNOSTIC
    | _reads("low_supply", "'ON' if value_json.low_supply else 'OFF'")
)


def config_filter(room: RoomTopics, prefix: str) -> str:
    return _config_topic(room, prefix, "+", "+")


@lru_cache(maxsize=1)
def configs(room: RoomTopics, prefix: str, zone_names: tuple[str, ...]) -> dict[str, bytes]:
    release = version("shadowloc")
    shared = {
        "availability_topic": room.topic("availability"),
        "origin": {"name": "shadowloc", "sw_version": release},
        "device": {
            "identifiers": [f"shadowloc_{room.id}"],
            "name": room.name if room.source == "live" else f"{room.name} ({room.source})",
            "manufacturer": "shadowloc",
            "model": f"{len(room.node_ids)} nodes, {room.source}",
            "sw_version": release,
        },
    }
    return {
        _config_topic(room, prefix, component, key): encode(
            {"name": name, "unique_id": f"shadowloc.{room.id}.{key}", "state_topic": room.topic(leaf)}
            | settings
            | shared
        )
        for component, key, name, leaf, settings in _entities(room, zone_names)
    }


def _config_topic(room: RoomTopics, prefix: str, component: str, key: str) -> str:
    return f"{prefix}/{component}/shadowloc_{room.id}/{key}/config"


def _entities(
    room: RoomTopics, zone_names: tuple[str, ...]
) -> Iterator[tuple[str, str, str, str, dict[str, str]]]:
    """Each one's component, key, name, state topic within the room's, and settings."""
    yield "binary_sensor", "occupancy", "Occupancy", "people", _OCCUPIED
    yield "sensor", "people", "People", "people", _COUNT
    yield "sensor", "still", "Time since anyone moved", "still", _STILL
    for number, axis in product(range(1, room.xy_people + 1), "xy"):
        own = f"value_json.people | selectattr('person', 'eq', {number}) | map(attribute='{axis}_m') | list"
        state = _reads("people", f"(({own}) + [None])[0]")
        yield "sensor", f"person_{number}_{axis}", f"Person {number} {axis}", "position", _METRES | state
    for name in zone_names:
        key = zone_id(name)
        yield "binary_sensor", f"zone_{key}_occupancy", f"{name} occupancy", f"zone/{key}", _OCCUPIED
        yield "sensor", f"zone_{key}_people", f"{name} people", f"zone/{key}", _COUNT
        yield "sensor", f"zone_{key}_still", f"{name} time without moving", f"still/{key}", _STILL
    yield "sensor", "status", "Status", "status", _STATUS
    yield "sensor", "nodes_online", "Nodes online", "nodes", _ONLINE
    yield "sensor", "node_health", "Node health", "nodes", _HEALTH
    yield "binary_sensor", "low_supply", "Node supply", "nodes", _LOW_SUPPLY
    for node_id in room.node_ids:
        joined = f"('OFF' if {node_id} in value_json.silent else 'ON')"
        state = _reads("silent", f"(None if {node_id} in value_json.joining else {joined})")
        settings = {"device_class": "connectivity"} | _DIAGNOSTIC | state
        yield "binary_sensor", f"node_{node_id}", f"Node {node_id}", "nodes", settings
