"""The names by which a column of ids is found."""

from collections.abc import Sequence

ID_NAMES = (
    "id",
    "source_id",
    "gaia_source_id",
    "gaia_id",
    "star_id",
    "obsid",
    "objid",
    "obj_id",
    "object_id",
    "name",
    "designation",
    "object",
    # SIMBAD's columns. The name that the user typed comes first, because it is more likely than SIMBAD's main
    # id to appear in the user's other files.
    "typed ident",
    "typed_id",
    "user_specified_id",
    "identifier",
    "main_id",
)
"""The column names that are recognised as holding ids, in order of preference."""


def has_id(names: Sequence[str]) -> bool:
    """Whether any of these column names is recognised as that of an id column."""
    return any(name.lower() in ID_NAMES or name.lower().replace(" ", "_") in ID_NAMES for name in names)
