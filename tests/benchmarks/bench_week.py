"""A week in each of three flats, with one or two residents: the figures of docs/simulation.md."""

import gc
import sys
from dataclasses import replace

import psutil

from shadowloc.history.database import WHOLE_SITE, open_history
from shadowloc.history.writing import Moment, append
from shadowloc.live.memory import RoomMemory
from shadowloc.serve.historian import Historian, HistoryOptions
from shadowloc.serve.keeper import Keeper
from shadowloc.serve.monitor import Monitor
from shadowloc.zones import ZoneWatcher
from tests.benchmarks.figures import Figure
from tests.flats import FLATS
from tests.host.serve.rig import HandFeed
from tests.week.home import Home, serve, state_folder
from tests.week.household import DAY_S, HOUR_S
from tests.week.judging import judge

BASIS = "simulated room"
# Nothing is tuned on these seeds. `python -m tests.week` runs any other.
HOMES = [Home(name, 100 + index, residents=2 - index % 2) for index, name in enumerate(FLATS)]
SAMPLE_S = 60


def memory_growth(home):
    """From the end of the second day to the end of the week, in one run of the server's own parts.

    They take a millisecond over a round, so they are given one minute in each hour.
    """
    monitor, sizes = Monitor(home.site, home.model, HandFeed(home.site)), []
    with state_folder() as folder:
        keeper = Keeper(RoomMemory(folder / "home.model", home.model, "simulated"), monitor)
        historian = Historian(HistoryOptions(folder / "home.history"), monitor)
        for hour in range(home.hours):
            for rounds in home.rounds(hour * HOUR_S, hour * HOUR_S + SAMPLE_S):
                for index in range(len(rounds)):
                    monitor.take(rounds[index : index + 1])
                    historian.tick(rounds.time_s[index])
                keeper.keep()
            if hour + 1 in (48, home.hours):
                gc.collect()
                sizes.append((psutil.Process().memory_info().rss / 1e6, sys.getallocatedblocks()))
    (first_mb, first_blocks), (last_mb, last_blocks) = sizes
    yield Figure("memory: growth over the last five days", last_mb - first_mb, "MB", BASIS, at_most=2)
    yield Figure("memory: the same, in Python's objects", last_blocks - first_blocks, "blocks", BASIS)


def history_mb(site, track):
    """For the track's first day."""
    watcher = ZoneWatcher(site.rooms_and_zones, rooms=site.rooms)

    def moments():
        for fix in track[(track.time_s < DAY_S) & (track.time_s % 1 == 0)]:
            counts = {zone.name: zone.count for zone in watcher.update(fix)} | {WHOLE_SITE: len(fix.people)}
            people = tuple((person, watcher.zone_of(person.number) or None) for person in fix.people)
            yield Moment(20_000 * DAY_S + int(fix.time_s), fix.status, people, counts)

    with state_folder() as folder:
        with open_history(folder / "home.history", "simulated") as database:
            append(database, moments())
        return (folder / "home.history").stat().st_size / 1e6


def run(data_dir):
    yield from memory_growth(HOMES[-1])
    for home in HOMES:
        served = serve(home)
        figures, _ = judge(home, served)
        figures.append(
            Figure("a day's history", history_mb(home.site, served.track), "MB", BASIS, at_most=10)
        )
        yield from (replace(figure, what=f"{home}: {figure.what}") for figure in figures)
