"""The `light-curves` source."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from skysift import Input, InputError, Piece, Source, Stars
from skysift.tables import TablePiece, identifiers, numbers, open_catalogues, write_table
from skysift_light_curves.curves import Curve, LightCurves
from skysift_light_curves.simulation import simulate

FEWEST_EPOCHS = 10
MEASURED = ("time", "mag", "mag_err", "ra", "dec")


class LightCurveTables(Source):
    """Reads tables with the columns `id`, `time`, `mag` and `mag_err`. A star's rows are all in one file."""

    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        for catalogue in open_catalogues(inputs):
            wanted = ["id", "time", "mag", "mag_err", *filter(catalogue.find, ("ra", "dec")), *keep]
            columns = {name: catalogue.require(name) for name in wanted}
            # A star's rows may lie in any chunk of the file, so one piece reads all its chunks.
            chunks = list(catalogue.select(list(dict.fromkeys(columns.values()))))
            yield partial(_read_stars, catalogue.name, chunks, columns, keep)

    @classmethod
    def example(cls, folder: Path) -> dict[str, Any]:
        """Simulated stars for `skysift plugin check`."""
        table = simulate(stars=40, first_id=2**62 + 1)
        write_table(table, folder / "curves.csv")
        return {"inputs": [folder / "curves.csv"], "ids": table["id"].unique().to_pylist()}


def _read_stars(file: str, chunks: list[TablePiece], columns: dict[str, str], keep: Sequence[str]) -> Stars:
    table = pa.concat_tables(read() for read in chunks).combine_chunks()
    ids = identifiers(table[columns["id"]], f"{file}: id")
    if ids.null_count:
        raise InputError(f"{file}: {ids.null_count} rows have no id, so their star is unknown. Remove them.")
    values = {name: numbers(table[columns[name]], f"{file}: {name}") for name in MEASURED if name in columns}
    # The stars are numbered in the order of their first rows.
    star = ids.dictionary_encode().indices.to_numpy()
    first_rows = np.unique(star, return_index=True)[1]
    curves = _curves(star, len(first_rows), values["time"], values["mag"], values["mag_err"])
    stars = Stars(
        id=ids.take(first_rows),
        columns={name: values[name][first_rows] for name in ("ra", "dec") if name in values},
        extra={name: table[columns[name]].combine_chunks().take(first_rows) for name in keep},
        payloads={"light_curves": LightCurves(curves)},
    )
    epochs = np.array([len(curve.time) for curve in curves], int)
    return stars.flag("too_few_epochs", epochs < FEWEST_EPOCHS, fatal=True)


def _curves(
    star: np.ndarray, stars: int, time: np.ndarray, mag: np.ndarray, error: np.ndarray
) -> list[Curve]:
    good = np.flatnonzero(np.isfinite(time) & np.isfinite(mag) & (error > 0))
    good = good[np.lexsort([time[good], star[good]])]
    ends = np.cumsum(np.bincount(star[good], minlength=stars))
    return [Curve(time[rows], mag[rows], error[rows]) for rows in np.split(good, ends)[:-1]]
