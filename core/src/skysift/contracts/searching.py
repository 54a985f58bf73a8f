"""The contracts that the plugin `search` calls: where a scan runs, and what a run writes."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from skysift.contracts.component import Component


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
