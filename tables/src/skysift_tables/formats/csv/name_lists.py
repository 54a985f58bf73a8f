"""Tells a list of names or ids, one a line, from other text. Only such a list is read as one column."""

import re

from skysift_tables.columns.id_names import has_id

MOST_NAME_LENGTH = 80
NAME = re.compile(r"[\w#*+\-\u2212.'\u2019\[\]()/]+(\s+[\w*+\-\u2212.'\u2019\[\]()/]+){0,5}")
# Matches a name followed by a measurement, several numbers in a row, or text that looks like a sentence.
NOT_A_NAME = re.compile(
    r"(?<!^[KT]OI)\s[-+]?\d*\.\d+(\s|$)|^[-+.\d]+(\s+[-+.\d]+)+$|(^|\s)[a-z]{2,} [a-z]{2,}\b|[a-z]\.$"
)
# HD 1234, BD+28 4211, 3C 273, Gaia DR3 4472832130942575873 or #15 is a star, and never a header.
DESIGNATION = re.compile(
    r"\S*[A-Za-z]\S*\s+[-+]?\d[-+.\d ]*[A-Za-z]?|(\S*[A-Za-z]\S* ){0,2}\S*\d{6}\S*|#?\d+"
)
SPACED_HEADER = re.compile(r"(?i)(star|object|target|source|main|gaia( e?dr\d)?( source)?) (name|id)s?")


def is_list_header(line: str) -> bool:
    return has_id([line]) or bool(SPACED_HEADER.fullmatch(line))


def is_designation(line: str) -> bool:
    return is_name(line) and bool(DESIGNATION.fullmatch(line))


def is_name(line: str) -> bool:
    return len(line) <= MOST_NAME_LENGTH and bool(NAME.fullmatch(line)) and not NOT_A_NAME.search(line)
