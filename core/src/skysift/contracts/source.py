"""The contract for reading a survey."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

from skysift.contracts.component import Component
from skysift.data.from_tables import read_identities
from skysift.data.stars import Stars
from skysift.errors import InputError
from skysift.plugins.registry import installed
from skysift_tables import Input, RowNumbers

Piece = Callable[[], Stars]
"""Reads one chunk when called. It is sent to worker processes, so it must pickle, and be small."""


class Source(Component):
    """Turns a survey's files into `Stars`."""

    spares_positives: ClassVar[frozenset[str]] = frozenset()
    """Fatal flags that do not keep a known positive out of training. Such a star is still never scored."""

    def __init_subclass__(cls, **options: Any) -> None:
        """Wrap a subclass's `read` and `read_list`, so that an exception in them names the plugin."""
        super().__init_subclass__(**options)
        for name in vars(cls).keys() & {"read", "read_list"}:
            setattr(cls, name, naming_failures(cls)(vars(cls)[name]))

    @abstractmethod
    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        """Cut the inputs into chunks, in order. The columns named in `keep` go into `Stars.extra`."""

    def guarded_pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        """As `pieces`, but any unexpected exception is reported under the source's name."""
        with naming_failures(type(self)):
            yield from (partial(_read_piece, type(self), piece) for piece in self.pieces(inputs, keep))

    def read_batches(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Stars]:
        """The chunks, read one after another. Rows without ids are numbered through all of them."""
        counter = RowNumbers()
        for stars in (piece() for piece in self.guarded_pieces(inputs, keep)):
            numbers = counter.next(len(stars))
            yield replace(stars, id=numbers) if stars.numbered else stars

    def read(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Stars:
        """All the rows at once."""
        with naming_failures(type(self)):
            stars = Stars.concatenate(list(self.read_batches(inputs, keep)))
        if dropped := [name for name in keep if name not in stars.extra]:
            raise InputError(
                f"The source {type(self).__name__} did not return the column {dropped[0]!r}. "
                "Its `pieces` must put each column named in `keep` into `Stars.extra`."
            )
        return stars

    def lacking(self, inputs: Sequence[Input], names: Sequence[str]) -> list[str]:
        """Those of the names that this source does not put in `Stars.columns`, going by the first chunk."""
        first = next(self.read_batches(inputs), None) if names else None
        return [name for name in names if first is None or name not in first.columns]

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
        """This source, set to accept a file that has only some of its columns."""
        return self


class SourceFailure(InputError):
    """A source raised an exception that it did not mean to. That exception is the `__cause__`."""


@contextmanager
def naming_failures(source: type) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise SourceFailure(
            f"The source {_name_of(source)} failed: {type(error).__name__}: {cause:.300}. "
            "Check that the files are of the kind that it reads. If they are, tell its author: "
            "the same command with SKYSIFT_TRACEBACK=1 in the environment shows where it failed."
        ) from error


def _name_of(source: type) -> str:
    for entry in installed().of_kind("source"):
        with suppress(InputError):
            if entry.load() is source:
                return f"{entry.name} of the plugin {entry.plugin}"
    return f"{source.__module__}.{source.__qualname__}"


def _read_piece(source: type, piece: Piece) -> Stars:
    with naming_failures(source):
        if not isinstance(stars := piece(), Stars):
            raise TypeError(f"a piece returned {type(stars).__name__}, not Stars")
        return stars
