from dataclasses import replace

import numpy as np
import pytest

from shadowloc.evaluate.emulated_sink import EmulatedSink
from shadowloc.localize import constants
from shadowloc.localize.locator import Locator
from shadowloc.localize.training import train
from tests import rooms
from tests.benchmarks.bench_accuracy import REAL_CASES, basement

# The targets that docs/accuracy.md lists as missed, and the share by which each may be off.
SHORTFALLS = {
    "no_walk": {"no calibration walk, both walks": 0.06, "radius_m holds": 0.03},
    "changes_in_a_walk": {"2 dB rms on all links, in walk2: worst of 10": 0.05},
    "fewer_readings": {"rounds 7 s apart": 0.05},
}


def missed(figure, share):
    return (
        replace(figure, value=figure.value / (1 + share)).missed
        and replace(figure, value=figure.value / (1 - share)).missed
    )


@pytest.mark.parametrize("case", REAL_CASES, ids=lambda case: case.__name__)
def test_accuracy_meets_its_targets(case, data_dir):
    figures = list(case(data_dir))
    assert all(np.isfinite(figure.value) for figure in figures)
    shares = SHORTFALLS.get(case.__name__, {})
    assert [figure for figure in figures if missed(figure, shares.get(figure.what.strip(), 0))] == []


@pytest.mark.parametrize("method", ["map", "pgfe"])
def test_the_sink_agrees_bit_for_bit_on_a_real_walk(method, data_dir):
    site, _, walk1, walk2 = basement(data_dir)
    model = train(site, [walk1], method)
    on_host, on_sink = Locator(model).locate(walk2), EmulatedSink(model).locate(walk2)
    assert on_host.count.sum() > 200
    assert list(on_sink) == list(on_host)


@pytest.mark.parametrize("name", [name for name in vars(constants) if name.isupper()])
def test_halving_or_doubling_a_constant_moves_the_basements_figure_little(name, data_dir, monkeypatch):
    site, model, walk1, walk2 = basement(data_dir)
    usual, usual_m = getattr(constants, name), rooms.scored(model, walk2).mean_m
    for factor in 0.5, 2:
        monkeypatch.setattr(constants, name, type(usual)(usual * factor))
        moved_m = rooms.scored(train(site, [walk1]), walk2).mean_m - usual_m
        assert abs(moved_m) < (0.1 if name == "CELL_M" else 0.05)  # cells of 0.7 m are too coarse
