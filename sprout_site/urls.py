from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerView

from calibration.api.urls import routes
from sprout_site import api, views
from sprout_site.admin.site import site
from sprout_site.reporting import show_report

PROJECT = "api/v1/projects/<slug:name>/"

urlpatterns = [
    path(PROJECT, include("assistant.api.urls")),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", site.urls),
    path("livez", views.live),
    path("readyz", views.ready),
    path("metrics", views.metrics),
    path("api/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerView.as_view(), name="api-docs"),
    path(f"{PROJECT}erase", api.Erase.as_view()),
    path(PROJECT, include(routes(show_report))),
]

handler400 = views.bad_request
handler404 = views.not_found
handler500 = views.server_error
