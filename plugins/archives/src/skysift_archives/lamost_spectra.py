"""A folder of one LAMOST release's spectra. Only complete files are saved, so a rerun can skip them."""

import gzip
from functools import partial
from io import SEEK_CUR, BytesIO
from pathlib import Path

import pyarrow as pa
from astropy.io.fits import Header

from skysift import InputError
from skysift.tables import check_output, described, writing
from skysift_archives.client import Client
from skysift_archives.session import NotFound, Unavailable


class SpectrumFolder:
    def __init__(self, folder: Path, release: str, client: Client) -> None:
        self.folder, self.release, self.client = folder, release, client
        self.marker = folder / ".release"
        check_output(self.marker)
        if self.marker.exists():
            held = self.marker.read_text("utf-8").strip()
        else:
            held = "an unknown release" if any(folder.glob("*.fits*")) else release
        if held != release:
            raise InputError(
                f"{folder}: holds spectra of {held}, and a model would learn to tell them from those of "
                f"{release}. Choose another folder."
            )

    def fill(self, obsids: list[int]) -> tuple[pa.Table, str]:
        """Download the spectra. Return a column of file names, null where there is none, and a summary."""
        files = self.client.each(self._save, obsids, "Fetching spectra")
        absent = [obsid for obsid, file in zip(obsids, files, strict=True) if file is None]
        if files and len(absent) == len(files):
            raise InputError(
                f"{self.client.service.url}: has none of these spectra. Check the URL and release."
            )
        note = f"{self.folder}: {len(files) - len(absent):,} spectra"
        if absent:
            note += f"; the archive has no file for {len(absent):,} more, such as obsid {absent[0]}"
        field = described("file", pa.string(), "The spectrum's file", ucd="meta.file")
        return pa.table([pa.array(files, pa.string())], schema=pa.schema([field])), note

    def _save(self, obsid: int) -> str | None:
        # Named by obsid, since the headers of the first releases lack it.
        path = self.folder / f"{obsid:d}.fits.gz"
        if path.exists() and not self.client.service.refresh:
            return path.name
        try:
            content = self.client.retrying(partial(self._download, obsid))
        except NotFound:
            return None
        if not self.marker.exists():
            with writing(self.marker) as draft:
                draft.write_text(self.release, "utf-8")
        with writing(path) as draft:
            draft.write_bytes(gzip.compress(content, compresslevel=6, mtime=0))
        return path.name

    def _download(self, obsid: int) -> bytes:
        url, session = f"{self.client.service.url}/{self.release}/lrs/spectrum/fits", self.client.session
        content = session.download(url, obsid=obsid)
        if not content.startswith(b"SIMPLE  ="):
            raise InputError(
                f"{url}: sent {session.excerpt(content)}, not the spectrum of obsid {obsid}. "
                "Check the release and any token."
            )
        if not _is_whole(content):
            raise Unavailable(f"{url}: the spectrum of obsid {obsid} was cut short.")
        sent = Header.fromfile(BytesIO(content)).get("OBSID", obsid)
        if str(sent).strip() != str(obsid):
            raise InputError(f"{url}: sent obsid {sent} when asked for {obsid}. Report it to the archive.")
        return content


def _is_whole(content: bytes) -> bool:
    """Whether a FITS file has data, and is exactly as long as its headers declare."""
    file, announced = BytesIO(content), 0
    try:
        while file.tell() < len(content):
            announced += (size := Header.fromfile(file).data_size_padded)
            file.seek(size, SEEK_CUR)
    except (OSError, EOFError, ValueError):
        return False
    return announced > 0 and file.tell() == len(content)
