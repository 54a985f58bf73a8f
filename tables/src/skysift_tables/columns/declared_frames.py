"""The coordinate frame that a file declares, as astropy's name and any equinox: `icrs`, `fk4:B1950`."""

import re
from collections.abc import Mapping
from typing import Any

# VOTable's names for astropy's frames, up to version 1.4.
VOTABLE_SYSTEMS = {
    "icrs": "ICRS",
    "fk4": "eq_FK4",
    "fk5": "eq_FK5",
    "galactic": "galactic",
    "supergalactic": "supergalactic",
    "barycentricmeanecliptic": "ecl_FK5",
}
FRAME_NAMES = {system.lower(): frame for frame, system in VOTABLE_SYSTEMS.items()} | {
    "ecliptic": "barycentricmeanecliptic",
    "super_galactic": "supergalactic",
    "fk4-no-e": "fk4noeterms",
    "j2000": "fk5",
    "b1950": "fk4",
    "equatorial": "",
    "unknown": "",
}
DEFAULT_EQUINOXES = {"fk4": "B1950", "fk4noeterms": "B1950", "fk5": "J2000"}
FIRST_YEAR_OF_FK5 = 1984


def frame_named(system: str, equinox: object = None) -> str:
    """Translate a file's name for a coordinate system into astropy's name, with any equinox.

    A system that astropy lacks keeps its own name, so that it is not mistaken for ICRS.
    """
    system = system.strip().lower()
    frame = FRAME_NAMES.get(system, system)
    if frame not in DEFAULT_EQUINOXES:
        return frame
    default = DEFAULT_EQUINOXES[frame]
    year = _year(equinox)
    return f"{frame}:{default[0]}{year:.10g}" if year else f"{frame}:{default}"


def frame_in_header(header: Mapping[str, Any], column: int | None = None) -> str:
    """Return the frame that a FITS header declares for the table, or for one `column`, counting from 1."""
    system = header.get(f"RADE{column}") or header.get("RADESYS") or header.get("RADECSYS")
    equinox = header.get(f"EQUI{column}") or header.get("EQUINOX")
    # The FITS standard's default, where only an equinox is given.
    if not system and (year := _year(equinox)):
        system = "FK4" if year < FIRST_YEAR_OF_FK5 else "FK5"
    return frame_named(str(system or ""), equinox)


def frame_in_words(description: str) -> str:
    """Return the frame that starts a description. Skysift puts it there, as MRT has no field for it."""
    found = re.match(r"Frame (\w+(:[BJ][\d.]+)?): ", description)
    return found[1] if found else ""


def _year(equinox: object) -> float | None:
    """Return the year of an equinox, or None for a placeholder such as 0 or -999."""
    found = re.fullmatch(r"[BJ]?([12]\d{3}(\.\d*)?)", str(equinox).strip().upper())
    return float(found[1]) if found else None
