"""Starts a plugin, and checks that its components keep the promises that Skysift relies on."""

from skysift import Record, hookimpl


@hookimpl
def skysift_commands() -> list[Record]:
    summary = "Start a plugin of your own, or check one"
    return [Record("plugin", summary, f"{__name__}.command:plugin", function=f"{__name__}.verbs")]
