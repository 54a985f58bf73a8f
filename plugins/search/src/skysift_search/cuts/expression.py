"""Parses and checks an expression.

It is stored in model files, so it is never run as code. sqlglot only parses it, and its tree may hold nothing
but columns, constants and what `operations` names.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sqlglot
from sqlglot import exp

from skysift import suggest
from skysift_search.cuts.evaluation import Columns, number_of, truth_of
from skysift_search.cuts.operations import ARITHMETIC, COMPARISONS, CONDITIONS, FUNCTIONS

LONGEST, MOST_LEVELS = 10_000, 100
OTHERS = (exp.Paren, exp.Neg, exp.Literal, exp.Column, exp.Identifier, exp.Anonymous, exp.Null)
SPELLING = (
    "Write it as in ADQL, such as: G < 18 and (ruwe < 1.4 or ruwe is null). Use power(x, 2) for a power, "
    '\'single quotes\' for text, and "double quotes" for a column such as "[Fe/H]".'
)


class Adql(sqlglot.Dialect):
    """Leaves every function unparsed, so that none takes on the meaning that it has in some SQL."""

    class Parser(sqlglot.Parser):
        FUNCTIONS = {}  # noqa: RUF012
        FUNCTION_PARSERS = {}  # noqa: RUF012
        NO_PAREN_FUNCTIONS = {}  # noqa: RUF012


@dataclass(frozen=True)
class Expression:
    tree: exp.Expr

    @property
    def names(self) -> list[str]:
        """The columns that it reads."""
        return list(dict.fromkeys(column.name for column in self.tree.find_all(exp.Column, bfs=False)))

    def values(self, columns: Columns, rows: int) -> np.ndarray:
        """A number for each row; NaN where a value is missing or the result is not finite."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(number_of(self.tree, columns), rows).astype(float)

    def holds(self, columns: Columns, rows: int) -> np.ndarray:
        """Whether the condition is true of each row. As in ADQL, it is not where it cannot be decided."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(truth_of(self.tree, columns) == 1, rows).copy()


@lru_cache(maxsize=64)
def parse(source: str, *, condition: bool) -> Expression:
    """Raises a `ValueError` that says what to write instead."""
    if len(source) > LONGEST:
        raise ValueError(f"is over {LONGEST:,} characters, the limit. Shorten it.")
    if "--" in re.sub(r"""'[^']*'|"[^"]*\"""", "", source):
        raise ValueError("-- would start a comment. Put a space between the two signs.")
    try:
        tree, *more = sqlglot.parse(source, Adql)
    except (sqlglot.errors.SqlglotError, RecursionError):
        tree, more = None, []
    if tree is None or more:
        raise ValueError(f"cannot read {source!r:.200}. {SPELLING}")
    for node in tree.walk():
        _check_node(node)
    if condition:
        _check_condition(tree)
    return Expression(tree)


def _check_node(node: Any) -> None:
    if node.depth > MOST_LEVELS:
        raise ValueError(f"nests over {MOST_LEVELS} deep, the limit. Use `in (...)` for a long list.")
    extras = {name for name, value in node.args.items() if value} & {"table", "query", "field", "symmetric"}
    is_test_for_null = not isinstance(node, exp.Is) or isinstance(node.expression, exp.Null)
    if type(node) not in (*ARITHMETIC, *CONDITIONS, *OTHERS) or extras or not is_test_for_null:
        raise ValueError(f"cannot use {node.sql()!r:.100}. {SPELLING}")
    if isinstance(node, exp.Null) and not isinstance(node.parent, exp.Is):
        raise ValueError("nothing equals null. Write `is null` or `is not null`.")
    if isinstance(node, exp.Anonymous):
        if (name := node.name.lower()) not in FUNCTIONS:
            raise ValueError(f"there is no function {name!r:.60}. {suggest(name, FUNCTIONS)}")
        if len(node.expressions) != FUNCTIONS[name][1]:
            raise ValueError(f"{name} takes {FUNCTIONS[name][1]} values, not {len(node.expressions)}.")
    if type(node) in COMPARISONS and any(type(side) in COMPARISONS for side in node.iter_expressions()):
        raise ValueError("comparisons do not chain. Write `x between 1 and 2`, or `x > 1 and x < 2`.")
    if isinstance(node, exp.Like) and not node.expression.is_string:
        raise ValueError("`like` takes a pattern in single quotes, such as 'sd%'.")
    if isinstance(node, exp.And | exp.Or | exp.Not):
        for part in node.iter_expressions():
            _check_condition(part)


def _check_condition(node: Any) -> None:
    if not isinstance(node.unnest(), (*CONDITIONS, exp.Column)):
        raise ValueError(f"{node.sql()!r:.100} is not a condition. Compare it with something, as in x > 5.")
