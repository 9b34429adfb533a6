"""Runs the tests: first the sink's own, then a network with whichever nodes are on."""

import logging
from dataclasses import replace

from shadowloc.errors import ShadowlocError
from shadowloc.link.airtime import round_s
from shadowloc.link.sink import Sink
from shadowloc.live.connect import connect
from shadowloc.room.layouts import rectangle_site
from shadowloc.selftest.nodes import judge_nodes, judge_sleep
from shadowloc.selftest.sink import judge_sink
from shadowloc.selftest.verdict import Results, Verdict
from shadowloc.site import Site

_LISTEN_S = 5.0  # a node needs up to 3 s to compare its clock
_SLEEP_PAUSE_S = 1.2  # longer than the watchdog's patience
_SLEEP_LISTEN_S = 12.0

log = logging.getLogger(__name__)


def run_on_port(port: str, site: Site | None, key: bytes | None) -> Results:
    """First at the full round rate, which leaves the nodes the least time, and then with sleep."""
    any_site = site or rectangle_site(3, 3, 3)  # without a site no network is started
    with connect(port, replace(any_site, round_period_s=0.0), key=key) as session:
        results = run_on_sink(session.sink, site)
    return replace(results, title=f"Simulated. {results.title}") if session.people else results


def run_on_sink(sink: Sink, site: Site | None) -> Results:
    probes = sink.probe()
    verdicts = judge_sink(probes, sink.count_lost_echoes(), sink.status)
    if not site:
        verdicts.append(Verdict("nodes", None, "give --site to test them too"))
    elif sink.status.fault:
        verdicts.append(Verdict("nodes", False, "the sink cannot run a network", f"{sink.status.fault}."))
    else:
        log.info("Listening to the nodes for %g s.", _LISTEN_S)
        sink.wait_for_nodes()
        cycles = _count_rounds(sink, _LISTEN_S) * len(site.radio_channels)
        verdicts += judge_nodes(sink.node_health, site.node_ids, cycles)
        if sink.node_health:
            verdicts += _try_sleep(sink, site)
    return Results(f"Sink: {probes.chip}, last reset: {sink.status.reset_cause}", verdicts)


def _try_sleep(sink: Sink, site: Site) -> list[Verdict]:
    log.info("Letting them sleep between rounds for %g s.", _SLEEP_LISTEN_S)
    awake, channels = sink.node_health, len(site.radio_channels)
    sink.set_round_period(round_s(len(site.nodes), channels) + _SLEEP_PAUSE_S)
    sink.wait_for_nodes()
    cycles = _count_rounds(sink, _SLEEP_LISTEN_S) * channels
    return judge_sleep(awake, sink.node_health, cycles)


def _count_rounds(sink: Sink, seconds: float) -> int:
    times_s: list[float] = []
    silent_s = 0
    for one_round in sink.rounds():
        silent_s = 0 if one_round else silent_s + 1
        if silent_s > _SLEEP_PAUSE_S + 1:
            raise ShadowlocError("the sink stopped sending; check its cable and its supply")
        if one_round is None:
            continue
        times_s.append(one_round.time_s[0])
        if times_s[-1] - times_s[0] >= seconds:
            break
    return len(times_s)
