"""The labels in Norfolk et al. (2019, MNRAS 490, 2219), the list that the barium paper learns from."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift.tables import Catalogue, numbers, text

FILE = "id_1"
CLASSES = {
    "ba_rich": ("Ba_only_candidate_1", "Ba_Sr_candidate_1"),
    "sr_rich": ("Sr_only_candidate_1", "Ba_Sr_candidate_1"),
}
_TRUE = r"(?i)^(true|t|yes|y|1([.,]0*)?)$"
_ABUNDANCE = re.compile(r"((?:ba|sr)_fe_\d{4})(?:_1)?", re.IGNORECASE)


def recognise(catalogue: Catalogue) -> bool:
    return all(map(catalogue.find, (FILE, *CLASSES["ba_rich"], *CLASSES["sr_rich"])))


def columns(catalogue: Catalogue, wanted: Sequence[str]) -> dict[str, pa.Array]:
    """Derive those of the `wanted` columns that need special handling. Return none for another catalogue."""
    derived = {}
    if not recognise(catalogue):
        return {}
    for name in wanted:
        if name in CLASSES:
            table = catalogue.read([*map(catalogue.require, CLASSES[name])])
            true = [pc.match_substring_regex(text(cells).fill_null(""), _TRUE) for cells in table.columns]
            # A listed star that is rich in only the other element is left unlabelled. It is too uncertain to
            # use as a negative.
            derived[name] = pc.if_else(pc.or_(*true), 1, None)
        elif found := _ABUNDANCE.fullmatch(name):
            table = catalogue.read([catalogue.require(found[1] + ending) for ending in ("_1", "_err_1")])
            value, error = (numbers(cells, f"{catalogue.name}: {name}") for cells in table.columns)
            # An error of exactly 0 marks a line that was not detected.
            derived[name] = pa.array(value, mask=(error == 0) | np.isnan(value))
    return derived
