"""What `select` returns."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa


@dataclass(frozen=True)
class Selection:
    candidates: pa.Table
    """One row a star, best first."""
    outside: pa.Table
    """Stars that score as well but lie outside the training domain. Nothing is promised of them."""
    summary: dict[str, Any]
    """JSON values. Each estimate is `{"value", "low", "high"}`, or None where none can be stated."""
