"""`skysift plugin new` and `skysift plugin check`."""

from collections import Counter
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from skysift import InputError
from skysift.cli import parse_settings, print_counts, say
from skysift_devkit.scaffold import KINDS, new

plugin = typer.Typer(
    help="Start a plugin of your own, or check one.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
)


@plugin.command("new")
def new_command(
    name: Annotated[str, typer.Argument(help="What recipes will call the component, such as skymapper.")],
    kind: Annotated[str, typer.Option(help=f"One of: {', '.join(KINDS)}.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="The new folder; by default, skysift-NAME.")
    ] = None,
) -> None:
    """Write a working package: one component, a test and a README."""
    component = new(name, kind, output)
    say(f"Wrote {component.parents[2]}. The component is in {component}. Next:\n")
    say(f"  pip install -e {quote(str(component.parents[2].absolute()))}\n  skysift plugin check {name}")


@plugin.command("check")
def check_command(
    name: Annotated[str, typer.Argument(help="A component, or a plugin for all that it offers.")],
    inputs: Annotated[
        list[Path] | None,
        typer.Option("--input", metavar="PATH", help="A small sample file or folder, for a source."),
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="OPTION=VALUE", help="An option of the component.")
    ] = None,
    after: Annotated[
        list[str] | None, typer.Option(metavar="STEP", help="A feature step that must come first.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="NAME", help="A further column for the simulated stars."),
    ] = None,
) -> None:
    """Run the conformance checks. Exits with 2 if one fails. One that cannot run is skipped, and says why."""
    from skysift_devkit.conformance import checks

    # A source's own messages name its options as a recipe does.
    options = {key.removeprefix("data."): value for key, value in parse_settings(settings).items()}
    given = {"inputs": inputs, "options": options, "after": after, "columns": columns}
    counts, heading, last = Counter[str](), "", ""
    for check in checks(name, **{key: value for key, value in given.items() if value}):
        if heading != (heading := f"{check.subject.entry.kind} {check.subject.entry.name}"):
            say(heading)
        status, detail = check.verdict()
        counts[status] += 1
        say(f"  {status:8}{check.name:11}{'As above.' if detail == last else detail}")
        last = detail
    print_counts("Checks", counts)
    if counts["failed"]:
        raise InputError(f"{name} fails {counts['failed']} of its checks. Each says above how to fix it.")
