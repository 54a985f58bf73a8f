"""One finding of the audit."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "unclear", "caution", "warning", "untested", "leaky"]


@dataclass(frozen=True)
class Finding:
    check: Literal["shortcut", "labels", "protocol"]
    subject: str
    status: Status
    finding: str
    """The answer in words."""
    value: float | None = None
    reference: float | None = None
    """What `value` is judged against: chance, the number of rows, or the honest score."""
