"""An evaluation in pictures: as files, or as one page."""

from functools import partial
from pathlib import Path

from shadowloc.evaluate.reports import plots
from shadowloc.evaluate.reports.canvas import render, save
from shadowloc.evaluate.reports.page import Picture, Section, write_page
from shadowloc.evaluate.reports.report import Report, metres, percent


def write_plots(report: Report, folder: Path | str, kind: str = "png") -> None:
    """`kind` is png, svg or pdf."""
    for name, drawing in _drawings(report).items():
        save(drawing, Path(folder, f"{name}.{kind}"))


def write_report(report: Report, path: Path | str) -> None:
    evaluation, errors, rounds = report.evaluation, report.evaluation.errors, report.evaluation.rounds
    drawings = _drawings(report)

    def pictures(*starts: str) -> list[Picture]:
        return [
            Picture(name, render(each), render(partial(each, narrow=True)))
            for name, each in drawings.items()
            if name.startswith(starts)
        ]

    sections = [
        Section("Track against truth", [report.recordings_table(), *pictures("track")]),
        Section("Errors", pictures("error"), "Where errors are large, walk there and run host update."),
        Section("Other methods", [*report.comparison_tables(), *pictures("methods")]),
        Section(
            "Link health",
            [*pictures("link"), report.links_table()],
            "A few per cent of loss does no harm. A link that loses most of its readings sees nobody.",
        ),
    ]
    headlines = [
        (metres(errors.mean_m), "mean error"),
        (metres(errors.p90_m), "90th percentile"),
        (percent(rounds.counted_rightly, rounds.occupied), "counted rightly"),
        (percent(rounds.without_position, rounds.occupied), "without a position"),
        (percent(rounds.ghosts, rounds.empty), "ghosts when empty"),
    ]
    filled = [section for section in sections if section.parts]
    write_page(path, evaluation.model.site.name, report.subject, filled, evaluation.source, headlines)


def _drawings(report: Report) -> dict[str, partial[None]]:
    evaluation, site, error_m = report.evaluation, report.evaluation.model.site, report.evaluation.error_m
    label = f" ({evaluation.source})"
    drawings: dict[str, partial[None]] = {}
    for number, run in enumerate(evaluation.runs, start=1):
        title = f"{Path(run.recording.name).name} ({run.recording.source})"
        name = "track" if number == 1 else f"track-{number}"
        drawings[name] = partial(plots.draw_track, site, run.track, run.truth, title)
    if len(error_m):
        drawings["error-map"] = partial(
            plots.draw_error_map, site, evaluation.true_xy_m, error_m, f"Error over the floor{label}"
        )
        drawings["error-cdf"] = partial(plots.draw_error_cdf, {"this model": error_m}, f"Error CDF{label}")
    if errors_m := {entry.name: entry.error_m for entry in report.entries if len(entry.error_m)}:
        drawings["methods-cdf"] = partial(plots.draw_error_cdf, errors_m, f"Error CDF by method{label}")
    drawings["link-health"] = partial(
        plots.draw_link_health, site, evaluation.heard_share, f"Link health{label}"
    )
    return drawings
