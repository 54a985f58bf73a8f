"""Picks one of a file's tables."""

from collections.abc import Sequence

from skysift_tables.errors import InputError

SEVERAL_TABLES = "holds several tables"
"""Readers put this phrase under `caution` in a table's metadata, from where it is shown to the user."""


def choose_table(names: Sequence[str], wanted: str | None, place: str, default: int = 0) -> tuple[int, str]:
    """Return the index of the `wanted` table, and any warning for the user.

    `wanted` is a name, or a number counting from 1. Without it, the index is `default` and the warning lists
    the choices.
    """
    choices = ", ".join(f"{number} ({name})" if name else str(number) for number, name in enumerate(names, 1))
    if not wanted:
        caution = (
            f"{SEVERAL_TABLES}, of which {names[default] if default else 'the first'} was read. "
            f"The key table, or a path such as {place}#2, picks one of {choices}"
        )
        return default, caution if len(names) > 1 else ""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1, ""
    found = [index for index, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(found) != 1:
        problem = "several tables are" if found else "no table is"
        raise InputError(f"{place}: {problem} named {wanted!r}. Set the key table to one of {choices}.")
    return found[0], ""
