"""Decides which rows are one star. docs/identity.md states the rule for observers.

There are three kinds of evidence: the id, the position and the measurements. Two rows are one star when
one kind says so and the others do not contradict it. Evidence that unrelated stars often share, such as
a serial number, counts only where a second kind confirms it.

- `group_by_star` is for folds, where merging too much is safe. Any one kind of evidence links two rows.
- `distinct_stars` applies the rule within one table.
- `StarIndex` applies it between two tables, one row at a time.
- `match_list` applies it between a table and a list of known objects.
"""

from skysift.identity.grouping import distinct_stars, group_by_star
from skysift.identity.ids import row_of
from skysift.identity.index import StarIndex, refuse_wholesale_conflict
from skysift.identity.lists import ListMatch, match_list
from skysift.identity.measurements import signature

__all__ = [
    "ListMatch",
    "StarIndex",
    "distinct_stars",
    "group_by_star",
    "match_list",
    "refuse_wholesale_conflict",
    "row_of",
    "signature",
]
