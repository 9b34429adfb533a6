"""The kinds of module that the firmware can be built for."""

from enum import StrEnum


class Board(StrEnum):
    """Each is named after its amplifier, whose pins and gain the firmware has to know.

    A node tells its kind by its place in this list.
    """

    BARE = "bare"
    CC2591 = "cc2591"
    CC2592 = "cc2592"

    @property
    def platformio_id(self) -> str:
        return "cc2530f256" if self is Board.BARE else f"cc2530f256_{self}"
