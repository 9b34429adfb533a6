"""Judges what the nodes said of themselves on a running network."""

from collections.abc import Callable

from shadowloc.doctor.boards import check_nodes
from shadowloc.doctor.finding import name_nodes
from shadowloc.link._wire import lib
from shadowloc.link.node_health import NodeHealth
from shadowloc.selftest.verdict import Verdict

LEAST_ARRIVING = 0.9
LEAST_ARRIVING_AFTER_SLEEP = 0.8  # a lost first beacon then costs a report too
MOST_SLEEP_ERROR = 0.007  # a node allows for 0.8% until it has learnt its own. TI gives 0.2%

_SILENT_REMEDY = "A node says why on its UART, and a CC2531 stick by its LED: see docs/first-power-on.md."
_SLEEP_REMEDY = (
    "Keep round_period_s within 0.25 s of a round's length, so that no node sleeps. Report this output."
)

# By test: the doctor's kind of finding that fails it, and the figure for one node.
_TESTS: dict[str, tuple[str, Callable[[NodeHealth], str]]] = {
    "nodes' crystals, ppm": ("clock", lambda node: _figure(node.clock_ppm, "+d")),
    "nodes' spare us/late slots": ("late", lambda node: f"{_figure(node.least_spare_us)}/{node.late_slots}"),
    "nodes' supplies, V": ("supply", lambda node: _figure(node.supply_v, ".2f")),
    "nodes' resets": ("reset", lambda node: _figure(node.resets)),
}


def judge_nodes(health: dict[int, NodeHealth], node_ids: tuple[int, ...], cycles: int) -> list[Verdict]:
    """Nodes that are not heard fail nothing, so that a few can be tried before all are flashed."""
    if not health:
        return [Verdict("nodes", False, "none of the site's nodes answers", _SILENT_REMEDY)]

    verdicts = [
        Verdict(
            "nodes' reports arriving, %",
            all(node.reports >= LEAST_ARRIVING * cycles for node in health.values()),
            _arriving(health, cycles),
            "Put the nodes 1 to 3 m from the sink. `host doctor` tells whether a channel is disturbed.",
        )
    ]
    findings = {finding.kind: finding for finding in check_nodes(health)}
    for test, (kind, figure) in _TESTS.items():
        found = findings.get(kind)
        remedy = f"{found.what[0].upper()}{found.what[1:]}. {found.remedy}" if found else ""
        verdicts.append(Verdict(test, not found, _by_node(health, figure), remedy))
    if silent := [node_id for node_id in node_ids if node_id not in health]:
        verdicts.append(Verdict("other nodes", None, f"{name_nodes(silent)}: not heard. {_SILENT_REMEDY}"))
    return verdicts


def judge_sleep(awake: dict[int, NodeHealth], since: dict[int, NodeHealth], cycles: int) -> list[Verdict]:
    """Of the nodes that were heard awake. One that sleep harms may have fallen silent since."""
    health = {node_id: since.get(node_id, NodeHealth()) for node_id in awake}
    reports = all(node.reports >= LEAST_ARRIVING_AFTER_SLEEP * cycles for node in health.values())
    verdicts = [Verdict("reports after sleep, %", reports, _arriving(health, cycles), _SLEEP_REMEDY)]
    if not any(node.waking_us for node in health.values()):
        return [*verdicts, Verdict("nodes' sleep", None, "none tells of any. A CC2531 stick stays awake")]
    return [
        *verdicts,
        Verdict(
            "nodes' RC clocks, %",
            all(abs(node.sleep_error or 0) <= MOST_SLEEP_ERROR for node in health.values()),
            _by_node(health, lambda node: _figure(node.sleep_error and 100 * node.sleep_error, "+.2f")),
            "Try a fresh battery, and keep the node out of draughts and sunshine. Report this output.",
        ),
        Verdict(
            "nodes' waking, us",
            all((node.waking_us or 0) <= lib.AIR_LONGEST_WAKING_US for node in health.values()),
            _by_node(health, lambda node: _figure(node.waking_us, ".0f")),
            "A slow crystal: raise AIR_LONGEST_WAKING_US in firmware/net/air.h. Report this output.",
        ),
    ]


def _arriving(health: dict[int, NodeHealth], cycles: int) -> str:
    return _by_node(health, lambda node: f"{min(100, 100 * node.reports / cycles):.0f}")


def _by_node(health: dict[int, NodeHealth], figure: Callable[[NodeHealth], str]) -> str:
    return ", ".join(f"{node_id}: {figure(node)}" for node_id, node in health.items())


def _figure(value: float | None, form: str = "") -> str:
    return "-" if value is None else format(value, form)
