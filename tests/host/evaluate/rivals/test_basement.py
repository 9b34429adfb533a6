"""Real data, measured by Neal Patwari: every method learns from one walk and is tested on the other."""

import pytest

from shadowloc.evaluate.rivals.comparison import compare
from shadowloc.localize.training import train
from shadowloc.papers.pgfe_rooms import read_walks


@pytest.fixture(scope="module")
def mean_m(data_dir):
    site, first, second = read_walks(data_dir / "basement")
    report = compare(train(site, [first]), [first], [second])
    return {entry.name: entry.error_m.mean() for entry in report.entries}


def test_the_rivals_are_strong_and_the_default_model_is_ahead(mean_m):
    assert mean_m["RTI, attenuation"] <= 1.47  # what its author's code reaches
    assert mean_m["RTI, variance"] <= 1.23
    assert mean_m["WKNN"] <= 0.29
    assert mean_m["PGFE-ELM"] <= 1.57  # 1.87 at the paper's settings
    assert max(mean_m["SVM"], mean_m["BPNN"]) < 0.6
    assert max(mean_m, key=mean_m.get) == "always the middle"
    assert min(mean_m, key=mean_m.get) == "this model (map ELM)"
