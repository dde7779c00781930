"""Reports and alerts, for auditors."""

from collections.abc import Callable

from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from calibration.alerts.lifecycle import acknowledge
from calibration.alerts.schema import AlertDetail, alerts_of, describe_alert
from calibration.api.base import PAGING, ProjectView, documented, page_of, reply
from calibration.models import Report
from calibration.reports.schema import ReportDetail
from calibration.reports.store import read_report

ShowReport = Callable[[Report], ReportDetail]


class ReportView(ProjectView):
    show: ShowReport = staticmethod(read_report)  # The site hands in one that adds the questions.


class ReportList(ReportView):
    @documented("list_reports", {200: page_of(ReportDetail)}, parameters=PAGING)
    def get(self, request: Request, name: str) -> Response:
        """Every Report, newest first."""
        return self.page(self.project.reports.all(), self.show)


class OneReport(ReportView):
    @documented("get_report", {200: ReportDetail})
    def get(self, request: Request, name: str, id: int) -> Response:
        return reply(self.show(get_object_or_404(self.project.reports, pk=id)))


class AlertList(ProjectView):
    @documented("list_alerts", {200: page_of(AlertDetail)}, parameters=PAGING)
    def get(self, request: Request, name: str) -> Response:
        """Every alert, newest first."""
        return self.page(alerts_of(self.project), describe_alert)


class AcknowledgeAlert(ProjectView):
    @documented("acknowledge_alert", {200: AlertDetail}, request=None)
    def post(self, request: Request, name: str, id: int) -> Response:
        """Mark an alert as seen. Doing so again changes nothing."""
        alert = get_object_or_404(alerts_of(self.project), pk=id)
        return reply(describe_alert(acknowledge(alert, actor=self.key.actor)))
