"""An evaluation in words and figures: as text, as tables and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shadowloc.evaluate.metrics import Errors, Evaluation
from shadowloc.evaluate.reports.tables import Cell, Table
from shadowloc.evaluate.rivals.entry import Entry

ERROR_COLUMNS = ("mean m", "median m", "90% m", "best m", "worst m")
CDF_STEPS_M = (0.25, 0.5, 1.0, 2.0)
_WEAKEST_LINKS = 8
_TUNED = "Settings come from the training recordings alone; choosing them counts as training."
_NO_WALK = "With no training walk, the methods that need one are left out, and RTI keeps its usual settings."


@dataclass(frozen=True)
class Report:
    model_name: str
    evaluation: Evaluation
    entries: Sequence[Entry] = ()
    untuned: bool = False  # the rivals had no walk to learn from

    @property
    def basis(self) -> str:
        sources = sorted({run.recording.source for run in self.evaluation.runs}, reverse=True)
        mixed_up = self.evaluation.model.source == "simulated" and self.evaluation.source != "simulated"
        return f"{' and '.join(sources)} data" + ", with a model of a simulated room" * mixed_up

    @property
    def subject(self) -> str:
        runs = self.evaluation.runs
        recordings = Path(runs[0].recording.name).name if len(runs) == 1 else f"{len(runs)} recordings"
        return f"{self.model_name} on {recordings} ({self.basis})"

    def as_text(self) -> str:
        errors, rounds = self.evaluation.errors, self.evaluation.rounds
        names = "mean error", "median error", "90th percentile", "best", "worst"
        lines = {name: metres(error_m) for name, error_m in zip(names, astuple(errors), strict=True)}
        lines["counted rightly"] = _share_of(rounds.counted_rightly, rounds.occupied, "rounds with people")
        lines["no position"] = _share_of(rounds.without_position, rounds.occupied, "rounds with people")
        if rounds.without_position:
            lines["no position"] += (
                f" (nobody seen in {rounds.nobody_seen}, too few links in {rounds.too_few_links}"
                + (f", a mismatch in {rounds.mismatch})" if rounds.mismatch else ")")
            )
        lines["ghosts"] = _share_of(rounds.ghosts, rounds.empty, "empty rounds")
        summary = "\n".join([self.subject, *(f"{name:17}{text}" for name, text in lines.items())])
        tables = [self.recordings_table()] if len(self.evaluation.runs) > 1 else []
        return "\n\n".join([summary, *(table.as_text() for table in [*tables, *self.comparison_tables()])])

    def as_json(self) -> str:
        """A figure that no round bears on is null."""
        evaluation = self.evaluation
        content = {
            "model": self.model_name,
            "method": evaluation.model.method,
            "model_source": evaluation.model.source,
            **_figures(evaluation),
            "recordings": [
                {"name": each.runs[0].recording.name, **_figures(each)} for each in evaluation.by_recording()
            ],
            "methods": [
                {
                    "name": entry.name,
                    **asdict(Errors.of(entry.error_m)),
                    "within_m": dict(zip(map(str, CDF_STEPS_M), _within(entry), strict=True)),
                    "located_share": entry.located_share,
                    "training_s": entry.training_s,
                    "testing_s_per_round": entry.testing_s_per_round,
                    "settings": entry.settings,
                }
                for entry in self.entries
            ],
        }
        return msgspec.json.format(msgspec.json.encode(content)).decode()

    def recordings_table(self) -> Table:
        rows: list[list[Cell]] = [
            [
                each.runs[0].recording.name,
                each.runs[0].recording.source,
                *astuple(each.errors),
                percent(each.rounds.counted_rightly, each.rounds.occupied),
                percent(each.rounds.without_position, each.rounds.occupied),
                percent(each.rounds.ghosts, each.rounds.empty),
            ]
            for each in self.evaluation.by_recording()
        ]
        columns = ["recording", "source", *ERROR_COLUMNS, "counted", "no position", "ghosts"]
        return Table("By recording", columns, rows)

    def comparison_tables(self) -> list[Table]:
        if not self.entries:
            return []
        best_first = sorted(
            self.entries, key=lambda each: each.error_m.mean() if len(each.error_m) else np.inf
        )
        errors: list[list[Cell]] = [
            [
                entry.name,
                *astuple(Errors.of(entry.error_m)),
                percent(entry.located_share),
                entry.training_s,
                entry.testing_s_per_round and 1000 * entry.testing_s_per_round,
            ]
            for entry in best_first
        ]
        shares = [
            [
                entry.name,
                *map(percent, _within(entry)),
                " ".join(
                    f"{k}={v}" if isinstance(v, str) else f"{k}={v:g}" for k, v in entry.settings.items()
                ),
            ]
            for entry in best_first
        ]
        return [
            Table(
                f"Methods on the rounds with one person ({self.basis})",
                ["method", *ERROR_COLUMNS, "located", "train s", "test ms/round"],
                errors,
                _NO_WALK if self.untuned else _TUNED,
                decimals=3,
            ),
            Table(
                "Error CDF: positions within each distance",
                ["method", *(f"{step_m:g} m" for step_m in CDF_STEPS_M), "settings"],
                shares,
            ),
        ]

    def links_table(self) -> Table:
        ids, heard = self.evaluation.model.site.node_ids, self.evaluation.heard_share
        first, second = np.triu_indices(len(ids), 1)
        weakest = np.argsort((heard + heard.T)[first, second], kind="stable")[:_WEAKEST_LINKS]
        rows = [
            [f"{ids[a]} and {ids[b]}", percent(1 - heard[b, a]), percent(1 - heard[a, b])]
            for a, b in zip(first[weakest], second[weakest], strict=True)
        ]
        note = f"Over all links, {percent(1 - heard.sum() / (2 * len(first)))} of the readings were lost."
        return Table("The links that lose most", ["nodes", "lost one way", "lost the other"], rows, note)


def metres(error_m: float) -> str:
    return "-" if np.isnan(error_m) else f"{error_m:.3f} m"


def percent(part: float, whole: float = 1) -> str:
    return f"{part / whole:.1%}" if whole and not np.isnan(part) else "-"


def _share_of(part: int, whole: int, what: str) -> str:
    return f"{percent(part, whole)} of {whole} {what}" if whole else f"- (no {what})"


def _within(entry: Entry) -> list[float]:
    return [
        float((entry.error_m <= step_m).mean()) if len(entry.error_m) else np.nan for step_m in CDF_STEPS_M
    ]


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    return {"source": evaluation.source, **asdict(evaluation.errors), "rounds": asdict(evaluation.rounds)}
