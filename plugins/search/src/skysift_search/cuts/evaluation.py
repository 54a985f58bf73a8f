"""Evaluates a checked tree on columns.

A missing value is NaN, and a condition is 1, 0 or NaN, as in SQL's three-valued logic.
"""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from skysift import InputError, suggest
from skysift.tables import numbers, text, verdicts_of
from skysift_search.cuts.operations import ARITHMETIC, COMPARISONS, CONDITIONS, FUNCTIONS

Columns = Mapping[str, np.ndarray | pa.Array]

# Above this, a float cannot tell one whole number from the next.
LARGEST_EXACT = 2**53


def number_of(node: Any, columns: Columns) -> Any:
    node = node.unnest()
    if isinstance(node, exp.Column):
        cells = _cells(node, columns)
        if isinstance(cells, np.ndarray):
            return cells
        return numbers(cells.cast(pa.int8()) if pa.types.is_boolean(cells.type) else cells, node.name)
    if isinstance(node, exp.Literal):
        if node.is_string:
            raise InputError(
                f"{node.sql()} is text, and a number is needed. Remove its quotes, or double them."
            )
        return np.float64(node.this)
    if isinstance(node, exp.Neg):
        return -number_of(node.this, columns)
    if isinstance(node, CONDITIONS):
        return truth_of(node, columns)
    if isinstance(node, exp.Anonymous):
        result = FUNCTIONS[node.name.lower()][0](*(number_of(one, columns) for one in node.expressions))
    else:
        result = ARITHMETIC[type(node)](number_of(node.this, columns), number_of(node.expression, columns))
    return np.where(np.isfinite(result), result, np.nan)


def truth_of(node: Any, columns: Columns) -> Any:
    node = node.unnest()
    if isinstance(node, exp.Boolean):
        return np.float64(node.this)
    if isinstance(node, exp.Column):
        return verdicts_of(pa.array(_cells(node, columns), from_pandas=True), node.name)
    if isinstance(node, exp.Not):
        return 1 - truth_of(node.this, columns)
    if isinstance(node, exp.And | exp.Or):
        join = _both if isinstance(node, exp.And) else _either
        return join(truth_of(node.this, columns), truth_of(node.expression, columns))
    if isinstance(node, exp.Between):
        low, high = node.args["low"], node.args["high"]
        return _both(_compare(exp.GTE, node.this, low, columns), _compare(exp.LTE, node.this, high, columns))
    if isinstance(node, exp.In):
        equal = (_compare(exp.EQ, node.this, one, columns) for one in node.expressions)
        return reduce(_either, equal, np.float64(0))
    if isinstance(node, exp.Is):
        truth = _is_missing(node.this.unnest(), columns).astype(float)
    elif isinstance(node, exp.Like):
        truth = _as_truth(pc.match_like(_text(node.this, columns), node.expression.this))
    else:
        return _compare(type(node), node.this, node.expression, columns)
    return 1 - truth if node.args.get("negate") else truth


def _compare(kind: Any, left: Any, right: Any, columns: Columns) -> Any:
    sides = left.unnest(), right.unnest()
    if any(side.is_string or (side.is_int and abs(side.to_py()) > LARGEST_EXACT) for side in sides):
        # A long id is compared as text, since a float would take its neighbours for it.
        if kind not in (exp.EQ, exp.NEQ) and not any(side.is_string for side in sides):
            first, second = (_text(side, columns).cast(pa.int64()) for side in sides)
        else:
            first, second = (_text(side, columns) for side in sides)
        return _as_truth(getattr(pc, COMPARISONS[kind].__name__)(first, second))
    read = truth_of if any(isinstance(side, exp.Boolean) for side in sides) else number_of
    first, second = (read(side, columns) for side in sides)
    return np.where(np.isnan(first) | np.isnan(second), np.nan, COMPARISONS[kind](first, second))


def _text(node: Any, columns: Columns) -> Any:
    if isinstance(node, exp.Literal):
        return pa.scalar(node.this)
    if not isinstance(node, exp.Column):
        raise InputError(f"{node.sql()} is a number, and cannot be compared with text or with a long id.")
    return text(pa.array(_cells(node, columns), from_pandas=True), node.name)


def _is_missing(node: Any, columns: Columns) -> np.ndarray:
    try:
        return np.isnan(number_of(node, columns))
    except InputError:
        return _as_truth(pc.is_null(_text(node, columns))) == 1


def _cells(column: exp.Column, columns: Columns) -> Any:
    if column.name not in columns:
        raise InputError(f"The stars have no column {column.name!r}. {suggest(column.name, columns)}")
    return columns[column.name]


def _as_truth(result: Any) -> Any:
    result = result.cast(pa.float64())
    return (
        np.float64(result.as_py()) if isinstance(result, pa.Scalar) else result.to_numpy(zero_copy_only=False)
    )


def _both(first: Any, second: Any) -> Any:
    return np.where((first == 0) | (second == 0), 0.0, first * second)


def _either(first: Any, second: Any) -> Any:
    return 1 - _both(1 - first, 1 - second)
