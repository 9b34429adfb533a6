import zlib
from dataclasses import replace

import numpy as np
import pytest

from shadowloc.localize.training import train
from shadowloc.recording import elapsed_ms
from shadowloc.truth import Span
from shadowloc_codegen.block import Unpacked, pack, with_baseline
from shadowloc_codegen.budget import budget
from shadowloc_codegen.kernel import FIX, BlockError, Kernel, ffi
from shadowloc_codegen.proof import UnsafeBlockError, bounds
from tests import rooms


@pytest.fixture(scope="module", params=["map", "pgfe"])
def model(request):
    room = rooms.room("8 x 8 m, 30 nodes")
    return room.model if request.param == "map" else train(room.site, [room.calibration], "pgfe")


def test_the_header_names_the_block(model):
    header = Unpacked.of(model.block).header
    assert (header.crc32, header.size_bytes % 4, header.size_bytes) == (
        zlib.crc32(model.block[8:]),
        0,
        len(model.block),
    )


def test_rounding_moves_a_position_by_a_few_centimetres(model):
    assert 0 < model.learnt.rounding_m(model.site, model.links) < 0.08


def test_no_accumulator_can_overflow(model):
    assert [bound for bound in Unpacked.of(model.block).bounds if not bound.safe] == []


def test_the_proof_catches_tables_that_could_overflow():
    model = Unpacked.of(rooms.room().model.block)
    tables = {name: model.table(name).copy() for name in model.row_counts}
    tables["links"][:, 4:] = 0
    tables["links"][:, 5::4] = 255  # every link, at full weight, on the first pair
    unsafe = [bound.what for bound in bounds(model.header, model.settings, tables) if not bound.safe]
    assert unsafe == ["a pair's sum of changes", "a pair's count of readings"]


def test_no_block_is_made_without_its_proof():
    model = rooms.small_room().model
    network, _ = model.learnt.network(model.site, model.links)
    with pytest.raises(UnsafeBlockError, match="an expected feature and margin"):
        pack(replace(network, tracking=replace(network.tracking, noise_root_db=3)))


def test_another_baseline_changes_nothing_else():
    model = rooms.small_room().model
    network, _ = model.learnt.network(model.site, model.links)
    lower_dbm = np.where(network.radios.baseline_dbm == 127, 127, network.radios.baseline_dbm - 2).astype(
        np.int8
    )
    lower = replace(network, radios=replace(network.radios, baseline_dbm=lower_dbm))
    assert with_baseline(model.block, lower_dbm) == pack(lower) != model.block


def test_each_stage_can_be_called():
    room = rooms.room()
    kernel, stand = Kernel(room.model.block), room.record(Span(0, 0.2, (2, 4)))
    shadow, motion = kernel.features(stand.rss_dbm, elapsed_ms(stand.time_s))
    assert np.isnan(motion[0]).all()
    assert np.nanmean(motion[1:]) < np.nanmean(shadow)
    assert np.linalg.norm(kernel.grid.centres_m[kernel.likelihood().argmax()] - (2, 4)) < 0.5


def test_a_cut_block_is_refused(model):
    for length in (0, 100, len(model.block) - 4):
        with pytest.raises(BlockError):
            Kernel(model.block[:length])


def test_a_model_that_is_too_large_says_what_to_reduce():
    room = rooms.room("8 x 8 m, 30 nodes")
    large = train(room.site, [rooms.only_empty(room.calibration)], host_only=True)
    assert "--host-only" in budget(large.block).shortfall


def test_fixes_are_laid_out_as_in_c():
    assert FIX.itemsize == ffi.sizeof("kernel_fix_t")
    assert FIX.fields["y_mm"][1] == ffi.offsetof("kernel_fix_t", "y_mm")
