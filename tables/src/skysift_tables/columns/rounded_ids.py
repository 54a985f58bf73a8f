"""Recognises ids that have lost digits, in a spreadsheet or as floats."""

import re
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.errors import InputError

# With neither a point nor a sign, only an exponent of 10 to 25 counts: `1E2259` is an X-ray source.
SCIENTIFIC = r"^[+-]?((\d+[.,]\d*|[.,]\d+)[eEdD]\+?\d{1,3}|\d+[eEdD]\+\d{1,3}|\d[eE]0?(1\d|2[0-5]))$"
LONG_WITH_POINT = r"^-?\d{16,}[.,]0*$"
LONG_WITH_SEPARATORS = r"^\d{1,3}([,.'\pZ]\d{3}){5,}([.,]0{1,2})?$"
# Floats and spreadsheets keep 15 digits.
EXACT_BELOW = 10**15


def lost_digits(place: str, example: str) -> InputError:
    return InputError(
        f"{place}: ids such as {example} have lost digits, in a spreadsheet or as floats. Export them again "
        'as text or integers, name another column with the key id, or set id = "" to number the rows. '
        "A list of known stars or verdicts that has positions works without its id column."
    )


def written_out(cells: pa.Array, place: str) -> pa.Array:
    """Rewrite ids in scientific notation as plain digits. Raise `InputError` if any digit has been lost."""
    as_a_float = f"{SCIENTIFIC}|{LONG_WITH_POINT}|{LONG_WITH_SEPARATORS}"
    suspect = pc.match_substring_regex(cells, as_a_float).fill_null(False)
    if not (spellings := cells.filter(suspect).to_pylist()):
        return cells
    among_others = len(spellings) < len(cells) - cells.null_count
    digits = [_exact(spelling, among_others, place) for spelling in spellings]
    return pc.replace_with_mask(cells, suspect, pa.array(digits, pa.string()))


def _exact(spelling: str, among_others: bool, place: str) -> str:
    if not re.match(SCIENTIFIC, spelling):
        raise lost_digits(place, spelling)
    number = Decimal(spelling.lower().replace(",", ".").replace("d", "e"))
    if abs(number) >= EXACT_BELOW:
        raise lost_digits(place, spelling)
    if number % 1:
        return spelling
    digits = str(int(number))
    # R writes a round number as 1e+05 where that is shorter, but writes the column's other numbers in full.
    abbreviated = among_others and "e+0" in spelling and len(spelling) < len(digits)
    if int(number.as_tuple().exponent) > 0 and not abbreviated:
        raise lost_digits(place, spelling)
    return digits


def refuse_rounded(ids: pa.Array, place: str, multiple_of: int | None = None) -> None:
    """Refuse long ids, as int64 or as text, whose last digits show that they were rounded.

    If a survey's ids are known to be a `multiple_of` some power of two, a few of them are enough to tell.
    """
    if pa.types.is_integer(ids.type):
        long = ids.filter(pc.greater_equal(ids, 10**17)).to_numpy()
        if _cut_by_spreadsheet(long) or _rounded_as_floats(ids.drop_null().to_numpy(), multiple_of):
            raise lost_digits(place, str(long[0] if len(long) else pc.max(ids)))
    else:
        digits = ids.filter(pc.match_substring_regex(ids, r"^\d{18,}$"))
        if pc.all(pc.match_substring_regex(digits, r"^\d{15}0+$")).as_py() and len(digits.unique()) >= 3:
            raise lost_digits(place, digits[0].as_py())


def _cut_by_spreadsheet(ids: np.ndarray) -> bool:
    """Whether every id has only zeros after its 15th digit, which is how a spreadsheet rounds it."""
    return not (ids % np.where(ids >= 10**18, 10**4, 10**3)).any() and len(np.unique(ids)) >= 3


def _rounded_as_floats(ids: np.ndarray, multiple_of: int | None) -> bool:
    """Whether every long id is exactly representable as a float64, and that is too unlikely to be chance."""
    # A float holds 53 bits. Where the survey is unknown, its ids may end in 7 zero bits, as Gaia's do.
    step = np.where(ids % multiple_of, 1, multiple_of) if multiple_of else np.full(len(ids), 2**7)
    at_risk = np.flatnonzero(ids >= step << 53)[:1000]
    ids, first = np.unique(ids[at_risk], return_index=True)
    spacing = np.spacing(ids.astype(float)).astype(np.int64)
    if (ids % spacing).any():
        return False
    if multiple_of:
        # The probability that real ids would all be exactly representable must be at most 2**-30.
        return bool(np.log2(spacing / step[at_risk[first]]).sum() >= 30)
    # Some ids end in more zero bits by design, as those of SDSS spectra do. The next four bits of such ids
    # take few distinct values, whereas in rounded ids they are random.
    varied = (len(np.unique(ids[spacing == one] // one % 16)) > 8 for one in np.unique(spacing))
    return len(ids) >= 30 and any(varied)
