"""A call: the nodes have left their schedule, and take the host's orders through the sink."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from shadowloc.link._wire import ffi, lib
from shadowloc.link.config import network_config
from shadowloc.link.connection import RESULT_BYTES, Connection
from shadowloc.link.stream import Stream
from shadowloc.link.transfers import require
from shadowloc.link.update_frames import Sealer
from shadowloc.link.wire import pack, unpack
from shadowloc.recording import NOT_HEARD

_CHUNK_BYTES: int = lib.UPDATE_CHUNK_BYTES
_WINDOW_CHUNKS = 8 * lib.UPDATE_WINDOW_BYTES
_ORDERS_AT = ffi.offsetof("serial_relay_t", "orders")
_ANSWER_BYTES = lib.SERIAL_FRAMING_BYTES + ffi.sizeof("update_frame_t")
_ANSWER_S = 0.5
_SERIAL_TRIES = 6  # all within the time for which the nodes wait for an order
_AIR_TRIES = 30  # enough for a link that loses half of its frames, both ways
_ERASE_MS = 40  # twice the data sheet's time for a page
_PAGE_BYTES = 2048
_LONGEST_LISTEN_MS = 255
_MOST_PASSES = 30


class State(IntEnum):
    IDLE = lib.UPDATE_IDLE
    RECEIVING = lib.UPDATE_RECEIVING
    CHECKED = lib.UPDATE_CHECKED
    DAMAGED = lib.UPDATE_DAMAGED
    ON_TRIAL = lib.UPDATE_ON_TRIAL
    ONE_SLOT = lib.UPDATE_ONE_SLOT
    LOW_SUPPLY = lib.UPDATE_LOW_SUPPLY


@dataclass(frozen=True)
class Answer:
    state: int  # a State, unless the node's firmware is newer than this program
    slot: int  # that is running
    board: int
    version: str
    missing: frozenset[int]  # chunks, of the window that was asked for


class Call:
    """Nodes go by their ids. `answers` has the latest of each that has answered at all."""

    def __init__(
        self,
        connection: Connection,
        sealer: Sealer,
        node_ids: Sequence[int],
        channel: int,
        tx_power_half_dbm: int,
    ) -> None:
        self.answers: dict[int, Answer] = {}
        self._connection = connection
        self._sealer = sealer
        self._node_ids = node_ids
        self._radio = {"channel": channel, "tx_power_half_dbm": tx_power_half_dbm}

    def ask(self, node_ids: Iterable[int], window: int = 0) -> dict[int, Answer]:
        """Leaves out those that never answer."""
        silent, answers = set(node_ids), {}
        for _ in range(_AIR_TRIES):
            if not silent:
                break
            listen_ms = math.ceil((lib.UPDATE_FIRST_ANSWER_US + len(silent) * lib.UPDATE_SLOT_US) / 1000)
            order = self._command(lib.UPDATE_ASK, silent, window=window)
            for frame in self._relay([order], listen_ms, answers=len(silent)):
                if (opened := self._sealer.open_answer(frame)) and opened[0] < len(self._node_ids):
                    answers[self._node_ids[opened[0]]] = _read_answer(opened[1], window)
            silent -= answers.keys()
        self.answers |= answers
        return answers

    def send_program(
        self, node_ids: Collection[int], program: bytes, slot: int, progress: Callable[[float], None]
    ) -> None:
        """To all at once, and then again whatever any of them has missed. The slot is their spare one."""
        program += b"\xff" * (-len(program) % lib.UPDATE_STEP_BYTES)
        count = len(program) // _CHUNK_BYTES
        pages = 1 + math.ceil(len(program) / _PAGE_BYTES)
        mac = self._sealer.mac(program, slot)
        begun = self._insist(lib.UPDATE_BEGIN, node_ids, State.IDLE, pages, chunks=count, mac=mac)
        missing = {node_id: set(range(count)) for node_id in begun}
        for _ in range(_MOST_PASSES):
            wanted = sorted(set().union(*missing.values()))
            if not wanted:
                break
            self._send_chunks(program, wanted)
            self._find_missing(missing)
            progress(1 - sum(map(len, missing.values())) / (count * len(begun)))

    def keep(self, node_ids: Collection[int]) -> None:
        """Ends the trial of these nodes' programs."""
        self._insist(lib.UPDATE_KEEP, node_ids, State.ON_TRIAL, erased_pages=1)

    def leave(self) -> None:
        """Nothing answers this, so it is sent many times."""
        order = self._command(lib.UPDATE_LEAVE, self._node_ids)
        for _ in range(_AIR_TRIES // lib.SERIAL_RELAY_ORDERS):
            self._relay([order] * lib.SERIAL_RELAY_ORDERS)

    def _insist(
        self, kind: int, node_ids: Collection[int], state: State, erased_pages: int, **fields: object
    ) -> set[int]:
        """Repeats a command to the nodes that are still in that state. Returns those that have left it."""
        waiting, done = set(node_ids), set()
        for _ in range(_AIR_TRIES):
            if not waiting:
                break
            self._relay([self._command(kind, waiting, **fields)])
            for waited_ms in range(0, erased_pages * _ERASE_MS, _LONGEST_LISTEN_MS):
                self._relay([], min(erased_pages * _ERASE_MS - waited_ms, _LONGEST_LISTEN_MS))
            answers = self.ask(waiting)
            waiting = {node_id for node_id, answer in answers.items() if answer.state == state}
            done |= answers.keys() - waiting
        return done

    def _send_chunks(self, program: bytes, indices: list[int]) -> None:
        chunks = [
            pack("update_chunk_t", index=index, bytes=program[index * _CHUNK_BYTES :][:_CHUNK_BYTES])
            for index in indices
        ]
        for first in range(0, len(chunks), lib.SERIAL_RELAY_ORDERS):
            self._relay(chunks[first : first + lib.SERIAL_RELAY_ORDERS])

    def _find_missing(self, missing: dict[int, set[int]]) -> None:
        """Takes out the chunks that have arrived, and the nodes that have fallen silent."""
        for window in sorted({index // _WINDOW_CHUNKS for chunks in missing.values() for index in chunks}):
            covered = set(range(window * _WINDOW_CHUNKS, (window + 1) * _WINDOW_CHUNKS))
            asked = [node_id for node_id, chunks in missing.items() if chunks & covered]
            answers = self.ask(asked, window)
            for node_id in asked:
                if node_id in answers and answers[node_id].state == State.RECEIVING:
                    missing[node_id] -= covered - answers[node_id].missing
                else:
                    del missing[node_id]

    def _command(self, kind: int, node_ids: Iterable[int], **fields: object) -> bytes:
        ranks = sum(1 << self._node_ids.index(node_id) for node_id in node_ids)
        return pack("update_command_t", kind=kind, ranks=ranks, **fields)

    def _relay(self, texts: Iterable[bytes], listen_ms: int = 0, answers: int = 0) -> list[bytes]:
        """Returns the frames that the sink heard afterwards."""
        connection = self._connection
        payload = pack("serial_relay_t", listen_ms=listen_ms, **self._radio)[:_ORDERS_AT]
        payload += b"".join(map(self._sealer.seal_order, texts))
        connection.frames.clear()
        expected_bytes = RESULT_BYTES + answers * _ANSWER_BYTES
        result = connection.ask(lib.SERIAL_RELAY, payload, _ANSWER_S, _SERIAL_TRIES, expected_bytes)
        require(connection, "the update", result)
        return [frame.payload for frame in connection.frames if frame.type == lib.SERIAL_ANSWER]


def start_call(connection: Connection, stream: Stream, key: bytes, node_ids: Iterable[int]) -> Call:
    """Has a network that runs at the full rate call its nodes, and asks these how they stand."""
    site, channel = stream.site, _clearest_channel(stream)
    stream.epoch = b""
    for _ in range(_SERIAL_TRIES):
        connection.send(lib.SERIAL_CALL, pack("serial_call_t", channel=channel))
        for _ in range(2 + math.ceil(lib.UPDATE_CALLS / len(site.radio_channels))):
            if not stream.next_round():
                break
        if stream.epoch:
            break
    else:
        require(connection, "calling the nodes", None)
    power = network_config(site)["tx_power_half_dbm"]
    call = Call(connection, Sealer(key, stream.epoch), site.node_ids, channel, power)
    call.ask(node_ids)
    return call


def _clearest_channel(stream: Stream) -> int:
    rounds = filter(None, (stream.next_round() for _ in range(3)))
    heard = sum((one.rss_dbm != NOT_HEARD).sum(axis=(0, 2, 3)) for one in rounds)
    return stream.site.radio_channels[np.argmax(heard)]


def _read_answer(text: bytes, window: int) -> Answer:
    answer = unpack("update_answer_t", text)
    bits = int.from_bytes(bytes(answer.missing), "little")
    missing = frozenset(window * _WINDOW_CHUNKS + bit for bit in range(_WINDOW_CHUNKS) if bits >> bit & 1)
    return Answer(answer.state, answer.slot, answer.board, f"{answer.version:08x}", missing)
