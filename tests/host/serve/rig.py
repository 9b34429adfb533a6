"""A served room, a broker and a browser, all on loopback, for the tests and the benchmark."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import httpx
import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from shadowloc.localize.locator import Locator
from shadowloc.recording import NOT_HEARD, Recording
from shadowloc.room.layouts import rectangle_site
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.serve.service import serving
from shadowloc.serve.web import address
from shadowloc.site import Zone
from shadowloc.track import Track

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ROUND_S = 0.1
SOFA_M, DESK_M = (1.0, 3.0), (3.0, 1.0)


def box(left, bottom, right, top):
    return (left, bottom), (right, bottom), (right, top), (left, top)


SITE = replace(
    rectangle_site(4, 4, 12, (11, 16, 21, 26)),
    name="Lounge",
    round_period_s=0.0,
    zones=(Zone("Sofa", box(0, 2, 2, 4)), Zone("Desk", box(2, 0, 4, 2))),
)


def until(condition, timeout_s=20):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class HandFeed:
    """The simulated room, a round whenever the test asks, under whichever label the test wants."""

    name = "the test"

    def __init__(self, site=SITE, source="simulated", recorded=False):
        self.site, self.source, self.recorded = site, source, recorded
        self.room = SimulatedRoom(site)
        self.time_s, self.script, self.stopped = 0.0, None, ""
        self.supplies = {}
        self.absent = False  # the person ignores the directions, and stays out

    def trouble(self, silent_s):
        return self.stopped

    def follow(self, truth):
        self.script = truth

    def supplies_v(self):
        return self.supplies

    def set_full_rate(self, full_rate):
        self.full_rate = full_rate

    def next_round(self, people=(), dead=(), weak=()):
        self.time_s = round(self.time_s + ROUND_S, 3)
        self.stopped = ""
        time_s, site = np.array([self.time_s]), self.site
        if self.script and not self.absent:
            labels = self.script.at(time_s)
            people = labels.xy_m[0, : max(labels.count[0], 0)]
        rss_dbm = self.room.rss_dbm(people)
        for index in map(site.node_ids.index, weak):
            for links in rss_dbm[:, index], rss_dbm[:, :, index]:
                links[links != NOT_HEARD] = -92
        indices = [site.node_ids.index(node_id) for node_id in dead]
        rss_dbm[:, indices] = rss_dbm[:, :, indices] = NOT_HEARD
        return Recording(time_s, rss_dbm[None], site.node_ids, site.radio_channels, self.source)


class Served:
    def __init__(self, service, feed, store, url, http):
        self.service, self.feed, self.store, self.url, self.http = service, feed, store, url, http
        self.hears = True  # whether a walk that the test leads has its cues played

    def play(self, seconds, *people, **faults):
        for _ in range(round(seconds / ROUND_S)):
            self.service.take(self.feed.next_round(people, **faults))
            if self.hears and (cues := self.service.calibrator.view.cues):
                self.service.calibrator.heard("", cues[-1][0])
        return self.service.monitor.snapshot

    def show(self, seconds, status, *people):
        """As `play`, but with made-up results. Each person is x_m, y_m, radius_m and moving."""
        places = np.array([[*people, [np.nan] * 4]])
        numbers = np.array([[*range(1, len(people) + 1), 0]])

        def locate(_, one_round):
            details = {"radius_m": places[..., 2], "moving": places[..., 3] == 1}
            return Track(one_round.time_s, np.array([status]), numbers, places[..., :2], **details)

        with patch.object(Locator, "locate", locate):
            return self.play(seconds)

    def unplug(self):
        self.feed.stopped = "No data from the sink."
        self.service.monitor.check_feed()

    def state(self):
        return self.http.get("/api/state").json()

    def ask(self, do, **fields):
        return self.http.post("/api/command", json={"do": do, **fields})

    def finish_guidance(self):
        """Follows the directions to their end, and returns the outcome."""
        calibrator = self.service.calibrator
        while calibrator.view.guidance:
            self.play(1)
        until(lambda: not calibrator.view.learning, 120)
        return calibrator.view.outcome


@contextmanager
def served(store, feed, token=None, mqtt=None, port=0, **more):
    with (
        address.listen(str(port)) as listener,
        serving(store, feed, listener, token, mqtt, **more) as service,
    ):
        url = address.links(listener, None)[0]
        with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=30) as http:
            yield Served(service, feed, store, url, http)


@contextmanager
def started(*arguments):
    """Runs `host serve`. Yields the process, and a client for its page by way of loopback."""
    command = [Path(sys.executable).with_name("host"), "serve", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        try:
            link = httpx.URL(process.stdout.readline().strip())
            assert link.port, process.stderr.read()
            process.link, base = link, f"http://127.0.0.1:{link.port}"
            with httpx.Client(base_url=base, params=link.params, trust_env=False, timeout=30) as http:
                yield process, http
        finally:
            process.kill()


class Mosquitto:
    """It keeps nothing across a restart."""

    def __init__(self, folder, settings="allow_anonymous true"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._config = folder / "mosquitto.conf"
        # As root it would change to a user who cannot read the test's files.
        self._config.write_text(
            f"user root\nset_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self._config], stderr=subprocess.PIPE, text=True)
        assert any("running" in line for line in self.process.stderr), "mosquitto did not start"
        threading.Thread(target=self.process.stderr.read, daemon=True).start()
        return self

    def stop(self, *exception):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, stop


class Subscriber:
    """Hears every topic, as Home Assistant would."""

    def __init__(self, port, prepare=lambda client: None):
        self.messages = []
        self.client = Client(CallbackAPIVersion.VERSION2)
        ready = threading.Event()
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_subscribe = lambda *_: ready.set()
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        prepare(self.client)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert ready.wait(20)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.client.disconnect()
        self.client.loop_stop()

    def latest(self):
        """By topic, without those that have been removed."""
        payloads = {message.topic: message.payload.decode() for message in list(self.messages)}
        return {topic: payload for topic, payload in payloads.items() if payload}

    def history(self, ending):
        payloads = [
            message.payload.decode() for message in list(self.messages) if message.topic.endswith(ending)
        ]
        return [json.loads(payload) if payload.startswith("{") else payload for payload in payloads]

    def last(self, ending):
        return (self.history(ending) or [{}])[-1]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    flags = "gpu", "quic", "background-networking", "component-update", "sync"
    with sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{flag}" for flag in flags)]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)
        yield browser
        browser.close()
