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


@hookimpl
def skysift_outputs() -> list[Record]:
    summary = "report.html, and its figures as PDF files"
    return [Record("report", summary, "skysift_report.page.output:HtmlReport")]
