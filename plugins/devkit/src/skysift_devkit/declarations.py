"""The checks that need no stars: what listing imports, what a record leads to, and the options."""

import os
import subprocess
import sys
from functools import cache
from typing import Any

from pydantic import ValidationError

import skysift
from skysift import Component, InputError
from skysift_devkit.promises import Failed, require
from skysift_devkit.simulation import TASKS

CONTRACTS: dict[str, tuple[type, ...]] = {
    "source": (skysift.Source,),
    "labeller": (skysift.Labeller,),
    "features": (skysift.FeatureStep,),
    "graph": (skysift.GraphBuilder,),
    "resampler": (skysift.Resampler, skysift.Augmenter),
    "model": (skysift.Model,),
    "metric": (skysift.Metric,),
    "executor": (skysift.Executor,),
    "output": (skysift.Output,),
}


def check_listing(plugin: str) -> None:
    libraries = _imported_by(plugin)
    require(not libraries, f"Every skysift command imports {libraries} just to list {plugin}.")


@cache
def _imported_by(plugin: str) -> str:
    # Only a new interpreter can tell: this one has imported everything already.
    probe = subprocess.run(
        [sys.executable, "-P", "-m", "skysift_devkit.listing_probe", plugin],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        capture_output=True,
        text=True,
    )
    require(not probe.returncode, f"Listing {plugin} fails: {probe.stderr.strip()[-300:]}")
    return probe.stdout.splitlines()[-1]


def check_loads(entry: skysift.Entry) -> None:
    problem = skysift.installed().problem(entry)
    require(
        not problem, f"{entry.name} {problem}", "Install what its record requires, under a name of its own."
    )
    try:
        target = entry.load()
    except InputError as error:
        raise Failed(f"{entry.record.target} does not load: {error.__cause__!r}.") from error
    if entry.kind == "recipe":
        try:
            skysift.load_recipe(entry.name)
        except InputError as error:
            raise Failed(str(error), "Correct that key of the recipe.") from error
    elif entry.kind == "command":
        require(callable(target), f"{entry.record.target} cannot be called.", "Name a function or a Typer.")
    else:
        contracts = CONTRACTS[entry.kind]
        require(
            isinstance(target, type) and issubclass(target, contracts),
            f"{entry.record.target} is not of the kind {entry.kind}.",
            f"Subclass skysift.{' or '.join(one.__name__ for one in contracts)}, or use another hook.",
        )
        lacking = ", ".join(sorted(target.__abstractmethods__))
        require(not lacking, f"{target.__name__} lacks {lacking}.", "Write them.")
        tasks = getattr(target, "tasks", TASKS)
        require(
            tasks and {*tasks} <= {*TASKS},
            f"{target.__name__}.tasks is {tasks!r}.",
            f"Make it a frozenset of one or more of {', '.join(TASKS)}.",
        )


def check_declared_options(declared: type[Component]) -> None:
    try:
        declared.model_validate({"a_misspelt_option": 1})
        refused = False
    except ValidationError as error:
        refused = any(problem["type"] == "extra_forbidden" for problem in error.errors())
    require(refused, "A misspelt option is accepted in silence.", "Remove extra=... from model_config.")
    for name, field in declared.model_fields.items():
        require(name != "use", "No recipe can set an option called use.", "Rename it.")
        require(field.description, f"The option {name} has no description.", "Put a string under the field.")
    for name in getattr(declared, "search_space", ()):
        require(name in declared.model_fields, f"search_space names {name}, no option.", "Correct the key.")


def rebuilt(component: Any) -> Any:
    """The component as a model file restores it: a new object, from its options as JSON values."""
    return type(component).model_validate(component.model_dump(mode="json"))


def check_stored_options(component: Component) -> None:
    before, after = component.model_dump(), rebuilt(component).model_dump()
    changed = ", ".join(name for name in before if before[name] != after[name])
    require(not changed, f"The option {changed} changes on its way through a model file.")
