"""The account of a scan's rows."""

from collections import Counter
from dataclasses import dataclass, field

from skysift import ScoredChunk

MOST_NOTES = 20


@dataclass
class ScanSummary:
    """Accounts for every row of a pool."""

    rows: int = 0
    scored: int = 0
    flags: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    resumed: int = 0
    """The rows that an earlier, interrupted scan had finished."""

    def add(self, chunk: ScoredChunk) -> None:
        table = chunk.table
        self.rows += len(table)
        # A row has a region, if only -1, exactly when it has a score.
        self.scored += len(table) - table["region"].null_count
        for entry in table["flags"].value_counts().to_pylist():
            self.flags.update(dict.fromkeys(filter(None, entry["values"].split(";")), entry["counts"]))
        self.notes = list(dict.fromkeys([*self.notes, *chunk.notes]))[:MOST_NOTES]
