"""A part of the week in one flat, with each fault: python -m tests.week --help."""

import argparse

import numpy as np

from tests.flats import FLATS
from tests.week.home import Home, serve
from tests.week.judging import judge


def _places(xy_m):
    return " ".join(f"({x_m:.1f}, {y_m:.1f})" for x_m, y_m in xy_m if not np.isnan(x_m)) or "nobody"


def show(home, served):
    figures, faults = judge(home, served)
    print(f"{home}; restarts at {', '.join(f'{each_s:.0f}' for each_s in home.restarts_s)} s")
    for fault in faults:
        if fault.room or fault.seconds > 60:
            at = served.track.time_s.searchsorted([fault.start_s + min(fault.seconds, 30)])
            print(
                f"{fault.start_s:9.0f} s  {fault.kind}, {fault.room or f'{fault.seconds:.0f} s'}:",
                f"true {_places(home.truth.at(served.track.time_s[at]).xy_m[0])};",
                f"listed {_places(served.track.xy_m[at][0])}",
            )
    print(*figures, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The benchmark's seeds, from 100, are not for tuning.")
    parser.add_argument("--flat", type=int, default=0, help=f"an index into {list(FLATS)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--residents", type=int, choices=(1, 2), default=2)
    parser.add_argument("--hours", type=float, default=5, help="5 is an evening, and 16 adds the night")
    parser.add_argument("--positions-only", action="store_true", help="leave out occupancy and alerts")
    options = parser.parse_args()
    chosen = Home(list(FLATS)[options.flat], options.seed, options.residents, options.hours)
    show(chosen, serve(chosen, rooms=not options.positions_only))
