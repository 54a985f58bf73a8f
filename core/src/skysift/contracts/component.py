"""A component is its own options model. What it learns is kept apart from it, as `State`."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from skysift.errors import InputError, suggest

Options = TypeVar("Options", bound=BaseModel)


class Component(BaseModel):
    """Fields are the options a recipe may set, and the string under each is its documentation."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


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
