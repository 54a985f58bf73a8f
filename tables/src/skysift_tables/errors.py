"""The error that is the user's to fix, and the parts of its messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(Exception):
    """Bad input or usage. The message names the place, the cause and the cure; the shell exits with 2."""


def suggest(wanted: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or else lists them."""
    names = list(choices)
    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(wanted.casefold(), by_folded, n=3, cutoff=0.7):
        return f"Did you mean {' or '.join(by_folded[name] for name in close)}?"
    return f"Choices: {first_few(names, 25) or 'none'}."


def first_few(items: Sequence[object], most: int = 12) -> str:
    """The items joined by commas, with an ellipsis in place of any beyond `most`."""
    return ", ".join(map(str, items[:most])) + (", ..." if len(items) > most else "")


@contextmanager
def explaining(path: Path, format: str) -> Iterator[None]:
    """The parsers raise every kind of exception on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path.name}: cannot be read as {format}: {cause:.200}. It may be cut short or damaged; "
            "correct it or download it again."
        ) from None
