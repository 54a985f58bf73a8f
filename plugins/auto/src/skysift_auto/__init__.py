"""The `auto` model, which chooses among the installed models and blends those that help."""

from skysift import Record, hookimpl


@hookimpl
def skysift_models() -> list[Record]:
    return [Record("auto", "A blend of the installed models that help", "skysift_auto.model:Auto")]
