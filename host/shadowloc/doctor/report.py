"""The doctor's findings as text."""

import numpy as np

from shadowloc.doctor.examination import Examination
from shadowloc.doctor.figures import LinkFigures, mean_known
from shadowloc.doctor.finding import name_nodes
from shadowloc.doctor.health import channel_loss
from shadowloc.doctor.neighbours import Neighbours, other_networks
from shadowloc.doctor.placement import LEAST_NODES, Placement


def format_report(examination: Examination) -> str:
    figures, findings = examination.figures, examination.findings
    lines = [
        examination.title,
        "",
        *_node_table(examination),
        "",
        *_channel_table(figures),
        "",
        *(_survey_table(examination.neighbours) if examination.neighbours else []),
        *([f"Batteries: {examination.battery_life}."] if examination.battery_life else []),
        _places(figures.node_ids, examination.placement),
    ]
    for finding in findings:
        lines += [f"{'Problem' if finding.serious else 'Note'}: {finding.what}.", f"  {finding.remedy}"]
    return "\n".join(lines + ([] if examination.problems else ["No problems found."]))


def _node_table(examination: Examination) -> list[str]:
    figures, at_sink_dbm, health = examination.figures, examination.at_sink_dbm, examination.health
    delivered = np.where(figures.working_links, figures.delivered, np.nan)
    columns = {
        "heard by": figures.delivered.any(axis=0).sum(axis=0),
        "mean dBm": mean_known(figures.rss_dbm, axis=(0, 1)),
        "weakest dBm": np.fmin.reduce(mean_known(figures.rss_dbm, axis=0), axis=0),
        "% arriving": 100 * mean_known(delivered, axis=(0, 2)),
    }
    if at_sink_dbm:
        columns["dBm at sink"] = np.array([at_sink_dbm.get(node_id, np.nan) for node_id in figures.node_ids])
    if health:
        told = [health.get(node_id) for node_id in figures.node_ids]
        columns["supply mV"] = 1000 * np.array([node and node.supply_v for node in told], float)
        columns["resets"] = np.array([node and node.resets for node in told], float)
        columns["late"] = np.array([node and node.late_slots for node in told], float)
    lines = ["  ".join(["node", *columns, *([" version"] if examination.versions else [])])]
    for index, node_id in enumerate(figures.node_ids):
        cells = [_number(values[index], len(name)) for name, values in columns.items()]
        if examination.versions:
            cells.append(examination.versions.get(node_id, "-").rjust(8))
        kinds = sorted({finding.kind for finding in examination.findings if node_id in finding.nodes})
        lines.append("  ".join([f"{node_id:4d}", *cells, ", ".join(kinds)]).rstrip())
    return lines


def _channel_table(figures: LinkFigures) -> list[str]:
    return [
        "channel" + "".join(f"{channel:5d}" for channel in figures.channels),
        "% lost " + "".join(_number(100 * loss, 5) for loss in channel_loss(figures)),
    ]


def _survey_table(neighbours: Neighbours) -> list[str]:
    rows = {
        "survey": [survey.channel for survey in neighbours.surveys],
        "% busy": [round(100 * survey.busy_share) for survey in neighbours.surveys],
        "peak dBm": [survey.peak_dbm for survey in neighbours.surveys],
        "networks": [len(other_networks(survey)) for survey in neighbours.surveys],
    }
    lines = [f"{name:8}" + "".join(f"{value:5d}" for value in values) for name, values in rows.items()]
    return [*lines, "", *neighbours.advice]


def _places(node_ids: tuple[int, ...], placement: Placement) -> str:
    if len(node_ids) < LEAST_NODES:
        return f"Places: under {LEAST_NODES} nodes cannot be checked for swaps, so read their labels."
    if placement.findings:
        return "Places: the walk contradicts the site."
    if not placement.confirmed:
        return "Places: not confirmed. That takes one person walking all over the floor, with --seconds 60."
    others = [node_id for node_id in node_ids if node_id not in placement.confirmed]
    return f"Places: the walk confirms all{f' but {name_nodes(others)}' if others else ''}."


def _number(value: float, width: int) -> str:
    return f"{value:{width}.0f}" if np.isfinite(value) else "-".rjust(width)
