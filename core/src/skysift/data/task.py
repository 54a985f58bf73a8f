"""What a model predicts, and the form in which it stores what it learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

State = Mapping[str, Any]
"""What a fitted component stores: numeric arrays, bytes and JSON values, in nested dicts and lists."""

TaskKind = Literal["binary", "multiclass", "regression"]
"""Two classes, more than two, or a quantity."""


@dataclass(frozen=True)
class Task:
    """What is predicted. Of two classes, the second is the one searched for; regression has none."""

    classes: tuple[str, ...] = ()

    @property
    def kind(self) -> TaskKind:
        return "regression" if not self.classes else "binary" if len(self.classes) == 2 else "multiclass"
