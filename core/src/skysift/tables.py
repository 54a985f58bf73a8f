"""`skysift.tables`: the `skysift_tables` library, and the two functions that join it to `Stars`."""

import skysift_tables
from skysift.data.from_tables import read_identities
from skysift.data.to_tables import identity_columns
from skysift_tables import *  # noqa: F403

__all__ = ["identity_columns", "read_identities"]
__all__ += vars(skysift_tables)["__all__"]
