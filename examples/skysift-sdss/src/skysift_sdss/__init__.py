"""SDSS spectra for Skysift."""

from skysift import Record, hookimpl


@hookimpl
def skysift_sources() -> list[Record]:
    return [Record("sdss", "SDSS optical spectra, joined to a table of labels", "skysift_sdss.source:Sdss")]
