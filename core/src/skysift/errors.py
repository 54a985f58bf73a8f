"""The one error that is the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or usage. The message names the place, the cause and the cure; the shell exits with 2."""


def suggest(wanted: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or else lists them."""
    names = list(choices)
    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(wanted.casefold(), by_folded, n=3, cutoff=0.7):
        return f"Did you mean {' or '.join(by_folded[name] for name in close)}?"
    return f"Choices: {', '.join(names[:25]) or 'none'}{', ...' if len(names) > 25 else ''}."
