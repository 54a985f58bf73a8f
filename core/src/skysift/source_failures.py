"""Turns an exception inside a source into a message that names the plugin and the cause."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from skysift.errors import InputError
from skysift.registry import installed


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
