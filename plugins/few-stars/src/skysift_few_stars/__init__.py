"""Searches that start from a few known stars, or from none, and learn from the observer's verdicts."""

from skysift import Record, hookimpl

ECOD = "Li et al. 2022, arXiv:2201.00382"


@hookimpl
def skysift_models() -> list[Record]:
    models = "skysift_few_stars.models"
    return [
        Record("similarity", "Stars like a few known ones, and unlike the pool", f"{models}:Similarity"),
        Record("oddness", "Stars unlike the pool, steered by verdicts", f"{models}:Oddness", ECOD),
    ]


@hookimpl
def skysift_recipes() -> list[Record]:
    return [Record("odd-stars", "A search with no labels", "skysift_few_stars:odd-stars.toml")]


@hookimpl
def skysift_commands() -> list[Record]:
    summary, target = "Learn the verdicts and list the next stars", "skysift_few_stars.command:next_command"
    return [Record("next", summary, target, function="skysift_few_stars.next_round:next_stars")]
