"""The recipe's `[audit]` table."""

from skysift import Component, Names


class Audit(Component):
    columns: Names = ()
    """Further columns that should not predict the label, such as a survey field or an observer."""
    leaky_scores: bool = True
    """Whether to train again under the papers' leaky protocols, to show what they would have claimed."""
