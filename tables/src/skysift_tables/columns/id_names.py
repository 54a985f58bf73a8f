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
    # SIMBAD's. The name that the user typed is likelier than SIMBAD's own to be in her other files.
    "typed ident",
    "typed_id",
    "user_specified_id",
    "identifier",
    "main_id",
)


def has_id(names: Sequence[str]) -> bool:
    """Whether a column of any of these names is taken for the ids."""
    return any(name.lower() in ID_NAMES or name.lower().replace(" ", "_") in ID_NAMES for name in names)
