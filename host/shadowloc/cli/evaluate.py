"""`host evaluate`: how well a model does on recordings with truth."""

import logging
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from shadowloc.cli.common import (
    ModelArgument,
    PlotFormat,
    PlotFormatsOption,
    RecordingsArgument,
    SiteOverride,
    command_app,
    open_model,
)
from shadowloc.errors import ShadowlocError

log = logging.getLogger(__name__)
app = command_app()


@app.command()
def evaluate(
    model_path: ModelArgument,
    recording_paths: RecordingsArgument = None,
    site_path: SiteOverride = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Put other methods beside the model. Most need --train.")
    ] = False,
    training_paths: Annotated[
        list[Path] | None,
        typer.Option(
            "--train", metavar="RECORDING", help="What the other methods learn from; may be repeated."
        ),
    ] = None,
    regressors: Annotated[
        list[str] | None,
        typer.Option(
            "--regressor",
            metavar="[NAME=]MODULE:OBJECT",
            help="A scikit-learn regressor to compare, in a module or a FILE.py; may be repeated.",
        ),
    ] = None,
    positions: Annotated[
        list[str] | None,
        typer.Option(
            "--positions",
            metavar="[NAME=]FILE",
            help="Another program's positions to compare; one for each recording, under one NAME.",
        ),
    ] = None,
    report_path: Annotated[
        Path | None, typer.Option("--report", metavar="FILE.html", help="Write one page with every picture.")
    ] = None,
    plots_path: Annotated[
        Path | None, typer.Option("--plots", metavar="DIR", help="Write the pictures as files.")
    ] = None,
    plot_formats: PlotFormatsOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a model's errors, alone or beside other methods."""
    if not recording_paths:
        raise ShadowlocError("give one or more recordings to evaluate the model on")
    if plot_formats and not plots_path:
        raise ShadowlocError("--plot-format needs --plots DIR")
    # This also keeps a slip such as `--report walk.csv` from overwriting a recording.
    if report_path and report_path.suffix.lower() not in (".html", ".htm"):
        raise ShadowlocError(f"{report_path}: the name after --report must end in .html")

    from shadowloc.evaluate import metrics
    from shadowloc.evaluate.leaks import warn_of_leaks
    from shadowloc.evaluate.reports.report import Report
    from shadowloc.files.recordings import read_recording

    model = open_model(model_path, site_path)
    recordings = [read_recording(path, model.site) for path in recording_paths]
    if compare or training_paths or regressors or positions:
        from shadowloc.evaluate.rivals import comparison

        training = [read_recording(path, model.site) for path in training_paths or ()]
        own = _own_methods(regressors or [], positions or [])
        report = comparison.compare(model, training, recordings, own, compare or not own, model_path.name)
    else:
        report = Report(model_path.name, metrics.evaluate(model, recordings))
        warn_of_leaks(model, recordings)
    print(report.as_json() if as_json else report.as_text())

    if plots_path or report_path:
        from shadowloc.evaluate.reports.illustrated import write_plots, write_report

        if plots_path:
            for kind in plot_formats or [PlotFormat.png]:
                write_plots(report, plots_path, kind)
            log.info("pictures: %s", plots_path)
        if report_path:
            write_report(report, report_path)
            log.info("report: %s", report_path)


def _own_methods(regressors: list[str], positions: list[str]) -> dict[str, Any]:
    from shadowloc.evaluate.rivals.own import load_regressor

    methods: dict[str, Any] = {}
    for name, file in map(_named, positions):
        methods.setdefault(name or Path(file).stem, []).append(file)
    for name, address in map(_named, regressors):
        name = name or re.split("[:.]", address)[-1]
        if name in methods:
            raise ShadowlocError(f"two methods are called {name!r}; name one with --regressor NAME={address}")
        methods[name] = load_regressor(address)
    return methods


def _named(option: str) -> tuple[str, str]:
    """From [NAME=]VALUE. A file's own name may have = in it."""
    name, sign, value = option.partition("=")
    return (name, value) if sign and not Path(option).exists() else ("", option)
