"""Reads files as a search would, to show what was understood."""

from collections.abc import Sequence

from skysift.components import Source
from skysift.errors import InputError
from skysift.recipe import Use, choose
from skysift.registry import installed
from skysift.settings import Settings, override
from skysift.source_failures import SourceFailure, naming_failures
from skysift.stars import Stars
from skysift.tables import Input, open_catalogues


def read_as_understood(inputs: Sequence[Input], source: str | None, settings: Settings) -> tuple[str, Stars]:
    """The source's name and its rows. Unless named, it is the source that recognises the first input."""
    options = override({}, {key.removeprefix("data."): value for key, value in settings.items()})
    source = source or _recognise(_header(inputs[0], options["table"]) if "table" in options else inputs[0])
    use: Use[Source] = choose("source", Source, {"use": source} | options, "data")
    return use.name, use.component.for_inspection().read(inputs)


def _header(first: Input, table: str | int) -> Input:
    """The columns of the chosen table, as a source that is shown the file would look at its first."""
    return next(open_catalogues([first], str(table))).schema.empty_table()


def _recognise(first: Input) -> str:
    for entry in installed().of_kind("source"):
        try:
            with naming_failures(source := entry.load()):
                if source.recognise(first):
                    return entry.name
        except SourceFailure:
            raise
        except InputError:
            continue  # Not this source's kind of file; if it is no one's, `table` says what is wrong.
    return "table"
