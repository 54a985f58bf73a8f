"""Option types shared by components, and the wording of their errors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, PlainSerializer, PlainValidator, ValidationError

from skysift.errors import InputError, suggest
from skysift.settings import as_names
from skysift.tables import Input, as_input

Options = TypeVar("Options", bound=BaseModel)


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


def validate(model: type[Options], values: Mapping[str, Any], place: str, siblings: Any = ()) -> Options:
    """Build `model`, or raise one error that names every bad key under `place`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems: dict[str, str] = {}
        for problem in error.errors():
            holder, path = _locate(model, problem["loc"])
            key = ".".join(filter(None, [place, *path]))
            if problem["type"] == "extra_forbidden":
                known = [*holder.model_fields, *siblings]
                problems[key] = f"{key}: unknown key. {suggest(str(problem['loc'][-1]), known)}"
            elif problem["type"] == "missing":
                problems[key] = f"{key}: required. Set it in the recipe or with --set {key}=..."
            elif problem["type"] == "value_error":
                problems[key] = f"{key}: {problem['ctx']['error']}".removeprefix(": ")
            else:
                problems.setdefault(key, f"{key}: {problem['msg']}, not {problem['input']!r}.")
        raise InputError("\n".join(problems.values())) from None


def _locate(model: type[BaseModel], location: tuple[int | str, ...]) -> tuple[type[BaseModel], list[str]]:
    """The innermost options model on a pydantic error's path, and the path up to its key."""
    for depth, key in enumerate(location[:-1]):
        annotation = model.model_fields[str(key)].annotation
        kinds = [annotation, *get_args(annotation)]
        nested = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)]
        if not nested or not isinstance(location[depth + 1], str):
            return model, [str(key) for key in location[: depth + 1]]
        model = nested[0]
    return model, [str(key) for key in location]
