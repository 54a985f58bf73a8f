"""What an id says about which star a row is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.identity.star_rows import StarRows

# No table has row numbers with more digits than this, so a longer number is a survey's id for the star.
LONGEST_SERIAL_DIGITS = 9
# Ids are taken for row numbers if they fill at least this fraction of their range. The fraction is low
# because the table may have been filtered after it was numbered.
LEAST_SHARE_OF_COUNT = 0.1
STEMS_SAMPLED = 1000
RESPELLINGS = (
    # Dashes and minus signs, as pasted from a paper.
    ("[\u2010-\u2015\u2212]", "-"),
    # A survey's name before a long number, as in "Gaia DR3 ...", and SIMBAD's mark for a star.
    (rf"^[a-z][\w ]* (\d{{{LONGEST_SERIAL_DIGITS + 1},}})$|^(?:v?\*|name) ", r"\1"),
    # Spaces, underscores, degree signs and invisible characters become one space after a digit.
    (r"(\d)[\s_°\p{Cf}]+|[\s_°\p{Cf}]+", r"\1 "),
    (r"(^|[^\d ]) ", r"\1"),
    (r" (\D|$)", r"\1"),
    # Leading zeros are removed from numbers.
    (r"([a-z +-])0+(\d)", r"\1\2"),
)


def ids_of(stars: StarRows) -> pa.Array:
    """Return the ids, or all nulls if they are only row numbers that the source assigned."""
    if stars.numbered or pa.types.is_null(stars.id.type):
        return pa.nulls(len(stars), pa.int64())
    return stars.id


def has_id(ids: pa.Array) -> np.ndarray:
    return ids.is_valid().to_numpy(zero_copy_only=False)


def row_of(keys: pa.Array, among: pa.Array) -> np.ndarray:
    """For each key, return the index of its first occurrence in `among`, or -1. A null matches nothing.

    Arrays of different types are compared as text.
    """
    if keys.type != among.type:
        keys, among = keys.cast(pa.string()), among.cast(pa.string())
    return pc.index_in(keys, among, skip_nulls=True).fill_null(-1).to_numpy().astype(np.intp)


def first_equal(keys: pa.Array) -> np.ndarray:
    """For each row, return the first row that has the same key. A row with a null key maps to itself."""
    first = row_of(keys, keys)
    return np.where(first < 0, np.arange(len(keys)), first)


def plain_spelling(ids: pa.Array) -> pa.Array:
    """Normalise letter case, spacing, leading zeros and typography, so that `HD  0123` becomes `hd123`.

    A space between two digits is kept, because `BD+1 234` is not `BD+12 34`.
    """
    if pa.types.is_integer(ids.type):
        return ids
    # This normal form turns no-break and thin spaces into ordinary ones.
    names = pc.utf8_lower(pc.utf8_normalize(ids.cast(pa.string()), "NFKC"))
    for pattern, replacement in RESPELLINGS:
        names = pc.replace_substring_regex(names, pattern, replacement)
    return names


def spelled_alike(first: pa.Array, second: pa.Array) -> np.ndarray:
    """Return which pairs of ids are equal after `plain_spelling`."""
    return _equal(*(plain_spelling(ids).cast(pa.string()) for ids in (first, second)))


def of_one_catalogue(first: pa.Array, second: pa.Array) -> np.ndarray:
    """Return which pairs of ids appear to come from the same catalogue. A null id never does.

    The two must begin with the same letters, if any. Also, both or neither must contain a number that is too
    long to be a serial number.
    """
    names = [plain_spelling(ids).cast(pa.string()) for ids in (first, second)]
    letters = (pc.replace_substring_regex(name, "[^a-z].*", "") for name in names)
    is_long = (pc.match_substring_regex(name, rf"\d{{{LONGEST_SERIAL_DIGITS + 1}}}") for name in names)
    return _equal(*letters) & _equal(*is_long)


def count_rows(ids: pa.Array) -> bool:
    """Whether the ids look like row numbers, such as 1, 2, 3 or F2-1, F2-2, F2-3.

    Another table may use the same such ids for different stars.
    """
    numbers = ids.drop_null()
    if not pa.types.is_integer(ids.type):
        names = numbers.cast(pa.string())
        ending = rf"^(?P<stem>.*\D|)(?P<number>\d{{1,{LONGEST_SERIAL_DIGITS}}})\D*$"
        # Names that are made from coordinates also end in numbers, but the text before the number (the stem)
        # differs from star to star.
        stems = pc.struct_field(pc.extract_regex(names[:STEMS_SAMPLED], ending), "stem")
        if pc.count_distinct(stems).as_py() > max(len(stems) / 2, 1):
            return False
        numbers = pc.struct_field(pc.extract_regex(names, ending), "number").cast(pa.int64())
    if not len(numbers) or numbers.null_count > len(numbers) / 2:
        return False
    distinct, (least, most) = pc.count_distinct(numbers).as_py(), pc.min_max(numbers).as_py().values()
    # A few numbers can lie close together by chance, so their range is measured from 0. The same is done for
    # numbers that are too long to be row numbers.
    start = least if distinct * LEAST_SHARE_OF_COUNT >= 1 and most < 10**LONGEST_SERIAL_DIGITS else 0
    return distinct >= LEAST_SHARE_OF_COUNT * (most - start)


def may_be_serial(ids: pa.Array) -> bool:
    """Whether the ids look like row numbers, or are plain numbers small enough to be a sample of them."""
    if pa.types.is_integer(ids.type):
        return (pc.max(ids).as_py() or 0) < 10**LONGEST_SERIAL_DIGITS
    digits = pc.match_substring_regex(ids.cast(pa.string()), rf"^-?\d{{1,{LONGEST_SERIAL_DIGITS}}}$")
    return bool(pc.all(digits).as_py()) or count_rows(ids)


def _equal(first: pa.Array, second: pa.Array) -> np.ndarray:
    return pc.equal(first, second).fill_null(False).to_numpy(zero_copy_only=False)
