"""Made-up pets and fans in the simulated flats: the figures of docs/simulation.md."""

import math
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from shadowloc.localize.locator import Locator
from shadowloc.localize.scoring import score
from shadowloc.room.simulation import SmallBody
from shadowloc.room.walks import random_walk
from shadowloc.site import Zone
from shadowloc.truth import Span, Truth
from tests.benchmarks.figures import Figure
from tests.flats import FLATS, box, flat
from tests.rooms import Room

BASIS = "simulated room"
SECONDS, ROUND_S = 120, 0.25
SIZES, SENSITIVITIES = (0.4, 0.6), (1.0, 0.3, 0.2)
FAN_M, FAN_AREA = (9.2, 0.8), Zone("fan", box(8.4, 0, 10, 1.6))


def fan(size):
    """Its head swings by 0.3 m and back, every 6 s."""
    ends_m = [(FAN_M[0] + 0.15 * math.cos(math.pi * swing), FAN_M[1]) for swing in range(SECONDS // 3 + 1)]
    swings = (Span(3 * swing, 3 * swing + 3, *ends) for swing, ends in enumerate(pairwise(ends_m)))
    return SmallBody(Truth(tuple(swings)), size)


def shares(home, size, sensitivity):
    """Of the rounds."""
    site, simulation, empty = home.site, home.simulation(), Truth((Span(0, SECONDS),))
    pet = SmallBody(random_walk(site, SECONDS, home.seed), size)
    model = home.model.with_site(replace(site, sensitivity=sensitivity))
    ignoring = model.with_site(replace(model.site, ignored=(FAN_AREA,)))

    three = home.walk(SECONDS, (1, 2, 3))

    def scored(model, truth, body):
        return score(Locator(model).locate(simulation.record(truth, ROUND_S, [body])), truth)

    return {
        "a pet alone is listed": scored(model, empty, pet).ghost_rate,
        "a person and a pet count as one": scored(model, random_walk(site, SECONDS), pet).counted_rate,
        "three people are counted": score(Locator(model).locate(three), three.truth).counted_rate,
        "a fan is listed": scored(model, empty, fan(size)).ghost_rate,
        "a fan in an ignored area is listed": scored(ignoring, empty, fan(size)).ghost_rate,
    }


def run(data_dir):
    homes = [Room(flat(name), seed) for seed, name in enumerate(FLATS, 100)]
    for size, sensitivity in product(SIZES, SENSITIVITIES):
        found = [shares(home, size, sensitivity) for home in homes]
        for what in found[0]:
            share = 100 * np.mean([each[what] for each in found])
            yield Figure(f"size {size}, sensitivity {sensitivity}: {what}", share, "%", BASIS)
