"""Parses a VOTable with astropy, which forgives its header but here not a cell that it would change."""

import re
import sys
import warnings
from io import BytesIO
from typing import TYPE_CHECKING

from skysift.errors import InputError
from skysift.tables.cells import BLANKS, NO_NUMBER

if TYPE_CHECKING:
    from astropy.io.votable.tree import VOTableFile

# The codes of astropy's warnings, after which it would blank, cut, clip or pad the cell.
CHANGED_CELLS = {
    "W30": "a cell is not a number. Write numbers with a decimal point and no thousands separator",
    "W46": 'a text is longer than its FIELD allows. Give that FIELD arraysize="*"',
    "W51": 'an integer is too large for its FIELD. Give that FIELD datatype="long"',
    "E02": "an array has another length than its FIELD states. Correct its arraysize",
}
WARNING = re.compile(r".*?:(?P<line>[\d?]+):[\d?]+: (?P<code>[WE]\d+): (?P<detail>.*?)(\.\s.*)?$")
LINKED_STREAM = re.compile(rb"STREAM\s[^<>]{0,1000}href")


def parse_votable(content: bytes, place: str) -> "VOTableFile":
    from astropy.io import votable
    from astropy.io.votable import exceptions

    if LINKED_STREAM.search(content):
        # Astropy would fetch them from whatever address or file the link names.
        raise InputError(f"{place}: holds only a link to its rows. Save it again with the rows inside.")
    blank_words = "|".join(map(re.escape, BLANKS + NO_NUMBER))
    with warnings.catch_warnings(action="ignore"), exceptions.conf.set_temp("max_warnings", sys.maxsize):
        for code in CHANGED_CELLS:
            warnings.simplefilter("error", getattr(exceptions, code))
        warnings.filterwarnings("ignore", f".*float '({blank_words})'", exceptions.W30)
        warnings.filterwarnings("ignore", ".*got 0", exceptions.E02)
        try:
            return votable.parse(BytesIO(content), verify="warn")
        except UnicodeDecodeError:
            raise InputError(
                f"{place}: a binary column of type char holds text that is not ASCII. "
                "Save the VOTable as TABLEDATA, or the table as FITS."
            ) from None
        except exceptions.VOWarning as warning:
            found = WARNING.match(str(warning))
            if not found or found["code"] not in CHANGED_CELLS:
                raise
            problem, cure = CHANGED_CELLS[found["code"]].split(". ")
            raise InputError(
                f"{place}: line {found['line']}: {problem} ({found['detail']:.100}). {cure}."
            ) from None
