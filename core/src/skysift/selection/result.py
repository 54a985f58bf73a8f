"""What `select` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift.stars import Stars
from skysift.tables import check_table_output, write_table


@dataclass(frozen=True)
class Selection:
    candidates: pa.Table
    """One row a star, best first."""
    outside: pa.Table
    """Stars that score as well but lie outside the training domain. Nothing is promised of them."""
    summary: dict[str, Any]
    """JSON values. Each estimate is `{"value", "low", "high"}`, or None where none can be stated."""
    stars: Stars | None = None
    """The first candidates, reread from the pool, after the fixed steps."""

    def write(
        self,
        path: Path,
        protected: Iterable[object],
        provenance: Mapping[str, Any],
        replaces: Path | None = None,
    ) -> None:
        """The candidates, with any outside the domain beside them. A draft names what it `replaces`."""
        protected, beside = list(protected), outside_path(path)
        check_table_output(beside, protected)
        summary = {key: value for key, value in self.summary.items() if key != "curve"}
        notes = {**provenance, "title": "Candidates selected with Skysift", "selection": summary}
        caption = " ".join([*summary["statement"], *summary["warnings"]])
        write_table(self.candidates, path, protected, notes | {"caption": caption})
        # An earlier selection's stars must not be left to pass for this one's.
        if len(self.outside) or outside_path(replaces or path).exists():
            caption = "Stars that score well outside the training domain. No purity is claimed for them."
            write_table(self.outside, beside, protected, {**provenance, "caption": caption})


def outside_path(candidates: Path) -> Path:
    return candidates.with_stem(f"{candidates.stem}-outside")
