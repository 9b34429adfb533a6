"""What a running room keeps for its next run, in the user's state folder.

The model file is never written for this. What is kept carries a fingerprint of the model, so it means nothing
to another room, nor after a new baseline or training.
"""

import hashlib
import logging
import os
import secrets
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
import platformdirs

from shadowloc.errors import ShadowlocError
from shadowloc.files.atomic import atomic_write
from shadowloc.localize.model import Model
from shadowloc.recording import Source
from shadowloc.stillness import Stillness

RESTS_HOLD_S = 600  # after longer, the links may have drifted too far to tell who is still there

_Kept = TypeVar("_Kept")

log = logging.getLogger(__name__)


class _Identity(msgspec.Struct):
    known_as: bytes  # where the model was first served. The room's MQTT id and the page's token rest on it
    path: bytes  # where it was last
    fingerprint: str


class _State(msgspec.Struct):
    fingerprint: str
    baseline_dbm: bytes
    stillness: Stillness
    time_s: float  # Unix time of the last round
    rests: bytes = b""


class RoomMemory:
    """A model that has been moved is the same room. One that has been copied is another."""

    def __init__(self, model_path: Path, model: Model | None, source: Source) -> None:
        self._folder = platformdirs.user_state_path("shadowloc") / "rooms"
        self._path, self._source = bytes(model_path.resolve()), source
        known = [each for file in sorted(self._folder.glob("*.room")) if (each := _read(file, _Identity))]
        own = fingerprint(model) if model else ""
        same = [each for each in known if each.path == self._path]
        same += [each for each in known if own and each.fingerprint == own and not _exists(each.path)]
        self._identity = same[0] if same else None
        self._known_as = self._identity.known_as if self._identity else self._path
        if not same and any(each.known_as == self._path for each in known):  # by one that has moved away
            self._known_as += f"#{secrets.token_hex(4)}".encode()

    @property
    def known_as(self) -> Path:
        return Path(os.fsdecode(self._known_as))

    def followed_model(self, model: Model) -> Model:
        """With the baseline as the last run left it, if that ran this model."""
        if not (state := self._state(model)):
            return model
        log.info("Starting from the baseline that host serve last followed.")
        shape = model.links.radios(model.site).baseline_dbm.shape
        baseline_dbm = np.frombuffer(state.baseline_dbm, np.int8).reshape(shape)
        return model.with_links(model.links.with_baseline(model.site, baseline_dbm))

    def rests(self, model: Model, now_s: float) -> bytes:
        """For a locator, so that those who were at rest stay where they were."""
        state = self._state(model)
        return state.rests if state and 0 <= now_s - state.time_s <= RESTS_HOLD_S else b""

    def stillness(self, model: Model, now_s: float) -> Stillness:
        if not (state := self._state(model)):
            return Stillness()
        state.stillness.skip(now_s - state.time_s)
        return state.stillness

    def keep(
        self, model: Model, followed: Model, stillness: Stillness, time_s: float, rests: bytes = b""
    ) -> None:
        """`model` is as it is in its file."""
        identity = _Identity(self._known_as, self._path, fingerprint(model))
        if identity != self._identity:
            _write(self._file("room"), identity)
            self._identity = identity
        baseline_dbm = followed.links.radios(model.site).baseline_dbm.tobytes()
        _write(self._file(self._source), _State(identity.fingerprint, baseline_dbm, stillness, time_s, rests))

    def _state(self, model: Model) -> _State | None:
        state = _read(self._file(self._source), _State)
        if state and state.fingerprint == fingerprint(model):
            return (
                state if len(state.baseline_dbm) == model.links.radios(model.site).baseline_dbm.size else None
            )
        return None

    def _file(self, suffix: str) -> Path:
        return self._folder / f"{hashlib.sha256(self._known_as).hexdigest()[:16]}.{suffix}"


def fingerprint(model: Model) -> str:
    """Of all that the kernel runs on. Zones and names are no part of it."""
    site = model.site
    radios = repr((site.node_ids, site.node_xy_m.tolist(), site.radio_channels)).encode()
    baseline = model.links.radios(site).baseline_dbm.tobytes()
    return hashlib.sha256(radios + baseline + model.block).hexdigest()


def _exists(path: bytes) -> bool:
    return os.access(path, os.F_OK)


def _read(path: Path, kind: type[_Kept]) -> _Kept | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        log.warning("%s: left out, since it cannot be read (%s).", path, error)
        return None


def _write(path: Path, kept: msgspec.Struct) -> None:
    try:
        with atomic_write(path, private=True) as file:
            file.write(msgspec.json.encode(kept))
    except OSError as error:
        raise ShadowlocError(f"{path}: {error.strerror}") from error
