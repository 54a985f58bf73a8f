"""The only operators and functions that an expression may hold, and how many values each function takes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sqlglot import exp

FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "abs": (np.abs, 1),
    "sqrt": (np.sqrt, 1),
    "exp": (np.exp, 1),
    "log": (np.log, 1),
    "ln": (np.log, 1),
    "log10": (np.log10, 1),
    "power": (np.power, 2),
    "pow": (np.power, 2),
    "mod": (np.fmod, 2),
    "floor": (np.floor, 1),
    "ceiling": (np.ceil, 1),
    "sin": (np.sin, 1),
    "cos": (np.cos, 1),
    "tan": (np.tan, 1),
    "asin": (np.arcsin, 1),
    "acos": (np.arccos, 1),
    "atan": (np.arctan, 1),
    "atan2": (np.arctan2, 2),
    "radians": (np.radians, 1),
    "degrees": (np.degrees, 1),
    "pi": (lambda: np.pi, 0),
    "least": (np.minimum, 2),
    "greatest": (np.maximum, 2),
    "coalesce": (lambda first, second: np.where(np.isnan(first), second, first), 2),
}
ARITHMETIC = {exp.Add: np.add, exp.Sub: np.subtract, exp.Mul: np.multiply, exp.Div: np.divide}
COMPARISONS = {
    exp.EQ: np.equal,
    exp.NEQ: np.not_equal,
    exp.LT: np.less,
    exp.LTE: np.less_equal,
    exp.GT: np.greater,
    exp.GTE: np.greater_equal,
}
CONDITIONS = (*COMPARISONS, exp.And, exp.Or, exp.Not, exp.Between, exp.In, exp.Is, exp.Like, exp.Boolean)
