"""Options that `compare` and `tune` share."""

from typing import Annotated

import typer

WorkersOption = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Worker processes. By default one per core, up to 8.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
