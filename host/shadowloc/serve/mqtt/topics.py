"""A room's topics, and what a snapshot puts on them."""

import hashlib
import re
import socket
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from msgspec.json import encode

from shadowloc.recording import Source
from shadowloc.serve.snapshot import Health, Snapshot

ONLINE, OFFLINE = b"online", b"offline"
_FAULTS = "silent", "weak", "noisy", "patchy", "low_supply"
_MOST_STATE_CHARACTERS = 255  # Home Assistant refuses a longer state
STILL_STEP_S = 10  # Home Assistant stores every change


@dataclass(frozen=True)
class RoomTopics:
    id: str
    name: str
    node_ids: tuple[int, ...]
    source: Source
    xy_people: int = 0  # how many people's x and y are entities

    def topic(self, leaf: str) -> str:
        return f"shadowloc/{self.id}/{leaf}"


def room_id(name: str, model_path: Path, source: Source, chosen: str | None = None) -> str:
    """Rooms often share a name, so by default the id also tells which computer and model file it is.

    Simulated and replayed runs get ids of their own, so they never drive a home's automations.
    """
    own = chosen or _marked(name, f"{name}\n{socket.gethostname()}\n{model_path.resolve()}")
    return own if source == "live" else f"{own}_{source}"


@lru_cache(maxsize=256)
def zone_id(name: str) -> str:
    """Safe in a topic, and different for any two names that a site can hold."""
    plain = re.fullmatch(r"[A-Za-z0-9]+( [A-Za-z0-9]+)*", name)
    return name.lower().replace(" ", "_") if plain else _marked(name, name)


def _marked(name: str, identity: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    mark = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:6]
    return "-".join(filter(None, ["_".join(re.findall(r"[a-z0-9]+", letters)), mark]))


def position(snapshot: Snapshot) -> bytes:
    return encode({key: getattr(snapshot, key) for key in ("source", "status", "time_s", "people")})


def states(room: RoomTopics, snapshot: Snapshot) -> dict[str, bytes]:
    """The retained topics, with null for whatever is not known."""

    def occupancy(count: int | None) -> dict[str, object]:
        return {"source": room.source, "occupied": None if count is None else count > 0, "count": count}

    def still(seconds: int | None) -> dict[str, object]:
        return {"source": room.source, "still_s": seconds and seconds // STILL_STEP_S * STILL_STEP_S}

    payloads = {
        "status": {"source": room.source, "status": snapshot.status, "reason": snapshot.reason},
        "people": occupancy(snapshot.count),
        "still": still(snapshot.still_s),
        "nodes": _nodes(room, snapshot.health),
    }
    for zone in snapshot.zones:
        payloads[f"zone/{zone_id(zone.name)}"] = {"name": zone.name, **occupancy(zone.count)}
        payloads[f"still/{zone_id(zone.name)}"] = still(zone.still_s)
    return {room.topic(leaf): encode(payload) for leaf, payload in payloads.items()}


def _nodes(room: RoomTopics, health: Health | None) -> dict[str, object]:
    """How many are online is not known until all have had time to join."""
    total = len(room.node_ids)
    ids = {kind: getattr(health, f"{kind}_nodes", None) for kind in (*_FAULTS, "joining")}
    online = total - len(health.silent_nodes) if health and not health.joining_nodes else None
    words = "; ".join(
        f"{kind.replace('_', ' ')}: {', '.join(map(str, nodes))}" for kind, nodes in ids.items() if nodes
    )
    summary = (words[:_MOST_STATE_CHARACTERS] or "ok") if health else None
    return {"source": room.source, "online": online, "total": total, **ids, "summary": summary}
