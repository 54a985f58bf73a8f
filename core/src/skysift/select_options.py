"""The recipe's `[select]` table."""

from pydantic import Field

from skysift.components import Component


class Select(Component):
    top: int | None = Field(None, ge=1)
    """How many candidates to list."""
    margin: float | None = None
    """Keep the stars whose logit margin is at least this."""
