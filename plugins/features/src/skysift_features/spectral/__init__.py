"""Steps and models for spectra from any survey."""

from skysift import Record

_PAPER = "Guo et al., arXiv:2211.06777"

RECORDS = [
    Record(
        "rest-frame",
        "Shift spectra to the rest frame, on one vacuum wavelength grid",
        f"{__name__}.rest_frame:RestFrame",
    ),
    Record(
        "continuum",
        "Divide spectra by a smooth continuum through their good pixels",
        f"{__name__}.normalisation:Continuum",
    ),
    Record(
        "flux-min-max",
        "Scale each spectrum's flux to run from 0 to 1",
        f"{__name__}.normalisation:FluxMinMax",
        _PAPER,
    ),
    Record("whole-spectrum", "Every pixel as a feature", f"{__name__}.pixels:WholeSpectrum", _PAPER),
    Record(
        "line-windows",
        "The pixels around chosen lines as features",
        f"{__name__}.pixels:LineWindows",
        _PAPER,
    ),
    Record(
        "stellar-parameters",
        "Teff, log g and [Fe/H] from the catalogue, scaled to run from 0 to 1",
        f"{__name__}.parameters:StellarParameters",
        _PAPER,
    ),
    Record(
        "eigenspectra",
        "Each spectrum as a few noise-weighted principal components",
        f"{__name__}.eigenspectra:Eigenspectra",
    ),
    Record(
        "line-excess",
        "Each line's equivalent width in excess of similar normal stars', with its error",
        f"{__name__}.excess:LineExcess",
    ),
]

MODELS = [
    Record(
        "line-evidence",
        "The odds that all of an element's lines are enhanced together, from line-excess",
        f"{__name__}.evidence:LineEvidence",
    ),
]
