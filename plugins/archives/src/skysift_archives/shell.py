"""Builds a command's options from a pydantic model, so that the shell and Python take the same ones."""

from collections.abc import Callable
from inspect import Parameter, get_annotations, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import typer
from pydantic.fields import FieldInfo

from skysift import Component

Command = TypeVar("Command", bound=Callable[..., None])

OutputOption = Annotated[Path, typer.Option("-o", "--output", help="The table to write.")]


def with_options(model: type[Component]) -> Callable[[Command], Command]:
    """Offers each of the model's fields as an option, in place of the command's `**options`."""

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        named = {parameter.name for parameter in own}
        # A service's own options come before those that all share.
        depth = {name: at for at, kind in enumerate(model.__mro__) for name in get_annotations(kind)}
        names = sorted(model.model_fields, key=depth.__getitem__)
        options = [_option(name, model.model_fields[name]) for name in names if name not in named]
        command.__signature__ = signature(command).replace(parameters=[*own, *options])  # type: ignore[attr-defined]
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _option(name: str, field: FieldInfo) -> Parameter:
    kind: Any = field.annotation
    default = None if field.default_factory else field.default
    if Path in get_args(kind):
        kind = Path
    elif kind == tuple[str, ...]:
        kind, default = str, None
    option = typer.Option(f"--{name.replace('_', '-')}", help=field.description)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])
