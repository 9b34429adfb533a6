"""`host flash`"""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shadowloc.cli.common import OptionalPort, SiteOption, command_app
from shadowloc.errors import ShadowlocError
from shadowloc.flashing.boards import Board

if TYPE_CHECKING:
    from shadowloc.site import Node, Site

app = command_app()
log = logging.getLogger(__name__)


@app.command()
def flash(
    site_path: SiteOption,
    node_id: Annotated[int | None, typer.Option("--node", metavar="N", help="Flash this node.")] = None,
    every_node: Annotated[
        bool, typer.Option("--all", help="Flash every node, asking for each board unless --port is given.")
    ] = False,
    sink: Annotated[bool, typer.Option("--sink", help="Flash the sink.")] = False,
    model_path: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="Put this model in the sink.")
    ] = None,
    board: Annotated[
        Board | None,
        typer.Option(
            case_sensitive=False,
            help="The module's amplifier.  [default: bare; with --port, as it was flashed]",
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="Where the images go.  [default: SITE-images]"),
    ] = None,
    upload: Annotated[
        bool, typer.Option(help="--no-upload only writes the images, for CCLoader or flash_cc2531.")
    ] = True,
    built: Annotated[
        Path | None, typer.Option("--image", metavar="HEX", help="Use this build from `pio run`.")
    ] = None,
    port: OptionalPort = None,
) -> None:
    """Build the firmware and write it to a board, with the site's key. With --port, over the air."""
    from shadowloc.files.keys import read_key
    from shadowloc.files.sites import read_site
    from shadowloc.flashing.batch import program_each
    from shadowloc.flashing.build import build_image
    from shadowloc.flashing.cc_tool import program_board, require_cc_tool
    from shadowloc.flashing.compiled_model import check_compiled_model
    from shadowloc.flashing.images import node_images, save_image, sink_block, sink_image
    from shadowloc.link.config import network_config
    from shadowloc.localize.model_file import load_model

    if [node_id is not None, every_node, sink].count(True) != 1:
        raise ShadowlocError("say what to flash: one of --node N, --all and --sink")
    if model_path and not sink:
        raise ShadowlocError("only the sink holds a model: use --model with --sink")
    if port and sink:
        raise ShadowlocError(
            "--port updates nodes only: the sink takes the debugger, and `host push` a model"
        )
    if port and (folder or not upload):
        raise ShadowlocError("--port writes no images: leave out -o and --no-upload")
    site, key = read_site(site_path), read_key(site_path)
    network_config(site)  # boards with ids that cannot go on the air would all need flashing again
    nodes = {node.id: node for node in site.nodes if every_node or node.id == node_id}
    if not nodes and not sink:
        raise ShadowlocError(f"{site_path}: has no node {node_id}, only {', '.join(map(str, site.node_ids))}")
    if port:
        _update_over_the_air(port, site, key, list(nodes), board, built)
        return
    block = None
    if model_path:
        model = load_model(model_path, site)
        model.check_baseline()
        block = sink_block(model.block)
    elif sink and built:
        check_compiled_model(built, site)
    folder = folder or site_path.with_name(f"{site_path.stem}-images")
    program = built or build_image("sink" if sink else "node", board or Board.BARE)
    if sink:
        images = {0: save_image(sink_image(program, key, block), folder, "sink")}
    else:
        flashes = zip(nodes, node_images(program, key, list(nodes)), strict=True)
        images = {number: save_image(flash, folder, f"node-{number}") for number, flash in flashes}
    log.info("The .hex and .bin images in %s hold the network key: keep them private.", folder)
    if not upload:
        print(*images.values(), sep="\n")
        return
    require_cc_tool(folder)
    if sink:
        log.warning("Flashing the sink erases any model that was pushed to it.")
        program_board(images[0])
        print('Flashed the sink. Label it "sink".')
    elif node_id is not None:
        program_board(images[node_id])
        _print_label(nodes[node_id])
    else:
        for number in program_each(images):
            _print_label(nodes[number])
        log.info("That leaves the sink: host flash --site %s --sink", shlex.quote(str(site_path)))


def _update_over_the_air(
    port: str, site: "Site", key: bytes, node_ids: list[int], board: Board | None, built: Path | None
) -> None:
    from dataclasses import replace

    from rich.console import Console
    from rich.progress import Progress

    from shadowloc.flashing.build import build_image
    from shadowloc.flashing.images import NodeProgram, read_node_program
    from shadowloc.flashing.over_the_air import Update
    from shadowloc.live.connect import connect

    def program_for(flashed_as: Board) -> NodeProgram | None:
        program = read_node_program(built or build_image("node", board or flashed_as))
        if board and program.board != board:
            raise ShadowlocError(f"{built}: was built for the board {program.board}, not {board}")
        return program if program.board == (board or flashed_as) else None

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Updating", total=1)
    update = Update(node_ids, program_for, lambda share: bar.update(task, completed=share))
    with connect(port, replace(site, round_period_s=0.0), key=key) as session, bar:
        update.run(session.sink)
    simulated = "Simulated node" if session.source == "simulated" else "Node"
    for node_id, outcome in update.outcomes.items():
        version = f" ({update.versions[node_id]})" if outcome.is_success else ""
        print(f"{simulated} {node_id}: {outcome.value}{version}.")
    if not all(outcome.is_success for outcome in update.outcomes.values()):
        raise typer.Exit(1)


def _print_label(node: "Node") -> None:
    place = f"x {node.x_m:g} m, y {node.y_m:g} m"
    print(
        f'Flashed node {node.id}. Label it "{node.id}", to be read from across the room. It goes at {place}.'
    )
