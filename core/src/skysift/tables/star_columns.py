"""The columns of output tables, with their units, UCDs and descriptions."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.learning import Task
from skysift.stars import Stars
from skysift.tables.cells import identifiers, numbers
from skysift.tables.conversion import described

ROW_NUMBER = "Row number in the input"
"""The description of an `id` column that only counts the rows."""


def with_column(
    table: pa.Table,
    name: str,
    values: np.ndarray | pa.Array,
    description: str = "",
    unit: str = "",
    ucd: str = "",
) -> pa.Table:
    """Append a column. NaN becomes a blank."""
    array = _blank_if_nan(values)
    return table.append_column(described(name, array.type, description, unit, ucd), array)


def identity_columns(stars: Stars) -> pa.Table:
    """`id`, `ra` and `dec` where known, and `flags`."""
    meaning = ROW_NUMBER if stars.numbered else "Identifier, as in the input"
    table = pa.table(
        [stars.id], schema=pa.schema([described("id", stars.id.type, meaning, ucd="meta.id;meta.main")])
    )
    for name, description in (("ra", "Right ascension"), ("dec", "Declination")):
        if name in stars.columns:
            table = with_column(
                table, name, stars.columns[name], description, "deg", f"pos.eq.{name};meta.main"
            )
    return with_column(
        table, "flags", stars.flag_text(), "Cautions, separated by semicolons", ucd="meta.code"
    )


def has_flag(flags: pa.Array | pa.ChunkedArray, name: str) -> np.ndarray:
    """Which cells of a `flags` column hold this whole name."""
    texts = [text for text in flags.unique().to_pylist() if text and name in text.split(";")]
    return pc.is_in(flags, pa.array(texts, flags.type)).to_numpy(zero_copy_only=False)


def measurement_columns(stars: Stars) -> pa.Table:
    """The rows as a source read them."""
    table = identity_columns(stars)
    taken = set(table.column_names)
    rest = {
        name: _blank_if_nan(values)
        for name, values in {**stars.columns, **stars.extra}.items()
        if name not in taken
    }
    fields = [described(name, cells.type, unit=stars.units.get(name, "")) for name, cells in rest.items()]
    return pa.table([*table.columns, *rest.values()], schema=pa.schema([*table.schema, *fields]))


def _blank_if_nan(values: np.ndarray | pa.Array) -> pa.Array:
    return pa.array(values, mask=np.isnan(values)) if isinstance(values, np.ndarray) else values


def with_score_types(table: pa.Table) -> pa.Table:
    """A table of scores as read back. From a CSV, its numbers and ids arrive as text."""
    if not pa.types.is_string(table.field(table.num_columns - 1).type):
        return table
    cells = {name: table[name] for name in table.column_names}
    typed = {
        name: pa.array(numbers(cells[name], name), from_pandas=True)
        for name in cells.keys() - {"id", "flags", "class"}
    }
    return pa.table(cells | typed | {"id": identifiers(cells["id"], "id")})


def score_columns(table: pa.Table, task: Task, score: np.ndarray, calibrated: np.ndarray) -> pa.Table:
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
