"""`pio run` in a fresh copy of the project."""

import os
import shutil
import subprocess
import sys
import venv
from configparser import ConfigParser
from dataclasses import replace
from pathlib import Path

import pytest
from intelhex import IntelHex
from platformio.package.manifest.parser import ManifestParserFactory
from platformio.package.manifest.schema import ManifestSchema

from shadowloc.errors import ShadowlocError
from shadowloc.files.keys import create_key, read_key
from shadowloc.files.sites import read_site, write_site
from shadowloc.flashing import build
from shadowloc.flashing.images import node_images, sink_image
from shadowloc.link.port import BAUD
from shadowloc.link.wire import MODEL_ADDRESS
from shadowloc.localize.export import export
from shadowloc.localize.model_file import save_model
from shadowloc.localize.training import train
from shadowloc.room.layouts import rectangle_site
from shadowloc.room.simulation import SimulatedRoom
from shadowloc.room.walks import random_walk

PROJECT_FILE = Path(__file__).parents[3] / "platformio.ini"


@pytest.fixture
def pio(tmp_path):
    project = tmp_path / "a clone"
    shutil.copytree(build.SOURCES, project / "firmware")
    shutil.copy(PROJECT_FILE, project)

    def run(*arguments, **variables):
        environment = os.environ | {f"SHADOWLOC_{name}": str(value) for name, value in variables.items()}
        environment |= {
            "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
            "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
            "PLATFORMIO_CORE_DIR": str(tmp_path / "core"),
        }
        command = [sys.executable, "-m", "platformio", "run", *arguments]
        return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)

    run.project, run.build = project, project / ".pio" / "build"
    return run


def test_a_plain_run_with_exported_arrays_equals_the_flashed_model(pio, tmp_path):
    site = rectangle_site(6, 6, 16)
    model = train(site, [SimulatedRoom(site).record(random_walk(site, 120), round_s=0.2)])
    assert MODEL_ADDRESS + len(model.block) > 0x10000, "SDCC's 16-bit sums wrap at 64 KB"
    assert "holds no model.c" in pio("-e", "sink", MODEL=tmp_path).stderr
    export(model, tmp_path / "export")
    done = pio(MODEL=tmp_path / "export")
    assert done.returncode == 0, done.stderr
    compiled = sink_image(pio.build / "sink" / "firmware.hex", None)
    assert compiled == sink_image(build.build_image("sink"), None, model.block)
    assert read_site(pio.build / "sink" / "firmware.site.toml").nodes == site.nodes
    assert (pio.build / "node" / "firmware.hex").read_bytes() == build.build_image("node").read_bytes()


def test_an_export_for_another_kernel_is_not_built_in(pio, small_model, tmp_path):
    export(small_model, tmp_path / "export")
    header = tmp_path / "export" / "shadowloc_kernel" / "kernel.h"
    header.write_text(header.read_text().replace("#define MODEL_VERSION ", "#define MODEL_VERSION 9"))
    assert "make it again" in pio("-e", "sink", MODEL=tmp_path / "export").stderr


def test_an_export_is_a_library_for_another_platform(pio, small_model):
    """The platform is ours with this computer's compiler in place of SDCC, since others need the registry."""
    library = pio.project / "lib" / "room"
    export(small_model, library)
    manifest = ManifestParserFactory.new_from_dir(str(library)).as_dict()
    assert set(manifest) - set(ManifestSchema().load_manifest(manifest)) == {"build"}

    shutil.copytree(library / "examples", pio.project / "src")
    (pio.project / "firmware/platform/builder/main.py").write_text(
        "from SCons.Script import Default, DefaultEnvironment\n"
        "env = DefaultEnvironment()\n"
        "env.Replace(CC='gcc', LINK='gcc')\n"
        "Default(env.BuildProgram())\n"
    )
    (pio.project / "platformio.ini").write_text("[env:computer]\nplatform = ./firmware/platform\n")
    done = pio()
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(pio.build.rglob("lib*/**/shadowloc_example.o"))
    assert b"rounds match" in subprocess.check_output([pio.build / "computer" / "program"])


def test_upload_writes_the_id_and_the_key_and_one_build_serves_every_node(pio, cc_tool, site_path):
    upload = "-e", "node", "-t", "upload"
    assert "nothing is built" in pio("-t", "nobuild", *upload, SITE=site_path, NODE=3).stderr
    assert "set SHADOWLOC_NODE" in pio(*upload, SITE=site_path).stderr
    assert not cc_tool.written
    (pio.project / "firmware" / "node" / "main.c").write_text("#error built again\n")
    done = pio("-t", "nobuild", *upload, SITE=site_path, NODE=3)
    assert done.returncode == 0, done.stderr
    [expected] = node_images(build.build_image("node"), read_key(site_path), [3])
    assert IntelHex(str(cc_tool.written[0])).tobinstr() == expected


def test_a_model_file_is_built_in_and_goes_only_to_its_own_site(pio, host, cc_tool, site_path, small_model):
    model_path, other_path = site_path.with_name("room.model"), site_path.with_name("other.toml")
    save_model(small_model, model_path)
    write_site(rectangle_site(5, 4, 4, small_model.site.channels), other_path)
    create_key(other_path)
    upload = "-e", "sink", "-t", "upload"
    done = pio(*upload, SITE=site_path, MODEL=model_path)
    assert done.returncode == 0, done.stderr
    expected = sink_image(build.build_image("sink"), read_key(site_path), small_model.block)
    assert IntelHex(str(cc_tool.written[0])).tobinstr() == expected

    assert pio(*upload, SITE=other_path, MODEL=model_path).returncode
    assert "of another site" in pio("-t", "nobuild", *upload, SITE=other_path, MODEL=model_path).stderr
    for other, words in (
        (rectangle_site(3, 3, 5), "other nodes"),
        (rectangle_site(3, 3, 4), "other channels"),
    ):
        write_site(replace(other, channels=(12,)), other_path)
        image = pio.build / "sink" / "firmware.hex"
        assert words in host("flash", "--site", other_path, "--sink", "--image", image).stderr
    assert len(cc_tool.written) == 1


def test_the_monitor_listens_at_the_sinks_baud_rate():
    project = ConfigParser(interpolation=None)
    project.read(PROJECT_FILE)
    assert project.getint("env", "monitor_speed") == BAUD


def test_the_cache_follows_the_sources_and_a_compiler_error_is_shown(tmp_path, monkeypatch, caplog):
    shutil.copytree(build.SOURCES / "platform", tmp_path / "firmware" / "platform")
    main = tmp_path / "firmware" / "node" / "main.c"
    main.parent.mkdir()
    monkeypatch.setattr(build, "SOURCES", tmp_path / "firmware")
    monkeypatch.setattr(build.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    main.write_text("void main(void) {}\n")
    image = build.build_image("node")
    built_ns = image.stat().st_mtime_ns
    assert build.build_image("node").stat().st_mtime_ns == built_ns
    main.write_text("__xdata char past_the_ram[8000];\nvoid main(void) {}\n")
    with pytest.raises(ShadowlocError, match="did not build"):
        build.build_image("node")
    assert "EXTERNAL RAM" in caplog.text


def test_a_build_needs_neither_an_active_environment_nor_a_cache_folder(tmp_path, monkeypatch):
    expected = build.build_image("node").read_bytes()
    programs = tmp_path / "venv" / "bin"
    venv.create(programs.parent, symlinks=True)
    for name in ("sdcc", "sdas8051"):
        (programs / name).write_text(f'#!/bin/sh\nexec "{shutil.which(name)}" "$@"\n')
        (programs / name).chmod(0o755)
    (tmp_path / "sh").symlink_to(shutil.which("sh"))
    (tmp_path / "home").write_text("not a folder")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setattr(sys, "executable", str(programs / "python"))
    monkeypatch.setattr(build.platformdirs, "user_cache_path", lambda name: tmp_path / "home" / name)
    assert build.build_image("node").read_bytes() == expected
