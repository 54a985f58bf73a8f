"""Arguments that several commands take."""

from typing import Annotated

import typer

RecipeArgument = Annotated[str, typer.Argument(help="A TOML file, or a name from `skysift list recipe`.")]
"""The type of a command's recipe argument."""
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a recipe key. Repeatable.")
]
"""The type of `--set`. `parse_settings` reads its value."""
WorkersOption = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="Processes that score the pool. By default one a core, up to 8."),
]
"""The type of `--workers`."""
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Score on a Dask cluster, such as tcp://node:8786.")
]
"""The type of `--scheduler`."""
