"""Survey-neutral feature steps."""

from skysift import Record, hookimpl
from skysift_features import spectral

LIU = "Liu et al., arXiv:2212.10072"


@hookimpl
def skysift_features() -> list[Record]:
    photometric, scaling = "skysift_features.photometric", "skysift_features.scaling"
    return [
        Record("colours", "Differences of magnitudes", f"{photometric}:Colours"),
        Record(
            "rotated-colours",
            "Oblique directions in colour space, for trees",
            "skysift_features.rotation:RotatedColours",
        ),
        Record("absolute-magnitude", "From a band and the parallax", f"{photometric}:AbsoluteMagnitude"),
        Record(
            "deredden",
            "Corrects the bands with an E(B-V) column",
            "skysift_features.reddening:Deredden",
            "Schlafly & Finkbeiner 2011, ApJ 737, 103; Casagrande & VandenBerg 2018, MNRAS 479, L102",
        ),
        Record("formula", "A feature worked out from any columns", "skysift_features.formula:Formula"),
        Record("standardise", "Zero mean and unit variance", f"{scaling}:Standardise"),
        Record("min-max", "Each feature to [0, 1]", f"{scaling}:MinMax"),
        Record(
            "l2-normalise", "Each feature divided by its norm across stars", f"{scaling}:L2Normalise", LIU
        ),
        *spectral.RECORDS,
    ]


@hookimpl
def skysift_models() -> list[Record]:
    return spectral.MODELS


@hookimpl
def skysift_recipes() -> list[Record]:
    return [
        Record("photometry", "Any table of magnitudes or colours", "skysift_features:recipes/photometry.toml")
    ]
