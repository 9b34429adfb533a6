"""The empty room: a baseline and a weight for every link between the nodes that a model has ever known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shadowloc.arrays import Floats, Ints
from shadowloc.errors import ShadowlocError
from shadowloc.localize import constants
from shadowloc.recording import NOT_HEARD, Recording
from shadowloc.site import Node, Site
from shadowloc_codegen.network import Radios, pair_nodes

SAME_PLACE_M = 0.05  # a node that has moved further counts as a new one
LEAST_HEARD_SHARE = 0.1  # the few readings of a link heard less often are its lucky peaks
LINK_WEIGHT_MAX = 2.0  # and at least its inverse
_MEDIAN_ROUNDS = 2000


@dataclass(frozen=True)
class Links:
    """Nodes are only ever appended, so what was learnt about a removed one is still there when it returns."""

    nodes: tuple[Node, ...]
    channels: tuple[int, ...]
    baseline_dbm: NDArray[np.int8]  # (channel, receiver, sender)
    weights: Floats  # the same shape; NaN until the link has been heard

    @classmethod
    def none(cls) -> "Links":
        return cls((), (), np.zeros((0, 0, 0), np.int8), np.zeros((0, 0, 0), np.float32))

    @property
    def pair_count(self) -> int:
        return math.comb(len(self.nodes), 2)

    def find(self, node: Node) -> int | None:
        for index, known in enumerate(self.nodes):
            if (
                known.id == node.id
                and math.dist((known.x_m, known.y_m), (node.x_m, node.y_m)) <= SAME_PLACE_M
            ):
                return index
        return None

    def including(self, site: Site) -> "Links":
        """With room for the site's nodes and channels; their new links have no baseline yet."""
        nodes = tuple(node for node in site.nodes if self.find(node) is None)
        channels = tuple(channel for channel in site.radio_channels if channel not in self.channels)
        growth = (0, len(channels)), (0, len(nodes)), (0, len(nodes))
        return Links(
            self.nodes + nodes,
            self.channels + channels,
            np.pad(self.baseline_dbm, growth, constant_values=NOT_HEARD),
            np.pad(self.weights, growth, constant_values=np.nan),
        )

    def pair_columns(self, site: Site) -> Ints:
        """Where each of the site's pairs stands among all known pairs."""
        ends = self._indices(site)[np.array(pair_nodes(len(site.nodes)))]
        high, low = ends.max(axis=0), ends.min(axis=0)
        columns: Ints = high * (high - 1) // 2 + low
        return columns

    def radios(self, site: Site) -> Radios:
        """With every link and pair of the site."""
        own = self.own(site)
        return Radios(
            site.node_ids,
            site.radio_channels,
            site.tx_power_dbm,
            site.round_period_s,
            self.baseline_dbm[own],
            np.nan_to_num(self.weights[own], nan=1.0),
            pairs=np.arange(math.comb(len(site.nodes), 2)),
            counts_rises=True,
            change_max_db=constants.CHANGE_MAX_DB,
            gap_s=constants.GAP_S,
            sweep_s=constants.SWEEP_S,
            mismatch_db=constants.MISMATCH_DB,
            idle_period_s=site.slowed_period_s,
        )

    def unmeasured(self, site: Site) -> list[int]:
        """The ids of the site's nodes that have no baseline on any link."""
        known = self.baseline_dbm[self.own(site)] != NOT_HEARD
        measured = known.any(axis=(0, 1)) | known.any(axis=(0, 2))
        return [node_id for node_id, has_one in zip(site.node_ids, measured, strict=True) if not has_one]

    def with_baseline(self, site: Site, baseline_dbm: NDArray[np.int8], only_new: bool = False) -> "Links":
        """Unheard links keep their old baseline. A weight is set once, since the hidden layer rests on it."""
        own = self.own(site)
        all_baselines, all_weights = self.baseline_dbm.copy(), self.weights.copy()
        old = all_baselines[own]
        all_baselines[own] = np.where(
            old != NOT_HEARD if only_new else baseline_dbm == NOT_HEARD, old, baseline_dbm
        )
        weights = all_weights[own]
        all_weights[own] = np.where(np.isnan(weights), _fade_weights(site, all_baselines[own]), weights)
        return replace(self, baseline_dbm=all_baselines, weights=all_weights)

    def after(self, site: Site, recordings: Sequence[Recording]) -> "Links":
        """Takes the baseline from the empty spans. Without any, only new links get their median."""
        empty = empty_parts(recordings)
        links = self.including(site).with_baseline(site, median_dbm(empty or recordings), only_new=not empty)
        if links.radios(site).usable_pairs.sum() < 2:
            raise ShadowlocError(f"{recordings[0].name}: too few links are heard to take a baseline")
        return links

    def _indices(self, site: Site) -> Ints:
        return np.array([self.find(node) for node in site.nodes], dtype=int)

    def own(self, site: Site) -> tuple[Ints, ...]:
        """An index of the site's links among the known ones."""
        nodes = self._indices(site)
        return np.ix_(
            np.array([self.channels.index(channel) for channel in site.radio_channels]), nodes, nodes
        )


def empty_parts(recordings: Sequence[Recording]) -> list[Recording]:
    """Of each recording that has any, the rounds in which the truth says that nobody is there."""
    parts = [each[each.truth.at(each.time_s).count == 0] for each in recordings if each.truth]
    return [part for part in parts if len(part)]


def median_dbm(recordings: Sequence[Recording]) -> NDArray[np.int8]:
    """Each link's median over the rounds in which it was heard."""
    step = 1 + sum(map(len, recordings)) // _MEDIAN_ROUNDS
    rounds_dbm = np.concatenate([recording.rss_dbm[::step] for recording in recordings])
    ordered = np.sort(rounds_dbm, axis=0, kind="stable")  # NOT_HEARD sorts last
    heard = (ordered != NOT_HEARD).sum(axis=0, keepdims=True)
    middles = [np.take_along_axis(ordered, np.maximum(heard - step, 0) // 2, axis=0) for step in (0, 1)]
    median = np.where(heard >= LEAST_HEARD_SHARE * len(ordered), np.rint(np.mean(middles, axis=0)), NOT_HEARD)
    baseline: NDArray[np.int8] = median[0].astype(np.int8)
    return baseline


def _fade_weights(site: Site, baseline_dbm: NDArray[np.int8]) -> Floats:
    """A link that is weak for its length sits in a fade and swings at any movement, so it counts less."""
    known = baseline_dbm != NOT_HEARD
    weights = np.full(baseline_dbm.shape, np.nan, np.float32)
    if known.any():
        length_m = np.linalg.norm(site.node_xy_m[:, None] - site.node_xy_m, axis=-1)
        log_length = np.broadcast_to(np.log(np.maximum(length_m, 0.1)), known.shape)[known]
        path_loss = np.c_[log_length, np.ones_like(log_length)]
        level_dbm = baseline_dbm[known].astype(float)
        fade_db = level_dbm - path_loss @ np.linalg.lstsq(path_loss, level_dbm)[0]
        weights[known] = np.clip(10 ** (fade_db / constants.FADE_DB), 1 / LINK_WEIGHT_MAX, LINK_WEIGHT_MAX)
    return weights
