"""The contracts of a search: where labels come from, where a scan runs, and outputs."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from skysift.contracts.component import Component
from skysift.data.stars import Stars
from skysift.data.task import Task


class Labeller(Component):
    """Gathers the labelled stars where that takes more than a column of labels."""

    @abstractmethod
    def label(self, recipe: Any, keep: Sequence[str]) -> tuple[Stars, Task]:
        """The stars with `y` set. The flag `verdict` marks those that may train but not test the model."""


class Executor(Component):
    """Runs the chunks of a scan."""

    @abstractmethod
    def map(self, work: Callable[[Any], Any], chunks: Iterable[Any]) -> Iterator[Any]:
        """Yield `work(chunk)` in order. `work` holds the model: send it to each worker only once."""


class Output(Component):
    """Something that `run` writes beside its tables."""

    @abstractmethod
    def write(self, search: Any, folder: Path) -> None:
        """Write into `folder`. `search` is the finished `Search`, a class of the plugin `search`."""
