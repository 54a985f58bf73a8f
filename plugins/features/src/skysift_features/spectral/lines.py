"""Named lines, their profile, and air and vacuum wavelengths."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from skysift import FeatureStep, InputError, Recipe, suggest

LINES = {
    "Sr II 4077": 4078.86,
    "Sr II 4215": 4216.71,
    "Ba II 4554": 4555.31,
    "Ba II 4934": 4935.46,
    "Ba II 6496": 6498.70,
}
"""Vacuum wavelengths in angstrom. By custom the names give the wavelength in air."""

_FWHM_IN_SIGMA = 2.3548


@dataclass(frozen=True)
class Line:
    name: str
    wavelength: float
    """In vacuum, in angstrom."""

    @property
    def key(self) -> str:
        """The name as it appears in column names, such as `ba_ii_4554`."""
        return self.name.lower().replace(" ", "_")

    def sigma(self, resolving_power: float) -> float:
        """The Gaussian width, in angstrom, of a line that the spectrograph does not resolve."""
        return self.wavelength / resolving_power / _FWHM_IN_SIGMA


def find_lines(wanted: Iterable[str | float]) -> list[Line]:
    """Lines from their names ("Ba II 4554"), their species ("Ba II") or vacuum wavelengths."""
    lines: list[Line] = []
    for item in wanted:
        if not isinstance(item, str):
            lines.append(Line(f"line {item:g}", item))
        elif names := [name for name in LINES if f"{name} ".startswith(f"{item} ")]:
            lines += [Line(name, LINES[name]) for name in names]
        else:
            raise InputError(
                f"No line is named {item!r}. {suggest(item, LINES)} A vacuum wavelength also works."
            )
    return list(dict.fromkeys(lines))


def _known(wanted: tuple[str | float, ...]) -> tuple[str | float, ...]:
    try:
        find_lines(wanted)
    except InputError as error:
        raise ValueError(str(error)) from None  # pydantic adds the recipe's key to a ValueError.
    return wanted


LineNames = Annotated[tuple[str | float, ...], AfterValidator(_known)]
"""The type of an option that lists lines."""


def gaussian(offset: np.ndarray, sigma: float) -> np.ndarray:
    """The depth of a line of equivalent width 1, at `offset` angstrom from its centre."""
    return np.exp(-0.5 * (offset / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))


def vacuum_to_air(wavelength: np.ndarray) -> np.ndarray:
    """Morton (2000), the IAU standard, for angstrom above 2000."""
    wavenumber2 = (1e4 / wavelength) ** 2
    return wavelength / (1.0000834254 + 0.02406147 / (130 - wavenumber2) + 0.00015998 / (38.9 - wavenumber2))


class LineStep(FeatureStep):
    """A feature step that measures particular lines. The report shows them for each candidate."""

    @abstractmethod
    def line_names(self) -> Sequence[str | float]:
        """The lines, as `find_lines` takes them."""


def measured_lines(recipe: Recipe) -> list[str | float]:
    """The lines that a recipe's steps measure."""
    steps = [use.component for use in recipe.features]
    return [line for step in steps if isinstance(step, LineStep) for line in step.line_names()]
