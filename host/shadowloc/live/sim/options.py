"""What a sim:// URL asks for."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta

from shadowloc.errors import ShadowlocError
from shadowloc.site import Site

_Seconds = Annotated[float, Meta(ge=0)]
_Channel = Annotated[int, Meta(ge=11, le=26)]
_NODE_LISTS = ("silent", "swap", "duplicate", "wrong_key", "weak", "noisy", "flat", "outdated")


class SimOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    site: str = ""  # a site file, for programs that open the URL by themselves
    room: Annotated[int, Meta(ge=0)] = 0  # the furniture and the radios; a model fits one room
    seed: Annotated[int, Meta(ge=0)] = 0  # the walks, the losses and the clocks
    people: Annotated[int, Meta(ge=0, le=8)] = 1
    disobey: Literal["no", "absent", "wander", "stay"] = "no"  # what the person makes of directions
    loss: Annotated[float, Meta(ge=0, le=1)] = 0.0
    ppm: Annotated[float, Meta(ge=0, le=1000)] = 0.0
    silent: tuple[int, ...] = ()
    swap: tuple[int, ...] = ()  # each stands at the place of the next
    duplicate: tuple[int, ...] = ()
    wrong_key: tuple[int, ...] = ()
    weak: tuple[int, ...] = ()
    noisy: tuple[int, ...] = ()
    flat: tuple[int, ...] = ()  # batteries
    outdated: tuple[int, ...] = ()  # firmware
    jam: tuple[int, ...] = ()  # channels
    zigbee: tuple[_Channel, ...] = ()  # each has an idle foreign network
    wifi: tuple[_Channel, ...] = ()  # each is busy with noise for 30% of the time
    baud: Annotated[int, Meta(ge=0, le=10_000_000)] = (
        0  # what the adapter really runs at, if not the right rate
    )
    unplug: tuple[_Seconds, _Seconds] | None = None  # the sink is without power from, until


def parse_options(url: str) -> SimOptions:
    """Takes sim://?a=1&b=2,3 with or without the question mark."""
    fields: dict[str, Any] = {}
    for name, value in parse_qsl(url.partition("://")[2].lstrip("/?"), keep_blank_values=True):
        name = name.lower().replace("-", "_")
        if name not in SimOptions.__struct_fields__:
            known = ", ".join(SimOptions.__struct_fields__)
            raise ShadowlocError(f"{url}: there is no option '{name}', only {known}")
        is_list = name in (*_NODE_LISTS, "jam", "zigbee", "wifi", "unplug")
        fields[name] = [*fields.get(name, ()), *re.split(r"[,: -]", value)] if is_list else value
    try:
        return msgspec.convert(fields, SimOptions, strict=False)
    except msgspec.ValidationError as error:
        raise ShadowlocError(f"{url}: {str(error).replace('$.', '')}") from None


def check_options(url: str, options: SimOptions, site: Site) -> None:
    for name in _NODE_LISTS:
        for node_id in set(getattr(options, name)) - set(site.node_ids):
            raise ShadowlocError(f"{url}: {name} names node {node_id}, which the site lacks")
    for channel in set(options.jam) - set(site.radio_channels):
        raise ShadowlocError(f"{url}: jam names channel {channel}, which the site does not use")
    if len(options.swap) == 1 or len(set(options.swap)) < len(options.swap):
        raise ShadowlocError(f"{url}: swap takes different nodes, such as swap=2,5")
