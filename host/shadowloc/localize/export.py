"""A model as a folder of C that stands alone."""

from dataclasses import replace
from pathlib import Path

from shadowloc.errors import ShadowlocError
from shadowloc.files.atomic import atomic_write
from shadowloc.files.sites import write_site
from shadowloc.localize.made_up_rounds import made_up_rounds
from shadowloc.localize.model import Model
from shadowloc_codegen.block import Unpacked
from shadowloc_codegen.budget import budget
from shadowloc_codegen.proof import Bound
from shadowloc_codegen.standalone import KERNEL_FOLDER, standalone_files

_MARK = b"Written by `host export`"


def export(model: Model, directory: Path | str, any_size: bool = False) -> list[Bound]:
    """Writes the folder that docs/porting.md describes. Returns the bounds that were proved."""
    model.check_baseline()
    if not any_size and (shortfall := budget(model.block).shortfall):
        raise ShadowlocError(
            f"the model does not fit the sink: {shortfall}. For another chip, add --any-size"
        )
    folder = Path(directory)
    manifest = folder / "library.json"
    if manifest.is_file() and _MARK not in manifest.read_bytes():
        raise ShadowlocError(f"{manifest}: is another library's; export to a folder of its own")

    texts = standalone_files(model.block, *made_up_rounds(model), model.source == "simulated")
    files = {folder / name: text.encode() for name, text in texts.items()} | {
        folder / "model.bin": model.block
    }
    for path, content in files.items():
        with atomic_write(path) as file:
            file.write(content)
    for path in set((folder / KERNEL_FOLDER).glob("*.[ch]")) - set(files):
        path.unlink()  # an older kernel's file would be compiled with the rest
    write_site(replace(model.site, zones=(), plan=None), folder / "model.site.toml")
    return Unpacked.of(model.block).bounds
