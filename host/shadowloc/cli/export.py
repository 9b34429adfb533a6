"""`host export`"""

from pathlib import Path
from typing import Annotated

import typer

from shadowloc.cli.common import ModelArgument, SiteOverride, command_app, open_model

app = command_app()


@app.command()
def export(
    model_path: ModelArgument,
    directory: Annotated[
        Path, typer.Option("-o", "--output", metavar="DIR", help="Gets the model, the kernel and an example.")
    ],
    site_path: SiteOverride = None,
    any_size: Annotated[
        bool,
        typer.Option("--any-size", help="Allow a model that is too large for the sink, for another chip."),
    ] = False,
) -> None:
    """Write a model as fixed-point C that stands alone, with its overflow proof and memory budget."""
    from shadowloc.localize import export as exporting
    from shadowloc.localize.summary import sink_use
    from shadowloc_codegen.standalone import ram_bytes

    model = open_model(model_path, site_path)
    bounds = exporting.export(model, directory, any_size)
    label = ", of a simulated room" if model.source == "simulated" else ""
    print(f"Wrote {directory / 'model.c'} and model.bin{label}, with shadowloc.h, the kernel and an example.")
    if model.fits_sink:
        print(*sink_use(model), sep="\n")
    else:
        print(f"Flash: {len(model.block):,} bytes.\nRAM: {ram_bytes(model.block):,} bytes.")
        print("It does not fit the sink.")
    moved_m = model.learnt.rounding_m(model.site, model.links)
    print(f"Accuracy lost to rounding: a position moves by {moved_m:.3f} m, on rounds made from the model.")
    print("No accumulator can overflow, whatever the readings:")
    for bound in bounds:
        print(f"  {bound.what:<34}{bound.reaches:>14,} <= {bound.holds:,}")
