"""`host evaluate`, its rivals and its report, and `host reproduce`."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from shadowloc.calibrate.routes import make_route
from shadowloc.evaluate.metrics import evaluate
from shadowloc.evaluate.reports.layout import plot_layout
from shadowloc.evaluate.rivals.comparison import compare
from shadowloc.files.recordings import write_recording
from shadowloc.localize.model_file import save_model
from shadowloc.localize.training import train
from shadowloc.papers.pgfe_rooms import read_walks
from shadowloc.room.layouts import rectangle_site
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.room.walks import random_walk
from tests.benchmarks.figures import Figure, best_seconds, time_command

RTI_AUTHORS_CODE_M = {"RTI, attenuation": 1.47, "RTI, variance": 1.23}


def run(data_dir):
    with tempfile.TemporaryDirectory() as folder:
        yield from _simulated(Path(folder))
    if data_dir:
        yield from _basement(data_dir / "basement")


def _simulated(folder):
    def timed(what, *arguments, cpu=False, **target):
        seconds, megabytes = time_command(*arguments, cpu=cpu)
        yield Figure(what, seconds, "s", "simulated room", **target)
        yield Figure(f"{what}: memory", megabytes, "MB", "simulated room")

    site = replace(rectangle_site(6, 6, 16), round_period_s=0.0)
    room = SimulatedRoom(site)
    calibration = room.record(make_route(site).truth())
    model = train(site, [calibration])
    save_model(model, folder / "room.model")
    write_recording(folder / "calibration.csv", calibration)
    for minutes in 3, 30:
        walk, size = room.record(random_walk(site, 60 * minutes)), f"{minutes} min of 16 x 4"
        write_recording(folder / "walk.csv", walk)
        command = "evaluate", folder / "room.model", folder / "walk.csv"
        yield Figure(
            f"evaluate(), {size}", best_seconds(partial(evaluate, model, [walk])), "s", "simulated room"
        )
        yield from timed(f"host evaluate, {size}", *command)
        yield from timed(f"host evaluate --report, {size}", *command, "--report", folder / "report.html")
        comparing = *command, "--compare", "--train", folder / "calibration.csv"
        yield from timed(f"host evaluate --compare, {size}, by CPU time", *comparing, cpu=True)
    drawing = partial(plot_layout, rectangle_site(8, 8, 32), folder / "layout.png")
    yield Figure("plot_layout(), 32 nodes", best_seconds(drawing), "s", "simulated room")
    yield from timed("host reproduce, no data", "reproduce", "-o", folder / "results", at_most=60)


def _basement(folder):
    site, first, second = read_walks(folder)
    for entry in compare(train(site, [first]), [first], [second]).entries:
        limit_m = RTI_AUTHORS_CODE_M.get(entry.name)
        yield Figure(f"basement, {entry.name}: mean error", entry.error_m.mean(), "m", "real data", limit_m)
        yield Figure(f"basement, {entry.name}: training", entry.training_s, "s", "real data")
