"""The page in a real browser."""

import math
import re
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from PIL import Image

from shadowloc.files.recordings import write_recording
from shadowloc.files.sites import write_site
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.serve.mqtt.broker import parse_broker
from shadowloc.serve.mqtt.publisher import MqttOptions
from shadowloc.serve.store import Store
from shadowloc.site import FloorPlan, Zone
from shadowloc.track import Status
from shadowloc.truth import Span, Truth
from tests.host.serve.browser import assert_in_view, expect, floor_colour, middle, needs_chromium, on_screen
from tests.host.serve.rig import DESK_M, SITE, SOFA_M, HandFeed, box, served, started, until

pytestmark = needs_chromium


def test_the_page_shows_the_room_in_light_and_dark_with_nothing_from_outside(page, room):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(room.url)
    room.play(8, SOFA_M, dead=[9])
    expect(page.locator(".zone-row").first).to_contain_text("1 person, still for")
    expect(page.locator("header")).to_have_text(re.compile(r"Lounge\s*simulated\s*1 person"))
    expect(page.locator(".zone.occupied")).to_have_text("Sofa")
    expect(page.locator(".node.silent")).to_contain_text("9")
    expect(page.locator("#rate")).to_have_text("10.0")
    assert math.dist(middle(page.locator(".person circle")), on_screen(page, SOFA_M)) < 35
    page.evaluate("document.getElementById('marks').style.opacity = 0")
    red, _, blue = floor_colour(page, SOFA_M)
    assert red - blue > 60 and min(floor_colour(page, (3.5, 0.5))) > 200
    page.emulate_media(color_scheme="dark")
    until(lambda: max(floor_colour(page, (3.5, 0.5))) < 80)
    assert_in_view(page, "#plan", "#status")
    assert asked and all(url.startswith(room.url) for url in asked)


def test_a_lost_sink_or_server_clears_the_page_and_it_recovers(page, model_path):
    with served(Store(model_path), HandFeed(source="replayed"), "token") as room:
        page.goto(f"{room.url}?token=token")
        room.play(3, SOFA_M)
        expect(page.locator(".person")).to_be_visible()
        expect(page.locator("#source")).to_have_text("replayed")
        room.unplug()
        expect(page.locator("#curtain")).to_contain_text("Unavailable No data from the sink.")
        assert not page.locator(".person, .trail, .occupied, #heat:visible").count()
        room.play(3, SOFA_M)
        expect(page.locator("#curtain")).to_be_hidden()
    expect(page.locator("#reason")).to_contain_text("No connection")
    assert not page.locator(".person").count()
    with served(Store(model_path), HandFeed(), "token", port=room.http.base_url.port) as room:
        room.play(3, DESK_M)
        expect(page.locator(".zone.occupied")).to_have_text("Desk")


def test_nodes_that_are_joining_silent_or_weak_are_named_and_none_looks_like_a_person(page, room):
    page.goto(room.url)
    room.play(1, dead=range(3, 13))
    expect(page.locator("#status")).to_have_text("Joining")
    expect(page.locator(".node.joining")).to_have_count(10)
    assert not page.locator(".bad:visible").count()
    room.feed.supplies = {4: 2.2}
    room.play(12, SOFA_M, dead=[9], weak=[4])
    expect(page.locator("#warnings")).to_contain_text("Node 4: low supply")
    expect(page.locator("#warnings")).to_contain_text("Node 4: weak")
    expect(page.locator("#warnings")).to_contain_text("Node 9: silent")
    expect(page.locator("#legend > :visible")).to_have_text(["person", "silent", "faulty"])
    assert_in_view(page, "#legend", "#warnings p:first-child")
    for mark in ".node.silent", ".node.faulty":
        expect(page.locator(f"{mark} circle")).to_have_css("opacity", "0")
        expect(page.locator(f"{mark} path:visible")).to_have_count(1)


def test_four_people_have_rings_and_a_crowd_and_a_mismatch_are_put_in_words(page, room):
    page.goto(room.url)
    people = (*SOFA_M, 0.5, False), (1, 1, 1.0, True), (3, 3, 0.3, True), (2, 2, math.nan, False)
    room.show(3, Status.CROWDED, *people)
    expect(page.locator(".zone-row span")).to_have_text([re.compile(r"\d"), "unknown"])
    expect(page.locator("#status")).to_have_text("Over 4 people")
    expect(page.locator("#warnings")).to_contain_text("More people seem to be here")
    facts = "still, within 0.5 m", "moving, within 1.0 m", "moving, within 0.3 m", "still"
    expect(page.locator(".person-row span")).to_have_text(facts)
    metre_px = on_screen(page, (2, 0))[0] - on_screen(page, (1, 0))[0]
    assert float(page.locator(".ring.moving").first.get_attribute("r")) == pytest.approx(metre_px, abs=1)
    colours = page.locator(".person circle").evaluate_all("all => all.map((e) => getComputedStyle(e).fill)")
    assert len(set(colours)) == 4
    room.show(3, Status.MISMATCH)
    expect(page.locator("#curtain")).to_contain_text("does not fit what the radios hear")
    expect(page.locator(".zone-row span")).to_have_text(["unknown"] * 2)


def test_a_stalled_page_is_sent_no_backlog(page, room):
    frames = []
    page.on("websocket", lambda line: line.on("framereceived", lambda frame: frames.append(frame)))
    page.goto(room.url)
    page.wait_for_selector(".node")
    page.evaluate(
        "() => { window.frame = requestAnimationFrame; requestAnimationFrame = (f) => (window.held = f); }"
    )
    room.play(0.1, SOFA_M)
    until(lambda: page.evaluate("!!window.held"))
    before = len(frames)
    room.play(30, SOFA_M)
    room.play(5, DESK_M)
    page.evaluate("() => { requestAnimationFrame = frame; held(); }")
    expect(page.locator(".zone.occupied")).to_have_text("Desk")
    assert len(frames) - before < 10


def test_names_stay_text_and_the_plans_picture_shows(page, model_path, tmp_path):
    name = "<img src=x onerror=alert(1)>" + "W" * 50
    picture = Image.new("RGB", (2, 40), "white")
    picture.paste("blue", (0, 0, 2, 20))
    picture.save(tmp_path / "plan.png")
    plan = FloorPlan(str(tmp_path / "plan.png"), (0, 0), (4, 4))
    write_site(
        replace(SITE, name=name, zones=(Zone(name, box(0, 0, 1, 1)),), plan=plan), tmp_path / "odd.toml"
    )
    with served(Store(model_path, tmp_path / "odd.toml"), HandFeed()) as room:
        room.play(1)
        page.goto(room.url)
        expect(page.locator("h1, .zone-row b")).to_have_text([name, name])
        assert not page.locator("img").count()
        assert_in_view(page, "#plan", "#status")
        until(lambda: floor_colour(page, (2, 3))[0] < 150)
        assert floor_colour(page, (2, 1))[0] > 200


def test_a_picture_that_is_replaced_or_unreadable_is_noticed(page, model_path, tmp_path):
    path = tmp_path / "plan.png"
    Image.new("RGB", (9, 9), "blue").save(path)
    write_site(replace(SITE, plan=FloorPlan(str(path), (0, 0), (4, 4))), tmp_path / "site.toml")
    with served(Store(model_path, tmp_path / "site.toml"), HandFeed()) as room:
        room.play(1)
        page.goto(room.url)
        until(lambda: floor_colour(page, (1, 1))[0] < 150)
        path.write_text("not a picture")
        expect(page.locator("#warnings")).to_contain_text("plan.png cannot be read")
        assert_in_view(page, "#plan", "#warnings")
        Image.new("RGB", (9, 9), "red").save(path)
        until(lambda: floor_colour(page, (1, 1))[2] < 150)
        expect(page.locator("#warnings")).to_be_hidden()


def test_a_replaced_or_missing_token_gives_a_readable_page_without_the_room(page, model_path):
    with served(Store(model_path), HandFeed(), "old") as room:
        page.goto(f"{room.url}?token=old")
        expect(page.locator("h1")).to_have_text("Lounge")
    with served(Store(model_path), HandFeed(), "new", port=room.http.base_url.port):
        expect(page.locator("#refusal")).to_contain_text("has been replaced. Open the new link")
        assert "Lounge" not in page.content()
        page.goto(room.url)
        expect(page.locator("#refusal p")).to_have_css("font-size", "17px")
        assert_in_view(page, "#refusal")


def test_a_finished_replay_is_no_fault_and_plays_again(page, model_path, tmp_path):
    write_recording(tmp_path / "walk.csv", SimulatedRoom(SITE).record(Truth((Span(0, 4, SOFA_M),))))
    with started(model_path, tmp_path / "walk.csv", "--speed", "2", "--listen", "0") as (process, _):
        page.goto(str(process.link))
        expect(page.locator("#status")).to_have_text("Finished")
        assert not page.locator(".bad:visible").count()
        page.tap("#play-again")
        expect(page.locator(".zone.occupied")).to_have_text("Sofa")
        expect(page.locator("#play-again")).to_be_visible()


def test_a_brokers_fault_is_in_view(page, model_path, broker):
    with served(Store(model_path), HandFeed(), mqtt=MqttOptions(parse_broker(broker.url))) as room:
        page.goto(room.url)
        expect(page.locator("#network-notes")).to_contain_text("MQTT broker: connected")
        broker.stop()
        expect(page.locator("#warnings")).to_contain_text("MQTT broker")
        assert_in_view(page, "#plan", "#warnings")
        page.tap("#open-calibrate")  # a long card, which pushes it down
        expect(page.locator("#briefing")).not_to_be_empty()
        page.tap("#show-warnings")
        assert_in_view(page, "#plan", "#warnings")


def test_a_page_of_another_origin_gets_nothing_through_the_browser(page, room, tmp_path):
    (tmp_path / "index.html").write_text("<p>Another site")
    attempts = """async (url) => {
        const body = JSON.stringify({ do: "erase", name: "Sofa" });
        const worked = (promise) => promise.then(() => true, () => false);
        await worked(fetch(url + "api/command", { method: "POST", mode: "no-cors", body }));
        const line = new WebSocket(url.replace("http", "ws") + "api/stream");
        const streamed = new Promise((yes, no) => Object.assign(line, { onmessage: yes, onerror: no }));
        const json = { method: "POST", body, headers: { "Content-Type": "application/json" } };
        const fetched = [fetch(url + "api/state"), fetch(url + "api/command", json)];
        return Promise.all([streamed, ...fetched].map(worked));
    }"""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert page.evaluate(attempts, room.url) == [False, False, False]
    assert room.store.site.zones == SITE.zones
    page.goto(room.url)
    assert page.evaluate(attempts, room.url) == [True, True, True]
