"""The purity that the telescope measured."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import betaincinv

from skysift.components import Source
from skysift.errors import InputError
from skysift.identity import StarIndex
from skysift.stars import Stars
from skysift.tables import Input, name_of, open_catalogues, text

VERDICTS = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), 1.0) | dict.fromkeys(
    ("0", "0.0", "false", "f", "no", "n"), 0.0
)


def measure_purity(listed: Stars, results: Sequence[Input], source: Source) -> dict[str, Any] | None:
    """A Clopper-Pearson interval from the listed stars that have a verdict. They must be a random part."""
    observed = Stars.concatenate([source.read_list(one) for one in results])
    verdict = np.array([value for one in results for value in _verdicts(one)])
    judged = ~np.isnan(verdict)
    found = StarIndex(observed.take(judged)).find(listed)
    verdict = verdict[judged][found[found >= 0]]
    if not len(verdict):
        return None
    real, false = int(verdict.sum()), int((1 - verdict).sum())
    low = betaincinv(real, false + 1, 0.025) if real else 0
    high = betaincinv(real + 1, false, 0.975) if false else 1
    return {
        "value": real / len(verdict),
        "low": float(max(low, real / len(listed))),
        "high": float(min(high, 1 - false / len(listed))),
        "observed": len(verdict),
    }


def _verdicts(results: Input) -> list[float]:
    cells = []
    for catalogue in open_catalogues([results]):
        name = catalogue.find("confirmed", "label") or catalogue.require("confirmed")
        cells += text(catalogue.read([name])[name].cast(pa.string())).to_pylist()
    if odd := next((cell for cell in cells if cell and cell.lower() not in VERDICTS), None):
        raise InputError(f"{name_of(results)}: {odd!r} is no verdict. Write 1, 0, or nothing if unobserved.")
    return [VERDICTS[cell.lower()] if cell else np.nan for cell in cells]
