"""Which frame a table's positions are in, and their conversion to ICRS."""

import re

import numpy as np
import pyarrow as pa

from skysift_tables.columns.conversion import note_of
from skysift_tables.errors import InputError

ICRS = "icrs"
# FK5 at J2000 is within 0.04 arcsec of ICRS, and archives often label ICRS positions as FK5.
AS_ICRS = r"icrs(:.*)?|fk5(:J?2000(\.0*)?)?"
# The equinoxes of the older catalogues. Any other year in a name, such as Gaia's 2016, is an epoch.
OLD_EQUINOX = r"(?<!\d)(1855|1875|1900|1950)(?!\d)"
# SIMBAD heads a column `coord1 (FK4,B1950/1950)`: the frame, the epoch and the equinox.
SIMBAD_HEADER = r"coord\d[\W_]+(?P<frame>[a-z]+\d?)[\W_]+[bj][\d.]+[\W_]+(?P<equinox>\d{4})"
SIMBAD_FRAMES = {"fk4": "fk4:B{}", "fk5": "fk5:J{}", "gal": "galactic", "sgal": "supergalactic"}
GALACTIC_LONGITUDE = r"_?g(al(actic)?)?[ _]?lon(g|gitude)?\b"


def frame_of(longitude: pa.Field) -> str:
    """Return astropy's name for a column's frame, followed by a colon and the equinox if it has one.

    A frame in the column's name takes priority, because a file may declare one frame although its columns are
    in several.
    """
    frame = (
        _frame_in_name(longitude.name.casefold())
        or ("galactic" if note_of(longitude, "ucd").startswith("pos.galactic") else "")
        or note_of(longitude, "frame")
        or _equatorial_frame_in(note_of(longitude, "description").casefold())
    )
    return ICRS if not frame or re.fullmatch(AS_ICRS, frame) else frame


def is_equatorial(frame: str) -> bool:
    return frame.startswith((ICRS, "fk"))


def to_icrs(
    longitude: np.ndarray, latitude: np.ndarray, frame: str, place: str
) -> tuple[np.ndarray, np.ndarray]:
    """Convert positions in `frame` to ICRS RA and Dec. All angles are in degrees."""
    if frame == ICRS:
        return longitude, latitude
    from astropy.coordinates import SkyCoord

    name, _, equinox = frame.partition(":")
    options = {"equinox": equinox} if equinox else {}
    try:
        with np.errstate(invalid="ignore"):
            stars = SkyCoord(longitude, latitude, unit="deg", frame=name, **options).icrs
    # A frame that needs a site, such as altaz, fails with an AttributeError.
    except (AttributeError, ValueError):
        raise InputError(
            f"{place}: the positions are in the frame {frame}, which cannot be converted. "
            "Export them in ICRS, or name other columns with the keys ra and dec."
        ) from None
    return stars.ra.deg, stars.dec.deg


def _frame_in_name(name: str) -> str:
    if simbad := re.match(SIMBAD_HEADER, name):
        return SIMBAD_FRAMES.get(simbad["frame"], simbad["frame"]).format(simbad["equinox"])
    return "galactic" if re.match(GALACTIC_LONGITUDE, name) else _equatorial_frame_in(name)


def _equatorial_frame_in(words: str) -> str:
    if re.search(r"icrs|(?<!\d)2000(?!\d)", words):
        return ICRS
    year = re.search(OLD_EQUINOX, words)
    return f"fk4:B{year[0]}" if year else ""
