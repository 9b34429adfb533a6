"""All that is known of the room at one moment. Pages get it as JSON, as it stands here."""

from typing import Literal

from msgspec import Struct

from shadowloc.recording import Source

Status = Literal["ok", "nobody", "too_few_links", "crowded", "mismatch", "uncalibrated", "unavailable"]


class Located(Struct, frozen=True):
    person: int
    x_m: float
    y_m: float
    zone: str | None
    radius_m: float | None = None
    moving: bool | None = None
    still_s: int = 0


class Occupancy(Struct, frozen=True):
    """The figures are None while they are not known."""

    name: str
    count: int | None = None
    still_s: int | None = None


class Health(Struct, frozen=True):
    rounds_per_s: float | None
    heard: float  # the share of all readings that arrive
    silent_nodes: list[int]
    joining_nodes: list[int]  # not heard yet since the network started: neither online nor silent
    patchy_nodes: list[int]  # these three as `host doctor` names them
    weak_nodes: list[int]
    noisy_nodes: list[int]
    poor_links: list[tuple[int, int]]  # weak or unheard, between nodes that are not weak themselves
    low_supply_nodes: list[int] | None = None  # None until a node has told its supply


class Heat(Struct, frozen=True):
    min_m: tuple[float, float]
    max_m: tuple[float, float]
    columns: int
    scores: bytes  # 0 to 255, row by row from the lowest y


class Snapshot(Struct, frozen=True):
    source: Source
    status: Status
    zones: tuple[Occupancy, ...]
    reason: str = ""  # what is wrong, in words, and what to do about it
    time_s: float | None = None
    count: int | None = None
    people: tuple[Located, ...] = ()
    heat: Heat | None = None
    health: Health | None = None
    ended: bool = False  # it is unavailable only because a replay has reached its end
    still_s: int | None = None  # since anyone last moved
