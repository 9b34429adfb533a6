"""Digests of rounds, by which a model knows what it has learnt from, whatever its method or baseline."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from shadowloc.localize.examples import Examples

Digests = NDArray[np.uint64]

MOST_DIGESTS = 20_000
_TELLING_READINGS = 200  # fewer could be alike by chance, so a small network's rounds go several to a digest


def digests_of(examples: Examples) -> Digests:
    """They rest on the readings alone, so a copy in another format or on another clock has the same."""
    rss_dbm = np.ascontiguousarray(examples.rss_dbm)
    _, channels, nodes, _ = rss_dbm.shape
    rounds = -(-_TELLING_READINGS // (channels * nodes * (nodes - 1)))
    runs = (rss_dbm[first : first + rounds] for first in range(len(rss_dbm) - rounds + 1))
    return np.frombuffer(b"".join(blake2b(run.data, digest_size=8).digest() for run in runs), "<u8")


def kept_digests(examples: Examples, earlier: Digests | None = None) -> Digests:
    """Of too many, the lowest are an even sample."""
    new = digests_of(examples)
    return np.union1d(new, new if earlier is None else earlier)[:MOST_DIGESTS]
