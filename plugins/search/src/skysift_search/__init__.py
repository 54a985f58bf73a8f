"""Searches a pool with a trained model: scores its stars, lists the candidates and states their purity."""

from skysift import Record, hookimpl


@hookimpl
def skysift_labellers() -> list[Record]:
    summary = "Labels from lists and verdicts, with the pool as background"
    return [Record("known-stars", summary, "skysift_search.labels.labeller:KnownStars")]


@hookimpl
def skysift_features() -> list[Record]:
    return [Record("where", "A cut on any columns", "skysift_search.cuts.steps:Where")]


@hookimpl
def skysift_executors() -> list[Record]:
    target = "skysift_search.workers.local_executor:LocalExecutor"
    return [Record("local", "Worker processes on this machine", target)]


@hookimpl
def skysift_commands() -> list[Record]:
    def command(name: str, summary: str, options: str = "") -> Record:
        target, function = f"skysift_search.commands.{name}:{name}", f"skysift_search.verbs:{name}"
        return Record(name, summary, target, function=function, options=options)

    return [
        command("predict", "Score every star of a pool"),
        command("select", "Choose candidates from the scores", "skysift_search.candidates.options:Select"),
        command("run", "Evaluate, train, predict, select and report"),
    ]
