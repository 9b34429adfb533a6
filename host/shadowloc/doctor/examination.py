"""Gathers the evidence, from a recording or a live network, and runs every check on it."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median_low

from shadowloc.doctor.boards import check_boards, check_versions
from shadowloc.doctor.figures import ENOUGH_ROUNDS, LinkFigures, measure_links
from shadowloc.doctor.finding import Finding
from shadowloc.doctor.links import check_links, lossy_channels
from shadowloc.doctor.neighbours import Neighbours, check_neighbours
from shadowloc.doctor.placement import Placement, check_placement
from shadowloc.doctor.sink import check_sink
from shadowloc.errors import ShadowlocError
from shadowloc.files.recordings import stream_recording
from shadowloc.link.battery import battery_life
from shadowloc.link.node_health import NodeHealth
from shadowloc.link.update_call import Answer
from shadowloc.live.connect import Session, connect
from shadowloc.recording import Recording, join_recordings
from shadowloc.site import Site

_MOST_READINGS = 20_000_000
LISTEN_S = 8.0
_MOST_SPELLS = 8  # of listening, while a swap is in doubt

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Examination:
    title: str
    figures: LinkFigures
    findings: list[Finding]
    placement: Placement
    at_sink_dbm: dict[int, int] = field(default_factory=dict)
    health: dict[int, NodeHealth] = field(default_factory=dict)
    neighbours: Neighbours | None = None
    versions: dict[int, str] = field(default_factory=dict)
    battery_life: str = ""  # at the site's own rate

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.serious]


def examine(site: Site, recording: Recording) -> Examination:
    figures = measure_links(recording)
    seconds = recording.time_s[-1] - recording.time_s[0]
    title = f"{len(recording)} {recording.source} rounds in {seconds:.1f} s from {recording.name}"
    placement = check_placement(site, recording)
    return Examination(title, figures, check_links(figures) + placement.findings, placement)


def examine_recording(path: Path, site: Site) -> Examination:
    return examine(site, _enough_of(stream_recording(path, site)))


def examine_network(port: str, site: Site, seconds: float | None, key: bytes | None) -> Examination:
    """At the full round rate, whatever the site's. Without `seconds`, for as long as it takes."""
    with connect(port, replace(site, round_period_s=0.0), key=key) as session:
        sink = session.sink
        log.info("Surveying the channels, calling the roll, then listening for %g s.", seconds or LISTEN_S)
        surveys = sink.survey()
        addresses = sink.roll_call()
        sink.wait_for_nodes()
        before = sink.counters
        at_sink: list[dict[int, int]] = []
        listen = partial(_listen, port, session, seconds or LISTEN_S, at_sink)
        examination = examine(site, _enough_of(listen())) if seconds else _until_sure(site, listen)
        at_sink_dbm = {
            node_id: median_low(levels[node_id] for levels in at_sink if node_id in levels)
            for node_id in sink.heard_dbm
        }
        findings = check_sink(addresses, at_sink_dbm, before, sink.counters, sink.status.reset_cause)
        findings += check_boards(sink.node_health, sink.status.supply_v)
        examination = replace(examination, health=sink.node_health, battery_life=battery_life(site))
        answers = _ask_versions(session)
    findings += check_versions(answers)
    examination = replace(examination, versions={node: answer.version for node, answer in answers.items()})
    # Two boards with one id drown each other out, which says nothing of their links.
    doubled = {node for finding in findings if finding.kind == "duplicate" for node in finding.nodes}
    findings += [finding for finding in examination.findings if not doubled or set(finding.nodes) != doubled]
    neighbours = check_neighbours(site, surveys, list(lossy_channels(examination.figures)))
    return replace(
        examination, findings=findings + neighbours.findings, at_sink_dbm=at_sink_dbm, neighbours=neighbours
    )


def _ask_versions(session: Session) -> dict[int, Answer]:
    if not session.sink.has_key:
        log.info("The nodes' versions are left out: asking for them takes the site's key file.")
        return {}
    with session.sink.call_nodes(join_s=1) as call:
        return call.answers


def _until_sure(site: Site, listen: Callable[[], Iterator[Recording]]) -> Examination:
    """Listens on while a swap is in doubt, and once more, since the walker may be far from those nodes."""
    rounds: list[Recording] = []
    was_in_doubt = False
    for _ in range(_MOST_SPELLS):
        rounds += listen()
        examination = examine(site, join_recordings(rounds))
        placement = examination.placement
        if placement.findings or not (placement.in_doubt or was_in_doubt):
            break
        log.info("Listening on, to rule out swapped nodes. Keep walking, all over the floor.")
        was_in_doubt = placement.in_doubt
    return examination


def _listen(
    port: str, session: Session, seconds: float, at_sink: list[dict[int, int]]
) -> Iterator[Recording]:
    """For each round it adds to `at_sink` how strongly the sink heard each node."""
    end_s = None
    for count, one_round in enumerate(session.rounds(), start=1):
        if one_round is None:
            raise ShadowlocError(f"{port}: the sink stopped sending; check its cable and its supply")
        at_sink.append(dict(session.sink.heard_dbm))
        yield one_round
        end_s = end_s or one_round.time_s[0] + seconds
        if one_round.time_s[0] >= end_s and count >= ENOUGH_ROUNDS:
            return


def _enough_of(chunks: Iterator[Recording]) -> Recording:
    kept, readings = [], 0
    for chunk in chunks:
        kept.append(chunk)
        readings += chunk.rss_dbm.size
        if readings > _MOST_READINGS:
            log.info("Examining only the rounds up to %.0f s.", chunk.time_s[-1])
            break
    return join_recordings(kept)
