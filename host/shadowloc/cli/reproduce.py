"""`host reproduce`: the experiments of the two papers."""

import logging
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from shadowloc.cli.common import PlotFormat, PlotFormatsOption, command_app
from shadowloc.errors import ShadowlocError

log = logging.getLogger(__name__)
app = command_app()


class Paper(StrEnum):
    PGFE = "pgfe"
    WIFI = "wifi"


@app.command()
def reproduce(
    paper: Annotated[Paper | None, typer.Argument(help="One paper; both if left out.")] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of public data sets; see docs/papers.md.")
    ] = None,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Where the tables and figures go.")
    ] = Path("results"),
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="Random draws to average over.")
    ] = 5,
    plot_formats: PlotFormatsOption = None,
) -> None:
    """Run the two papers' experiments, and put the results beside the published figures.

    Without --data, it runs the first paper's on a simulated room.
    """
    if data and not data.is_dir():
        raise ShadowlocError(f"{data}: is not a folder; docs/papers.md says how to lay one out")
    if paper == Paper.WIFI and not data:
        raise ShadowlocError("the WiFi paper's experiments need --data DIR; see docs/papers.md")

    from shadowloc.papers import pgfe_experiments, wifi_experiments
    from shadowloc.papers.results import ResultsFolder

    folder = ResultsFolder(output, plot_formats or [PlotFormat.png])
    for result in chain(
        pgfe_experiments.run(data, seeds) if paper != Paper.WIFI else (),
        wifi_experiments.run(data, seeds) if paper != Paper.PGFE and data else (),
    ):
        folder.add(result)
        print(f"{result.as_text()}\n", flush=True)
    if not folder.sections:
        raise ShadowlocError(f"{data}: holds none of the data sets; docs/papers.md says how to lay them out")
    log.info("all tables and figures: %s", folder.index)
