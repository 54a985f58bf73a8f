"""Simulated surveys, and the `demo` command that searches them."""

from skysift import Record, hookimpl


@hookimpl
def skysift_commands() -> list[Record]:
    summary = "The main job, on simulated stars"
    return [Record("demo", summary, "skysift_demo.command:demo", function="skysift_demo.searches:demo")]
