"""A project's alerts, and whether each reached the people that it was sent to."""

from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import reverse

from calibration.alerts.lifecycle import acknowledge, addresses_of, send_test
from calibration.alerts.schema import alerts_of
from calibration.models import Alert, Channel
from sprout_site.admin.pagination import numbered_page
from sprout_site.admin.visits import ProjectVisit


def page(visit: ProjectVisit) -> HttpResponse:
    shown = numbered_page(visit, alerts_of(visit.project), 20)
    deliveries = [delivery for alert in shown for delivery in alert.deliveries.all()]
    return visit.render(
        "alerts",
        "Alerts",
        page=shown,
        # A webhook's URL is often a secret.
        addresses=[
            address if channel == Channel.EMAIL else "the webhook"
            for channel, address in addresses_of(visit.project)
        ],
        sending=any(delivery.due_at and not delivery.error for delivery in deliveries),
    )


def see(visit: ProjectVisit, pk: int) -> HttpResponse:
    acknowledge(get_object_or_404(Alert, project=visit.project, pk=pk), actor=visit.actor)
    if "overview" in visit.posted:
        return HttpResponseRedirect(reverse("admin:index"))
    return visit.redirect("alerts")


def test(visit: ProjectVisit) -> HttpResponse:
    send_test(visit.project, actor=visit.actor)
    return visit.redirect("alerts")
