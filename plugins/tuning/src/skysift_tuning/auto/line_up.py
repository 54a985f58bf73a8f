"""Which of the installed models enter `auto`'s race. It knows them only through the registry."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files

import numpy as np

from skysift import InputError, Task, installed
from skysift_tuning.auto.contenders import Contender

UNLISTED = {"views": ["features"], "cost": 20, "trust": 0.2}


@dataclass
class Runner:
    """A contender in one fold's race."""

    contender: Contender
    cost: float = 1
    """In units of the pilot's at first; once timed, seconds for each row of a fit."""
    trust: float = 1
    weight: float = 1
    scores: list[np.ndarray] = field(default_factory=list)
    failure: Exception | None = None

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Any plugin's model may be here, and it need not suit these features.
            self.failure = error


def line_up(task: Task, models: tuple[str, ...] = ()) -> list[Runner]:
    """The contenders that suit the task, limited to the `models` if any are named."""
    listed = tomllib.loads(files(__package__).joinpath("contenders.toml").read_text(encoding="utf-8"))
    names, named = models or usable_models(), {table["model"]["use"] for table in listed.values()}
    listed |= {name: {"model": {"use": name}, **UNLISTED} for name in names if name not in {*named, "auto"}}
    runners = []
    for name, table in listed.items():
        model = table["model"] | table.get(task.kind, {})
        contender = Contender(name=name, model=model, views=table["views"])
        if model["use"] in names and _suits(contender, task):
            runners.append(Runner(contender, table["cost"], table["trust"]))
    if not runners:
        raise InputError(
            f"model: auto has no model for a {task.kind} task that needs neither a graph nor validation "
            "stars. Install skysift-lightgbm, or name others in model.models."
        )
    return runners


def still_standing(runners: list[Runner]) -> list[Runner]:
    """Those that have not failed, of which there must be one."""
    if standing := [runner for runner in runners if not runner.failure]:
        return standing
    causes = "; ".join(f"{runner.contender.name}: {runner.failure}" for runner in runners)
    raise InputError(f"model: every model that auto tried failed ({causes}). Name others in model.models.")


def usable_models() -> list[str]:
    registry = installed()
    return [entry.name for entry in registry.of_kind("model") if not registry.problem(entry)]


def _suits(contender: Contender, task: Task) -> bool:
    try:
        model = contender.component
    except InputError:  # Broken.
        return False
    return task.kind in model.tasks and not model.fit_inputs() & {"graph", "validation"}
