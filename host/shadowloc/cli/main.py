"""The `host` command: finds the subcommand, and turns errors into one line."""

import io
import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import typer
from typer.core import TyperGroup

from shadowloc.cli.verbose import add_verbose_option, notes_on_stderr
from shadowloc.errors import ShadowlocError

COMMANDS = (
    "demo",
    "init",
    "edit",
    "flash",
    "selftest",
    "doctor",
    "record",
    "import",
    "train",
    "update",
    "baseline",
    "restore",
    "evaluate",
    "export",
    "push",
    "locate",
    "serve",
    "history",
    "wifi",
    "reproduce",
)


class LazyCommands(TyperGroup):
    """Imports a command's module only when that command is asked for."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        add_verbose_option(self)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"shadowloc.cli.{cmd_name}{'_' * iskeyword(cmd_name)}")
        command = typer.main.get_command(module.app)
        command.name = cmd_name
        add_verbose_option(command)
        return command


app = typer.Typer(
    cls=LazyCommands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def describe() -> None:
    """Find people who carry no device from the signal strength between cheap radios."""


def main(arguments: list[str] | None = None) -> None:
    # numpy's idle threads spin for 2^20 cycles. By default they take a third of a short command's CPU time.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    if isinstance(sys.stdout, io.TextIOWrapper):  # results hold users' names, and are read back as UTF-8
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with notes_on_stderr():
            app(arguments)
    except ShadowlocError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
