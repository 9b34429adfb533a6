"""PGFE-ELM as a method, as its paper describes it; docs/papers.md names the paper."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import msgspec
import numpy as np

from shadowloc.arrays import Floats
from shadowloc.errors import ShadowlocError
from shadowloc.localize import pgfe_layer
from shadowloc.localize.link_model import effects, typical_strengths_db
from shadowloc.localize.links import Links
from shadowloc.localize.method import Arrays, Built
from shadowloc.localize.pgfe_layer import PgfeLayer
from shadowloc.localize.presence import as_site_reports
from shadowloc.localize.schema import Column, checked
from shadowloc.localize.training_set import TrainingSet
from shadowloc.localize.validation import Validation, folds
from shadowloc.recording import elapsed_ms
from shadowloc.site import Site
from shadowloc.track import first_xy_m
from shadowloc_codegen.block import pack
from shadowloc_codegen.kernel import Kernel, lib
from shadowloc_codegen.network import FEATURES_PER_ROOT_DB, PgfeNetwork, Presence, Radios

MOST_WEIGHTS = 400_000
_RARELY = 0.02
_EVIDENCE_S = 0.3
_ALWAYS = Presence(0, 0, _EVIDENCE_S)

# In the order of the fields of PgfeLayer, which says what each array means.
_LAYER = {
    "layer.input_low": Column("f8", ("inputs",)),
    "layer.input_high": Column("f8", ("inputs",)),
    "layer.weights": Column("f8", ("units", "inputs")),
    "layer.bias": Column("f8", ("units",)),
    "layer.gram": Column("f8", ("units", "units")),
    "layer.cross": Column("f8", ("units", 2)),
}


class Settings(msgspec.Struct, frozen=True):
    """The paper has no test of presence. Ours is the sum of the three strongest features."""

    c: float
    empty_root_db: float  # a high sum with nobody there
    person_root_db: float  # and a low one with someone
    host_only: bool = False
    seed: int = 0


@dataclass(frozen=True)
class PgfeElm:
    name: ClassVar[str] = "pgfe"
    title: ClassVar[str] = "PGFE-ELM"
    setting_names: ClassVar[tuple[str, ...]] = "host_only", "links", "hidden", "c", "seed"

    settings: Settings
    layer: PgfeLayer

    @classmethod
    def train(
        cls,
        data: TrainingSet,
        host_only: bool = False,
        links: int = 3,
        hidden: int = 10,
        c: float = 100.0,
        seed: int = 0,
    ) -> tuple["PgfeElm", Built]:
        """`links`, `hidden` and `c` are the paper's n, L and C."""
        if not (1 <= hidden <= 2000 and 0 < c < np.inf and 3 * links * hidden <= MOST_WEIGHTS):
            raise ShadowlocError(
                f"PGFE needs 1 to 2000 hidden units, at most {MOST_WEIGHTS:,} weights, and C above 0"
            )
        site, examples = data.site, data.examples
        if not len(examples):
            raise ShadowlocError(f"{data.name}: PGFE needs rounds with one person at a known place")
        rows = _example_rows(data, links)
        blank = cls(Settings(c, 0, 0, host_only), pgfe_layer.draw_layer(rows, hidden, seed))
        found_m = np.zeros_like(examples.xy_m)
        for held in folds(examples):
            fold = replace(
                blank, layer=pgfe_layer.learn(blank.layer, site, rows[~held], examples.xy_m[~held])
            )
            rounds = examples[held]
            fixes = Kernel(pack(fold._network(site, data.links, _ALWAYS))).locate(
                rounds.rss_dbm, rounds.elapsed_ms
            )
            found_m[held] = first_xy_m(fixes)
        layer = pgfe_layer.learn(blank.layer, site, rows, examples.xy_m)
        levels = replace(blank, layer=layer)._presence_levels(data)
        learnt = cls(Settings(c, *levels, host_only, seed), layer)
        return learnt, Built(learnt.build(site, data.links).block, Validation.of(examples, found_m))

    @property
    def options(self) -> dict[str, Any]:
        hidden, inputs = self.layer.weights.shape
        return {
            "host_only": self.settings.host_only,
            "links": inputs // 3,
            "hidden": hidden,
            "c": self.settings.c,
            "seed": self.settings.seed,
        }

    @property
    def chosen(self) -> dict[str, Any]:
        return {}

    def updated(self, data: TrainingSet, keep: float, grow: bool) -> "PgfeElm":
        rows = _example_rows(data, self.options["links"])
        return replace(self, layer=pgfe_layer.learn(self.layer, data.site, rows, data.examples.xy_m, keep))

    def build(self, site: Site, links: Links) -> Built:
        return Built(pack(as_site_reports(self._network(site, links, self._presence), site)), None)

    def radios(self, site: Site, links: Links) -> Radios:
        return pgfe_layer.plain_radios(site, links)

    def rounding_m(self, site: Site, links: Links) -> float:
        network = pgfe_layer.pgfe_network(site, links, self.layer, self.settings.c, _ALWAYS, host_only=True)
        centres_m = network.grid.centres_m
        change_db = np.tensordot(
            typical_strengths_db(), effects(site, centres_m[:: 1 + len(centres_m) // 1000]), 1
        )
        shadows = np.sqrt(np.minimum(change_db, pgfe_layer.CHANGE_MAX_DB) * pgfe_layer.LINK_WEIGHT)
        fixes, _ = Kernel(pack(network)).trace_shadows(shadows)
        fixed_m = first_xy_m(fixes)
        return float(
            np.linalg.norm(fixed_m - pgfe_layer.float_positions_m(site, network, shadows), axis=1).mean()
        )

    def limits(self, site: Site, built: Built) -> Iterator[str]:
        if self._presence.enter > self.settings.person_root_db * math.sqrt(pgfe_layer.LINK_WEIGHT):
            yield (
                "In places a person changes the links no more than the empty room does, and will be missed."
                " Check that the room was really empty, and see `host doctor` for noisy links."
            )

    def stored(self, links: Links) -> tuple[dict[str, Any], Arrays]:
        arrays = (array.astype("f8") for array in vars(self.layer).values())
        return msgspec.to_builtins(self.settings), dict(zip(_LAYER, arrays, strict=True))

    @classmethod
    def from_stored(cls, settings: dict[str, Any], arrays: Arrays, links: Links) -> "PgfeElm":
        known, layer = msgspec.convert(settings, Settings), PgfeLayer(*checked(_LAYER, arrays, links))
        if known.c <= 0 or len(layer.input_low) % 3 or (layer.input_high <= layer.input_low).any():
            raise ValueError("its layer is not one of PGFE's")
        return cls(known, layer)

    @property
    def _presence(self) -> Presence:
        """If noise and signal overlap, it is better to miss a weak person than to invent one."""
        scale = math.sqrt(pgfe_layer.LINK_WEIGHT)
        empty, person = scale * self.settings.empty_root_db, scale * self.settings.person_root_db
        noise = max(empty, 0.4 * person)
        enter = max(math.sqrt(noise * person), 1.15 * noise)
        return Presence(enter, math.sqrt(noise * enter), _EVIDENCE_S)

    def _network(self, site: Site, links: Links, presence: Presence) -> PgfeNetwork:
        return pgfe_layer.pgfe_network(
            site, links, self.layer, self.settings.c, presence, self.settings.host_only
        )

    def _presence_levels(self, data: TrainingSet) -> tuple[float, float]:
        block = pack(self._network(data.site, data.links, _ALWAYS))
        unit = lib.PGFE_EVIDENCE_GAIN * FEATURES_PER_ROOT_DB * math.sqrt(pgfe_layer.LINK_WEIGHT)
        seen = Kernel(block).trace(data.examples.rss_dbm, data.examples.elapsed_ms)[1].evidence / unit
        person = float(np.quantile(seen, _RARELY))
        if not data.empty:
            return 0.7 * person, person  # a guess
        rounds = max(data.empty, key=len)
        seen = Kernel(block).trace(rounds.rss_dbm, elapsed_ms(rounds.time_s))[1].evidence / unit
        return float(np.quantile(seen, 1 - _RARELY)), person


def _example_rows(data: TrainingSet, links: int) -> Floats:
    """The hidden layer's inputs for the examples."""
    site, radios = data.site, pgfe_layer.plain_radios(data.site, data.links)
    return pgfe_layer.inputs(
        site, pgfe_layer.published_features(site, radios, data.examples.shadows(radios), links)
    )
