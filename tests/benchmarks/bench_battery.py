"""Nodes on batteries: what they draw on the emulated network, and what sleep and the idle period cost."""

import numpy as np

from shadowloc.emulator import Quirks
from shadowloc.link.battery import STILL_SHARE, days_on_cells
from shadowloc.localize.locator import Locator
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.truth import Span, Truth
from tests.benchmarks.figures import Figure
from tests.firmware.batteries import Visitor, age_search, metered
from tests.firmware.rig import Rig, model_of, site_of

CHIP, ROOM = "emulated chip", "simulated room"
SIDE_M = 6.0
SITE = site_of(16, side_m=SIDE_M, round_period_s=1.0)
IDLING = site_of(16, side_m=SIDE_M, round_period_s=1.0, idle_period_s=4.0)
CLOCKS = {
    "0.5% fast": Quirks(rc_error=0.005),
    "0.5% slow": Quirks(rc_error=-0.005),
    "off by up to 0.5%, anew at each waking": Quirks(rc_scatter=0.005),
}
ENTRIES = 40
STANDS = 12


def steady(rig, rounds):
    with metered(rig) as meter:
        recording = rig.take(rounds)
    return meter.most_ma, 100 * rig.delivered(recording)


def on_cells(name, quirks, model):
    rig = Rig(SITE, ppm=40, quirks=quirks).join()
    busy_ma, delivered = steady(rig, 300)
    yield Figure(
        f"16 x 4, a round a second, RC clock {name}: the most of any node", busy_ma, "mA", CHIP, at_most=3
    )
    yield Figure("  readings delivered", delivered, "%", CHIP, at_least=99)
    yield Figure("  on two AA cells", days_on_cells(busy_ma), "days", CHIP, at_least=31)
    rig = Rig(IDLING, model.block, ppm=40, quirks=quirks).join()
    rig.rss_dbm = SimulatedRoom(SITE, loss=0).rss_dbm()
    rig.network.set_rss(rig.rss_dbm, SITE.radio_channels)
    rig.take(45)
    idle_ma, delivered = steady(rig, 75)
    yield Figure("  in an empty room, a round in 4 s", idle_ma, "mA", CHIP)
    yield Figure("  readings delivered", delivered, "%", CHIP, at_least=99)
    days = days_on_cells(busy_ma + STILL_SHARE * (idle_ma - busy_ma))
    yield Figure("  empty for 16 hours a day", days, "days", CHIP, at_least=None if quirks.rc_scatter else 91)


def under_loss():
    for period_s in 0.3, 1.0, 4.0:
        rig = Rig(site_of(16, round_period_s=period_s), ppm=40, quirks=Quirks(rc_error=0.003)).join()
        rig.take(40)
        rig.network.loss = 0.2
        most_ma, delivered = steady(rig, 150)
        yield Figure(
            f"At 20% loss, a round in {period_s:g} s: readings, of a possible 64", delivered, "%", CHIP
        )
        yield Figure("  the most of any node", most_ma, "mA", CHIP)


def searching():
    for age_s in 60, 600:
        missing, waits_s = 0, []
        for seed in range(10):
            rig = Rig(SITE, seed=seed, ppm=40)
            rig.network.run(0.1)
            age_search(rig, age_s)
            with metered(rig) as meter:
                rig.network.run(20 + seed / 3 if seed else 120)
            if not seed:
                yield Figure(f"With no sink for {age_s} s", meter.most_ma, "mA", CHIP)
            start_s = rig.network.time_s
            missing += len(rig.attach().sink.wait_for_nodes())
            waits_s.append(rig.network.time_s - start_s)
        yield Figure("  a command then has all 16 nodes, worst of 10", max(waits_s), "s", CHIP)
        yield Figure("  nodes that it went on without", missing, "nodes", CHIP, at_most=0)


def after_a_day():
    rig = Rig(SITE, ppm=40).join()
    rig.take(2)
    rig.sink_chip.power_off()
    rig.network.run(3)
    age_search(rig, 86400)
    with metered(rig) as meter:
        rig.network.run(200)
    yield Figure("With no sink for a day, after a network that slept", meter.most_ma, "mA", CHIP)
    rig.sink_chip.power_on()
    rig.network.run(0.1)
    start_s = rig.network.time_s
    yield Figure(
        "  nodes that a command then went on without",
        len(rig.attach().sink.wait_for_nodes()),
        "nodes",
        CHIP,
        at_most=0,
    )
    yield Figure("  after", rig.network.time_s - start_s, "s", CHIP)


def entries(model):
    """At any moment of the idle period, from a wall, at 1 m/s for 3 m. Timed until the sink prints it."""
    rig = Rig(IDLING, model.block, ppm=40, quirks=Quirks(rc_error=0.005))
    visitor, random, waits_s = Visitor(rig), np.random.default_rng(0), []
    for entry in range(ENTRIES):
        visitor.place_m = None
        rig.network.run(45)
        rig.sink_chip.receive()
        while not rig.sink_chip.receive():  # until a round has just been located
            rig.network.run(0.02)
        rig.network.run(IDLING.idle_period_s * (entry + 0.5) / ENTRIES)
        entered_s, along_m = rig.network.time_s, SIDE_M * random.uniform(0.25, 0.75)
        visitor.place_m = lambda now_s, along_m=along_m, start_s=entered_s: (along_m, min(now_s - start_s, 3))
        rig.sink_chip.receive()
        while b"person=" not in rig.sink_chip.receive() and rig.network.time_s < entered_s + 20:
            rig.network.run(0.02)
        waits_s.append(rig.network.time_s - entered_s)
    yield Figure(
        f"Someone enters an idling room: seen after, worst of {ENTRIES}", max(waits_s), "s", CHIP, at_most=5
    )
    yield Figure("  within 5 s", 100 * np.mean(np.array(waits_s) <= 5), "%", CHIP)
    yield Figure("  on average", np.mean(waits_s), "s", CHIP)


def keeping_still(model):
    """Walks in at a round a second, and then stands for half an hour."""
    for period_s in 1.0, 2.5, 4.0:
        seen, random = [], np.random.default_rng(0)
        for _ in range(STANDS):
            room, place_m = SimulatedRoom(SITE), tuple(random.uniform(0.5, SIDE_M - 0.5, 2))
            locator = Locator(model)
            locator.locate(
                room.record(Truth((Span(0, 10), Span(10, 15, (3, 0), place_m), Span(15, 45, place_m))), 1)
            )
            track = locator.locate(room.record(Truth((Span(45, 1845, place_m),)), period_s))
            seen.append(np.mean([len(fix.people) == 1 for fix in track]))
        what = f"Someone keeps still for half an hour, a round in {period_s:g} s: rounds with the right count"
        yield Figure(what, 100 * np.mean(seen), "%", ROOM)


def moved_furniture(model):
    """Four pairs of nodes change by about 5 dB every ten minutes."""
    for period_s in 1.0, 2.5, 4.0:
        room, locator, counts = SimulatedRoom(SITE), Locator(model), []
        for start_s in range(0, 7200, 600):
            rounds = room.record(Truth((Span(start_s, start_s + 600),)), period_s)
            counts += [len(fix.people) for fix in locator.locate(rounds)]
            room.move_furniture()
        what = f"An empty room whose furniture moves, a round in {period_s:g} s: rounds with someone"
        yield Figure(what, 100 * np.mean(np.array(counts) > 0), "%", ROOM)


def run(data_dir):
    model = model_of(site_of(16, side_m=SIDE_M), walk_s=240).with_site(IDLING)
    for name, quirks in CLOCKS.items():
        yield from on_cells(name, quirks, model)
    yield from under_loss()
    yield from searching()
    yield from after_a_day()
    yield from entries(model)
    yield from keeping_still(model)
    yield from moved_furniture(model)
