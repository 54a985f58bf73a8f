"""The HTML report of a search, and the audit of labelled stars."""

from skysift import Record, hookimpl


@hookimpl
def skysift_commands() -> list[Record]:
    return [
        Record(
            "audit",
            "Look for shortcuts, duplicates and wrong labels",
            "skysift_report.audit.command:audit",
            function="skysift_report.audit.verb:audit",
            options="skysift_report.audit.options:Audit",
        )
    ]
