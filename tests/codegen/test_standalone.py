"""An export, built as its users build it: from its own folder alone, with warnings as errors."""

import csv
import io
import re
import subprocess
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from intelhex import IntelHex

from shadowloc.emulator import Chip
from shadowloc.errors import ShadowlocError
from shadowloc.files.recording_writer import write_recording
from shadowloc.files.recordings import read_recording
from shadowloc.link.wire import MODEL_ADDRESS
from shadowloc.localize.export import export
from shadowloc.localize.made_up_rounds import made_up_rounds
from shadowloc.localize.model_file import save_model
from shadowloc.localize.training import train
from shadowloc.recording import NOT_HEARD
from shadowloc.track import Status
from shadowloc_codegen.kernel import Kernel
from tests import rooms
from tests.firmware.kernel.test_kernel import eventful

REPLAY = Path(__file__).with_name("replay.c")
STRICT = "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror"
GCC = "gcc", "-std=c99", *STRICT
SDCC = "sdcc", "-mmcs51", "--model-large", "--std-c99", "--Werror"
ARM = "arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb", "-std=c99", "-Os", *STRICT
SMALL, LARGE = "4 x 3 m, 8 nodes", "8 x 8 m, 30 nodes"


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, b""), (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


def sources(folder, with_example=False):
    return sorted(path for path in folder.rglob("*.c") if with_example or path.parent.name != "examples")


@cache
def trained(name, method):
    room = rooms.room(name)
    if method == "host-only":
        return train(room.site, [rooms.only_empty(room.calibration)], host_only=True)
    return room.model if method == "map" else train(room.site, [room.calibration], method)


@dataclass
class Case:
    folder: Path
    printed_ram_bytes: int
    rounds: list  # as replay.c takes them
    rows: list  # of `host locate`
    result_bytes: int


@pytest.fixture
def case(host, tmp_path, name, method):
    model, model_path, path = trained(name, method), tmp_path / "room.model", tmp_path / "rounds.csv"
    save_model(model, model_path)
    recording = eventful(rooms.room(name), model)
    as_in_files_dbm = np.where(recording.rss_dbm == NOT_HEARD, NOT_HEARD, recording.rss_dbm.clip(-95, -5))
    write_recording(path, replace(recording, rss_dbm=as_in_files_dbm))
    printed = host("export", model_path, "-o", tmp_path / "an export", "--any-size").stdout
    rows = list(csv.DictReader(io.StringIO(host("locate", model_path, path).stdout)))
    assert len({row["status"] for row in rows}) >= 4
    recording = read_recording(path, model.site)
    elapsed_ms = np.diff(np.rint(1000 * recording.time_s), prepend=0).astype("<u4")
    people = re.search(r"MAX_PEOPLE (\d+)", (tmp_path / "an export" / "shadowloc.h").read_text())[1]
    return Case(
        tmp_path / "an export",
        int(re.search(r"RAM: ([\d,]+)", printed)[1].replace(",", "")),
        [ms.tobytes() + rss_dbm.tobytes() for ms, rss_dbm in zip(elapsed_ms, recording.rss_dbm, strict=True)],
        [[row[key] for key in ("status", "person", "x_m", "y_m", "radius_m", "moving")] for row in rows],
        4 * (2 + 5 * int(people)),
    )


def rows_of(results, case):
    for status, count, *words in np.frombuffer(results, "<i4").reshape(-1, case.result_bytes // 4).tolist():
        if not count:
            yield [Status(status).label, *[""] * 5]
        for number, x_mm, y_mm, radius_mm, moving in np.reshape(words, (-1, 5))[:count].tolist():
            details = [f"{radius_mm / 1000:.2f}", str(moving)] if radius_mm else ["", ""]
            yield [Status(status).label, str(number), f"{x_mm / 1000:.3f}", f"{y_mm / 1000:.3f}", *details]


@pytest.mark.parametrize(
    ("name", "method", "compiler"),
    [
        (SMALL, "map", ("g++", "-std=c++11", "-O1", *STRICT)),
        (SMALL, "pgfe", ("g++", "-std=c++20", *STRICT)),
        # The sanitizers see a read past the model's own RAM, and one that a Cortex-M0 would find misaligned.
        (SMALL, "pgfe", (*GCC, "-fsanitize=address,undefined")),
        (LARGE, "map", (*GCC, "-fsanitize=address,undefined")),
        (SMALL, "host-only", (*GCC, "-O2", "-flto")),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else value,
)
def test_it_matches_host_locate_on_every_row(case, compiler, tmp_path):
    run(*compiler, f"-I{case.folder}", *sources(case.folder), REPLAY, "-o", tmp_path / "replay")
    results = run(tmp_path / "replay", input=b"".join(case.rounds), env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert list(rows_of(results, case)) == case.rows


@pytest.mark.parametrize(("name", "method"), [(SMALL, "map"), (SMALL, "pgfe")])
def test_sdccs_build_matches_host_locate_on_every_row(case, tmp_path):
    turn, result, given = 0x1800, 0x1804, 0x1900
    places = f"-DTURN_ADDRESS={turn}", f"-DRESULT_ADDRESS={result}", f"-DROUND_ADDRESS={given}"
    paths = [REPLAY, *sources(case.folder, with_example=True)]
    for path in paths:
        run(*SDCC, *places, f"-I{case.folder}", "-c", path, cwd=tmp_path)
    objects = [f"{path.stem}.rel" for path in (REPLAY, *sources(case.folder))]
    run(*SDCC, "--xram-size", turn, *objects, cwd=tmp_path)
    chip, results = Chip(tmp_path / "replay.ihx", flash_waits=False), b""

    def wait():
        assert any(chip.run(0.002) or chip.read_xdata(turn, 1) == b"\1" for _ in range(10_000))

    wait()
    for one_round in case.rounds:
        chip.write_xdata(given, one_round)
        chip.write_xdata(turn, b"\0")
        wait()
        results += chip.read_xdata(result, case.result_bytes)
    assert list(rows_of(results, case)) == case.rows
    assert chip.peak_sp < 250


@pytest.mark.parametrize(("name", "method"), [(SMALL, "map"), (SMALL, "pgfe"), (SMALL, "host-only")])
def test_it_links_for_a_cortex_m0_in_the_ram_that_export_prints(case, tmp_path):
    """With no C library."""
    program = tmp_path / "example.elf"
    bare = "-ffreestanding", "-nostdlib", "-Wl,--entry=main"
    run(*ARM, *bare, f"-I{case.folder}", *sources(case.folder, with_example=True), "-lgcc", "-o", program)
    _, data_bytes, bss_bytes = map(int, run("arm-none-eabi-size", program).split()[6:9])
    assert data_bytes + bss_bytes == pytest.approx(case.printed_ram_bytes, rel=0.1)
    linked = run("arm-none-eabi-nm", "--extern-only", "--format=just-symbols", program).decode().split()
    assert {name for name in linked if not name.startswith(("shadowloc_", "_"))} == {"main"}


@pytest.mark.parametrize("method", ["map", "pgfe"])
def test_the_model_compiles_to_the_very_bytes_of_the_block(method, tmp_path):
    model = trained(LARGE, method)
    export(model, tmp_path)
    run(*SDCC, "-c", f"-DMODEL_ADDRESS={MODEL_ADDRESS}", "model.c", cwd=tmp_path)
    run(*SDCC, "--code-size", 0x40000, "model.rel", cwd=tmp_path)
    assert bytes(IntelHex(str(tmp_path / "model.ihx")).tobinarray(start=MODEL_ADDRESS)) == model.block

    run(*GCC, "-c", "model.c", cwd=tmp_path)
    assert run("nm", "--format=just-symbols", tmp_path / "model.o").split() == [b"shadowloc_model"]
    run("objcopy", "-O", "binary", "-j", ".rodata", "model.o", "rodata", cwd=tmp_path)
    assert (tmp_path / "rodata").read_bytes() == model.block
    assert re.search(
        r"/\* beta \*/ \{-?\d+, -?\d+\}.*\n +/\* input_weights", (tmp_path / "model.c").read_text()
    )


def test_the_example_checks_its_vectors_and_fails_on_other_weights(tmp_path):
    export(trained(LARGE, "pgfe"), tmp_path)
    build = "cc -std=c99 -I. $(find . -name '*.c') -o example && ./example"
    assert b"rounds match the test vectors" in run("sh", "-c", build, cwd=tmp_path)
    model_c = tmp_path / "model.c"
    model_c.write_text(re.sub(r"(?<=/\* beta \*/ \{)-?\d+", "0", model_c.read_text(), count=1))
    assert subprocess.run(["sh", "-c", build], cwd=tmp_path, capture_output=True).stdout.endswith(
        b"expect.\n"
    )


@pytest.mark.parametrize("name", [SMALL, LARGE])
@pytest.mark.parametrize("method", ["map", "pgfe"])
def test_the_vectors_have_an_empty_room_positions_and_silence(name, method):
    model = trained(name, method)
    empty, *walk, silence = Kernel(model.block).locate(*made_up_rounds(model))["status"]
    assert (empty, silence) == (Status.NOBODY, Status.TOO_FEW_LINKS)
    assert walk.count(Status.OK) >= 2


def test_a_saved_baseline_brings_back_the_followed_room(tmp_path):
    export(trained(SMALL, "map"), tmp_path)
    (tmp_path / "saving.cpp").write_text(
        """
        #include <vector>
        #include "shadowloc.h"
        #include "examples/shadowloc_vectors.h"
        static int status_when_weaker(int by_db) {
            shadowloc_fix_t fix;
            for (int channel = 0; channel < SHADOWLOC_CHANNEL_COUNT; channel++)
                for (int node = 0; node < SHADOWLOC_NODE_COUNT; node++) {
                    int8_t rss_dbm[SHADOWLOC_NODE_COUNT];
                    for (int sender = 0; sender < SHADOWLOC_NODE_COUNT; sender++)
                        rss_dbm[sender] = test_rounds[0].rss_dbm[channel][node][sender] - by_db;
                    shadowloc_add_readings(channel, node, rss_dbm);
                }
            shadowloc_locate(1000, &fix);
            return fix.status;
        }
        int main() {
            shadowloc_start();
            for (int second = 0; second < 1000; second++)
                status_when_weaker(second / 100);
            const int8_t *followed = shadowloc_baseline();
            std::vector<int8_t> saved(followed, followed + shadowloc_baseline_bytes());
            shadowloc_start();
            if (status_when_weaker(9) == SHADOWLOC_STATUS_NOBODY)
                return 1;
            shadowloc_start();
            std::copy(saved.begin(), saved.end(), shadowloc_baseline());
            return status_when_weaker(9) == SHADOWLOC_STATUS_NOBODY ? 0 : 2;
        }
        """
    )
    run(*GCC, "-r", *sources(tmp_path), "-o", "library.o", cwd=tmp_path)  # as C, for a program in C++
    run("g++", "saving.cpp", "library.o", "-o", "saving", cwd=tmp_path)
    run(tmp_path / "saving")


def test_the_porting_pages_program_compiles(tmp_path):
    export(trained(SMALL, "pgfe"), tmp_path)
    page = (Path(__file__).parents[2] / "docs/porting.md").read_text()
    (tmp_path / "mine.c").write_text(re.findall(r"```c\n(.*?)```", page, re.DOTALL)[0])
    run(*GCC, "-c", "mine.c", cwd=tmp_path)


def test_the_sinks_build_refuses_a_model_that_is_too_large(tmp_path):
    export(trained(SMALL, "host-only"), tmp_path, any_size=True)
    done = subprocess.run(
        [*SDCC, "-c", "-DMODEL_ADDRESS=0xF000", "model.c"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode
    assert b"does not fit the sink" in done.stderr


def test_exporting_again_drops_an_old_kernel_file_and_no_file_of_the_users(tmp_path):
    model = trained(SMALL, "map")
    export(model, tmp_path)
    stale, own = tmp_path / "shadowloc_kernel" / "gone.c", tmp_path / "main.c"
    stale.touch()
    own.touch()
    export(model, tmp_path)
    assert (stale.exists(), own.exists()) == (False, True)
    (tmp_path / "library.json").write_text('{"name": "mine"}')
    with pytest.raises(ShadowlocError, match="another library's"):
        export(model, tmp_path)
    assert "mine" in (tmp_path / "library.json").read_text()


def test_a_wheel_holds_every_file_that_an_export_is_made_from():
    root = Path(__file__).parents[2]
    patterns = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]["*"]
    for folder in (root / "codegen/shadowloc_codegen/templates", root / "firmware/kernel"):
        packed = {path for pattern in patterns for path in folder.glob(pattern)}
        assert packed == set(filter(Path.is_file, folder.rglob("*"))) != set()
