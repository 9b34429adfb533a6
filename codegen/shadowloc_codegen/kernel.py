"""The C kernel, stage by stage, on arrays. Features are in root dB, and NaN where a pair was not heard."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shadowloc_codegen._kernel import ffi, lib
from shadowloc_codegen.block import Unpacked
from shadowloc_codegen.fixed_point import LINK_BYTES, SCORES_PER_NAT
from shadowloc_codegen.network import FEATURES_PER_ROOT_DB, Floats

__all__ = ["FIX", "BlockError", "Kernel", "Trace", "dtype_of", "ffi", "lib"]


def dtype_of(c_type: Any) -> np.dtype[Any]:
    """A C type of the kernel's, as numpy sees it."""
    if c_type.kind == "array":
        return np.dtype((dtype_of(c_type.item), c_type.length))
    if c_type.kind == "struct":
        return np.dtype([(name, dtype_of(field.type)) for name, field in c_type.fields], align=True)
    return np.dtype(str(c_type.cname).removesuffix("_t"))


FIX, _TRACE, _WINDOW = (dtype_of(ffi.typeof(name)) for name in ("kernel_fix_t", "trace_t", "window_t"))
_FEATURES = np.append(np.arange(lib.FEATURE_UNHEARD) / FEATURES_PER_ROOT_DB, np.nan).astype(np.float32)


class BlockError(ValueError):
    """The bytes are no model that this kernel can run."""


@dataclass(frozen=True)
class Trace:
    """The first person's insides, round by round. Rounds with nobody have zeros."""

    hidden: Floats  # (rounds, units), adding up to 1
    velocity_m_per_s: Floats  # (rounds, 2)
    evidence: Floats  # (rounds,) of the shadow, in the kernel's own unit


class Kernel:
    """One running kernel. It keeps its state from call to call, as the sink does from round to round."""

    def __init__(self, block: bytes) -> None:
        self._block = ffi.from_buffer("uint8_t[]", block)
        self._instance = ffi.new("uint64_t[]", lib.binding_instance_bytes() // 8 + 1)
        if lib.binding_open(self._instance, self._block, len(block)) != lib.KERNEL_OPENED:
            raise BlockError("the kernel cannot open the model's tables")
        self._state, self._model = lib.binding_state(self._instance), Unpacked.of(block)
        self.grid = self._model.grid
        self.most_people: int = self._model.settings.most_people

    def features(self, rss_dbm: NDArray[np.int8], elapsed_ms: NDArray[Any]) -> NDArray[np.float32]:
        """The first stage alone: (cue, rounds, pairs). The baseline stays as it is."""
        features = np.empty((len(rss_dbm), 2, self._state.model.pair_count), np.uint8)
        lib.binding_features(*self._rounds(rss_dbm, elapsed_ms), ffi.from_buffer("uint8_t[]", features))
        return _FEATURES[features.transpose(1, 0, 2)]

    def likelihood(self) -> Floats:
        """The second stage, for the last round: (rows, columns), in nats, of one more person in each cell."""
        scores = np.empty(self.grid.shape, np.int16)
        lib.binding_likelihood(self._instance, ffi.from_buffer("int16_t[]", scores))
        nats: Floats = scores / SCORES_PER_NAT
        return nats

    def locate(self, rss_dbm: NDArray[np.int8], elapsed_ms: NDArray[Any]) -> NDArray[np.void]:
        """All three stages: a FIX for each round of rss_dbm, which is (rounds, channel, receiver, sender)."""
        fixes = np.empty(len(rss_dbm), FIX)
        lib.binding_locate(
            *self._rounds(rss_dbm, elapsed_ms), ffi.from_buffer("kernel_fix_t[]", fixes), ffi.NULL
        )
        return fixes

    def trace(self, rss_dbm: NDArray[np.int8], elapsed_ms: NDArray[Any]) -> tuple[NDArray[np.void], Trace]:
        return self._traced(lib.binding_locate, *self._rounds(rss_dbm, elapsed_ms))

    def trace_shadows(self, shadows: Floats) -> tuple[NDArray[np.void], Trace]:
        """The later stages on rows of the shadow cue, each taken on its own."""
        return self._traced(lib.binding_locate_features, *self._rows(shadows))

    def pgfe_inputs(self, shadows: Floats) -> NDArray[np.int16]:
        """(rows, links, 3): the most affected links' two intercepts and change, as the kernel holds them."""
        inputs = np.empty((len(shadows), self._state.model.pgfe_links, 3), np.int16)
        lib.binding_pgfe_inputs(*self._rows(shadows), ffi.from_buffer("int16_t[]", inputs))
        return inputs

    @property
    def baseline_dbm(self) -> NDArray[np.int8]:
        """(channel, receiver, sender), as it has followed the room. Unused links are unheard."""
        state = self._state
        links = np.frombuffer(ffi.buffer(state.links, 2 * state.model.link_count), np.int8)
        baseline = np.full(
            (state.channel_count, state.node_count, state.node_count), lib.KERNEL_NOT_HEARD, np.int8
        )
        notes = np.frombuffer(ffi.buffer(state.notes, state.model.link_count), np.int8)
        baseline[self._model.used_links] = links[::2] - ((notes + lib.STEP_VOTES) >> 3)  # less the signature
        return baseline

    @property
    def rests(self) -> bytes:
        """The people, and the links' references with the signatures of those who rest."""
        state = self._state
        return bytes(ffi.buffer(state.people)) + bytes(
            ffi.buffer(state.links, LINK_BYTES * state.model.link_count)
        )

    def resume(self, rests: bytes) -> bool:
        """Before the first round, from an earlier kernel of this model. True if anyone rests."""
        people_bytes = ffi.sizeof(self._state.people)
        if len(rests) != len(self.rests) or not self._model.is_map:
            return False
        people = ffi.from_buffer("person_t[]", rests[:people_bytes])
        return bool(
            lib.binding_resume(self._instance, people, ffi.from_buffer("int8_t[]", rests[people_bytes:]))
        )

    def beliefs(self) -> Floats:
        """(rows, columns): the last round's hidden outputs, each person's scaled to a peak of 1."""
        beliefs, fix = np.zeros(math.prod(self.grid.shape)), self._state.fix
        for number in fix.number[0 : fix.count]:
            window = np.frombuffer(ffi.buffer(lib.binding_window(self._instance, number)), _WINDOW)
            outputs = self._hidden_outputs(window)[0]
            np.maximum(beliefs, outputs / max(1, outputs.max()), out=beliefs)
        return beliefs.reshape(self.grid.shape)

    def _traced(self, call: Any, instance: Any, rounds: int, *inputs: Any) -> tuple[NDArray[np.void], Trace]:
        fixes, traces = np.empty(rounds, FIX), np.zeros(rounds, _TRACE)
        call(
            instance,
            rounds,
            *inputs,
            ffi.from_buffer("kernel_fix_t[]", fixes),
            ffi.from_buffer("trace_t[]", traces),
        )
        hidden, person = self._hidden_outputs(traces["window"]), traces["person"]
        hidden /= np.maximum(hidden.sum(axis=1, keepdims=True), 1)
        return fixes, Trace(
            hidden, person["velocity"] * self.grid.cell_m / 256, person["evidence"][:, lib.SHADOW] * 1.0
        )

    def _hidden_outputs(self, windows: NDArray[np.void]) -> Floats:
        tried = np.arange(lib.WINDOW_UNITS) < windows["count"][:, None]
        units, outputs = windows["units"][tried], np.zeros((len(windows), *self.grid.shape), np.float32)
        outputs[np.nonzero(tried)[0], units["cell"][:, 1], units["cell"][:, 0]] = units["output"]
        return outputs.reshape(len(windows), math.prod(self.grid.shape))

    def _rounds(self, rss_dbm: NDArray[np.int8], elapsed_ms: NDArray[Any]) -> tuple[Any, ...]:
        nodes = self._state.node_count
        if rss_dbm.shape != (len(elapsed_ms), self._state.channel_count, nodes, nodes):
            raise ValueError(f"rounds of shape {rss_dbm.shape} do not fit the model")
        readings = ffi.from_buffer("int8_t[]", np.ascontiguousarray(rss_dbm, np.int8))
        times = ffi.from_buffer("uint16_t[]", np.ascontiguousarray(elapsed_ms, np.uint16))
        return self._instance, len(rss_dbm), readings, times

    def _rows(self, shadows: Floats) -> tuple[Any, ...]:
        if shadows.shape[1:] != (self._state.model.pair_count,):
            raise ValueError(f"features of shape {shadows.shape} do not fit the model")
        rounded = np.clip(np.rint(shadows * FEATURES_PER_ROOT_DB), 0, lib.FEATURE_MAX)
        features = np.ascontiguousarray(np.nan_to_num(rounded, nan=lib.FEATURE_UNHEARD), np.uint8)
        return self._instance, len(shadows), ffi.from_buffer("uint8_t[]", features)
