"""Brings mounted nodes to a new program, through the sink. docs/updates.md tells the steps."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from enum import Enum

from shadowloc.errors import ShadowlocError
from shadowloc.flashing.boards import Board
from shadowloc.flashing.images import NodeProgram
from shadowloc.link._wire import lib
from shadowloc.link.sink import Sink
from shadowloc.link.update_call import Answer, Call, State

_MOST_CALLS = 8
_PATIENT_CALLS = 4  # each waits 10 s, and a node that has long had no sink may take 40 to find one
_MOST_TRIES = 2  # for one node. A power cut may have spoilt the first

log = logging.getLogger(__name__)


class Outcome(Enum):
    UPDATED = "updated"
    CURRENT = "had this version already"
    SILENT = "did not answer; `host doctor` tells why"
    CUT_OFF = "did not get the whole program, so the old one stays; `host doctor` may tell why"
    FELL_BACK = f"did not rejoin with the new program, so the old one is back within {lib.UPDATE_TRIAL_S} s"
    UNCONFIRMED = "rejoined with the new program, but may not have kept it; run this again"
    DAMAGED = "could not store the program, so the old one stays; replace the board if this happens again"
    ONE_SLOT = "a CC2530F32 has no room for a second program; use the debugger"
    LOW_SUPPLY = f"the supply is under {lib.UPDATE_LEAST_SUPPLY_MV / 1000} V; renew the battery first"
    OTHER_BOARD = "the image is for another amplifier; build it for this one, or insist with --board"

    @property
    def is_success(self) -> bool:
        return self in (Outcome.UPDATED, Outcome.CURRENT)


_REFUSALS: dict[int, Outcome] = {State.ONE_SLOT: Outcome.ONE_SLOT, State.LOW_SUPPLY: Outcome.LOW_SUPPLY}
_ENDINGS: dict[int, Outcome] = {State.CHECKED: Outcome.FELL_BACK, State.DAMAGED: Outcome.DAMAGED}


class Update:
    """`program_for` gives the program for a kind of board, or None. It may take long, and is asked once."""

    def __init__(
        self,
        node_ids: Collection[int],
        program_for: Callable[[Board], NodeProgram | None],
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        self.outcomes = dict.fromkeys(node_ids, Outcome.SILENT)  # each holds if nothing more happens
        self.versions: dict[int, str] = {}  # as each node last told it
        self._program_for = program_for
        self._progress = progress
        self._programs = {Board.BARE: program_for(Board.BARE)}
        self._tries: Counter[int] = Counter()
        self._has_news = False  # something is under way that another call would finish

    def run(self, sink: Sink) -> None:
        """Each call keeps the programs that have rejoined since the last, and sends those still needed."""
        for calls in range(1, _MOST_CALLS + 1):
            self._has_news = False
            with sink.call_nodes() as call:
                boards = {_board_of(answer) for answer in call.answers.values()}
                self._serve(call, may_send=calls < _MOST_CALLS)
            for board in boards - self._programs.keys():  # only now: the nodes would not wait for a build
                self._programs[board] = self._program_for(board)
                self._has_news = True
            silent = [node_id for node_id, outcome in self.outcomes.items() if outcome is Outcome.SILENT]
            if not self._has_news:
                if not silent or calls > _PATIENT_CALLS:
                    return
                log.info("Waiting for node %s.", ", ".join(map(str, silent)))

    def _serve(self, call: Call, may_send: bool) -> None:
        on_trial: list[int] = []
        groups: dict[tuple[NodeProgram, int], list[int]] = defaultdict(list)
        for node_id, outcome in self.outcomes.items():
            answer = call.answers.get(node_id)
            if not answer:
                if outcome in (Outcome.CUT_OFF, Outcome.FELL_BACK, Outcome.UNCONFIRMED):
                    self._has_news |= self._may_try(node_id)
                continue
            self.versions[node_id] = answer.version
            if _board_of(answer) not in self._programs:
                continue
            program = self._programs[_board_of(answer)]
            if not program:
                self.outcomes[node_id] = Outcome.OTHER_BOARD
            elif answer.version == program.version and answer.state == State.ON_TRIAL:
                on_trial.append(node_id)
            elif answer.version == program.version:
                is_new = outcome not in (Outcome.SILENT, Outcome.CURRENT)
                self.outcomes[node_id] = Outcome.UPDATED if is_new else Outcome.CURRENT
            elif answer.state in _REFUSALS:
                self.outcomes[node_id] = _REFUSALS[answer.state]
            elif answer.state == State.ON_TRIAL:  # of an earlier update, which the end of this call undoes
                self._has_news = True
            elif may_send and self._may_try(node_id):
                groups[program, 1 - answer.slot].append(node_id)
        self._keep(call, on_trial)
        for (program, slot), node_ids in groups.items():
            self._send(call, node_ids, program, slot)

    def _may_try(self, node_id: int) -> bool:
        """Uses up a try: sending the program, or one more call for a node that has gone missing."""
        self._tries[node_id] += 1
        return self._tries[node_id] <= _MOST_TRIES

    def _keep(self, call: Call, node_ids: list[int]) -> None:
        call.keep(node_ids)
        for node_id in node_ids:
            is_kept = call.answers[node_id].state != State.ON_TRIAL
            self.outcomes[node_id] = Outcome.UPDATED if is_kept else Outcome.UNCONFIRMED
            self._has_news |= not is_kept

    def _send(self, call: Call, node_ids: list[int], program: NodeProgram, slot: int) -> None:
        log.info("Sending version %s to node %s.", program.version, ", ".join(map(str, node_ids)))
        call.send_program(node_ids, program.slots[slot], slot, self._progress)
        for node_id in node_ids:
            self.outcomes[node_id] = _ENDINGS.get(call.answers[node_id].state, Outcome.CUT_OFF)
        self._has_news = True


def _board_of(answer: Answer) -> Board:
    if answer.board >= len(Board):
        raise ShadowlocError(
            "a node is of a kind of board that this release does not know; upgrade shadowloc"
        )
    return list(Board)[answer.board]
