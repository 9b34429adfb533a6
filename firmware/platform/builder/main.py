"""Builds firmware.hex with SDCC. Uploads go through `host flash`, which adds the key and the id."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from SCons.Scanner import Classic
from SCons.Script import COMMAND_LINE_TARGETS, AlwaysBuild, Default, DefaultEnvironment
from SCons.Tool import SourceFileScanner

env = DefaultEnvironment()
board = env.BoardConfig()
is_node = env.GetProjectOption("custom_program") == "node"

# The linker needs these too: with another memory model it silently picks the wrong library.
TARGET_FLAGS = ["-mmcs51", "--model-large"]
# SDCC lets functions that call nothing share their scratch bytes, which an interrupt would trample.
NO_OVERLAY = "--nooverlay"
LOCK_PAGE = 0x3F800
# As in board/loader: a node's program starts 3 bytes into either slot, and leaves the top of XDATA alone.
SLOT_STARTS = (0x1003, 0x9003)
LOADER_XDATA = 0x1EE0
PYTHON_PROGRAMS = str(Path(sys.executable).parent)

ram_bytes = LOADER_XDATA if is_node else int(board.get("upload.maximum_ram_size"))


def stop(message):
    print(f"Error: {message}", file=sys.stderr)
    env.Exit(1)


def setting(name):
    """From platformio.ini, or else the environment.

    A variable that platformio.ini names is part of the project, and each new value deletes the build.
    """
    return env.GetProjectOption(f"custom_{name}", "") or os.environ.get(f"SHADOWLOC_{name.upper()}", "")


def project_path(name):
    return Path(env["PROJECT_DIR"], Path(setting(name)).expanduser()) if setting(name) else None


def shadowloc(*arguments):
    command = env.WhereIs("shadowloc", PYTHON_PROGRAMS) or env.WhereIs("shadowloc")
    if not command:
        stop("the shadowloc command is not on the PATH; install this project with pip")
    return subprocess.call([command, *arguments])


def main_first(objects):
    """SDCC lays memory out in the order of the first module's areas."""
    return sorted(objects, key=lambda item: item.name != "main.rel")


def with_overlays(env, source):
    """No interrupt calls the kernel, and it needs the direct RAM that sharing saves."""
    return env.Object(source, CCFLAGS=[flag for flag in env["CCFLAGS"] if flag != NO_OVERLAY])[0]


def exported(model):
    """The folder of C arrays: the one that is named, or one that is made from a model's file."""
    if model.is_dir():
        return model
    folder, site = Path(env.subst("$BUILD_DIR"), "export"), project_path("site")
    if shadowloc("export", model, "-o", folder, *(["--site", site] if site else [])):
        stop(f"{model} is neither a folder from `host export` nor a model that can be exported")
    return folder


def block_version(kernel):
    header = kernel / "kernel.h"
    return header.is_file() and re.findall(r"#define MODEL_VERSION (\d+)", header.read_text())


def add_model(folder):
    if not (folder / "model.c").is_file():
        stop(f"{folder} holds no model.c; make it with `host export MODEL -o {folder}`")
    if block_version(folder / "shadowloc_kernel") != block_version(Path(env["PROJECT_SRC_DIR"], "kernel")):
        stop(
            f"{folder} is not for this firmware's kernel; make it again with `host export MODEL -o {folder}`"
        )
    env.BuildSources("$BUILD_DIR/model", str(folder), "+<model.c>")


def build(model):
    """A model's site is put beside the image, where `host flash` compares it with the one being flashed."""
    if not model:
        return env.BuildProgram()
    folder = exported(model)
    add_model(folder)
    image = env.BuildProgram()
    if (folder / "model.site.toml").is_file():
        copy = env.VerboseAction(copy_file, "Noting the model's site")
        env.Depends(
            image, env.Command("$BUILD_DIR/firmware.site.toml", str(folder / "model.site.toml"), copy)
        )
    return image


def add_second_slot(target, source, env):
    """A node's .hex holds the loader, and the program as linked for each slot."""
    image = Path(target[0].abspath)
    *records, end = image.read_text().splitlines(keepends=True)
    second = image.with_name("second_slot.hex").read_text().splitlines(keepends=True)
    records += [record for record in second if int(record[3:7], 16) >= SLOT_STARTS[1]]
    image.write_text("".join([*records, end]))


def copy_file(target, source, env):
    shutil.copyfile(source[0].abspath, target[0].abspath)


def last_build():
    image = env.File("$BUILD_DIR/firmware.hex")
    if not image.exists():
        stop("nothing is built with these settings yet; run once without `-t nobuild`")
    AlwaysBuild(env.Alias("nobuild", image))
    return image


def print_size(target, source, env):
    report = Path(source[0].abspath).with_suffix(".mem").read_text()
    for label, pattern, limit in (
        ("RAM:  ", "(?:PAGED EXT.|EXTERNAL) RAM", ram_bytes),
        ("Flash:", "ROM/EPROM/FLASH", env["FLASH_BYTES"]),
    ):
        used = sum(map(int, re.findall(rf"{pattern}.*?(\d+) +\d+ *$", report, re.MULTILINE)))
        print(f"{label} {used / limit:6.1%} (used {used} bytes from {limit} bytes)")


def upload(target, source, env):
    site = project_path("site")
    if not site:
        stop("set SHADOWLOC_SITE to the site file, whose key goes into the image")
    role = ["--sink"]
    if is_node:
        role = ["--node", setting("node")]
        if not role[1]:
            stop("set SHADOWLOC_NODE to this board's id in the site file")
    return shadowloc("flash", "--site", site, *role, "--image", source[0].abspath)


env.AppendENVPath("PATH", PYTHON_PROGRAMS, delete_existing=False)  # where `make` puts its own SDCC
if not env.WhereIs("sdcc"):
    stop("SDCC is not on the PATH; install it (`apt install sdcc`, `brew install sdcc`)")

model = None if is_node else project_path("model")
env.Replace(
    CC="sdcc",
    AS="sdas8051",
    LINK="sdcc",
    OBJSUFFIX=".rel",
    PROGNAME="firmware",
    PROGSUFFIX=".hex",
    CCFLAGS=[*TARGET_FLAGS, "--std-sdcc11", "--opt-code-speed", "--Werror", NO_OVERLAY],
    ASCOM="$AS -plosgff -I${SOURCE.srcdir} $TARGET $SOURCES",
    # SDCC's own limit is 64 KB of XDATA, which would run on into the registers and the stack.
    LINKFLAGS=[
        *TARGET_FLAGS,
        *("--iram-size", "256", "--xram-loc", "0", "--xram-size", str(ram_bytes)),
        *("--code-size", "$FLASH_BYTES"),
    ],
    LINKCOM="$LINK -o $TARGET $LINKFLAGS ${MAIN_FIRST(SOURCES)}",
    MAIN_FIRST=main_first,
    FLASH_BYTES=LOCK_PAGE if model else int(board.get("upload.maximum_size")),  # a model counts as code
)
if is_node:
    env.Replace(
        LINKCOM=[
            f"$LINK -o {name} --code-loc {start} $LINKFLAGS ${{MAIN_FIRST(SOURCES)}}"
            for name, start in zip(("$TARGET", "${TARGET.dir}/second_slot.hex"), SLOT_STARTS, strict=True)
        ]
        + [env.VerboseAction(add_second_slot, "Adding the second slot")]
    )
SourceFileScanner.add_scanner(".asm", Classic("sdas", [".asm"], "CPPPATH", r'^\s*\.include\s+"([^"]+)"'))
env.AddBuildMiddleware(with_overlays, "*/kernel/*.c")

image = last_build() if "nobuild" in COMMAND_LINE_TARGETS else build(model)

size = env.AddPlatformTarget("size", image, env.VerboseAction(print_size, "Checking size"), "Program size")
env.AddPlatformTarget("upload", image, env.VerboseAction(upload, "Uploading $SOURCE"), "Upload")
AlwaysBuild(size)
Default(image, size)
