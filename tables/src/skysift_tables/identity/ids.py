"""What an id says about which star a row is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skysift_tables.identity.star_rows import StarRows

# No table counts its rows this far, so a longer number is a survey's name for the star.
LONGEST_SERIAL_DIGITS = 9
# A table that counts its rows still has this share of the numbers after a cut.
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
    # Padding zeros.
    (r"([a-z +-])0+(\d)", r"\1\2"),
)


def ids_of(stars: StarRows) -> pa.Array:
    """The ids, all blank where the source only numbered the rows."""
    if stars.numbered or pa.types.is_null(stars.id.type):
        return pa.nulls(len(stars), pa.int64())
    return stars.id


def has_id(ids: pa.Array) -> np.ndarray:
    return ids.is_valid().to_numpy(zero_copy_only=False)


def row_of(keys: pa.Array, among: pa.Array) -> np.ndarray:
    """The first row of `among` with each key, or -1. A blank matches nothing."""
    if keys.type != among.type:
        keys, among = keys.cast(pa.string()), among.cast(pa.string())
    return pc.index_in(keys, among, skip_nulls=True).fill_null(-1).to_numpy().astype(np.intp)


def first_equal(keys: pa.Array) -> np.ndarray:
    """For each row, the first row with its key. A blank key equals only itself."""
    first = row_of(keys, keys)
    return np.where(first < 0, np.arange(len(keys)), first)


def plain_spelling(ids: pa.Array) -> pa.Array:
    """Ids without letter case, spacing, padding zeros or typography, so that `HD  0123` is `hd123`.

    A space between two digits stays, as `BD+1 234` is not `BD+12 34`.
    """
    if pa.types.is_integer(ids.type):
        return ids
    # This normal form turns no-break and thin spaces into ordinary ones.
    names = pc.utf8_lower(pc.utf8_normalize(ids.cast(pa.string()), "NFKC"))
    for pattern, replacement in RESPELLINGS:
        names = pc.replace_substring_regex(names, pattern, replacement)
    return names


def spelled_alike(first: pa.Array, second: pa.Array) -> np.ndarray:
    """Which pairs of ids have one plain spelling."""
    return _equal(*(plain_spelling(ids).cast(pa.string()) for ids in (first, second)))


def of_one_catalogue(first: pa.Array, second: pa.Array) -> np.ndarray:
    """Which pairs of ids look as if one catalogue gave both. A blank is of no catalogue.

    They begin with the same letters, if any, and both or neither hold a number too long to be a serial.
    """
    names = [plain_spelling(ids).cast(pa.string()) for ids in (first, second)]
    letters = (pc.replace_substring_regex(name, "[^a-z].*", "") for name in names)
    is_long = (pc.match_substring_regex(name, rf"\d{{{LONGEST_SERIAL_DIGITS + 1}}}") for name in names)
    return _equal(*letters) & _equal(*is_long)


def count_rows(ids: pa.Array) -> bool:
    """Whether the ids are a count, such as 1, 2, 3 or F2-1, F2-2, F2-3, which another table may repeat."""
    numbers = ids.drop_null()
    if not pa.types.is_integer(ids.type):
        names = numbers.cast(pa.string())
        ending = rf"^(?P<stem>.*\D|)(?P<number>\d{{1,{LONGEST_SERIAL_DIGITS}}})\D*$"
        # Names that are made from coordinates end in numbers too, but each has a stem of its own.
        stems = pc.struct_field(pc.extract_regex(names[:STEMS_SAMPLED], ending), "stem")
        if pc.count_distinct(stems).as_py() > max(len(stems) / 2, 1):
            return False
        numbers = pc.struct_field(pc.extract_regex(names, ending), "number").cast(pa.int64())
    if not len(numbers) or numbers.null_count > len(numbers) / 2:
        return False
    distinct, (least, most) = pc.count_distinct(numbers).as_py(), pc.min_max(numbers).as_py().values()
    # A few numbers that lie close together are no sign of a count, unless they are small too.
    start = least if distinct * LEAST_SHARE_OF_COUNT >= 1 and most < 10**LONGEST_SERIAL_DIGITS else 0
    return distinct >= LEAST_SHARE_OF_COUNT * (most - start)


def may_be_serial(ids: pa.Array) -> bool:
    """Whether the ids are a count, or bare numbers so small that they could have been picked from one."""
    if pa.types.is_integer(ids.type):
        return (pc.max(ids).as_py() or 0) < 10**LONGEST_SERIAL_DIGITS
    digits = pc.match_substring_regex(ids.cast(pa.string()), rf"^-?\d{{1,{LONGEST_SERIAL_DIGITS}}}$")
    return bool(pc.all(digits).as_py()) or count_rows(ids)


def _equal(first: pa.Array, second: pa.Array) -> np.ndarray:
    return pc.equal(first, second).fill_null(False).to_numpy(zero_copy_only=False)
