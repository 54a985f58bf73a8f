"""The `skysift` command. Each verb comes from a plugin's record, and is imported only when it is called."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup
from typer.main import get_command

from skysift import __version__
from skysift.errors import InputError
from skysift.plugins.registry import installed

STYLE: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}


class PluginCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return [entry.name for entry in installed().of_kind("command")]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        entry = installed().find("command", cmd_name)
        if not isinstance(commands := entry.load(), typer.Typer):
            function, commands = commands, typer.Typer(add_completion=False, **STYLE)
            commands.command(cmd_name)(function)
        command = get_command(commands)
        command.name = cmd_name
        return command

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        # From the records alone, so that help is quick and survives a broken command.
        with formatter.section("Commands"):
            formatter.write_dl(
                [(entry.name, entry.record.summary) for entry in installed().of_kind("command")]
            )


app = typer.Typer(cls=PluginCommands, no_args_is_help=True, **STYLE)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"skysift {__version__}")
        raise typer.Exit


@app.callback()
def skysift(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find rare stars in large surveys. Start with `skysift demo`."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0 when done, 2 on bad input or usage, and 1 with a traceback on a fault of ours."""
    # A last garbage collection would take a quarter of a second, to free memory that is about to go.
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="skysift")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error}. Check the path, its permissions and the free space.")
    except MemoryError:
        _fail("out of memory. Use fewer workers, features or labelled rows, or a larger machine.")


def _fail(message: str) -> NoReturn:
    if os.environ.get("SKYSIFT_TRACEBACK") == "1":
        traceback.print_exc()
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
