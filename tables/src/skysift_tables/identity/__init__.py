"""Decides which rows are one star. docs/identity.md states the rule for observers.

There are three kinds of evidence: the id, the position and the measurements. Two rows are one star when
one kind says so and the others do not contradict it. Evidence that unrelated stars often share, such as
a serial number, counts only where a second kind confirms it. `rule.py` holds that rule and its thresholds.

- `distinct_stars` applies it within one table.
- `StarIndex` applies it between two tables, one row at a time.
- `match_by_shared_ids` applies it to the id columns of those two tables, once the whole pool is scored.
- `match_list` applies it between a table and a list of known objects.
- `group_by_star` is for folds, where merging too much is safe. Any one kind of evidence links two rows.
"""
