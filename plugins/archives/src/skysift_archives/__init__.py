"""Downloads from the Gaia, VizieR and LAMOST archives, and joins between local tables."""

from skysift import Record, hookimpl


@hookimpl
def skysift_commands() -> list[Record]:
    summaries = {
        "fetch": "Download from Gaia and Pan-STARRS, VizieR or LAMOST",
        "crossmatch": "Join two tables by position or id",
    }
    return [
        Record(name, summary, f"{__name__}.{name}:command", function=f"{__name__}.{name}:{name}")
        for name, summary in summaries.items()
    ]
