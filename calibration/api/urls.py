from django.urls import URLPattern, path

from calibration.api import reports


def routes(show_report: reports.ShowReport) -> list[URLPattern]:
    """`show_report` is handed in, because the text of questions lives in an app above this one."""
    return [
        path("reports", reports.ReportList.as_view(show=show_report)),
        path("reports/<int:id>", reports.OneReport.as_view(show=show_report)),
        path("alerts", reports.AlertList.as_view()),
        path("alerts/<int:id>/acknowledge", reports.AcknowledgeAlert.as_view()),
    ]
