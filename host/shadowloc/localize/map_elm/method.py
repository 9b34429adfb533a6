"""The map ELM as a method: what it learns, how it learns more, and its part of a model file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import msgspec
import numpy as np

from shadowloc.errors import ShadowlocError
from shadowloc.localize import constants
from shadowloc.localize.examples import Examples
from shadowloc.localize.features import features_of
from shadowloc.localize.links import Links
from shadowloc.localize.map_elm.measured import MOST_STRETCH_ROUNDS, Places, Sample
from shadowloc.localize.method import Arrays, Built
from shadowloc.localize.presence import as_site_reports
from shadowloc.localize.schema import Column, checked
from shadowloc.localize.training_set import TrainingSet
from shadowloc.localize.validation import Validation
from shadowloc.recording import elapsed_ms
from shadowloc.site import Site
from shadowloc_codegen.block import pack
from shadowloc_codegen.kernel import lib
from shadowloc_codegen.network import MapNetwork, Radios

if TYPE_CHECKING:
    from shadowloc.localize.map_elm.fitting import Calibrated

# An update weighs at least as much as so many readings, so that a correction at one place takes effect there.
LEAST_UPDATE_WEIGHT = 40
NODES_FOR_SEVERAL = 12

# What training tries, the usual value first. Indoors a body raises as many links as it lowers, and most of
# what the link model misses is lasting. In the open, neither holds. A walker may also lag the times given.
CHOICES: dict[str, tuple[Any, ...]] = {
    "counts_rises": (True, False),
    "lag_s": (0.0, 0.6, 1.2),
    "variance": (0.8, 0.1),
}


class Settings(msgspec.Struct, frozen=True):
    counts_rises: bool  # whether a rise in RSS is shadow too, or only attenuation
    change_max_db: Annotated[int, msgspec.Meta(ge=1, le=63)]
    lag_s: Annotated[float, msgspec.Meta(ge=0, le=10)]  # by which the readings trail their labels
    # Of what the link model misses, which is the room's own and not fading.
    variance: Annotated[float, msgspec.Meta(gt=0, lt=1e3)]
    host_only: bool


def _sample_columns(prefix: str) -> dict[str, Column]:
    return {
        f"{prefix}.change_db": Column("i1", (prefix, "<=channels", "<=nodes", "<=nodes")),
        f"{prefix}.elapsed_ms": Column("u2", (prefix,)),
        f"{prefix}.xy_m": Column("f8", (prefix, 2), finite=prefix == "walk"),
        f"{prefix}.stretch": Column("i4", (prefix,), least=0),
        f"{prefix}.weight": Column("f8", (prefix,), least=0),
    }


# In the order of the fields of Places and Sample, which say what each array means.
_PLACES = {
    "places.xy_m": Column("f8", ("places", 2)),
    "places.rounds": Column("f8", ("places",), least=0),
    "places.weight": Column("f8", ("places",), least=1e-30),
    "places.stretch": Column("i4", ("places",)),
    "places.features_root_db": Column("f4", ("places", 2, "<=pairs"), least=0, finite=False),
}
_WALK, _EMPTY = _sample_columns("walk"), _sample_columns("empty")


@dataclass(frozen=True)
class MapElm:
    name: ClassVar[str] = "map"
    title: ClassVar[str] = "map ELM"
    setting_names: ClassVar[tuple[str, ...]] = Settings.__struct_fields__

    settings: Settings
    places: Places
    walk: Sample  # rounds with one person
    empty: Sample

    @classmethod
    def train(cls, data: TrainingSet, host_only: bool = False, **given: Any) -> tuple["MapElm", Built]:
        """Changes one setting after another, of those not given, for as long as the held-out error falls."""

        def trial(settings: Settings) -> tuple[MapElm, Built]:
            learnt = cls._of(data, settings)
            return learnt, learnt.build(data.site, data.links)

        usual = {name: values[0] for name, values in CHOICES.items()}
        usual |= {"change_max_db": constants.CHANGE_MAX_DB, "host_only": bool(host_only)}
        best = trial(_checked(usual | given))
        for name, values in CHOICES.items():
            for value in () if name in given else values[1:]:
                if not (known := best[1].validation):
                    return best
                other = trial(msgspec.structs.replace(best[0].settings, **{name: value}))
                if not other[1].validation or other[1].validation.mean_m >= known.mean_m:
                    break
                best = other
        return best

    @classmethod
    def _of(cls, data: TrainingSet, settings: Settings, first_stretch: int = 0) -> "MapElm":
        site, links, radios = data.site, data.links, _radios(data.site, data.links, settings)
        examples = replace(data.examples, stretch=data.examples.stretch + first_stretch)
        # A calibration may run at the full rate. Motion is learnt over the site's own round period.
        step = examples.rounds_in(site.round_period_s)
        features = np.empty((2, len(examples), len(radios.pairs)), np.float32)
        for first in range(step):
            rounds = examples.every(step, first)
            features[:, first::step] = features_of(radios, rounds.rss_dbm, rounds.elapsed_ms)
        features[lib.MOTION, ~examples.moved] = np.nan
        walk = Sample.of(examples.every(step), site, links)
        empty = examples[np.zeros(len(examples), bool)]
        if data.empty:
            last = max(data.empty, key=len)[-MOST_STRETCH_ROUNDS:]
            empty = Examples(
                last.rss_dbm,
                elapsed_ms(last.time_s),
                np.full((len(last), 2), np.nan),
                np.zeros(len(last), int),
            )
        places = Places.of(examples, features, settings.lag_s, site, links).bounded(walk.stretch)
        return cls(settings, places, walk, Sample.of(empty, site, links))

    @property
    def options(self) -> dict[str, Any]:
        return {"host_only": self.settings.host_only}

    @property
    def chosen(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self.settings)

    def updated(self, data: TrainingSet, keep: float, grow: bool) -> "MapElm":
        """Without `grow` the radio map stays as it is, and only beta learns from the new rounds."""
        used = np.concatenate([[0], self.places.stretch, self.walk.stretch])
        new = self._of(data, self.settings, int(used.max()))
        walk = replace(self.walk, weight=keep * self.walk.weight)
        walk, places = walk[walk.weight > 1e-3] + new.walk, self.places
        if grow or not len(places):
            places = replace(places, weight=keep * places.weight)
            emphasis = max(1, LEAST_UPDATE_WEIGHT / new.places.weight.sum())
            places = places[places.weight > 1e-3] + replace(new.places, weight=emphasis * new.places.weight)
        return MapElm(
            self.settings, places.bounded(walk.stretch), walk, new.empty if len(new.empty) else self.empty
        )

    def build(self, site: Site, links: Links) -> Built:
        network, validation = self.network(site, links)
        return Built(pack(as_site_reports(network, site)), validation)

    def network(self, site: Site, links: Links) -> tuple[MapNetwork, Validation | None]:
        from shadowloc.localize.map_elm.fitting import fit  # it loads the solver, which locating does without

        return fit(self._calibrated(site, links), self.settings.variance, self.settings.host_only)

    def radios(self, site: Site, links: Links) -> Radios:
        return _radios(site, links, self.settings)

    def rounding_m(self, site: Site, links: Links) -> float:
        from shadowloc.localize.map_elm.fitting import rounding_m

        return rounding_m(self.network(site, links)[0])

    def limits(self, site: Site, built: Built) -> Iterator[str]:
        if len(site.nodes) < NODES_FOR_SEVERAL and built.validation:
            yield "With so few nodes, one person changes most links, and a third will seldom be counted."

    def stored(self, links: Links) -> tuple[dict[str, Any], Arrays]:
        columns = (_PLACES, self.places), (_WALK, self.walk), (_EMPTY, self.empty)
        arrays = {
            name: array.astype(column.dtype, copy=False)
            for schema, rows in columns
            for (name, column), array in zip(schema.items(), vars(rows).values(), strict=True)
        }
        return msgspec.to_builtins(self.settings), arrays

    @classmethod
    def from_stored(cls, settings: dict[str, Any], arrays: Arrays, links: Links) -> "MapElm":
        places, walk, empty = (checked(schema, arrays, links) for schema in (_PLACES, _WALK, _EMPTY))
        return cls(msgspec.convert(settings, Settings), Places(*places), Sample(*walk), Sample(*empty))

    def _calibrated(self, site: Site, links: Links) -> "Calibrated":
        from shadowloc.localize.map_elm.fitting import Calibrated

        places = self.places.for_pairs(links.pair_columns(site), links.pair_count)
        walk, empty = self.walk.replayed(site, links), self.empty.replayed(site, links)
        return Calibrated(site, self.radios(site, links), places, walk, self.walk.weight, empty)


def _checked(given: dict[str, Any]) -> Settings:
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in given.items()}
    try:
        return msgspec.convert(plain, Settings)
    except msgspec.ValidationError as error:
        raise ShadowlocError(f"a setting of the map ELM is wrong: {error}") from error


def _radios(site: Site, links: Links, settings: Settings) -> Radios:
    return replace(
        links.radios(site), counts_rises=settings.counts_rises, change_max_db=settings.change_max_db
    )
