"""Progress bars, on stderr and only where someone is watching."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a progress bar in a terminal or a notebook."""
    if stderr.is_terminal or stderr.is_jupyter:
        items = track(items, description, total=total, console=stderr, transient=True)
    yield from items
