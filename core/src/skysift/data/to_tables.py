"""From `Stars` and their scores to the columns of a table, with units and descriptions."""

import numpy as np
import pyarrow as pa

from skysift.data.stars import Stars
from skysift.data.task import Task
from skysift_tables import described, with_column

ROW_NUMBER = "Row number in the input"
"""The description of an `id` column that only counts the rows."""


def identity_columns(stars: Stars) -> pa.Table:
    """`id`, `ra` and `dec` where known, and `flags`."""
    meaning = ROW_NUMBER if stars.numbered else "Identifier, as in the input"
    table = pa.table(
        [stars.id], schema=pa.schema([described("id", stars.id.type, meaning, ucd="meta.id;meta.main")])
    )
    for name, meaning in (("ra", "Right ascension"), ("dec", "Declination")):
        if name in stars.columns:
            table = with_column(table, name, stars.columns[name], meaning, "deg", f"pos.eq.{name};meta.main")
    return with_column(
        table, "flags", stars.flag_text(), "Cautions, separated by semicolons", ucd="meta.code"
    )


def measurement_columns(stars: Stars) -> pa.Table:
    """The rows as a source read them."""
    table = identity_columns(stars)
    for name, values in {**stars.columns, **stars.extra}.items():
        if name not in ("id", "flags") and not (name in ("ra", "dec") and name in stars.columns):
            table = with_column(table, name, values, unit=stars.units.get(name, ""))
    return table


def score_columns(table: pa.Table, task: Task, score: np.ndarray, calibrated: np.ndarray) -> pa.Table:
    """The table with a model's output appended. `calibrated` is what `Calibration.apply` made of `score`."""
    if task.kind == "regression":
        table = with_column(table, "value", score, "Predicted value")
        table = with_column(table, "value_low", calibrated[:, 0], "Lower end of the prediction interval")
        return with_column(table, "value_high", calibrated[:, 1], "Upper end of the prediction interval")
    if task.kind == "binary":
        meaning = "Probability of being a positive, at the prevalence of the labelled stars"
        table = with_column(table, "probability", calibrated[:, 1], meaning, ucd="stat.probability")
        return with_column(table, "score", score, "Margin of the model, before calibration")
    best = pa.array(calibrated.argmax(axis=1), mask=np.isnan(score[:, 0]))
    table = with_column(
        table, "class", pa.array(task.classes).take(best), "Most probable class", ucd="src.class"
    )
    for name, column in zip(task.classes, calibrated.T, strict=True):
        table = with_column(
            table, f"probability_{name}", column, f"Probability of {name}", ucd="stat.probability"
        )
    return table
