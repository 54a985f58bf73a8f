"""Fair comparisons of recipes, and tuning of their options."""

from skysift import Record, hookimpl


@hookimpl
def skysift_commands() -> list[Record]:
    summaries = {
        "compare": "Rank variants of a recipe on identical folds",
        "tune": "Search for a model's best options, and score them on unseen stars",
    }
    return [
        Record(
            name,
            summary,
            f"skysift_tuning.{name}.command:{name}",
            function=f"skysift_tuning.{name}.verb:{name}",
            options=f"skysift_tuning.{name}.options:{name.title()}",
        )
        for name, summary in summaries.items()
    ]
