"""The contracts that plugins implement. A component is its own options model; what it learns lives apart."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from skysift.errors import InputError
from skysift.graphs import StarGraph
from skysift.learning import FitContext, Sample, State, Task, TaskKind
from skysift.predictions import Predictions
from skysift.source_failures import naming_failures
from skysift.stars import Stars
from skysift.tables import Input, read_identities

if TYPE_CHECKING:
    from skysift.search import Search

Piece = Callable[[], Stars]
"""Reads one chunk when called. It is sent to worker processes, so it must pickle, and be small."""

FitInput = Literal["sample_weight", "groups", "graph", "validation"]


class Component(BaseModel):
    """Fields are the options a recipe may set, and the string under each is its documentation."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


class Source(Component):
    """Turns a survey's files into `Stars`."""

    spares_positives: ClassVar[frozenset[str]] = frozenset()
    """Fatal flags whose known positives still train the model, though they are never scored."""

    def __init_subclass__(cls, **options: Any) -> None:
        """A plugin's own `read` and `read_list` name it when they fail, whoever calls them."""
        super().__init_subclass__(**options)
        for name in vars(cls).keys() & {"read", "read_list"}:
            setattr(cls, name, naming_failures(cls)(vars(cls)[name]))

    @abstractmethod
    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        """Cut the inputs into chunks, in order. The columns named in `keep` go into `Stars.extra`."""

    def read(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Stars:
        with naming_failures(type(self)):
            stars = Stars.concatenate([piece() for piece in self.pieces(inputs, keep)])
        if dropped := [name for name in keep if name not in stars.extra]:
            raise InputError(
                f"The source {type(self).__name__} did not return the column {dropped[0]!r}. "
                "Its `pieces` must put each column named in `keep` into `Stars.extra`."
            )
        return replace(stars, id=pa.array(np.arange(1, len(stars) + 1))) if stars.numbered else stars

    def read_list(self, known: Input) -> Stars:
        """A list of known objects: only their ids, spelled as this source spells them, and positions."""
        return read_identities(known)

    def for_pool(self) -> Self:
        """This source without the options that describe only the labelled files."""
        return self

    @classmethod
    def recognise(cls, first: Input) -> Self | None:
        """The source that `inspect` should read this input with, if it is plainly this survey's."""
        return None

    def for_inspection(self) -> "Source":
        """This source, content with whatever part of its columns a file has."""
        return self


class FeatureStep(Component):
    """Adds features, rescales them, or corrects the measurements that later steps use.

    A step that overrides `learn` is fitted again in each fold, on training rows only. Only the steps
    before the first such step may raise a fatal flag.
    """

    in_older_models: ClassVar[Mapping[str, Any]] = {}
    """For an option added since a release, the value that keeps that release's models scoring as they did."""

    def learn(self, stars: Stars) -> State:
        return {}

    @abstractmethod
    def apply(self, stars: Stars, state: State) -> Stars:
        """Return the same rows in the same order. No row's result may depend on another row."""

    @property
    def learns(self) -> bool:
        return type(self).learn is not FeatureStep.learn


class Augmenter(Component):
    """Makes altered copies of rows before the features. A copy joins only its parent's training folds."""

    @abstractmethod
    def augment(self, stars: Stars, seed: int) -> tuple[Stars, np.ndarray]:
        """The copies alone, and the row that each was made from. A copy draws on no other row."""


class Resampler(Component):
    """Rebalances one fold's training rows, after the features."""

    sets_weights: ClassVar[bool] = False

    @abstractmethod
    def resample(self, sample: Sample, context: FitContext) -> Sample: ...


class GraphBuilder(Component):
    """Links one fold's training rows to similar ones."""

    @abstractmethod
    def build(self, sample: Sample, context: FitContext) -> StarGraph: ...

    @abstractmethod
    def load(self, state: State) -> StarGraph: ...


class Model(Component):
    """Makes, stores and restores an estimator that follows scikit-learn's contract.

    Scores come from `decision_function`, else `predict_proba`; for regression, from `predict`.
    Features may hold NaN. The pipeline scores only with `load(save(fitted))`, so a model file cannot
    disagree with the evaluation.
    """

    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"binary", "multiclass", "regression"})
    folds_in_threads: ClassVar[bool] = False
    """Whether fits release the GIL and share no random state, so that folds can run side by side."""
    default_graph: ClassVar[str] = ""
    """For a model that takes a graph, the builder to use when the recipe names none."""
    search_space: ClassVar[Mapping[str, Any]] = {}
    """Options for `tune`: a list of choices, `(low, high)` or `(low, high, "log")`."""

    def fit_inputs(self) -> set[FitInput]:
        """The keywords `fit` takes. `validation` is `(x, y)`; `graph` also goes to the scoring method."""
        return set()

    @abstractmethod
    def build(self, context: FitContext) -> Any: ...

    @abstractmethod
    def save(self, estimator: Any) -> State: ...

    @abstractmethod
    def load(self, state: State, task: Task) -> Any:
        """An object with the scoring method. It need not be able to fit."""

    def resolve(self, states: Sequence[State]) -> Self:
        """These options with the choices each fold made filled in, so that a rerun repeats them."""
        return self

    def inner_models(self) -> Sequence[str]:
        """The other models that these options run, by name, for the record of versions and citations."""
        return ()

    def remarks(self) -> list[str]:
        """Sentences for the summary on what these resolved options chose."""
        return []


class Metric(Component):
    """One number that says how good held-out predictions are."""

    tasks: ClassVar[frozenset[TaskKind]] = frozenset({"binary", "multiclass"})
    higher_is_better: ClassVar[bool] = True

    @abstractmethod
    def measure(self, predictions: Predictions) -> float: ...


class Executor(Component):
    """Runs the chunks of a scan."""

    @abstractmethod
    def map(self, work: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        """Yield `work(chunk)` in order. `work` holds the model: send it to each worker only once."""


class Output(Component):
    """Something that `run` writes beside its tables."""

    @abstractmethod
    def write(self, search: "Search", folder: Path) -> None: ...
