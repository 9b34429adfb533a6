import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from shadowloc.files.recordings import write_recording
from shadowloc.files.sites import write_site
from shadowloc.localize.model_file import save_model
from shadowloc.localize.training import train
from shadowloc.room.layouts import rectangle_site
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.room.walks import random_walk
from shadowloc.site import Zone
from shadowloc.truth import Span, Truth
from tests.host.serve.rig import CHROMIUM, chromium

MARKUP = '<script>alert("x")</script> & $x^$'
SITE = replace(
    rectangle_site(4, 4, 12, [11, 20]), name=MARKUP, zones=(Zone(MARKUP, ((1, 1), (2, 1), (2, 2))),)
)


def walk(room, seconds, seed):
    return room.record(Truth((Span(0, 10), *random_walk(room.site, seconds, seed, 10).spans)), round_s=0.4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, room = tmp_path_factory.mktemp("evaluate"), SimulatedRoom(SITE)
    first, second = walk(room, 60, seed=1), walk(room, 30, seed=2)
    save_model(train(SITE, [first]), folder / "room.model")
    save_model(train(SITE, [first], "pgfe"), folder / "pgfe.model")
    write_recording(folder / "first.csv", first)
    write_recording(folder / "a&b.csv", second)
    write_recording(folder / "empty.csv", room.record(Truth((Span(0, 2),))))
    write_recording(folder / "bare.csv", replace(second, truth=None))
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_text_and_json_give_the_error_of_host_locate(host):
    figures = json.loads(host("evaluate", "room.model", "a&b.csv", "--json").stdout)
    text = host("evaluate", "room.model", "a&b.csv").stdout
    assert f"mean error       {figures['mean_m']:.3f} m" in text
    assert "simulated" in text.splitlines()[0]

    rows = [line.split(",") for line in host("locate", "room.model", "a&b.csv").stdout.splitlines()[1:]]
    found = np.array([[row[0], *row[2:4]] for row in rows if row[1] and float(row[0]) >= 10], float)
    true_m = random_walk(SITE, 30, 2, 10).at(found[:, 0]).xy_m[:, 0]
    assert figures["median_m"] == pytest.approx(np.median(np.hypot(*(found[:, 1:] - true_m).T)), abs=0.02)


def test_compare_with_report_and_plots(host, tmp_path):
    report = tmp_path / "report.html"
    options = "--compare", "--train", "first.csv", "--json", "--report", report, "--plots", tmp_path
    methods = {
        each["name"]: each
        for each in json.loads(host("evaluate", "room.model", "a&b.csv", *options).stdout)["methods"]
    }
    assert len(methods) == 11
    for name in "this model (map ELM)", "WKNN", "SVM", "BPNN", "RTI, attenuation", "RTI, variance":
        assert methods[name]["mean_m"] < 0.8 * methods["always the middle"]["mean_m"], name
        assert methods[name]["training_s"] > 0

    published = json.loads(host("evaluate", "pgfe.model", "a&b.csv", "--json").stdout)
    assert methods["PGFE-ELM"]["mean_m"] < published["mean_m"]

    pictures = {"track", "error-map", "error-cdf", "methods-cdf", "link-health"}
    assert {path.stem for path in tmp_path.glob("*.png")} == pictures
    page = Page(report)
    assert [address[:22] for address in page.addresses] == ["data:image/png;base64,"] * len(pictures)
    assert "script" not in page.tags
    for text in MARKUP, "a&b.csv", "simulated", "BPNN, PGFE":
        assert text in page.text
    rows = re.findall(r"<tr><td>([^<]*)</td>", report.read_text())
    best_first = sorted(methods, key=lambda name: methods[name]["mean_m"])
    assert [name for name in rows if name in methods] == 2 * best_first


def methods_of(outcome):
    assert outcome.code == 0, outcome.stderr
    return {each["name"]: each for each in json.loads(outcome.stdout)["methods"]}


def test_compare_from_an_empty_room_alone(host):
    arguments = "evaluate", "room.model", "a&b.csv", "--compare"
    methods = methods_of(host(*arguments, "--train", "empty.csv", "--json"))
    unlearnt = ["RTI, attenuation", "RTI, variance", "always the middle"]
    assert list(methods) == ["this model (map ELM)", "map ELM", *unlearnt]
    elm_m, *tomography_m, middle_m = (methods[name]["mean_m"] for name in ("map ELM", *unlearnt))
    assert elm_m < min(tomography_m) < middle_m
    text = host(*arguments).stdout
    assert re.search(rf"^RTI, attenuation +{methods['RTI, attenuation']['mean_m']:.3f} ", text, re.MULTILINE)
    assert "With no training walk" in text


def test_own_methods_join_the_figures_and_the_report(host, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from sklearn.linear_model import Ridge\nfrom shadowloc import Regressor\n"
        "ridge = Regressor(Ridge(3), lambda features: features.cues[:, : len(features.pairs)])\n"
    )
    options = ["--train", "first.csv", "--regressor", f"{tmp_path / 'mine.py'}:ridge", "--json"]
    for name in "first.csv", "a&b.csv":
        (tmp_path / name).write_text(host("locate", "room.model", name).stdout)
        options += ["--positions", f"<b>again={tmp_path / name}"]
    options += ["--report", tmp_path / "r.html", "--plots", tmp_path, "--plot-format", "SVG"]
    outcome = host("evaluate", "room.model", "first.csv", "a&b.csv", *options)
    this, again, ridge = methods_of(outcome).values()
    assert (again["name"], again["training_s"], ridge["name"]) == ("<b>again", None, "ridge")
    assert again["mean_m"] == pytest.approx(this["mean_m"])
    assert again["located_share"] == this["located_share"]
    assert this["mean_m"] < ridge["mean_m"] < 0.7
    assert "first.csv: the model and the other methods learnt from" in outcome.stderr
    assert "<b>again" in Page(tmp_path / "r.html").text
    assert ElementTree.parse(tmp_path / "methods-cdf.svg").getroot().tag.endswith("svg")
    assert not list(tmp_path.glob("*.png"))


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_report_is_readable_on_a_small_phone_in_the_dark(host, tmp_path):
    host("evaluate", "room.model", "a&b.csv", "--report", tmp_path / "report.html")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 320, "height": 568}, is_mobile=True, color_scheme="dark")
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        shrunk = "all => all.map((each) => each.getBoundingClientRect().width / each.naturalWidth)"
        text_px = 9.5 / 72 * 140 * np.array(page.locator("img").evaluate_all(shrunk))
        assert len(text_px) == 4 and text_px.min() > 10
        assert np.median(Image.open(BytesIO(page.locator("img").first.screenshot())).convert("L")) < 50


def test_a_site_with_moved_nodes_is_measured_without_training(host, tmp_path):
    moved = replace(
        SITE, nodes=tuple(replace(node, x_m=node.x_m + 0.4 * (node.id in (2, 8))) for node in SITE.nodes)
    )
    write_site(moved, tmp_path / "moved.toml")
    write_recording(tmp_path / "moved.csv", walk(SimulatedRoom(moved), 30, seed=2))
    outcome = host(
        "evaluate", "room.model", tmp_path / "moved.csv", "--site", tmp_path / "moved.toml", "--json"
    )
    assert "node 2, 8: no baseline" in outcome.stderr
    assert json.loads(outcome.stdout)["mean_m"] < 0.7


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "give one or more recordings"),
        (["missing.csv"], "missing.csv"),
        (["bare.csv"], "bare.csv: has no truth to measure against; put bare.truth.csv beside it"),
        (["first.csv", "--plot-format", "svg"], "--plot-format needs --plots"),
        (["first.csv", "--regressor", "sklearn.svm:SVR"], "SVR: needs a training recording"),
        (["first.csv", "--regressor", "sklearn.svm:SVX"], "has no attribute 'SVX'"),
        (["first.csv", "--regressor", "RandomForest"], "give MODULE:NAME or FILE.py:NAME"),
        (["first.csv", "--regressor", "math:pi"], "math:pi: is no regressor"),
        (["first.csv", "--regressor", "mine.py"], "add the name of the regressor"),
        (["first.csv", "--regressor", "absent.py:mine"], "absent.py: No such file"),
        (["first.csv", *["--regressor", "sklearn.svm:SVR"] * 2], "two methods are called 'SVR'"),
        (["first.csv", "a&b.csv", "--positions", "p.csv"], "for each of the 2 recordings, and has 1"),
        (["first.csv", "--compare", "--train", "bare.csv"], "bare.csv: has no truth"),
        (
            ["empty.csv", "--compare", "--train", "first.csv"],
            "empty.csv: has no round with exactly one person",
        ),
        (["first.csv", "--report", "a&b.csv"], "must end in .html"),
    ],
)
def test_a_mistake_gets_one_line(host, arguments, message):
    outcome = host("evaluate", "room.model", *arguments)
    assert (outcome.code, outcome.stdout, outcome.stderr.count("\n")) == (1, "", 1)
    assert message in outcome.stderr


@pytest.mark.parametrize("model", ["room.model", "pgfe.model"])
def test_a_recording_that_the_model_learnt_from_is_named(host, model):
    notes = host("evaluate", model, "first.csv", "a&b.csv").stderr
    assert "first.csv: the model learnt from this recording" in notes
    assert "a&b.csv" not in notes
