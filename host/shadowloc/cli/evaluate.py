"""`host evaluate`: how well a model does on recordings with truth."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from shadowloc.cli.common import ModelArgument, RecordingsArgument, SiteOverride, command_app, open_model
from shadowloc.errors import ShadowlocError

log = logging.getLogger(__name__)
app = command_app()


@app.command()
def evaluate(
    model_path: ModelArgument,
    recording_paths: RecordingsArgument = None,
    site_path: SiteOverride = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Put other methods beside the model. Needs --train.")
    ] = False,
    training_paths: Annotated[
        list[Path] | None,
        typer.Option(
            "--train", metavar="RECORDING", help="What the other methods learn from; may be repeated."
        ),
    ] = None,
    report_path: Annotated[
        Path | None, typer.Option("--report", metavar="FILE.html", help="Write one page with every picture.")
    ] = None,
    plots_path: Annotated[
        Path | None, typer.Option("--plots", metavar="DIR", help="Write the pictures as PNG files.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a model's errors, alone or beside other methods."""
    if not recording_paths:
        raise ShadowlocError("give one or more recordings to evaluate the model on")
    if compare and not training_paths:
        raise ShadowlocError("--compare needs --train RECORDING, for the other methods to learn from")
    # This also keeps a slip such as `--report walk.csv` from overwriting a recording.
    if report_path and report_path.suffix.lower() not in (".html", ".htm"):
        raise ShadowlocError(f"{report_path}: the name after --report must end in .html")

    from shadowloc.evaluate import metrics
    from shadowloc.evaluate.leaks import warn_of_leaks
    from shadowloc.evaluate.reports.report import Report
    from shadowloc.files.recordings import read_recording

    model = open_model(model_path, site_path)
    recordings = [read_recording(path, model.site) for path in recording_paths]
    figures, entries = metrics.evaluate(model, recordings), []
    training = [read_recording(path, model.site) for path in training_paths or ()]
    if training:
        from shadowloc.evaluate.rivals import comparison

        entries = comparison.compare(model, training, recordings)
    report = Report(model_path.name, figures, entries)
    print(report.as_json() if as_json else report.as_text())
    warn_of_leaks(model, recordings, training)

    if plots_path or report_path:
        from shadowloc.evaluate.reports.illustrated import write_plots, write_report

        if plots_path:
            write_plots(report, plots_path)
            log.info("pictures: %s", plots_path)
        if report_path:
            write_report(report, report_path)
            log.info("report: %s", report_path)
