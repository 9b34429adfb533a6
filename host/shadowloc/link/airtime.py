"""What a new site asks of the air, so that Zigbee and WiFi can live beside it."""

import math
from dataclasses import replace

from shadowloc.link._wire import lib
from shadowloc.site import Node, Site

# Zigbee2MQTT starts on 11, and ZHA, deCONZ and Hue choose among these four.
ZIGBEE_CHANNELS = (11, 15, 20, 25)
# Of the rest, those furthest from the middles of WiFi 1, 6 and 11.
QUIET_CHANNELS = (14, 19, 24, 26)

_BEACON_BYTES = 33
_REPORT_BYTES = 5  # and one for each node
_JOIN_BYTES = 21


def slot_s(node_count: int) -> float:
    return _frame_slot_s(max(node_count + _REPORT_BYTES, _JOIN_BYTES))


def round_s(node_count: int, channel_count: int) -> float:
    """Without its pause."""
    beacon_s = _frame_slot_s(_BEACON_BYTES) + float(lib.SCHEDULE_BEACON_CHECK_US) / 1e6
    return channel_count * (beacon_s + node_count * slot_s(node_count))


def _frame_slot_s(frame_bytes: int) -> float:
    frame_us = (frame_bytes + lib.SCHEDULE_FRAMING_BYTES) * lib.SCHEDULE_BYTE_US
    return float(lib.SCHEDULE_TURNAROUND_US + frame_us + lib.SCHEDULE_GUARD_US) / 1e6


def allowed_share(node_count: int) -> float:
    """Of a channel's time. Airtime grows as the square of the nodes, so a large site is given more."""
    return max(0.1, node_count / 200)


def quiet_period_s(node_count: int, channel_count: int) -> float:
    """The shortest round period, in hundredths of a second, that keeps to the allowed share."""
    share = allowed_share(node_count)
    if channel_count * share >= 1:
        return 0.0  # even the full rate comes back to a channel seldom enough
    framing = lib.SCHEDULE_FRAMING_BYTES
    cycle_bytes: int = _BEACON_BYTES + framing + node_count * (node_count + _REPORT_BYTES + framing)
    return math.ceil(cycle_bytes * float(lib.SCHEDULE_BYTE_US) / 1e4 / share) / 100


def as_new_site(site: Site) -> Site:
    """With the quiet channels, unless it states its own, and the quiet period."""
    site = replace(site, default_channels=QUIET_CHANNELS)
    return replace(site, round_period_s=quiet_period_s(len(site.nodes), len(site.radio_channels)))


def with_nodes(site: Site, nodes: tuple[Node, ...]) -> Site:
    """A site that had none is new. In another, the quiet period follows their number, and any other stays."""
    changed = replace(site, nodes=nodes)
    if not site.nodes:
        new = as_new_site(changed)
        return replace(new, round_period_s=site.round_period_s or new.round_period_s)
    channels = len(site.radio_channels)
    if site.round_period_s == quiet_period_s(len(site.nodes), channels):
        return replace(changed, round_period_s=quiet_period_s(len(nodes), channels))
    return changed


def crowding_advice(site: Site) -> str:
    """For a site that names no channels and so is on Zigbee's; empty for any other."""
    if site.channels or not set(site.default_channels) & set(ZIGBEE_CHANNELS):
        return ""
    return (
        f"This site names no channels, so it uses {list(site.default_channels)} and may disturb Zigbee; "
        "`host doctor` tells what to set in a site file."
    )
