"""What each check stands for, and the two ways in which it may not pass."""

import re
import traceback
from pathlib import Path
from typing import NamedTuple
from unittest import SkipTest


class Promise(NamedTuple):
    kept: str
    cure: str
    """What to do about a failure that names no cure of its own."""


PROMISES = {
    "listing": Promise(
        "Listing the plugin imports no other library",
        "Import only Record and hookimpl in the module of hooks, and name components as module:attribute.",
    ),
    "loads": Promise(
        "The record leads to something of its kind",
        "Correct the record's target, or what it imports.",
    ),
    "options": Promise(
        "Options are documented, validated and can be stored",
        "Declare each option as a typed field whose value TOML can hold.",
    ),
    "output": Promise(
        "It runs, and returns what its kind must",
        "Allow for missing values (NaN). If it needs other input, raise InputError and give it an example.",
    ),
    "input": Promise(
        "Its input is not modified",
        "Work on a copy: write x = x - mean, not x -= mean. Other folds read the same input.",
    ),
    "seed": Promise(
        "The same input and seed give the same result",
        "Draw random numbers only from np.random.default_rng(seed), and keep nothing between calls.",
    ),
    "saving": Promise(
        "What is loaded from a model file agrees with what was fitted",
        "Put all that was learned in the state, as numeric arrays, bytes and JSON values with text keys.",
    ),
    "chunks": Promise(
        "A star's result ignores the other rows of its chunk",
        "Take means, ranges and neighbours from the training rows, never from the rows being processed.",
    ),
    "ids": Promise(
        "Ids survive exactly, in order",
        "Keep every row, flag the bad ones, and hold ids as int64 or text: a float rounds a 19-digit id.",
    ),
    "leak": Promise(
        "A star's features ignore its label",
        "Use stars.y only in learn. Held-out stars carry labels too, and a pool has none.",
    ),
    "synthetic": Promise(
        "Made-up rows are marked, and real rows are left as they were",
        "Add rows with sample.with_synthetic(x, y), and drop rows with sample.take(rows).",
    ),
}


class Failed(AssertionError):
    def __init__(self, fault: str, cure: str = "") -> None:
        super().__init__(f"{fault} Fix: {cure}" if cure else fault)
        self.fault, self.cure = fault, cure

    @classmethod
    def by(cls, error: Exception, target: str) -> "Failed":
        """From an exception, placed at the last line of the target's package that led to it."""
        package, frames = re.split("[.:]", target)[0], list(traceback.walk_tb(error.__traceback__))
        own = [one for one in frames if one[0].f_globals.get("__name__", "").split(".")[0] == package]
        frame, line = (own or frames)[-1]
        place = f"{Path(frame.f_code.co_filename).name}, line {line}"
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        return cls(f"{type(error).__name__} at {place}: {cause}.")


class Skipped(SkipTest):
    """The check could not run. pytest and unittest both report this as a skip."""


def require(holds: object, fault: str, cure: str = "") -> None:
    if not holds:
        raise Failed(fault, cure)
