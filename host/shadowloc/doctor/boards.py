"""The faults that the boards tell of themselves: their supply, resets, timing, crystal and version."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from shadowloc.doctor.finding import Finding, name_nodes
from shadowloc.link.node_health import NodeHealth
from shadowloc.link.update_call import Answer

LOW_SUPPLY_V = 2.3  # the chip needs 2.0 V, also while it sends, and its ADC is good to a few percent
MOST_CLOCK_PPM = 80  # between two crystals that are each within 802.15.4's 40
MOST_LATE_SHARE = 0.01  # a foreign frame at the wrong moment makes a sound node late now and then
SUPPLY_REMEDY = "Renew the battery, or check the regulator and its wires: the chip stops at 2.0 V."


def check_boards(health: dict[int, NodeHealth], sink_supply_v: float) -> list[Finding]:
    findings = list(check_nodes(health))
    if sink_supply_v < LOW_SUPPLY_V:
        findings.append(Finding("supply", f"the sink's supply is at {sink_supply_v:.2f} V", SUPPLY_REMEDY))
    return findings


def check_versions(answers: dict[int, Answer]) -> Iterator[Finding]:
    """Each kind of board has a build of its own. A version does not tell which of two is the newer."""
    by_board: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for node_id, answer in sorted(answers.items()):
        by_board[answer.board][answer.version].append(node_id)
    for by_version in by_board.values():
        _, *fewer = sorted(by_version.values(), key=len, reverse=True)
        if odd := sorted(node_id for node_ids in fewer for node_id in node_ids):
            what = f"the firmware of {name_nodes(odd)} is not the version that the others run"
            yield Finding("version", what, "Update them all: `host flash --all --port`.", tuple(odd), False)


def check_nodes(health: dict[int, NodeHealth]) -> Iterator[Finding]:
    """At most one finding of each kind."""

    def find(
        kind: str,
        is_wrong: Callable[[NodeHealth], object],
        what: Callable[[NodeHealth], str],
        remedy: str,
        is_serious: Callable[[NodeHealth], object] = lambda _: True,
    ) -> Iterator[Finding]:
        if wrong := {node_id: node for node_id, node in health.items() if is_wrong(node)}:
            text = "; ".join(f"node {node_id} {what(node)}" for node_id, node in wrong.items())
            yield Finding(kind, text, remedy, tuple(wrong), any(map(is_serious, wrong.values())))

    yield from find(
        "supply",
        lambda node: node.supply_v is not None and node.supply_v < LOW_SUPPLY_V,
        lambda node: f"has a supply of only {node.supply_v:.2f} V",
        SUPPLY_REMEDY,
    )
    yield from find(
        "reset",
        lambda node: node.restarts or (node.earlier_resets and node.reset_cause != "reset pin"),
        lambda node: f"has restarted {'just now' if node.restarts else 'earlier'}, by {node.reset_cause}",
        "By power, the supply dipped: check its plug and wires. If it goes on by watchdog, report it.",
        lambda node: node.restarts,
    )
    yield from find(
        "late",
        lambda node: node.late_slots > MOST_LATE_SHARE * node.reports,
        lambda node: f"was too late for {node.late_slots} of its slots",
        "Heavy foreign traffic can do that: try other channels. If it goes on, report it.",
    )
    yield from find(
        "clock",
        lambda node: abs(node.clock_ppm or 0) > MOST_CLOCK_PPM,
        lambda node: f"has a clock {node.clock_ppm:+d} ppm from the sink's",
        "Such a crystal is off channel too: replace the module, or the sink if all nodes are off alike.",
        lambda _: False,
    )
