"""Classes that the settings name. DRF loads them during its own import, so they import no views."""

from typing import Any

from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination


class Pages(PageNumberPagination):
    page_size, page_size_query_param, max_page_size = 50, "page_size", 1000


class AlwaysJson(DefaultContentNegotiation):
    """Files are fetched with all sorts of Accept headers, and their errors are JSON all the same."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        try:
            return super().select_renderer(request, renderers, format_suffix)
        except exceptions.NotAcceptable:
            return renderers[0], renderers[0].media_type
