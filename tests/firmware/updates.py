"""Updating a rig's nodes, and looking at what they then run."""

from collections import Counter
from dataclasses import replace

from shadowloc.emulator import Chip, Network
from shadowloc.flashing.boards import Board
from shadowloc.flashing.images import read_node_program
from shadowloc.flashing.over_the_air import Update
from tests.firmware.rig import address_of, program

SLOTS = (0x1000, 0x9000)
ENTRY = 3
SLOT_HIGH = 0x7085  # DPH1
LOADER_BYTES = 2048


def flashed(board=Board.BARE):
    return read_node_program(program("node", board))


def release(number, board=Board.BARE):
    """Another program, which a node's line of text gives away."""
    old = flashed(board)
    slots = tuple(slot.replace(b"shadowloc node", b"release %6d" % number) for slot in old.slots)
    return replace(old, slots=slots).with_version(f"{number:08x}")


def patched(new, symbol, code):
    """With that code at the start of one of its functions."""
    at = address_of(symbol, "node") - SLOTS[0]
    return replace(new, slots=tuple(slot[:at] + code + slot[at + len(code) :] for slot in new.slots))


def update(rig, new, node_ids=None):
    job = Update(node_ids or rig.site.node_ids, lambda _: new)
    job.run(rig.sink)
    return job.outcomes


def runs(chip, candidate):
    """Whether the slot that the loader has started holds all of that program."""
    slot = SLOTS.index(chip.peek(SLOT_HIGH) << 8)
    return chip.read_flash(SLOTS[slot], len(candidate.slots[slot])) == candidate.slots[slot]


def runs_after_power_cut(chip, candidate):
    chip.reboot()
    chip.run(0.001)
    return runs(chip, candidate)


def update_with_every_cut(rig, old, new, quirks=None, starts=2):
    """Updates the first node. Counts what it would have started after a cut at each flash operation."""
    chip, twin = rig.nodes[0], Chip(b"", Network(), flash_kb=64, quirks=quirks)
    loader, started = chip.read_flash(0, LOADER_BYTES), Counter()

    def start_twin():
        for _ in range(starts):  # marginal bits read otherwise each time
            twin.reboot()
            twin.run(0.00006)
            assert twin.pc >= SLOTS[0] and twin.read_flash(0, LOADER_BYTES) == loader
            started["old" if runs(twin, old) else "new" if runs(twin, new) else "neither"] += 1

    before = chip.flash_operations
    with chip.copying_cuts_to(twin, start_twin):
        update(rig, new, rig.site.node_ids[:1])
    assert runs_after_power_cut(chip, new)
    assert started.total() == starts * (chip.flash_operations - before)
    return started
