"""The recipe's own keys, as opposed to the options of the components that it names."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from skysift.contracts.component import Component
from skysift.contracts.options import Inputs, Names
from skysift_tables import Input, as_names


class FewExamples(Component):
    model: dict[str, Any]
    """What takes the place of `[model]` when the positives are few, if that model is installed."""
    below: int = Field(200, ge=1)
    """How many positives are no longer few. With confirmed negatives, it is at most 20."""


class General(Component):
    seed: int = Field(0, ge=0, lt=2**31 - 1000)
    """Seeds the folds and everything that learns."""
    few_examples: FewExamples | None = None
    """See `[few_examples]`. Overriding `model`, `graph`, `resampler` or `augment` with --set removes it."""


class Data(Component):
    path: Inputs = ()
    """The labelled stars: one file or a list."""
    label: str | None = None
    """The column of classes: 0/1, true/false or names."""
    target: str | None = None
    """The column of values, for regression."""
    positives: Inputs = ()
    """Lists of known objects, matched by id or position; the background is `path`, or else the pool."""
    verdicts: Inputs = ()
    """Ids or positions of pool stars with a column `confirmed` of 1, 0 or blank. The model learns them."""
    where: str | None = None
    """A cut, such as `parallax_over_error > 5 and ruwe < 1.4`. It holds for the pool too."""
    classes: dict[str, Inputs] = Field(default_factory=dict)
    """In place of `path`: a file or files for each class."""
    positive: Names = ()
    """The class names to search for; all other classes become negatives."""
    exclude: Inputs = ()
    """Lists of stars to leave out of the negatives, such as doubtful cases."""
    negatives: Literal["confirmed", "background"] | None = None
    """Whether positives may hide among the negatives: by default `background` with `positives` lists."""

    @model_validator(mode="after")
    def _has_one_kind_of_label(self) -> Self:
        given = [key for key in ("label", "target", "positives", "classes") if getattr(self, key)]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each give the labels. Keep one.")
        if self.classes and self.path:
            raise ValueError("classes names the files itself. Remove path, or give it a class.")
        if self.positive and (self.target or self.positives):
            raise ValueError("positive picks among class names. Use it with label or classes.")
        return self

    @property
    def has_labels(self) -> bool:
        return bool(self.label or self.target or self.classes)

    @property
    def has_background(self) -> bool:
        return self.negatives == "background" or not (self.negatives or self.has_labels)

    @property
    def inputs(self) -> list[Input]:
        return [*self.path, *(file for files in self.classes.values() for file in files)]


class PoolOptions(Component):
    path: Inputs = ()
    """The stars to search. `use` names another source for them; any other key overrides its option."""
    where: str | None = None
    """A cut on the stars to search, such as `G < 18`."""


class Evaluate(Component):
    folds: int = Field(5, ge=2, le=100)
    """Stratified folds, grouped by star. Their models together are the trained model."""
    holdout: float = Field(0, ge=0, lt=1)
    """A share of stars (0.3 for 7:3) to set aside and score once, in place of scoring the folds."""
    validation: float = Field(0.15, gt=0, le=0.5)
    """The share of each fold's training stars that a model may use for early stopping."""
    calibrate: bool = True
    """False keeps the model's own probabilities, skewed by any resampling, as most papers report them."""
    interval: float = Field(0.9, gt=0, lt=1)
    """For regression, the share of true values that the prediction interval should hold."""
    metrics: tuple[str | dict[str, Any], ...] = ()
    """What to report: names, or tables with `use` and options. By default, the usual ones for the task."""

    @field_validator("metrics", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return as_names(value) if isinstance(value, str) else [value] if isinstance(value, Mapping) else value
