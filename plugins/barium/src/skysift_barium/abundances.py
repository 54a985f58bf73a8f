"""`skysift abundances`: adds [Ba/Fe] and [Sr/Fe] to a classifier's candidates."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import typer

from skysift import InputError, OutputKind, Piece, Settings, TrainedModel, as_inputs, load, progress
from skysift.cli import SetOption, WorkersOption, parse_settings, say
from skysift.tables import (
    check_table_output,
    described,
    has_provenance,
    identifiers,
    name_of,
    open_catalogues,
    text,
    to_astropy,
    write_table,
)
from skysift_search.workers.choice import choose_executor

if TYPE_CHECKING:
    from astropy.table import Table

DISAGREEMENT_DEX = 0.5
_OUTPUT = OutputKind("abundances", lambda path: has_provenance(path, "abundances"))
_DOUBTFUL_FLAGS = "outside_domain|masked_line"
_VALUES = {
    "value": "Predicted",
    "value_low": "Lower end of the interval of",
    "value_high": "Upper end of the interval of",
}
_EMPTY = pa.schema(
    {"id": pa.string(), "flags": pa.string(), **dict.fromkeys(_VALUES, pa.float64())}
).empty_table()

ModelLike = str | Path | TrainedModel


def abundances(
    candidates: Any,
    spectra: Any,
    output: str | Path | None = None,
    *,
    barium: ModelLike | Sequence[ModelLike] = (),
    strontium: ModelLike | Sequence[ModelLike] = (),
    workers: int | None = None,
    settings: Settings | None = None,
) -> "Table":
    """Return the candidates with each model's value and interval, in columns named after its target.

    Give an element one model for each of its spectral lines. Where their values differ by 0.5 dex or more,
    the candidate is flagged `barium_lines_disagree` or `strontium_lines_disagree`. A candidate with no value
    is flagged `no_abundance`. One that has a masked line, or is unlike a model's training stars, is flagged
    `doubtful_abundance`.
    """
    given = [
        (element, model)
        for element, models in {"barium": barium, "strontium": strontium}.items()
        for model in ([models] if isinstance(models, ModelLike) else models)
    ]
    if not given:
        raise InputError("abundances: no model. Give --barium or --strontium, once for each line's model.")
    models = [_abundance_model(model).for_pool(settings) for _, model in given]
    listed, pool = as_inputs(candidates), as_inputs(spectra)
    protected = [*listed, *pool, *(Path(model) for _, model in given if isinstance(model, str | Path))]
    if output:
        check_table_output(Path(output), protected)
        _OUTPUT.check(Path(output))
    catalogue, *more = open_catalogues(listed)
    if more:
        raise InputError(f"{more[0].name}: abundances takes one table of candidates. Run it for each.")
    table = catalogue.read()
    ids = text(identifiers(table[catalogue.require("id")], f"{catalogue.name}: id"))

    pieces = models[0].pool_pieces(pool)
    scans = choose_executor(workers).map(partial(_score_candidates, models, ids), pieces)
    found = [tables for tables in progress(scans, "Finding the candidates' spectra") if tables]
    if len(table) and not found:
        raise InputError(
            f"{name_of(pool[0])}: holds no candidate's spectrum. Give the pool that was searched."
        )

    values = np.full((len(models), len(table)), np.nan)
    doubtful = np.zeros(len(table), bool)
    for at, model in enumerate(models):
        # Blank rows are dropped, or a failed download would hide a good copy with the same obsid.
        scores = pa.concat_tables([_EMPTY, *(tables[at] for tables in found)]).drop_null()
        scores = scores.take(pc.index_in(ids, scores["id"]))
        table, values[at] = _with_values(table, scores, str(model.recipe.data.target)), scores["value"]
        doubtful |= pc.match_substring_regex(scores["flags"].fill_null(""), _DOUBTFUL_FLAGS).to_numpy()
    flags = {"no_abundance": np.isnan(values).any(axis=0), "doubtful_abundance": doubtful}
    for element in dict.fromkeys(element for element, _ in given):
        lines = values[[element == other for other, _ in given]]
        flags[f"{element}_lines_disagree"] = np.ptp(lines, axis=0) >= DISAGREEMENT_DEX
    table = _with_flags(table, flags)
    if output:
        recorded = catalogue.provenance | {"abundances": [model.fingerprint for model in models]}
        write_table(table, output, protected, recorded)
        _OUTPUT.keep_receipt(Path(output))
    result = to_astropy(table)
    result.meta["flags"] = {name: int(rows.sum()) for name, rows in flags.items()}
    return result


def _abundance_model(given: ModelLike) -> TrainedModel:
    model = load(given)
    if model.task.kind != "regression":
        raise InputError(f"{given}: is a classifier. Train barium-abundance or strontium-abundance for this.")
    return model


def _score_candidates(models: list[TrainedModel], ids: pa.Array, piece: Piece) -> list[pa.Table]:
    stars = piece()
    stars = stars.take(np.asarray(pc.is_in(text(stars.id), ids)))
    if not len(stars):
        return []
    return [model.score(stars).select(_EMPTY.column_names).cast(_EMPTY.schema) for model in models]


def _with_values(table: pa.Table, scores: pa.Table, target: str) -> pa.Table:
    name = target
    while name.casefold() in map(str.casefold, table.column_names):
        name += "_2"
    for column, meaning in _VALUES.items():
        field = described(column.replace("value", name), pa.float64(), f"{meaning} {target}")
        table = table.append_column(field, scores[column])
    return table


def _with_flags(table: pa.Table, flags: dict[str, np.ndarray]) -> pa.Table:
    if "flags" not in table.column_names:
        table = table.append_column("flags", pa.nulls(len(table), pa.string()))
    texts = [
        ";".join(sorted({*(before or "").split(";"), *(name for name in flags if flags[name][row])} - {""}))
        for row, before in enumerate(text(table["flags"]).to_pylist())
    ]
    field = table.field("flags").with_type(pa.string())
    return table.set_column(table.column_names.index("flags"), field, pa.array(texts, pa.string()))


def command(
    candidates: Annotated[Path, typer.Argument(help="A table from `skysift select` or `skysift run`.")],
    spectra: Annotated[list[Path], typer.Argument(help="The pool that holds their spectra.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The table to write.")],
    barium: Annotated[list[Path] | None, typer.Option(help="A barium-abundance model. Repeatable.")] = None,
    strontium: Annotated[
        list[Path] | None, typer.Option(help="A strontium-abundance model. Repeatable.")
    ] = None,
    workers: WorkersOption = None,
    settings: SetOption = None,
) -> None:
    """Add abundances to candidates, and flag those whose two lines differ by 0.5 dex or more."""
    table = abundances(
        candidates,
        spectra,
        output,
        barium=barium or (),
        strontium=strontium or (),
        workers=workers,
        settings=parse_settings(settings),
    )
    counts = ", ".join(f"{name} {count:,}" for name, count in table.meta["flags"].items())
    say(f"Wrote {output}: {len(table):,} candidates; {counts}")
