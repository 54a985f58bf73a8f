"""The search for barium stars: its recipes, abundances and completeness."""

from skysift import Record, hookimpl

GUO = "Guo et al., arXiv:2211.06777"

_RECIPES = {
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
def skysift_recipes() -> list[Record]:
    return [
        Record(name, summary, f"skysift_barium:recipes/{name}.toml", GUO if name.endswith("-paper") else "")
        for name, summary in _RECIPES.items()
    ]


@hookimpl
def skysift_commands() -> list[Record]:
    summaries = {
        "abundances": "Add [Ba/Fe] and [Sr/Fe] to candidates",
        "completeness": "Completeness against line strength and S/N, by injecting lines",
    }
    return [
        Record(name, summary, f"skysift_barium.{name}:command", function=f"skysift_barium.{name}:{name}")
        for name, summary in summaries.items()
    ]
