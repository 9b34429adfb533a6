"""A feed from a port that may not be there yet, as when a computer starts before its adapter."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack

from shadowloc.errors import ShadowlocError
from shadowloc.link.port import AbsentPortError
from shadowloc.recording import Recording, Source
from shadowloc.serve.feeds import Feed
from shadowloc.truth import Truth

_TRY_EVERY_S = 1.0

Opener = Callable[[], AbstractContextManager[Feed]]


def open_or_await(open_feed: Opener, stack: ExitStack) -> Feed:
    """Any other fault at the start is an error, since waiting would not mend it."""
    try:
        return stack.enter_context(open_feed())
    except AbsentPortError as error:
        return _AwaitedPort(open_feed, stack.enter_context(ExitStack()), error)


class _AwaitedPort:
    source: Source = "live"
    name = "the sink"
    recorded = False

    def __init__(self, open_feed: Opener, stack: ExitStack, error: ShadowlocError) -> None:
        self._open_feed, self._stack, self._error = open_feed, stack, error
        self._feed: Feed | None = None
        self._opened_at, self._full_rate = 0.0, False

    def rounds(self) -> Iterator[Recording | None]:
        while not self._feed:
            time.sleep(_TRY_EVERY_S)
            try:
                feed = self._stack.enter_context(self._open_feed())
            except ShadowlocError as error:  # a port that has just appeared may not have its permissions yet
                self._error = error
                yield None
            else:
                self._opened_at, self._feed = time.monotonic(), feed
                feed.set_full_rate(self._full_rate)
        yield from self._feed.rounds()

    def trouble(self, silent_s: float) -> str:
        if not self._feed:
            return f"Waiting for the sink: {self._error}."
        return self._feed.trouble(min(silent_s, time.monotonic() - self._opened_at))

    def supplies_v(self) -> dict[int, float]:
        return self._feed.supplies_v() if self._feed else {}

    def follow(self, truth: Truth | None) -> None:
        """Only a simulated room's people can be moved, and its port is never absent."""

    def set_full_rate(self, full_rate: bool) -> None:
        self._full_rate = full_rate
        if self._feed:
            self._feed.set_full_rate(full_rate)
