"""Sprout's WSGI application with one more route: a DRF view that only inserts a row."""

from sprout_site.wsgi import application

# isort: split
from django.db import models
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from sprout_site.urls import urlpatterns

__all__ = ["Row", "application"]


class Row(models.Model):
    answer = models.TextField()
    confidence = models.FloatField()

    class Meta:
        app_label = "benchmarks"

    def __str__(self) -> str:
        return self.answer


class Bare(APIView):
    authentication_classes = permission_classes = throttle_classes = ()

    def post(self, request: Request) -> Response:
        data = request.data
        row = Row.objects.create(answer=data["answer"], confidence=data["confidence"])
        return Response({"id": row.pk})


urlpatterns.insert(0, path("bare", Bare.as_view()))
