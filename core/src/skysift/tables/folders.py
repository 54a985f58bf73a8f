"""The files in a folder, and which of them are its tables."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skysift.errors import InputError

TABLE_NAME = re.compile(r"[^_].*\.(parquet|parq|pq|fits?|csv|tsv|ecsv|vot|votable|mrt)(\.gz)?", re.IGNORECASE)


def visible_files(folder: Path) -> Iterator[str]:
    """Every file below a folder that is not hidden, in a fixed order, with `part9` before `part10`."""
    for name, is_folder in sorted(_entries(folder), key=lambda entry: _natural(entry[0])):
        if is_folder:
            yield from visible_files(folder / name)
        else:
            yield f"{folder}{os.sep}{name}"


def tables_in(folder: Path) -> list[Path]:
    """A folder's tables. Of a HATS catalogue, only the partitions: no index, sky map or margin."""
    if (collection := folder / "collection.properties").is_file():
        primary = re.search(
            r"(?m)^hats_primary_table_url\s*=\s*(.*\S)", collection.read_text(encoding="utf-8")
        )
        if not primary:
            raise InputError(f"{collection}: names no primary table. Name the catalogue's own folder.")
        folder /= Path(primary[1]).name
    orders = [*folder.glob("Norder=*"), *folder.glob("dataset/Norder=*")]
    holders = sorted(orders, key=lambda order: _natural(order.name)) or [folder]
    files = (Path(file) for holder in holders for file in visible_files(holder))
    if tables := [file for file in files if TABLE_NAME.fullmatch(file.name)]:
        return tables
    raise InputError(
        f"{folder}: holds no Parquet, FITS, CSV, ECSV or VOTable file. Name the tables themselves."
    )


def _entries(folder: Path) -> list[tuple[str, bool]]:
    with os.scandir(folder) as entries:
        return [(entry.name, entry.is_dir()) for entry in entries if not entry.name.startswith(".")]


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) + name
