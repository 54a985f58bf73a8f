"""LAMOST low-resolution spectra."""

from skysift import Record, hookimpl


@hookimpl
def skysift_sources() -> list[Record]:
    summary = "LAMOST low-resolution spectra, DR1 to DR10, joined to a catalogue"
    return [Record("lamost", summary, "skysift_lamost.source:Lamost", "Cui et al. 2012, RAA 12, 1197")]


@hookimpl
def skysift_recipes() -> list[Record]:
    return [
        Record("spectra", "Any class or quantity, from LAMOST spectra", "skysift_lamost:recipes/spectra.toml")
    ]
