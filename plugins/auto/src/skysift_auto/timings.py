"""What the folds of one training learn about time, and pass on to the next fold."""

from dataclasses import dataclass, field


@dataclass
class Timings:
    """No score is kept here, so one fold's choice of models owes nothing to another fold's labels."""

    first_fold_began: float | None = None
    planned: list[float] = field(default_factory=list)
    """The seconds that each fold so far was given."""
    costs: dict[str, float] = field(default_factory=dict)
    """Seconds of fitting for each row, by the candidate model's name."""
