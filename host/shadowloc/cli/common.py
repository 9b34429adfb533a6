"""The arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shadowloc.errors import ShadowlocError

if TYPE_CHECKING:
    from shadowloc.localize.model import Model

ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `host train`.")]
RecordingArgument = Annotated[Path | None, typer.Argument(metavar="RECORDING", help="A recording of RSS.")]
RecordingsArgument = Annotated[
    list[Path] | None,
    typer.Argument(metavar="RECORDING", help="Recordings, each with its NAME.truth.csv."),
]
SiteOption = Annotated[Path, typer.Option("--site", metavar="SITE", help="A site file or a node table.")]
SiteOverride = Annotated[
    Path | None, typer.Option("--site", metavar="SITE", help="Use this site in place of the model's own.")
]
_PORT = typer.Option(
    "--port", metavar="PORT", help="The sink's serial port, or sim:// for an emulated network."
)
PortOption = Annotated[str, _PORT]
OptionalPort = Annotated[str | None, _PORT]


ForceOption = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


class PlotFormat(StrEnum):
    png = "png"
    svg = "svg"
    pdf = "pdf"


PlotFormatsOption = Annotated[
    list[PlotFormat] | None,
    typer.Option(
        "--plot-format", case_sensitive=False, help="Of the pictures' files; may be repeated.  [default: png]"
    ),
]


def command_app() -> typer.Typer:
    """The `app` of a command's module. Plain help text keeps start-up short."""
    return typer.Typer(add_completion=False, rich_markup_mode=None)


def open_model(model_path: Path, site_path: Path | None) -> "Model":
    """The model, on the site of --site if that is given."""
    from shadowloc.files.drawn_zones import with_drawn_zones
    from shadowloc.files.sites import read_site
    from shadowloc.localize.model_file import load_model

    site, model = read_site(site_path) if site_path else None, load_model(model_path)
    return model.with_site(with_drawn_zones(site, model.site)) if site else model


def one_source(recordings: list[Path] | Path | None, port: str | None) -> None:
    if bool(recordings) == bool(port):
        raise ShadowlocError("give either a recording or --port" + (", not both" if port else ""))


def check_new_file(output: Path, force: bool, inputs: list[Path]) -> None:
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise ShadowlocError(f"{output}: is an input; give the output another name")
    if output.exists() and not force:
        raise ShadowlocError(f"{output}: exists; give --force to replace it")


def named_columns(options: list[str] | None) -> dict[str, str]:
    """From --column ROLE=NAME, given any number of times."""
    for option in options or ():
        if "=" not in option:
            raise ShadowlocError(f"--column takes ROLE=NAME, not {option!r}")
    return {
        role.strip().lower(): name for role, _, name in (option.partition("=") for option in options or ())
    }
