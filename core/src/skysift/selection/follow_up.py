"""The purity that the telescope measured."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import betaincinv

from skysift.components import Source
from skysift.errors import InputError
from skysift.identity import StarIndex
from skysift.stars import Stars
from skysift.tables import Input, name_of, open_catalogues, text

WORDS = dict.fromkeys(("true", "t", "yes", "y"), "1") | dict.fromkeys(("false", "f", "no", "n"), "0")


def measure_purity(listed: Stars, results: Sequence[Input], source: Source) -> dict[str, Any] | None:
    """From the listed stars that have a verdict. They must be a random part."""
    observed = Stars.concatenate([source.read_list(one) for one in results])
    verdict = np.concatenate([_verdicts(one) for one in results])
    real, false = (StarIndex(observed.take(verdict == one)).find(listed) >= 0 for one in (1, 0))
    if both := listed.id.filter(real & false).to_pylist():
        raise InputError(f"select.follow_up: star {both[0]} has the verdicts 1 and 0. Keep the right one.")
    return _clopper_pearson(int(real.sum()), int(false.sum()), len(listed)) if (real | false).any() else None


def _clopper_pearson(real: int, false: int, listed: int) -> dict[str, Any]:
    low = max(betaincinv(real, false + 1, 0.025) if real else 0, real / listed)
    high = min(betaincinv(real + 1, false, 0.975) if false else 1, 1 - false / listed)
    return {"value": real / (real + false), "low": float(low), "high": float(high), "observed": real + false}


def _verdicts(results: Input) -> np.ndarray:
    cells = []
    for catalogue in open_catalogues([results]):
        name = catalogue.find("confirmed", "label") or catalogue.require("confirmed")
        cells += text(catalogue.read([name])[name]).to_pylist()
    verdicts = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        with suppress(ValueError):
            verdicts[row] = float(WORDS.get(cell.lower(), cell.replace(",", "."))) if cell else np.nan
        if cell and verdicts[row] not in (0, 1):
            raise InputError(f"{name_of(results)}: {cell!r} is no verdict. Write 1, 0, or leave it blank.")
    return verdicts
