"""Numbered pages, for lists that do not grow with the number of decisions."""

from __future__ import annotations

from typing import Any

from django.core.paginator import Page, Paginator

from sprout_site.admin.visits import Visit


def numbered_page(visit: Visit, rows: Any, size: int = 50) -> Page[Any]:
    return Paginator(rows, size).get_page(visit.request.GET.get("page"))
