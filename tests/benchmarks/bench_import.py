"""`host import` on a long table of 10 million rows."""

import tempfile
from pathlib import Path

import numpy as np

import shadowloc as sl
from shadowloc.files.sites import write_site
from tests.benchmarks.figures import Figure, time_command
from tests.host.importing.lab_files import long_table, readings

SIMULATED = "simulated room"
SITE = sl.rectangle_site(6, 6, 16)
ROWS = 10_000_000


def run(data_dir):
    walk = sl.SimulatedRoom(SITE).record(sl.random_walk(SITE, 1000, start_s=1), round_s=0.09)
    rows = readings(walk, own_times=True)[:ROWS]
    assert len(rows) == ROWS
    with tempfile.TemporaryDirectory() as name:
        site, table, output = (Path(name) / each for each in ("site.toml", "lab.csv", "walk.csv"))
        write_site(SITE, site)
        for order, key in ("in order of time", rows[:, 0]), ("each receiver's log in turn", rows[:, 2]):
            with table.open("w") as file:
                file.write(long_table(rows[:0]))
                file.writelines(
                    long_table(rows[part], "") for part in np.split(key.argsort(kind="stable"), 50)
                )
            seconds, megabytes = time_command(
                "import", table, "--site", site, "-o", output, "--force", cpu=True
            )
            back = sl.read_recording(output, SITE)[:-1]  # the rows end in mid-round
            np.testing.assert_array_equal(back.rss_dbm, walk.rss_dbm[: len(back)])
            what = f"host import, {ROWS:,} rows, {order}"
            yield Figure(f"{what}: CPU time", seconds, "s", SIMULATED, at_most=15)
            yield Figure(f"{what}: peak memory", megabytes, "MB", SIMULATED, at_most=500)
