"""Features and labels as arrays. The features are the kernel's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shadowloc.arrays import Bools, Floats, Ints
from shadowloc.errors import ShadowlocError
from shadowloc.localize import pgfe_layer
from shadowloc.localize.examples import STRETCH_S, Examples
from shadowloc.localize.features import features_of
from shadowloc.localize.links import Links
from shadowloc.localize.model import Model
from shadowloc.recording import Recording, check_fits, elapsed_ms
from shadowloc.site import Site
from shadowloc.truth import Labels, Truth
from shadowloc_codegen.kernel import lib
from shadowloc_codegen.network import pair_nodes


@dataclass(frozen=True)
class Features:
    """A row for each round. A pair that was not heard has NaN, as motion has after a gap."""

    site: Site
    recording: Ints  # (rows,) its index in the list given
    time_s: Floats
    shadow: Floats  # (rows, pairs), in root dB
    motion: Floats
    change_db: (
        Floats  # (rows, pairs): the mean change from the baseline, with every link alike, as PGFE has it
    )
    count: Ints  # of people, or -1 if the truth does not say
    people_xy_m: Floats  # (rows, most people, 2), NaN where there is no position
    stretch: Ints  # rows of one stand, or of a few seconds otherwise, share a number

    def __len__(self) -> int:
        return len(self.time_s)

    def __getitem__(self, rows: slice | Ints | Bools) -> "Features":
        return replace(self, **{name: array[rows] for name, array in vars(self).items() if name != "site"})

    @property
    def pairs(self) -> Ints:
        """(pairs, 2): the ids of each column's nodes."""
        ids: Ints = np.array(self.site.node_ids)[np.transpose(pair_nodes(len(self.site.nodes)))]
        return ids

    @property
    def alone(self) -> Bools:
        """The rows with one person, at a known place."""
        return Labels(self.count, self.people_xy_m, self.stretch).alone

    @property
    def xy_m(self) -> Floats:
        """(rows, 2), NaN but in the rows with one person."""
        return np.where(self.alone[:, None], self.people_xy_m[:, 0], np.nan)

    @property
    def cues(self) -> Floats:
        """(rows, 2 * pairs): shadow and then motion, with 0 for NaN, so that any regressor takes them."""
        return np.asarray(np.nan_to_num(np.hstack([self.shadow, self.motion])))

    def pgfe(self, links: int = 3, scaled: bool = True) -> Floats:
        return pgfe_features(self.site, self.change_db, links, scaled)


def features(model: Model, recordings: Sequence[Recording]) -> Features:
    """`model` lends its site and stored baseline, so test recordings are measured as training ones are."""
    if isinstance(recordings, Recording) or not recordings:
        raise ShadowlocError("give the recordings as a list, even if there is only one")
    parts = [_columns(model, recording, index) for index, recording in enumerate(recordings)]
    most = max(part["people_xy_m"].shape[1] for part in parts)
    for part in parts:
        more = most - part["people_xy_m"].shape[1]
        part["people_xy_m"] = np.pad(part["people_xy_m"], ((0, 0), (0, more), (0, 0)), constant_values=np.nan)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Features(model.site, **columns | {"stretch": np.cumsum(columns["stretch"]) - 1})


def pgfe_features(site: Site, change_db: Floats, links: int, scaled: bool) -> Floats:
    """(rows, 3 * links): x intercept, y intercept and change, for the most affected pair first."""
    unmeasured = Links.none().including(site)  # the kernel's choice of pairs needs no baseline
    shadows = np.sqrt(np.abs(change_db) * pgfe_layer.LINK_WEIGHT)
    published = pgfe_layer.published_features(site, pgfe_layer.plain_radios(site, unmeasured), shadows, links)
    return pgfe_layer.inputs(site, published) if scaled and len(published) else published


def _columns(model: Model, recording: Recording, index: int) -> dict[str, Any]:
    """Here `stretch` is 1 where one begins."""
    site, links = model.site, model.links
    check_fits(site, recording)
    rounds = recording.rss_dbm, elapsed_ms(recording.time_s)
    weighted = replace(model.learnt.radios(site, links), link_weights=links.radios(site).link_weights)
    cues, plain = (
        features_of(radios, *rounds) for radios in (weighted, pgfe_layer.plain_radios(site, links))
    )
    labels = (recording.truth or Truth()).at(recording.time_s)
    return {
        "recording": np.full(len(recording), index),
        "time_s": recording.time_s,
        "shadow": cues[lib.SHADOW],
        "motion": cues[lib.MOTION],
        "change_db": plain[lib.SHADOW] ** 2 / pgfe_layer.LINK_WEIGHT,
        "count": labels.count,
        "people_xy_m": labels.xy_m,
        "stretch": _stretch_begins(recording, labels),
    }


def _stretch_begins(recording: Recording, labels: Labels) -> Bools:
    """One person's stretches are those of training. Other rounds are cut by time, but not while all stand."""
    time_s, xy_m = recording.time_s, np.nan_to_num(labels.xy_m)
    standing = labels.placed & ~np.diff(xy_m, axis=0, prepend=xy_m[:1]).any(axis=(1, 2))
    clock_s = np.cumsum(np.diff(time_s, prepend=time_s[:1]) * ~standing)
    begins: Bools = np.diff(clock_s // STRETCH_S, prepend=-1) > 0
    begins |= np.diff(2 * labels.count + labels.placed, prepend=0) != 0
    begins[labels.alone] = np.diff(Examples.of([recording]).stretch, prepend=0) > 0
    return begins
