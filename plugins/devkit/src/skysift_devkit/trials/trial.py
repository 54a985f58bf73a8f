"""What the trials of all kinds share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

import skysift
from skysift import FeatureStep, FitContext, InputError, Sample, Stars, State, Task
from skysift_devkit.comparison import require_same
from skysift_devkit.example import Example, payloads_from
from skysift_devkit.promises import require
from skysift_devkit.simulation import prepared, simulate

SEED = 7
PICKLE_HEADERS = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))


@dataclass(frozen=True)
class Split:
    """Simulated stars: some to learn from, and some held out."""

    task: Task
    training: Stars
    unseen: Stars

    @classmethod
    def of(cls, stars: Stars, task: Task, steps: list[FeatureStep]) -> "Split":
        """Two thirds train. `steps` learn from those, and apply to all."""
        stars = deepcopy(stars)
        parts = [stars.take(rows) for rows in np.split(np.arange(len(stars)), [len(stars) * 2 // 3])]
        for step in steps:
            state = step.learn(parts[0])
            parts = [part.take(part.usable) for part in (step.apply(part, state) for part in parts)]
        return cls(task, *parts)

    def sample(self) -> Sample:
        """The training rows. The last few stand for augmented copies of the first stars."""
        assert self.training.y is not None
        rows = np.arange(len(self.training))
        real = len(rows) - 6
        return Sample(self.training.matrix.copy(), self.training.y.copy(), rows % real, rows >= real)

    def context(self) -> FitContext:
        return FitContext(
            self.task, SEED, feature_names=self.training.feature_names, started=time.monotonic()
        )


class Trial(ABC):
    """One run of a component. Each method `check_NAME` tests the promise of that name."""

    def __init__(self, component: Any, split: Split) -> None:
        self.component, self.split = component, split
        self.handed = self.inputs()
        self.result = self.run(self.handed)

    @classmethod
    def start(cls, component: Any, example: Example, task: Task, folder: Path) -> Self:
        """The trial on stars that have features already or, if it cannot take those, on stars as read."""
        stars = simulate(task, example.columns)
        if example.source:
            payloads = payloads_from(example.source, len(stars), folder)
            stars = replace(stars, payloads={**stars.payloads, **payloads})
        steps = [skysift.choose("features", FeatureStep, step, "after").component for step in example.after]
        if steps:
            return cls(component, Split.of(stars, task, steps))
        try:
            return cls(component, Split.of(prepared(stars), task, []))
        except InputError as refusal:
            try:
                return cls(component, Split.of(stars, task, []))
            except InputError:
                raise refusal from None

    @abstractmethod
    def inputs(self) -> Any:
        """A new copy of what the component is handed."""

    @abstractmethod
    def run(self, inputs: Any) -> Any: ...

    def rerun(self) -> Any:
        return self.run(self.inputs())

    def check_input(self) -> None:
        require_same(self.inputs(), self.handed, "It changed what it was handed")

    def check_seed(self) -> None:
        require_same(self.result, self.rerun(), "A second run gave another result")


def in_chunks(work: Callable[[np.ndarray], Any], rows: int) -> tuple[np.ndarray, list[Any]]:
    """The rows shuffled, and the work done on uneven chunks of them, some of a single row."""
    order = np.random.default_rng(0).permutation(rows)
    return order, [work(chunk) for chunk in np.split(order, [1, 2, 4, rows // 3])]


def through_a_file(state: State) -> State:
    """The state as it comes back from a model file."""
    require(isinstance(state, Mapping), f"The state is a {type(state).__name__}, not a dict.")
    require(
        not _holds_pickle(state),
        "The state holds a pickle, so a model file could run code on whoever opens it.",
        "Store arrays or the library's own format, or subclass skysift_sklearn.any_estimator.SkopsModel.",
    )
    with TemporaryDirectory() as folder:
        skysift.write_model_file(Path(folder, "model"), {"state": state})
        return skysift.read_model_file(Path(folder, "model"))["state"]


def _holds_pickle(node: Any) -> bool:
    if isinstance(node, Mapping):
        node = list(node.values())
    if isinstance(node, list | tuple):
        return any(map(_holds_pickle, node))
    if isinstance(node, np.ndarray) and node.itemsize == 1:
        node = node.tobytes()
    return isinstance(node, bytes) and node.startswith(PICKLE_HEADERS) and node.endswith(b".")
