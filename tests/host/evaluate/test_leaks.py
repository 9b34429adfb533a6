import logging
from dataclasses import replace
from pathlib import Path

import pytest

import shadowloc as sl
from shadowloc.evaluate.leaks import warn_of_leaks
from shadowloc.localize import digests


def walks(site):
    """On one route at the same times, as guided calibrations are."""
    room = sl.SimulatedRoom(site)
    truth = sl.Truth((sl.Span(0, 5), sl.Span(5, 15, (1, 1)), *sl.random_walk(site, 25, 1, 15).spans))
    return [replace(room.record(truth, round_s=0.4), name=name) for name in ("first", "second", "third")]


@pytest.fixture
def notes(caplog):
    def of(*arguments):
        caplog.clear()
        with caplog.at_level(logging.INFO, "shadowloc"):
            warn_of_leaks(*arguments)
        return [message.split(" learnt from this")[0] for message in caplog.messages]

    return of


@pytest.mark.parametrize("method", ["map", "pgfe"])
@pytest.mark.parametrize("nodes, channels", [(8, (11, 16, 21, 26)), (4, (11,))])
def test_a_model_knows_its_recordings_all_its_life(notes, tmp_path, method, nodes, channels):
    site = sl.rectangle_site(4, 3, nodes, channels)
    first, second, third = walks(site)
    model = sl.train(site, [first], method)
    assert notes(model, [first, second, third]) == ["first: the model"]
    part = replace(first[50:80], time_s=first.time_s[50:80] + 0.1)
    assert notes(model, [part]) == ["first: the model"]

    warmer = replace(third, rss_dbm=third.rss_dbm - 2 * (third.rss_dbm < 127))
    model = sl.take_baseline(sl.update(model, [second]).model, warmer)
    sl.save_model(model.with_site(replace(site, round_period_s=1.0)), tmp_path / "room.model")
    model = sl.load_model(tmp_path / "room.model")
    assert notes(model, [first, second, third], [second, third]) == [
        "first: the model",
        "second: the model and the other methods",
        "third: the other methods",
    ]


def test_a_long_calibration_is_known_by_a_sample(notes, monkeypatch):
    monkeypatch.setattr(digests, "MOST_DIGESTS", 20)
    site = sl.rectangle_site(4, 3, 8)
    first, second, third = walks(site)
    model = sl.update(sl.train(site, [first], "pgfe"), [second]).model
    assert len(model.learnt_from) == 20
    assert notes(model, [first, second, third]) == ["first: the model", "second: the model"]


def test_a_released_model_says_that_it_cannot_tell(notes):
    stored = Path(__file__).parents[2] / "stored"
    model = sl.load_model(stored / "pgfe-1.model")
    (note,) = notes(model, [sl.read_recording(stored / "model-1-walk.csv.gz", model.site)])
    assert "too old to tell" in note
