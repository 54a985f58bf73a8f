"""The error for bad input. It is defined in `skysift_tables`, which raises it too."""

from skysift_tables import InputError, suggest

__all__ = ["InputError", "suggest"]
