"""Parses one LAMOST file from its bytes.

It reads only the header cards and arrays that are needed, which astropy cannot do.
"""

import math
import zlib
from dataclasses import dataclass
from functools import lru_cache

import deflate
import numpy as np

SIZE_LIMIT = 16 * 2**20
"""The most bytes allowed in one file after decompression. A low-resolution spectrum has under 200,000."""
MOST_PIXELS = 4096

REASONS = {
    "cut_file": "it ends early or is corrupt; download it again",
    "login_page": "it is a web page, not a spectrum; check your token and download it again",
    "not_fits": "it is not a FITS file",
    "too_large": f"it holds over {SIZE_LIMIT >> 20} MiB, far more than one spectrum",
    "medium_resolution": "it is a LAMOST medium-resolution spectrum; only low resolution is read",
    "sdss_file": "it is an SDSS spectrum, not a LAMOST one",
    "unknown_layout": "it is FITS, but not laid out as a LAMOST low-resolution spectrum",
    "still_packed": "only gzip and tar are read; unpack it first",
    "unreadable": "it could not be opened; check its permissions",
}
"""The reasons why a file may give no spectrum, keyed by the flag that its row gets."""

_BLOCK, _CARD = 2880, 80
_MOST_BLOCKS = 20  # The longest header accepted, in FITS blocks. LAMOST's headers have four.
_END = np.frombuffer(b"END     ", np.uint64)[0]
_TYPES = {"E": ">f4", "D": ">f8", "I": ">i2", "J": ">i4", "K": ">i8"}


class NoSpectrum(Exception):
    """Raised when a file has no usable spectrum. Its one argument is a key of `REASONS`."""


class Header:
    """The cards of one header, each parsed only when asked for."""

    def __init__(self, data: bytes, start: int = 0) -> None:
        cards = min((len(data) - start) // _BLOCK, _MOST_BLOCKS) * (_BLOCK // _CARD)
        keywords = np.ndarray(cards, "S8", data, start, _CARD)
        ends = (keywords.view(np.uint64) == _END).nonzero()[0]
        if not len(ends):
            raise NoSpectrum("cut_file")
        count = int(ends[0])
        self.end = start + (count * _CARD // _BLOCK + 1) * _BLOCK
        self.cards = data[start : self.end]
        self._offsets = _value_offsets(keywords[:count].tobytes())

    def _value(self, keyword: bytes) -> bytes:
        at = self._offsets.get(keyword)
        return b"" if at is None else self.cards[at : at + _CARD - 9]

    def text(self, keyword: bytes) -> str:
        quoted = self._value(keyword).partition(b"'")[2]
        return quoted.partition(b"'")[0].strip().decode("ascii", "replace")

    def number(self, keyword: bytes) -> float:
        """NaN if the card is absent, is not a number, or holds LAMOST's -9999."""
        try:
            number = float(self._value(keyword).partition(b"/")[0].replace(b"D", b"E").replace(b"'", b""))
        except ValueError:
            return math.nan
        return number if math.isfinite(number) and number != -9999 else math.nan


@lru_cache(maxsize=256)
def _value_offsets(keywords: bytes) -> dict[bytes, int]:
    """Map each keyword to its value's byte offset. This is cached: a release's files share their cards."""
    return {
        keywords[8 * card : 8 * card + 8].rstrip(): card * _CARD + 9 for card in range(len(keywords) // 8)
    }


@dataclass(frozen=True)
class SpectrumFile:
    """The arrays are big-endian views of the file, exactly as stored."""

    header: Header
    flux: np.ndarray
    ivar: np.ndarray
    andmask: np.ndarray
    log_start: float
    log_step: float


def parse(data: bytes) -> SpectrumFile:
    """Read any low-resolution layout, gzipped or not, or raise `NoSpectrum`."""
    if len(data) > SIZE_LIMIT:
        raise NoSpectrum("too_large")
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if not data.startswith(b"SIMPLE  ="):
        if data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise NoSpectrum("login_page")
        raise NoSpectrum("cut_file" if len(data) < 9 else "not_fits")
    header = Header(data)
    if header.text(b"TELESCOP").startswith("SDSS"):
        raise NoSpectrum("sdss_file")
    flux, ivar, andmask = (_image if header.number(b"NAXIS") else _table)(data, header)
    # Take the wavelengths from COEFF0 and COEFF1, which are right in every release. CTYPE1 wrongly says
    # LINEAR, and in DR1 the third row of the image is not the wavelength.
    log_start, log_step = header.number(b"COEFF0"), header.number(b"COEFF1")
    if not (3.4 < log_start < 3.8 and 5e-5 < log_step < 2e-4):
        raise NoSpectrum("unknown_layout")
    return SpectrumFile(header, flux, ivar, andmask, log_start, log_step)


def _gunzip(data: bytes) -> bytes:
    try:
        if int.from_bytes(data[-4:], "little") <= SIZE_LIMIT:
            return bytes(deflate.gzip_decompress(data))
        # The last four bytes of a gzip file give its size, but are arbitrary if it is truncated. Decompress
        # up to the limit to tell a large file from a truncated one.
        too_large = len(zlib.decompressobj(wbits=31).decompress(data, SIZE_LIMIT + 1)) > SIZE_LIMIT
    except (deflate.DeflateError, zlib.error, ValueError):
        too_large = False
    raise NoSpectrum("too_large" if too_large else "cut_file")


def _image(data: bytes, header: Header) -> list[np.ndarray]:
    """Read the layout of DR1 to DR8: an image whose rows are flux, ivar, wavelength, andmask and ormask."""
    bits, pixels = header.number(b"BITPIX"), header.number(b"NAXIS1")
    scaled = abs(header.number(b"BSCALE") - 1) > 0 or abs(header.number(b"BZERO")) > 0
    if bits not in (-32, -64) or header.number(b"NAXIS2") != 5 or not 0 < pixels <= MOST_PIXELS or scaled:
        raise NoSpectrum("unknown_layout")
    row = np.dtype((f">f{int(-bits) // 8}", int(pixels)))
    rows = _record(data, header.end, np.dtype((row, 5)))
    return [rows[0], rows[1], rows[3]]


def _table(data: bytes, header: Header) -> list[np.ndarray]:
    """Read the layout of DR9 and later: a table whose one row holds an array in each column."""
    table = Header(data, header.end)
    row = _record(data, table.end, _row_layout(table.cards))
    return [row["FLUX"], row["IVAR"], row["ANDMASK"]]


@lru_cache(maxsize=256)
def _row_layout(cards: bytes) -> np.dtype:
    """Return the dtype of a table's row. This is cached: millions of files share a few table headers."""
    header = Header(cards)
    if header.text(b"EXTNAME").startswith(("COADD_", "B-", "R-")):
        raise NoSpectrum("medium_resolution")
    try:
        columns = range(1, int(min(header.number(b"TFIELDS"), 999)) + 1)
        forms = {header.text(b"TTYPE%d" % n).upper(): header.text(b"TFORM%d" % n) for n in columns}
        row = np.dtype([(name, _TYPES[form[-1:]], (int(form[:-1] or 1),)) for name, form in forms.items()])
        (pixels,) = {row[name].shape[0] for name in ("FLUX", "IVAR", "ANDMASK")}
    except (KeyError, ValueError):
        raise NoSpectrum("unknown_layout") from None
    one_row = (header.number(b"NAXIS1"), header.number(b"NAXIS2")) == (row.itemsize, 1)
    if not (one_row and 0 < pixels <= MOST_PIXELS):
        raise NoSpectrum("unknown_layout")
    return row


def _record(data: bytes, start: int, layout: np.dtype) -> np.ndarray:
    if start + layout.itemsize > len(data):
        raise NoSpectrum("cut_file")
    return np.frombuffer(data, layout, 1, start)[0]
