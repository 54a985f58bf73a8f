"""Light curves for Skysift."""

from skysift import Record, hookimpl


@hookimpl
def skysift_sources() -> list[Record]:
    target = "skysift_light_curves.source:LightCurveTables"
    return [Record("light-curves", "Tables with a row for each measurement", target)]


@hookimpl
def skysift_features() -> list[Record]:
    target = "skysift_light_curves.variability:Variability"
    return [Record("variability", "The size and the shape of a light curve's changes", target)]


@hookimpl
def skysift_recipes() -> list[Record]:
    target = "skysift_light_curves:variable-stars.toml"
    return [Record("variable-stars", "A class of variable stars, from light curves", target)]
