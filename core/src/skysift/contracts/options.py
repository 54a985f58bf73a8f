"""The types of options that name files and columns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, PlainSerializer, PlainValidator

from skysift.errors import InputError
from skysift_tables import Input, as_input, as_names


class RecipeText(str):
    """A string from a recipe file. If it turns out to be a path, it is relative to that file's folder."""

    folder: Path


def _anchor(value: Any) -> Any:
    if not isinstance(value, str | Path):
        return value
    return (getattr(value, "folder", Path()) / Path(value).expanduser()).resolve()


def as_inputs(value: Any) -> tuple[Input, ...]:
    """One or many paths and in-memory tables, as absolute paths and Arrow tables."""
    values = value if isinstance(value, list | tuple) else [value]
    return tuple(as_input(_anchor(one)) for one in values)


def _validate_inputs(value: Any) -> tuple[Input, ...]:
    try:
        return as_inputs(value)
    except InputError as error:
        raise ValueError(error) from None


def _paths_only(inputs: tuple[Input, ...]) -> list[str]:
    return [str(one) if isinstance(one, Path) else "(a table in memory)" for one in inputs]


FilePath = Annotated[Path, BeforeValidator(_anchor)]
"""A path: relative to the recipe file, or to the working directory when given with `--set`."""

Inputs = Annotated[tuple[Input, ...], PlainValidator(_validate_inputs), PlainSerializer(_paths_only)]
"""One or many paths, resolved like `FilePath`, or in-memory tables."""

Names = Annotated[tuple[str, ...], BeforeValidator(as_names)]
"""A list of names, which may also be typed as `a,b,c`."""


def paths_in(options: Any) -> list[Path]:
    """Every path in a component's options, or in lists and dicts of components and values."""
    if isinstance(options, BaseModel | Mapping):
        options = list(dict(options).values())
    if isinstance(options, list | tuple):
        return [path for value in options for path in paths_in(value)]
    return [options] if isinstance(options, Path) else []
