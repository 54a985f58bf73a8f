"""Recognises a table of scores, and the model that made it."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift import OutputKind, TrainedModel
from skysift.tables import Catalogue, identifiers, numbers, open_catalogues

SCORE_COLUMN = re.compile(
    r"id|ra|dec|flags|score|signature|class|probability(_.*)?|value(_low|_high)?", re.DOTALL
)


def has_scores(path: Path, required: Collection[str], optional: Collection[str] = ()) -> bool:
    """Whether a table holds ids, scores and the `required` columns, and no column that a user added."""
    names = set(next(open_catalogues([path])).schema.names)
    return (
        names >= {"id", "flags", *required}
        and not names.isdisjoint({"score", "class", "value"})
        and all(map(SCORE_COLUMN.fullmatch, names - {*required, *optional}))
    )


def is_scores(path: Path) -> bool:
    return has_scores(path, ["region"])


SCORE_TABLES = OutputKind("predict", is_scores)


def with_score_types(table: pa.Table) -> pa.Table:
    """A table of scores as read back. From a CSV, its numbers and ids arrive as text."""
    if not pa.types.is_string(table.field("region").type):
        return table
    cells = {name: table[name] for name in table.column_names}
    typed = {
        name: pa.array(numbers(cells[name], name), from_pandas=True)
        for name in cells.keys() - {"id", "flags", "class"}
    }
    return pa.table(cells | typed | {"id": identifiers(cells["id"], "id")})


def provenance_of(model: TrainedModel) -> dict[str, Any]:
    """What a table records of the model that made it."""
    return {"recipe": model.recipe.document(), **asdict(model.provenance), "model": model.fingerprint}


def is_made_by(model: TrainedModel, scores: Catalogue) -> bool:
    if "model" in scores.provenance:
        return _names_model(scores.provenance, model)
    # A table without provenance still shows whose calibration it went through.
    pair = {"binary": ["score", "probability"], "regression": ["value", "value_high"]}.get(model.task.kind)
    if not pair or pair[1] not in scores.schema.names:
        return True
    first = next(iter(scores.pieces(pair)))()
    score, calibrated = (numbers(first[name], f"{scores.name}: {name}") for name in pair)
    return np.allclose(model.calibration.apply(score)[:, 1], calibrated, 1e-4, 1e-4, equal_nan=True)


def _names_model(provenance: Mapping[str, Any], model: TrainedModel) -> bool:
    first_release_fingerprint = hashlib.sha256(model.out_of_fold.score.tobytes()).hexdigest()[:16]
    if provenance["model"] != first_release_fingerprint:
        return provenance["model"] == model.fingerprint
    # That fingerprint left out the calibration, which one of these options decides.
    theirs, ours = provenance.get("recipe", {}).get("evaluate", {}), dict(model.recipe.evaluate)
    option = "calibrate" if model.task.classes else "interval"
    return theirs.get(option, ours[option]) == ours[option]
