"""Verdict files: how their cells are read, and what they teach a model."""

import numpy as np
import pytest

from skysift import InputError
from skysift.table_source import TableSource
from skysift.verdicts import read_verdicts


def test_a_verdict_is_one_zero_or_none_in_any_spelling(tmp_path):
    cells = ["1", "1,0", "Yes", "TRUE", "0.0", "no", "F", "", "?", "Unsure"]
    rows = [f"HD {number};{cell}" for number, cell in enumerate(cells)]
    (path := tmp_path / "verdicts.csv").write_text("\n".join(["name;confirmed", *rows]))
    stars, verdicts = read_verdicts(path, TableSource())
    assert stars.id.to_pylist() == [f"HD {number}" for number in range(10)]
    np.testing.assert_array_equal(verdicts, [1, 1, 1, 1, 0, 0, 0, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,confirmed\n7,2\n", "'2' is no verdict"),
        ("id,confirmed\n7,sdB\n", "'sdB' is no verdict"),
        ("id,seen\n7,1\n", "no column 'confirmed'"),
        ("confirmed\n1\n0\n", "has verdicts but no stars"),
    ],
)
def test_what_is_no_verdict_is_refused(tmp_path, content, message):
    (path := tmp_path / "verdicts.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_verdicts(path, TableSource())
