"""The exception for mistakes that the user can fix, and functions that help to word its messages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(Exception):
    """Bad input or usage, which makes a command exit with status 2.

    The message should say where the problem is, what caused it and how to fix it.
    """


def suggest(wanted: str, choices: Iterable[str]) -> str:
    """Return a sentence for an error message that offers the `choices` closest to `wanted`, or lists them."""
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
    """Turn exceptions into an `InputError` that names the file. Parsers raise all kinds on a damaged one."""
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
