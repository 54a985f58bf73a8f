"""Finds where two results differ, whatever they are made of."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from skysift import Stars
from skysift_devkit.promises import Failed

ROUNDING = 1e-5
"""Sums of float32 change by about this share when they are taken in another order."""

PAYLOAD_METHODS = ("take", "concatenate", "summary")


def require_same(first: Any, second: Any, fault: str, cure: str = "", tolerance: float = 0) -> None:
    if place := difference(first, second, tolerance):
        raise Failed(f"{fault} ({place.removeprefix('result.')}).", cure)


def difference(first: Any, second: Any, tolerance: float = 0, place: str = "result") -> str:
    """The first part that differs, or nothing. `tolerance` is a share of each column's largest value."""
    first, second = _opened(first), _opened(second)
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        places = (
            difference(first.get(key), second.get(key), tolerance, f"{place}.{key}")
            for key in {**first, **second}
        )
        return next(filter(None, places), "")
    if isinstance(first, np.ndarray | float) and isinstance(second, np.ndarray | float):
        if np.shape(first) != np.shape(second):
            return f"{place} has the shape {np.shape(second)}, not {np.shape(first)}"
        return "" if _close(np.atleast_1d(first), np.atleast_1d(second), tolerance) else f"{place} differs"
    return "" if type(first) is type(second) and first == second else f"{place} differs"


def _opened(value: Any) -> Any:
    if isinstance(value, Stars):
        # A flag that no row has is as good as absent, and notes describe a reading, not its rows.
        raised = {name: value.flags[name] for name in value.flag_counts()}
        parts = {name: part for name, part in vars(value).items() if not name.startswith("_")}
        return parts | {"flags": raised, "fatal": value.usable, "notes": None}
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return dict(enumerate(value))
    if isinstance(value, pa.Table):
        return dict(zip(value.column_names, value.columns, strict=True))
    if all(hasattr(value, method) for method in PAYLOAD_METHODS):
        return vars(value)
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return np.array([str(cell) for cell in value.to_pylist()])
    return value


def _close(first: np.ndarray, second: np.ndarray, tolerance: float) -> bool:
    if first.dtype.kind != "f":
        return np.array_equal(first, second)
    if np.array_equal(first, second, equal_nan=True):
        return True
    largest = np.abs(first).max(axis=0, where=np.isfinite(first), initial=0)
    return np.allclose(first, second, rtol=0, atol=tolerance * largest, equal_nan=True)
