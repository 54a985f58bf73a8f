"""`skysift completeness`: the share of stars that a model finds, against line strength and S/N."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa
import typer

from skysift import (
    InputError,
    OutputKind,
    Settings,
    StarIndex,
    TrainedModel,
    as_inputs,
    load,
    progress,
    suggest,
)
from skysift.cli import SetOption, parse_settings, print_rows
from skysift.tables import check_table_output, described, has_provenance, name_of, to_astropy, write_table
from skysift_features.spectral.injection import BARIUM, STRONTIUM, inject_lines
from skysift_features.spectral.lines import find_lines, measured_lines

if TYPE_CHECKING:
    from astropy.table import Table

ELEMENTS = {"barium": BARIUM, "strontium": STRONTIUM}
WIDTHS = (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5)
SNR_EDGES = (0, 20, 30, 50, 100, np.inf)

_OUTPUT = OutputKind("completeness", lambda path: has_provenance(path, "element"))
_SCHEMA = pa.schema(
    [
        described("width", pa.float64(), "Equivalent width added to the strongest line", "Angstrom"),
        described("snr_g", pa.string(), "Range of S/N in g"),
        described("spectra", pa.int64(), "Spectra tried, including those that could not be scored"),
        described("completeness", pa.float64(), "Share found. At width 0 this is the false-positive rate"),
        described("low", pa.float64(), "Lower end of its 95% Wilson interval"),
        described("high", pa.float64(), "Upper end of its 95% Wilson interval"),
    ]
)


def completeness(
    model: str | Path | TrainedModel,
    spectra: Any,
    output: str | Path | None = None,
    *,
    element: str | None = None,
    widths: Sequence[float] = WIDTHS,
    probability: float = 0.5,
    settings: Settings | None = None,
) -> "Table":
    """Add lines of each width to ordinary spectra, and count those that then reach `probability`.

    The element defaults to strontium if the model's feature steps measure only strontium lines, and to barium
    otherwise. The model's known positives are left out. A spectrum that fails a cut or cannot be scored
    counts as missed.
    """
    trained, inputs = load(model).for_pool(settings), as_inputs(spectra)
    if trained.task.kind != "binary":
        raise InputError(f"{model}: completeness needs a model of two classes, such as barium-stars.")
    element = element or _element_of(trained)
    if element not in ELEMENTS:
        raise InputError(f"element: no lines are known for {element!r}. {suggest(element, ELEMENTS)}")
    if not 0 < probability < 1 or not all(0 <= width <= 2 for width in widths):
        raise InputError("completeness: give a probability between 0 and 1, and widths from 0 to 2 angstrom.")
    protected = [*inputs, *([] if isinstance(model, TrainedModel) else [Path(model)])]
    if output:
        check_table_output(Path(output), protected)
        _OUTPUT.check(Path(output))

    positives = StarIndex(trained.out_of_fold.stars.take(trained.out_of_fold.y == 1))
    tried, found = np.zeros(len(SNR_EDGES) - 1, int), np.zeros((len(widths), len(SNR_EDGES) - 1), int)
    keep = trained.pool_source.lacking(inputs, trained.recipe.columns_needed(in_pool=True))
    for stars in progress(trained.pool_source.read_batches(inputs, keep), "Injecting lines"):
        stars = stars.take(positives.find(stars) < 0)
        snr = stars.column("snr_g")
        tried += np.histogram(snr, SNR_EDGES)[0]
        for at, width in enumerate(widths):
            scores = trained.score(inject_lines(stars, width, ELEMENTS[element]))
            found[at] += np.histogram(snr[scores["probability"].to_numpy() >= probability], SNR_EDGES)[0]
    if not tried.any():
        raise InputError(
            f"{name_of(inputs[0])}: holds no ordinary spectrum to add lines to. See `skysift inspect`."
        )

    ranges = [f"{low}-{high}" if high < np.inf else f"over {low}" for low, high in pairwise(SNR_EDGES)]
    rows = [
        dict(zip(_SCHEMA.names, (width, name, total, *_share_with_interval(count, total)), strict=True))
        for width, counts in zip(widths, found.tolist(), strict=True)
        for name, count, total in zip(ranges, counts, tried.tolist(), strict=True)
        if total
    ]
    table = pa.Table.from_pylist(rows, _SCHEMA)
    if output:
        write_table(table, output, protected, {"element": element})
        _OUTPUT.keep_receipt(Path(output))
    result = to_astropy(table)
    result.meta["element"] = element
    return result


def _element_of(model: TrainedModel) -> str:
    lines = {line.name for line in find_lines(measured_lines(model.recipe))}
    return "strontium" if lines and lines <= STRONTIUM.keys() else "barium"


def _share_with_interval(count: int, total: int) -> tuple[float, float, float]:
    from scipy.stats import binomtest

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return count / total, low, high


def command(
    model: Annotated[Path, typer.Argument(help="A classifier from `skysift train`.")],
    spectra: Annotated[list[Path], typer.Argument(help="Ordinary spectra: a few thousand from the pool.")],
    output: Annotated[Path | None, typer.Option("-o", "--output", help="The table to write.")] = None,
    element: Annotated[
        str | None,
        typer.Option(help="barium or strontium. By default, strontium if the model names its lines."),
    ] = None,
    width: Annotated[
        list[float] | None, typer.Option(help="Angstrom to add to the strongest line. Repeatable.")
    ] = None,
    probability: Annotated[float, typer.Option(help="The lowest probability among your candidates.")] = 0.5,
    settings: SetOption = None,
) -> None:
    """Measure completeness against line strength and S/N, by adding lines to real spectra."""
    table = completeness(
        model,
        spectra,
        output,
        element=element,
        widths=width or WIDTHS,
        probability=probability,
        settings=parse_settings(settings),
    )
    print_rows(
        [f"Added {table.meta['element']} (A)", "S/N in g", "Spectra", "Completeness", "95% interval"],
        [
            [f"{added:g}", snr, f"{n:,}", f"{share:.2f}", f"{low:.2f} to {high:.2f}"]
            for added, snr, n, share, low, high in table
        ],
    )
