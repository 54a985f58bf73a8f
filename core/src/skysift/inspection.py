"""Reads files as a search would, to show what was understood."""

from collections.abc import Sequence

from skysift.contracts.source import Source, SourceFailure, naming_failures
from skysift.data.stars import Stars
from skysift.errors import InputError
from skysift.plugins.registry import installed
from skysift.recipe.parsing import choose
from skysift.recipe.resolved import Use
from skysift.recipe.settings import Settings, override
from skysift_tables import Input, open_catalogues


def read_as_understood(inputs: Sequence[Input], source: str | None, settings: Settings) -> tuple[str, Stars]:
    """The source's name and its rows. Unless named, it is the source that recognises the first input."""
    options = override({}, {key.removeprefix("data."): value for key, value in settings.items()})
    source = source or _recognise(_header(inputs[0], options["table"]) if "table" in options else inputs[0])
    use: Use[Source] = choose("source", Source, {"use": source} | options, "data")
    reader = use.component.for_inspection()
    # Payloads are summarised chunk by chunk to save memory, unless the source has a `read` of its own.
    batches = reader.read_batches(inputs) if type(reader).read is Source.read else [reader.read(inputs)]
    return use.name, Stars.concatenate([stars.summarised() for stars in batches])


def _header(first: Input, table: str | int) -> Input:
    """The columns of the chosen table. A source that was shown the file would look only at its first."""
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
            # The file is not of this source's kind. If it is no source's, `table` will say what is wrong.
            continue
    return "table"
