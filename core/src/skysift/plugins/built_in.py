"""The core's own components, registered through the same hooks as everyone else's."""

from skysift.plugins.hookspecs import Record, hookimpl


@hookimpl
def skysift_sources() -> list[Record]:
    return [
        Record(
            "table", "Any catalogue, with the columns you name", "skysift.catalogues.table_source:TableSource"
        )
    ]


@hookimpl
def skysift_features() -> list[Record]:
    return [
        Record("magnitudes", "Apparent magnitudes", "skysift.catalogues.steps:Magnitudes"),
        Record("columns", "Other numeric columns, as they are", "skysift.catalogues.steps:Columns"),
    ]


@hookimpl
def skysift_metrics() -> list[Record]:
    summaries = {
        "average-precision": "Area under the precision-recall curve; chance is the prevalence",
        "roc-auc": "Chance that a positive outranks a negative",
        "precision": "Share of the predicted positives that are real (purity)",
        "recall": "Share of the real positives that are predicted (completeness)",
        "f1": "Harmonic mean of precision and recall",
        "accuracy": "Share of rows given the right class",
        "brier": "Mean squared error of the probabilities",
        "mae": "Mean absolute error",
        "sigma": "Standard deviation of the residuals",
        "constant-mae": "Mean absolute error of always answering the training median",
        "coverage": "Share of true values inside the prediction interval",
    }
    return [
        Record(name, summary, f"skysift.model.metrics:{name.title().replace('-', '')}")
        for name, summary in summaries.items()
    ]


@hookimpl
def skysift_commands() -> list[Record]:
    return [
        Record("list", "List what is installed", "skysift.cli.browse:list_command"),
        Record("describe", "Explain a component and its options", "skysift.cli.browse:describe"),
        Record("init", "Write a commented recipe file to edit", "skysift.cli.browse:init"),
        Record("inspect", "Show what is understood of a file", "skysift.cli.learn:inspect"),
        Record("evaluate", "Score a recipe on stars it never saw", "skysift.cli.learn:evaluate"),
        Record("train", "Fit a recipe and save the model", "skysift.cli.learn:train"),
    ]
