"""What `select` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from skysift import Stars
from skysift.tables import OutputKind, check_output, check_table_output, write_table, writing_folder
from skysift_search.candidates.columns import FIELDS
from skysift_search.scan.score_tables import has_scores
from skysift_search.summary.record import SelectionSummary


@dataclass(frozen=True)
class Selection:
    """A list of candidates, and what is said of it."""

    candidates: pa.Table
    """One row a star, best first."""
    outside: pa.Table
    """Stars that score as well but lie outside the training domain. Nothing is forecast for them."""
    summary: SelectionSummary
    statement: list[str]
    """The summary in sentences."""
    warnings: list[str]
    stars: Stars | None = None
    """The first candidates, reread from the pool, after the fixed steps."""

    def document(self) -> dict[str, Any]:
        """What `select --json` prints."""
        return {"statement": self.statement, "warnings": self.warnings, **asdict(self.summary)}

    def write(self, path: Path, protected: Iterable[object], provenance: Mapping[str, Any]) -> None:
        """The candidates, with any outside the domain beside them."""
        check_candidates_output(path, protected)
        summary = {key: value for key, value in self.document().items() if key != "curve"}
        notes = {**provenance, "title": "Candidates selected with Skysift", "selection": summary}
        caption = " ".join([*self.statement, *self.warnings])
        lists = {path: (self.candidates, notes | {"caption": caption})}
        # An earlier selection's stars must not be left to pass for this one's.
        if len(self.outside) or outside_path(path).exists():
            caption = "Stars that score well outside the training domain. No purity is claimed for them."
            lists[outside_path(path)] = (self.outside, {**provenance, "caption": caption})
        with writing_folder(path.parent) as drafts:
            for file, (table, recorded) in lists.items():
                write_table(table, drafts / file.name, provenance=recorded)
                CANDIDATE_LISTS.keep_receipt(drafts / file.name)


def outside_path(candidates: Path) -> Path:
    return candidates.with_stem(f"{candidates.stem}-outside")


def is_candidates(path: Path) -> bool:
    return has_scores(path, ["rank", "status"], FIELDS.names)


CANDIDATE_LISTS = OutputKind("select", is_candidates)


def check_candidates_output(path: Path, protected: Iterable[object]) -> None:
    """Checks the file beside it too, as only the selection will tell whether that is needed."""
    protected = list(protected)
    check_table_output(path, protected)
    check_output(outside_path(path), protected)
    for file in (path, outside_path(path)):
        CANDIDATE_LISTS.check(file)
