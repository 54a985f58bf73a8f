"""LAMOST low-resolution spectra, and the search for barium stars in them."""

from skysift import Record, hookimpl

GUO = "Guo et al., arXiv:2211.06777"

_RECIPES = {
    "spectra": "Any class or quantity, from LAMOST spectra",
    "barium-stars": "Stars whose Ba II lines are too strong, from LAMOST spectra",
    "strontium-stars": "Stars whose Sr II lines are too strong, from LAMOST spectra",
    "barium-abundance": "[Ba/Fe] with a prediction interval, from LAMOST spectra",
    "strontium-abundance": "[Sr/Fe] with a prediction interval, from LAMOST spectra",
    "barium-stars-paper": "The paper's Ba classifier: LightGBM on the whole spectrum",
    "strontium-stars-paper": "The paper's Sr classifier: LightGBM on the whole spectrum",
    "barium-abundance-paper": "The paper's [Ba/Fe], from the line at 4554 A",
    "strontium-abundance-paper": "The paper's [Sr/Fe], from the line at 4077 A",
}


@hookimpl
def skysift_sources() -> list[Record]:
    summary = "LAMOST low-resolution spectra, DR1 to DR10, joined to a catalogue"
    return [Record("lamost", summary, "skysift_lamost.source:Lamost", "Cui et al. 2012, RAA 12, 1197")]


@hookimpl
def skysift_recipes() -> list[Record]:
    return [
        Record(name, summary, f"skysift_lamost:recipes/{name}.toml", GUO if name.endswith("-paper") else "")
        for name, summary in _RECIPES.items()
    ]


@hookimpl
def skysift_commands() -> list[Record]:
    summaries = {
        "abundances": "Add [Ba/Fe] and [Sr/Fe] to candidates",
        "completeness": "Completeness against line strength and S/N, by injecting lines",
    }
    return [
        Record(name, summary, f"skysift_lamost.{name}:command", function=f"skysift_lamost.{name}:{name}")
        for name, summary in summaries.items()
    ]
