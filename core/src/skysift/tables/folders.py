"""The files in a folder, and which of them are its tables."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skysift.errors import InputError

TABLE_NAME = re.compile(r"[^_].*\.(parquet|parq|pq|fits?|csv|tsv|ecsv|vot|votable|mrt)(\.gz)?", re.IGNORECASE)


def visible_files(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    """Every file below a folder that is not hidden, in no particular order."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.name.startswith("."):
                yield from visible_files(entry.path) if entry.is_dir() else [entry]


def tables_in(folder: Path) -> list[Path]:
    """A folder's tables, `part9` before `part10`. Of a HATS catalogue, only the partitions."""
    if (collection := folder / "collection.properties").is_file():
        primary = re.search(
            r"(?m)^hats_primary_table_url\s*=\s*(.*\S)", collection.read_text(encoding="utf-8")
        )
        if not primary:
            raise InputError(f"{collection}: names no primary table. Name the catalogue's own folder.")
        folder /= Path(primary[1]).name
    holders = [*folder.glob("Norder=*"), *folder.glob("dataset/Norder=*")] or [folder]
    tables = [file.path for one in holders for file in visible_files(one) if TABLE_NAME.fullmatch(file.name)]
    if not tables:
        raise InputError(f"{folder}: holds no Parquet, FITS, CSV, ECSV or VOTable file. Name the tables.")
    return [Path(table) for table in sorted(tables, key=_numerically)]


def _numerically(path: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path), path
