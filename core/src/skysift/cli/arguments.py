"""Arguments that several commands take."""

from typing import Annotated

import typer

RecipeArgument = Annotated[str, typer.Argument(help="A TOML file, or a name from `skysift list recipe`.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a recipe key. Repeatable.")
]
WorkersOption = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="Processes that score the pool. By default one a core, up to 8."),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Score on a Dask cluster, such as tcp://node:8786.")
]
