"""Lists the installed models that `auto` will try. It knows them only through the registry."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.resources import files

import numpy as np

from skysift import InputError, Task, installed
from skysift_auto.candidates import CandidateModel

UNLISTED = {"views": ["features"], "cost": 20, "prior": 0.2}


@dataclass
class Trial:
    """A candidate model, with what one fold has found out about it."""

    candidate: CandidateModel
    cost: float = 1
    """Seconds of fitting for each row. Until it is timed, this is a multiple of the pilot model's cost."""
    prior: float = 1
    weight: float = 1
    scores: list[np.ndarray] = field(default_factory=list)
    failure: Exception | None = None

    @contextmanager
    def catching_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Any plugin's model may be here, and it need not suit these features.
            self.failure = error


def trials_for(task: Task, models: tuple[str, ...] = ()) -> list[Trial]:
    """The candidates that suit the task, limited to the `models` if any are named."""
    listed = tomllib.loads(files(__package__).joinpath("candidates.toml").read_text(encoding="utf-8"))
    names, named = models or usable_models(), {table["model"]["use"] for table in listed.values()}
    listed |= {name: {"model": {"use": name}, **UNLISTED} for name in names if name not in {*named, "auto"}}
    trials = []
    for name, table in listed.items():
        model = table["model"] | table.get(task.kind, {})
        candidate = CandidateModel(name=name, model=model, views=table["views"])
        if model["use"] in names and _suits(candidate, task):
            trials.append(Trial(candidate, table["cost"], table["prior"]))
    if not trials:
        raise InputError(
            f"model: auto has no model for a {task.kind} task that needs neither a graph nor validation "
            "stars. Install skysift-lightgbm, or name others in model.models."
        )
    return trials


def not_failed(trials: list[Trial]) -> list[Trial]:
    """The trials that have not failed. If all have, the error gives each cause."""
    if working := [trial for trial in trials if not trial.failure]:
        return working
    causes = "; ".join(f"{trial.candidate.name}: {trial.failure}" for trial in trials)
    raise InputError(f"model: every model that auto tried failed ({causes}). Name others in model.models.")


def usable_models() -> list[str]:
    registry = installed()
    return [entry.name for entry in registry.of_kind("model") if not registry.problem(entry)]


def _suits(candidate: CandidateModel, task: Task) -> bool:
    try:
        model = candidate.component
    except InputError:  # Its plugin is broken.
        return False
    return task.kind in model.tasks and not model.fit_inputs() & {"graph", "validation", "observed"}
