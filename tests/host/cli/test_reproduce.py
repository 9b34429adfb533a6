import csv
from dataclasses import replace

import pytest

from shadowloc.papers import pgfe_sweeps
from shadowloc.papers.pgfe_trials import fixed


def read(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_without_data_the_simulated_room_is_run_and_labelled(host, tmp_path, monkeypatch):
    """The search for the rivals' settings, which takes most of the time, has two choices here."""
    elm, wknn, svm, bpnn = pgfe_sweeps.METHODS
    svm = replace(svm, options={"gamma": (1, 0.3), "C": (3,)})
    monkeypatch.setattr(pgfe_sweeps, "METHODS", (elm, wknn, svm, fixed(bpnn, decay=3)))
    outcome = host("reproduce", "-o", tmp_path, "--seeds", 1)
    assert outcome.code == 0
    tables = {path.stem.removeprefix("pgfe-simulated-"): read(path) for path in tmp_path.glob("*.csv")}
    assert set(tables) == {"c", "l", "k", "links", "features", "extremes", "times", "layout"}
    assert {row["basis"] for rows in tables.values() for row in rows} == {"simulated room"}
    assert outcome.stdout.count("[simulated room]") == len(tables)
    assert (tmp_path / "index.html").read_text().count("<img") == len(list(tmp_path.glob("*.png"))) == 5

    for row in tables["features"]:
        assert float(row["every link"]) < float(row["with PGFE"]) < float(row["without PGFE"])
    unchanged, *changed = tables["layout"]
    assert unchanged["PGFE-ELM as it was"] == unchanged["PGFE-ELM trained again"]
    assert all(float(row["PGFE-ELM as it was"]) < 4 for row in changed)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--data", "missing"], "missing: is not a folder"),
        (["wifi"], "need --data"),
        (["wifi", "--data", "."], "holds none of the data sets"),
        (["--data", "."], "nodes.csv"),
    ],
)
def test_a_wrong_data_folder_is_refused(host, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "basement").mkdir()
    outcome = host("reproduce", *arguments)
    assert (outcome.code, outcome.stdout) == (1, "")
    assert message in outcome.stderr.splitlines()[-1]
