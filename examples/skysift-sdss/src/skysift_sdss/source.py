"""The `sdss` source."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from skysift import FilePath, Input, InputError, Piece, Source, Spectra, StarIndex, Stars, suggest
from skysift.tables import expand, open_catalogues, read_identities
from skysift_sdss.spec_file import EXTRAS, LOG_STEP, read_spec_file, write_spec_file

FILES_PER_CHUNK = 32


class Sdss(Source):
    """Reads `spec-*.fits` files, gzipped or not, from paths, patterns and folder trees."""

    catalogue: FilePath | None = None
    """A table of labels, matched by `specobjid` or by position."""

    def pieces(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Iterator[Piece]:
        if unknown := [name for name in keep if name not in EXTRAS]:
            raise InputError(
                f"data.catalogue: name a table that has {unknown[0]!r}, which spectra do not. "
                f"{suggest(unknown[0], EXTRAS)}"
            )
        files = [file for one in inputs for file in _spec_files(one)]
        for start in range(0, len(files), FILES_PER_CHUNK):
            yield partial(_read_files, files[start : start + FILES_PER_CHUNK])

    def read(self, inputs: Sequence[Input], keep: Sequence[str] = ()) -> Stars:
        """Reads the labelled stars. A pool goes through `pieces`, and needs no catalogue."""
        if self.catalogue is None:
            return super().read(inputs, keep)
        stars, catalogue = super().read(inputs), next(open_catalogues([self.catalogue]))
        rows = StarIndex(self.read_list(self.catalogue)).find(stars)
        table = catalogue.read().take(pa.array(rows, mask=rows < 0))
        wanted = [name for name in keep if catalogue.find(name) or name not in EXTRAS]
        labels = {name: table[catalogue.require(name)].combine_chunks() for name in wanted}
        note = f"{catalogue.name}: {(rows >= 0).sum()} of {len(stars)} spectra matched"
        return replace(stars, extra={**stars.extra, **labels}, notes=(note,))

    def read_list(self, known: Input) -> Stars:
        return read_identities(known, ("specobjid", "id"))

    def for_pool(self) -> Self:
        return self.model_copy(update={"catalogue": None})

    @classmethod
    def example(cls, folder: Path) -> dict[str, Any]:
        """Two flat, made-up spectra for `skysift plugin check`. The second id does not fit an int64."""
        ids, flat = ["1384920976797493249", "12384920976797493249"], np.ones((1, 3800), np.float32)
        spectra = Spectra(flat, flat, np.array([3.58]), np.array([LOG_STEP]), "vacuum")
        columns = {name: np.zeros(1) for name in ("ra", "dec", "redshift")}
        files = [folder / f"spec-{id}.fits" for id in ids]
        for id, file in zip(ids, files, strict=True):
            write_spec_file(Stars(pa.array([id]), columns, spectra=spectra), file)
        return {"inputs": files, "ids": ids}


def _spec_files(given: Input) -> list[Path]:
    if not isinstance(given, Path):
        raise InputError("sdss reads spectrum files, not a table. Give the table as data.catalogue.")
    found = [sorted(path.rglob("spec-*.fits*")) if path.is_dir() else [path] for path in expand(given)]
    if not any(found):
        raise InputError(f"{given}: no spec-*.fits file here. Check the folder.")
    return [file for files in found for file in files]


def _read_files(files: list[Path]) -> Stars:
    return Stars.concatenate([read_spec_file(file) for file in files])
